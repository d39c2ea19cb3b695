"""Say why each column was kept or left out."""

from collections.abc import Hashable

import numpy as np

from .._records import Records, show
from .._typing import Array
from ._problem import Problem
from ._result import Findings

# These only choose the words of a reason. An overlap is a share of a column's variance.
MAX_NAMED = 3  # more columns in one reason would not be read
RELATED_OVERLAP = 0.02  # a smaller one is not worth naming
REPLACING_OVERLAP = 0.5  # from here, one column can stand in for the other
SOLE_OVERLAP = 0.9  # from here, no further column needs naming


def make_report(problem: Problem, findings: Findings) -> Records:
    """Return a record for each column, in the table's order."""
    encoder, constraints = problem.table.encoder, problem.constraints
    names, is_ignored = encoder.names.display(), encoder.is_ignored
    reasons = _why_redundant(names, findings, constraints.costs)
    reasons |= findings.kept
    reasons |= dict.fromkeys(constraints.forced, "forced")
    step_of = {column: step for step, column in enumerate(findings.kept, 1)}

    def reason(column: int) -> str:
        if column in reasons:
            return reasons[column]
        if not findings.is_usable[column]:
            return "identifier" if is_ignored[column] else "constant"
        if findings.is_still_useful[column]:
            return "useful, but enough columns were chosen"
        return "no better than chance"

    return Records(
        {
            "feature": name,
            "kept": j in step_of,
            "step": step_of.get(j),
            "gain": float(findings.gains[j]),
            "reason": reason(j),
        }
        for j, name in enumerate(names)
    )


def _why_redundant(
    names: list[Hashable], findings: Findings, costs: Array | None
) -> dict[int, str]:
    """For each useful column that was left out, name the kept ones that it repeats."""
    kept = np.array([j for j in findings.kept if findings.is_usable[j]], np.intp)
    is_redundant = findings.is_usable & findings.is_useful & ~findings.is_still_useful
    is_redundant[kept] = False
    redundant = np.flatnonzero(is_redundant)
    if not len(kept) or not len(redundant):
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
        return dict.fromkeys(redundant.tolist(), beside(kept))
    pairs = zip(redundant.tolist(), findings.overlaps(redundant, kept), strict=True)
    return {column: reason(column, overlaps) for column, overlaps in pairs}
