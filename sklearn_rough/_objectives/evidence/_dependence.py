"""What the tests of a search must allow for, if neighbouring rows are dependent.

`_wandering` tells whether they are, and `_neighbours` what that costs each column.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..._typing import Array
from ._blocks import Block
from ._evidence import Evidence, EvidenceState
from ._fit import Fit
from ._neighbours import design_effects_of_order
from ._rows import BLOCK_ROWS, Rows
from ._views import ACROSS_GROUPS, WITHIN_GROUPS
from ._wandering import FAINTLY, Inquiry, most_changes_of_a_key, spectrum_of_residuals

# Series and sort keys need not be related to the target. So besides the tested columns,
# this many of the first ones are looked at, and as many that may be keys.
MAX_OTHER_COLUMNS = 50
MAX_SCANNED_CELLS = 20_000_000  # of one block, in the search for keys


@dataclass(frozen=True)
class Dependence:
    """Rows in their order, where some columns are series.

    The `explaining` columns account for more of the target's drift than luck could. The
    drift is their effect, so it does not count against them.
    """

    rows: Rows
    n_rows: float
    explaining: list[int]
    across_groups: Inquiry | None  # if it found series; without groups, each row is one

    def design_effects(self, fit: Fit, columns: Sequence[int]) -> dict[int, float]:
        """Return the factor by which the order widens the variance of some scores."""
        others = [j for j in columns if j not in self.explaining]
        return design_effects_of_order(self.rows, self.n_rows, fit, others)

    def needs_groups(self, fit: Fit) -> bool:
        """Tell whether the target wanders across groups, given a fit of real columns.

        Strong columns can hide a drift until they are fitted.
        """
        if self.across_groups is None:
            return False
        if self.across_groups.residuals_persist:
            return True
        left = spectrum_of_residuals(self.rows, self.n_rows, fit, ACROSS_GROUPS)
        return left.is_persistent(FAINTLY)


def find_dependence(state: EvidenceState, tested: Sequence[int]) -> Dependence | None:
    """Tell how the order of the rows bears on the `tested` columns, if it does."""
    evidence = state.objective
    first = np.flatnonzero(evidence.usable)[:MAX_OTHER_COLUMNS].tolist()
    columns = sorted({*tested, *first})
    rows = evidence.rows_in_order(evidence.prior.positions_of(columns))
    if rows is None:
        return None
    found = _views_with_series(state, rows, columns)
    if found and (keys := _other_keys(evidence, rows, columns)):
        found = _views_with_series(state, rows, sorted([*columns, *keys]))
    if not found:
        return None

    n_explaining = 0
    if not any(inquiry.residuals_persist for inquiry in found):
        n_explaining = max(inquiry.count_explaining() for inquiry in found)
    terms = _short_fit(state, n_explaining).terms
    return Dependence(
        rows,
        evidence.n_rows,
        explaining=list(dict.fromkeys(j for term in terms for j in term)),
        across_groups=found[0] if found[0].view == ACROSS_GROUPS else None,
    )


def _views_with_series(
    state: EvidenceState, rows: Rows, columns: list[int]
) -> list[Inquiry]:
    """Return the inquiries that find series, across groups and then within them."""
    n_rows, short_fit = state.objective.n_rows, partial(_short_fit, state)
    views = [ACROSS_GROUPS] if rows.groups is None else [ACROSS_GROUPS, WITHIN_GROUPS]
    inquiries = [Inquiry(rows, n_rows, short_fit, columns, view) for view in views]
    return [inquiry for inquiry in inquiries if inquiry.finds_series()]


def _short_fit(state: EvidenceState, n_columns: int) -> Fit:
    """Return the fit on the first columns of a search."""
    while len(state.columns) > n_columns:
        assert state.previous is not None
        state = state.previous
    return state.fit


def _other_keys(evidence: Evidence, rows: Rows, seen: list[int]) -> list[int]:
    """Return further columns that change so seldom that they may be sort keys."""
    n_scanned = int(MAX_SCANNED_CELLS / min(evidence.n_rows, BLOCK_ROWS))
    others = np.setdiff1d(np.flatnonzero(evidence.usable), seen)[:n_scanned]
    if not len(others):
        return []
    bins = evidence.prior.bins
    n_changes = sum(rows.in_first_pool(_count_changes, None, others))
    keys = others[n_changes <= most_changes_of_a_key(bins)[others]]
    finest_first = keys[np.argsort(-bins.sizes[keys], kind="stable")]
    return list(finest_first[:MAX_OTHER_COLUMNS].tolist())


def _count_changes(block: Block, _: None, columns: Array) -> Array:
    codes, places = block.codes_for(columns)
    return np.count_nonzero(np.diff(codes[places]), axis=1)
