"""Why each column was kept or left out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._objectives.evidence import Evidence, EvidenceState, overlaps
from .._records import Records, show
from .._table import TableEncoder
from .._typing import Array

N_NAMED = 3  # more columns in one reason would not be read
RELATED = 0.02  # a smaller overlap is not worth naming
REPLACES = 0.5  # a column with this overlap can stand in for the other


@dataclass(frozen=True)
class Findings:
    """What a search knows of the columns."""

    kept: Mapping[int, str]  # in order, each with its reason
    gains: Array  # at its step if it was chosen, and else given those that were
    usable: Array
    is_useful: Array  # whether it beat chance at some point
    is_still_useful: Array  # and does so beside the kept ones
    # For some columns and some others, the share of each other that they explain.
    overlaps: Callable[[Array, Array], Array] | None = None

    @classmethod
    def of_evidence(
        cls, state: EvidenceState, kept: list[int], otherwise: str
    ) -> "Findings":
        """Describe a search that reached `state`; `otherwise` is why others stay."""
        evidence: Evidence = state.objective
        gains = np.where(evidence.usable, state.verdict.evidence, 0)
        first, is_beating = evidence.empty, np.zeros(len(gains), bool)
        for column, gain, level in state.steps():
            gains[column], is_beating[column] = gain, gain > level
        return cls(
            {j: "beats chance" if is_beating[j] else otherwise for j in kept},
            gains,
            evidence.usable,
            is_beating | (first.verdict.evidence > first.chance_level),
            state.verdict.evidence > state.chance_level,
            lambda *columns: overlaps(evidence.rows, evidence.prior, *columns),
        )


def make_report(
    encoder: TableEncoder,
    findings: Findings,
    forced: tuple[int, ...],
    costs: Array | None,
) -> Records:
    """Return a record for each column, in the table's order."""
    names, is_ignored = encoder.names.display(), encoder.is_ignored
    reasons = _why_redundant(names, findings, costs) | dict(findings.kept)
    reasons |= dict.fromkeys(forced, "forced")
    step_of = {column: step for step, column in enumerate(findings.kept, 1)}

    def reason(column: int) -> str:
        if column in reasons:
            return reasons[column]
        if not findings.usable[column]:
            return "identifier" if is_ignored[column] else "constant"
        if findings.is_still_useful[column]:
            return "useful, but enough columns were chosen"
        return "no better than chance"

    return Records(
        {
            "feature": name,
            "kept": j in step_of,
            "step": step_of.get(j),
            "gain": gain,
            "reason": reason(j),
        }
        for j, (name, gain) in enumerate(
            zip(names, findings.gains.tolist(), strict=True)
        )
    )


def _why_redundant(
    names: list[Any], findings: Findings, costs: Array | None
) -> dict[int, str]:
    """Name the kept columns that each useful but unchosen one repeats."""
    kept = np.array([j for j in findings.kept if findings.usable[j]], np.intp)
    is_redundant = findings.usable & findings.is_useful & ~findings.is_still_useful
    is_redundant[kept] = False
    columns = np.flatnonzero(is_redundant)
    if not len(kept) or not len(columns):
        return {}

    def beside(some: Array) -> str:
        more = f" and {len(some) - N_NAMED} more" * (len(some) > N_NAMED)
        named = ", ".join(show(names[j]) for j in some[:N_NAMED])
        return f"adds nothing beside {named}{more}"

    reasons = dict.fromkeys(columns.tolist(), beside(kept))
    if findings.overlaps is not None:
        for column, shares in zip(
            reasons, findings.overlaps(columns, kept), strict=True
        ):
            order = np.argsort(-shares.round(4), kind="stable")
            nearest = kept[order[shares[order] > RELATED][:N_NAMED]]
            is_close = shares.max() > REPLACES
            if costs is not None and is_close and costs[nearest[0]] < costs[column]:
                cheaper = show(names[nearest[0]])
                reasons[column] = f"a cheaper column took its place: {cheaper}"
            elif len(nearest):
                reasons[column] = beside(nearest[:1] if shares.max() > 0.9 else nearest)
    return reasons
