"""What counts as one observation. Every selector and learner asks this package.

A table's rows need not be independent. They may be weighted, be copies of each other,
or belong to groups. `Observations` knows how much they are worth, and draws the samples
and folds, none of which depend on the order of the rows.
"""

from ._codes import SparseCodes, hash_rows
from ._groups import within_group_correlation
from ._observations import Observations, class_quotas
