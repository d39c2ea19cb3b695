"""Tables that stay on a Dask cluster. This is imported only once one is passed."""

from ._granules import ClusterGranulation
from ._rows import ClusterRows
from ._table import ClusterTable, read_cluster_table
from ._tasks import map_rows

__all__ = [
    "ClusterGranulation",
    "ClusterRows",
    "ClusterTable",
    "map_rows",
    "read_cluster_table",
]
