"""How well a row's granule predicts it, when the row itself is held out."""

import math

import numpy as np

from .._granules import Form, Term
from .._relations import Relation
from .._table import first_of_each_row
from .._typing import Array
from ._base import chance_level
from ._exact import Measure, fixed_point_unit

# A table with fewer distinct rows, or more repeats of each, is a table of counts.
MIN_DISTINCT_ROWS = 50
MAX_MEAN_COPIES = 10
# Repeats are copies if chance explains under this share; real columns are dependent,
# so they coincide several times as often as the estimate.
MAX_COINCIDENT_SHARE = 0.1


class HeldOutLoss(Measure):
    """The log loss, in nats, of predicting each row from the rest of its granule.

    The prediction is ``(s - 1 + p) / g``, where p is the share of the row's
    class, and the loss is relative to predicting p. Unlike the papers' measures, it
    gets worse when granules become too small to say anything.
    """

    name = "held-out log loss"

    def make_term(self) -> Term:
        n, class_sizes = self.n_rows, self.granulation.class_sizes
        unit = fixed_point_unit(n, largest_term=64)  # ln(n^2), for any n in 32 bits
        self.slack = 2 * n
        offsets = np.cumsum(class_sizes + 1) - (class_sizes + 1)
        same = np.arange(n + len(class_sizes)) - np.repeat(offsets, class_sizes + 1)
        prior = np.repeat(np.maximum(class_sizes, 1) / n, class_sizes + 1)

        def table(count: Array, pseudo_count: Array | float) -> Array:
            others = np.maximum(count - 1, 0)
            return np.rint(unit * np.log1p(others / pseudo_count)).astype(np.int64)

        tables = table(np.arange(n + 1), 1), table(same, prior)
        return Term(int(Form.TABLES), unit, *tables, offsets.astype(np.int64))

    def value(self, loss: float) -> float:
        return loss / self.term.unit

    def chance_level(self, n_chosen: int, n_candidates: int) -> float:
        return chance_level(n_candidates) * self.term.unit


def distinct_rows(relation: Relation, labels: Array) -> Array:
    """Return the rows to count: repeated ones once, unless they are coincidences.

    A row is held out and predicted from its granule, where a copy of it, from a join
    or from oversampling, would make any column look useful. But in a table with few
    possible rows the repeats are the evidence, and all of them stay.
    """
    n = relation.n_rows
    rows = first_of_each_row([labels, *relation.codes])
    shares = (np.bincount(codes) / n for codes in relation.codes)
    chance_of_equal = math.prod(float(share @ share) for share in shares)
    is_varied = len(rows) >= max(MIN_DISTINCT_ROWS, n / MAX_MEAN_COPIES)
    coincidences = chance_of_equal * n * (n - 1) / 2
    are_copies = is_varied and coincidences < MAX_COINCIDENT_SHARE * (n - len(rows))
    return rows if are_copies else np.arange(n)
