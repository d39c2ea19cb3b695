"""Say why each column was kept or left out."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from .._chance import CONFIRMED_RATE, FEW_ROWS, entry_level
from .._records import Records, show
from .._typing import Array
from ._problem import Problem
from ._result import Findings
from ._size import CLEAR_EVIDENCE_PER_ROW

# These only choose the words of a reason. An overlap is a share of a column's variance.
MAX_NAMED = 3  # more columns in one reason would not be read
RELATED_OVERLAP = 0.02  # a smaller one is not worth naming
REPLACING_OVERLAP = 0.5  # from here, one column can stand in for the other
SOLE_OVERLAP = 0.9  # from here, no further column needs naming
# The copy of a weak column shows nothing by itself. Up to this size it is cheap to
# compare all columns with the kept ones, and in a longer table few are that weak.
MAX_COMPARED_CELLS = 250_000
MIN_COMPARED_ROWS = 100  # in fewer, noise can seem to be a copy
# A report that would not fit a screen prints the kept columns, and a few of the rest.
MAX_PRINTED = 40
N_OTHERS_PRINTED = 10

ONLY_RELATED = "is related to the target, but what it adds may be chance"


class Report(Records):
    """A record for each column. A long one prints the kept columns first."""

    def _shown(self) -> tuple[list[dict[str, Any]], str]:
        if len(self) <= MAX_PRINTED:
            return self, ""
        kept = sorted((x for x in self if x["kept"]), key=lambda x: x["step"])
        others = [x for x in self if not x["kept"]]
        others.sort(key=lambda x: (x["q_value"] or 0, -x["gain"]))
        n_more = len(others[N_OTHERS_PRINTED:])
        note = f"... and {n_more:,} more that were not kept" if n_more else ""
        return kept + others[:N_OTHERS_PRINTED], note


def make_report(problem: Problem, findings: Findings) -> Report:
    """Return a record for each column, in the table's order."""
    encoder, constraints = problem.table.encoder, problem.constraints
    names, is_ignored = encoder.names.display(), encoder.is_ignored
    redundant = _why_redundant(names, problem, findings)
    step_of = {column: step for step, column in enumerate(findings.kept, 1)}
    confirmation = findings.confirmation
    q_values = None if confirmation is None else confirmation.q_values
    rate = CONFIRMED_RATE if findings.alpha is None else findings.alpha
    # Among thousands of columns, even a clear one needs more rows to stand out.
    first_level = entry_level(0, len(names), problem.n_rows)
    needed_rows = max(FEW_ROWS, first_level / CLEAR_EVIDENCE_PER_ROW)
    has_few_rows = problem.n_rows < needed_rows and problem.table.weights is None

    def is_related(column: int) -> bool:
        return confirmation is not None and confirmation.q_values_alone[column] <= rate

    def why_kept(column: int) -> str:
        role = findings.kept[column]
        if column in constraints.forced:
            return "forced"
        if q_values is not None and q_values[column] <= rate:
            return "confirmed"
        if q_values is None or not findings.is_usable[column]:
            return role
        if is_related(column):
            return f"{role}; {ONLY_RELATED}" if role else ONLY_RELATED
        return f"{role}, but may be chance" if role else "may be chance"

    def why_left_out(column: int) -> str:
        if not findings.is_usable[column]:
            return "identifier" if is_ignored[column] else _why_flat(problem, column)
        if findings.is_still_useful[column] and findings.alpha is None:
            return "useful, but enough columns were chosen"
        if q_values is not None and q_values[column] <= rate:
            return "significant, but not needed"
        if column in redundant:
            return redundant[column]
        if is_related(column):
            return ONLY_RELATED
        if has_few_rows:
            return "not needed, and too few rows to say more"
        if findings.is_still_useful[column]:
            return "useful, but may be chance"
        return "no better than chance"

    return Report(
        {
            "feature": name,
            "kept": j in step_of,
            "step": step_of.get(j),
            "gain": float(findings.gains[j]),
            "q_value": None if q_values is None else float(q_values[j]),
            "reason": why_kept(j) if j in step_of else why_left_out(j),
        }
        for j, name in enumerate(names)
    )


def _why_flat(problem: Problem, column: int) -> str:
    """Say why a column tells no rows apart. Its other values may be close, or rare."""
    table = problem.table
    if table.sparse is not None or len(table.columns[column].levels) <= 1:
        return "constant"
    return "varies too little to judge"


def _why_redundant(
    names: list[Hashable], problem: Problem, findings: Findings
) -> dict[int, str]:
    """Name the kept columns that make a useful one, or a close copy, needless."""
    costs = problem.constraints.costs
    kept = np.array([j for j in findings.kept if findings.is_usable[j]], np.intp)
    n_cells = problem.n_rows * len(names)
    is_in_range = problem.n_rows >= MIN_COMPARED_ROWS and n_cells <= MAX_COMPARED_CELLS
    compares_all = findings.overlaps is not None and is_in_range
    is_compared = findings.is_useful | compares_all
    is_compared &= findings.is_usable & ~findings.is_still_useful
    is_compared[kept] = False
    compared = np.flatnonzero(is_compared)
    if not len(kept) or not len(compared):
        return {}

    def beside(columns: Array) -> str:
        named = ", ".join(show(names[j]) for j in columns[:MAX_NAMED])
        if len(columns) > MAX_NAMED:
            named += f" and {len(columns) - MAX_NAMED} more"
        return f"adds nothing beside {named}"

    def reason(column: int, overlaps: Array) -> str:
        order = np.argsort(-overlaps.round(4), kind="stable")  # ties stay ties
        nearest = kept[order[overlaps[order] > RELATED_OVERLAP][:MAX_NAMED]]
        is_replaced = overlaps.max() > REPLACING_OVERLAP
        if is_replaced and costs is not None and costs[nearest[0]] < costs[column]:
            return f"a cheaper column took its place: {show(names[nearest[0]])}"
        if overlaps.max() > SOLE_OVERLAP:
            return beside(nearest[:1])
        return beside(nearest if len(nearest) else kept)

    if findings.overlaps is None:
        return dict.fromkeys(compared.tolist(), beside(kept))
    pairs = zip(compared.tolist(), findings.overlaps(compared, kept), strict=True)
    return {
        column: reason(column, overlaps)
        for column, overlaps in pairs
        if findings.is_useful[column] or overlaps.max() > REPLACING_OVERLAP
    }
