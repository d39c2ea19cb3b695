"""What the tests of a search must allow for, if neighbouring rows are dependent.

`_row_order` says which rows may count as neighbours, `_wandering` whether they are
dependent, and `_neighbours` what that costs each column.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from ..._typing import Array
from ._blocks import Block
from ._evidence import Evidence, EvidenceState
from ._fit import Fit
from ._neighbours import design_effects_of_order
from ._row_order import OrderedRows
from ._rows import BLOCK_ROWS, Rows
from ._signals import signals_of
from ._sort_keys import most_changes_of_a_key
from ._spectrum import FAINTLY
from ._views import ACROSS_GROUPS
from ._wandering import Inquiry, spectrum_of_residuals

# Series and sort keys need not be related to the target. So besides the tested columns,
# this many of the first ones are looked at, and as many that may be keys.
MAX_OTHER_COLUMNS = 50
MAX_SCANNED_CELLS = 20_000_000  # of one block, in the search for keys


@dataclass(frozen=True)
class Dependence:
    """Rows in which some columns are series.

    The `explaining` columns account for more of the target's drift than luck could. The
    drift is their effect, so it does not count against them.
    """

    orders: list[OrderedRows]  # those in which there are series
    inquiries: list[Inquiry]  # those that found them
    explaining: list[int]

    def design_effects(self, fit: Fit, columns: Sequence[int]) -> dict[int, float]:
        """Return the factor by which the order widens the variance of some scores."""
        others = [j for j in columns if j not in self.explaining]
        n_rows = self.inquiries[0].n_rows
        effects = [design_effects_of_order(x, n_rows, fit, others) for x in self.orders]
        return dict(zip(others, np.max(effects, axis=0).tolist(), strict=True))

    def needs_groups(self, fit: Fit) -> bool:
        """Tell whether the target wanders across groups, given a fit of real columns.

        If the first inquiry looked within the groups, they already name the series.
        """
        if self.inquiries[0].view != ACROSS_GROUPS:
            return False
        across = (x for x in self.inquiries if x.view == ACROSS_GROUPS)
        return any(_target_wanders(inquiry, fit) for inquiry in across)


def _target_wanders(inquiry: Inquiry, fit: Fit) -> bool:
    if inquiry.residuals_persist:
        return True
    # Strong columns can hide a drift until they are fitted.
    left = spectrum_of_residuals(inquiry.rows, inquiry.n_rows, fit, inquiry.view)
    return left.is_persistent(FAINTLY)


def find_dependence(state: EvidenceState, tested: Sequence[int]) -> Dependence | None:
    """Tell how the order of the rows bears on the `tested` columns, if it does."""
    evidence = state.objective
    columns = columns_to_look_at(evidence, tested)
    orders = evidence.arrange_in_order(signals_of(evidence.prior, columns))
    by_order = [_find_series(state, order, sorted(columns)) for order in orders]
    found = [inquiry for inquiries in by_order for inquiry in inquiries]
    if not found:
        return None

    n_explaining = 0
    if not any(inquiry.residuals_persist for inquiry in found):
        n_explaining = max(inquiry.count_explaining() for inquiry in found)
    terms = _short_fit(state, n_explaining).terms
    return Dependence(
        orders=list(compress(orders, by_order)),
        inquiries=found,
        explaining=list(dict.fromkeys(j for term in terms for j in term)),
    )


def columns_to_look_at(evidence: Evidence, tested: Sequence[int] = ()) -> list[int]:
    """Return the tested columns, and after them the first of the others."""
    first = np.flatnonzero(evidence.usable)[:MAX_OTHER_COLUMNS].tolist()
    return list(dict.fromkeys([*tested, *first]))


def _find_series(
    state: EvidenceState, order: OrderedRows, columns: list[int]
) -> list[Inquiry]:
    """Return an inquiry for each view of some rows in which there are series."""
    evidence, short_fit = state.objective, partial(_short_fit, state)

    def among(columns: list[int]) -> list[Inquiry]:
        inquiries = (
            Inquiry(order.rows, evidence.n_rows, short_fit, columns, view)
            for view in order.views
        )
        return [inquiry for inquiry in inquiries if inquiry.finds_series()]

    found = among(columns)
    if found and (keys := _other_keys(evidence, order.rows, columns)):
        return among(sorted([*columns, *keys]))
    return found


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
