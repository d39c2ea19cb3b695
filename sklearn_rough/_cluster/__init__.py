"""Tables that stay on a Dask cluster. This is imported only once one is passed."""

from ._blank_rows import without_stray_blanks
from ._columns import Catalogue
from ._granules import ClusterGranulation
from ._predicting import lazy_labels, lazy_numbers
from ._rows import cluster_rows
from ._table import ClusterTable, read_cluster_table
