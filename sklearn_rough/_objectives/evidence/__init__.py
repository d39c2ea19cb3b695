"""The evidence: how much a column's granules explain of what the chosen ones do not.

It is a log Bayes factor. `_prior` says what effects a column's bins may have,
`_regression` fits the target on the chosen columns, and `_scorer` tests candidates on
its residuals. `_candidates` says which tests are made at each step of a search, and
`_evidence` makes an `Objective` of that. `_significance` gives p-values, and
`_dependence` allows for rows in time order. The mathematics is in
docs/methods-evidence.md.
"""

from ._blocks import Block, DenseBlock
from ._candidates import COPY_OVERLAP
from ._dependence import Dependence, columns_to_look_at, find_dependence
from ._evidence import Evidence, EvidenceState
from ._fit import Fit, Term
from ._interleaving import (
    Interleaving,
    find_interleaving,
    find_many_units,
    most_gathered_rows,
    n_first_rows,
)
from ._kernels import Design
from ._prior import Prior
from ._row_order import OrderedRows, TableOrder, may_wander
from ._rows import Rows, add_up, arrange_rows, block_bounds
from ._signals import Signals, signals_of
from ._significance import Tests
from ._target import Target, clipping_bounds, standardised
from ._units import (
    MIN_RETURNING_SHARE,
    Recurrence,
    likeliest_ids,
    likeliest_ids_of,
    possible_ids,
    possible_units,
    rows_of_some_units,
)
from ._views import ACROSS_GROUPS
