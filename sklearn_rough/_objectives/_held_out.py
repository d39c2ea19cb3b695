"""How well a row's granule predicts it, when the row itself is held out."""

import numpy as np

from .._chance import chance_level
from .._granules import Form, Term
from .._typing import Array
from ._exact import Measure, fixed_point_unit


class HeldOutLoss(Measure):
    """The log loss, in nats, of predicting each row from the rest of its granule.

    The prediction is ``(s - 1 + p) / g``, where p is the share of the row's class, and
    the loss is relative to predicting p. Unlike the papers' measures, it gets worse
    when granules become too small to say anything. Its rows must be independent: a
    copy would stay in the granule, and make any column look useful.
    """

    name = "held-out log loss"

    def make_term(self) -> Term:
        """Tabulate ln g, and for each class ``ln((s - 1 + p) / p)``."""
        n_rows = self.n_rows
        class_sizes = self.granulation.class_sizes
        unit = fixed_point_unit(n_rows, largest_term=64)  # ln(n^2), for n in 32 bits
        self.slack = 2 * n_rows  # both logarithms of each row are rounded

        def tabulate(counts: Array, pseudo_count: float) -> Array:
            others = np.maximum(counts - 1, 0)
            return np.rint(unit * np.log1p(others / pseudo_count)).astype(np.int64)

        by_class = [tabulate(np.arange(n + 1), max(n, 1) / n_rows) for n in class_sizes]
        return Term(
            form=int(Form.TABLES),
            unit=unit,
            size_table=tabulate(np.arange(n_rows + 1), 1),
            same_table=np.concatenate(by_class),
            class_offsets=np.append(0, np.cumsum(class_sizes + 1))[:-1],
        )

    def value(self, loss: float) -> float:
        """Return the loss in nats."""
        return loss / self.term.unit

    def chance_level(self, n_chosen: int, n_candidates: int) -> float:
        """Return the fall in the loss that noise seldom brings."""
        return chance_level(n_candidates) * self.term.unit
