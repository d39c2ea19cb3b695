"""Select a reduct: by the evidence and a measure together, or as the papers do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, Literal, TypeAlias

import numpy as np

from .._granules import GranuleCounts
from .._objectives import HeldOutLoss, Objective
from .._objectives.evidence import EvidenceState
from .._search import AtChance, AtCount, AtGoal, Order, Search
from .._typing import Array
from ._by_evidence import findings_of, search_by_evidence, to_predict
from ._guided import complete
from ._problem import MAX_COPIES, Problem, as_copies
from ._result import Findings, Selection, measure_path, why_filled, why_stopped
from ._time_order import search_to_confirm

# The evidence only proposes columns, and the whole table decides. More rows than these
# change only the end of its order, which pruning drops anyway. Each further class is
# one more target, so the rows are shared among the classes, down to the least number.
PROPOSING_ROWS = 10_000
MIN_PROPOSING_ROWS = 2500
# Each proposed column costs time in pruning, and few reducts need more further ones.
MAX_RELATED = 10

Tolerance: TypeAlias = float | Literal["auto"]
MakeObjective: TypeAlias = Callable[[Any], Objective]  # of a granulation


@dataclass(frozen=True)
class Strategy:
    """What makes one reduct selector differ from another."""

    measure: MakeObjective  # says which sets of columns are enough
    order: tuple[MakeObjective, ...] = ()  # if not the measure; later ones break ties
    must_improve: bool = False  # choose among the columns that improve the measure
    core_first: bool = False

    def search(
        self, problem: Problem, granulation: GranuleCounts, tol: float = 0
    ) -> Search:
        """Return the search for a reduct, which may fall short by the share `tol`."""
        measure = self.measure(granulation)
        objectives = tuple(make(granulation) for make in self.order)
        order = Order(
            objectives or (measure,),
            must_improve=measure if self.must_improve else None,
            costs=problem.constraints.costs,
        )
        return Search(
            order=order,
            enough=measure,
            stop=partial(AtGoal, tol=tol),
            constraints=replace(problem.constraints, core_first=self.core_first),
            progress=problem.progress,
        )


def reduct_by_evidence(
    problem: Problem, strategy: Strategy, tol: Tolerance, size: int | None
) -> Selection:
    """Propose columns by their evidence; the measure completes and prunes them."""
    radii = problem.radii.sizes
    search = strategy.search(problem, problem.granulation, 0 if tol == "auto" else tol)
    n_targets = max(len(problem.granulation.class_sizes) - 1, 1)
    n_rows = max(PROPOSING_ROWS / n_targets, MIN_PROPOSING_ROWS)
    evidence = problem.sampled_evidence(n_rows)
    state = search_by_evidence(problem, evidence, size)
    columns = kept = problem.filled_up(state.columns, evidence.usable, size)
    why_added = why_filled(size, columns)
    if size is not None:
        reason = "n_features_to_select"
    elif tol == "auto":
        columns, kept = to_predict(problem, state)
        reason = "chance"
    else:
        reduct = complete(
            problem,
            make_search=partial(strategy.search, problem),
            search=search,
            proposed=[*columns, *_related(state)],
            tol=tol,
        )
        columns = kept = reduct.columns
        why_added = "completes the reduct" if columns else why_filled(size, columns)
        reason = reduct.reason
    path = measure_path(
        problem,
        search.enough,
        search.empty,
        columns,
        may_estimate=True,
        is_reduct=size is None and tol != "auto",
    )
    to_confirm = search_to_confirm(problem, state, n_rows)
    return Selection(
        columns=columns,
        stop_reason=why_stopped(problem, evidence.usable, reason),
        path=path,
        findings=findings_of(problem, state, kept, why_added, to_confirm),
        radii=radii,
    )


def reduct_by_heuristic(
    problem: Problem, strategy: Strategy, tol: Tolerance, size: int | None
) -> Selection:
    """Run a paper's search. For more columns, further reducts of the rest follow."""
    _check_plain_rows(problem)
    search = strategy.search(problem, problem.granulation, 0 if tol == "auto" else tol)
    measure, why_kept = search.enough, f"needed by the {search.enough.name}"
    if tol == "auto":
        search, why_kept = _search_to_chance(problem, strategy), "beats chance"
    usable, is_usable = problem.usable, problem.separates
    reduct = search.run(usable)
    columns, reason = reduct.columns, reduct.reason
    unusable = (j for j in problem.unusable(is_usable) if j not in reduct.columns)
    ranking = chain(search.ranking(reduct, usable), unusable)
    if size not in (None, len(columns)):
        columns, reason = list(islice(ranking, size)), "n_features_to_select"
    path = measure_path(problem, measure, search.empty, columns)

    def overlaps(some: Array, others: Array) -> Array:
        return problem.sampled_evidence(PROPOSING_ROWS).overlaps(some, others)

    kept = columns or [next(ranking)]
    findings = Findings(
        kept={
            j: why_kept if j in reduct.columns else why_filled(size, columns)
            for j in kept
        },
        gains=_by_column(problem, columns, path.gains),
        is_usable=is_usable,
        is_useful=is_usable & (tol != "auto"),
        is_still_useful=np.isin(np.arange(len(is_usable)), reduct.columns),
        overlaps=None if problem.constraints.costs is None else overlaps,
    )
    return Selection(
        columns=columns,
        stop_reason=why_stopped(problem, is_usable, reason),
        path=path,
        findings=findings,
        radii=problem.radii.sizes,
        core=np.array(reduct.core, np.intp) if strategy.core_first else None,
    )


def grow_without_pruning(
    problem: Problem, strategy: Strategy, tol: float, size: int | None
) -> Selection:
    """Add the best column until the measure is that of all, or there are `size`."""
    _check_plain_rows(problem)
    search = strategy.search(problem, problem.granulation, tol)
    reason = "tolerance" if tol else "reduct"
    if size is not None:
        search = replace(search, stop=partial(AtCount, count=size))
        reason = "n_features_to_select"
    is_usable, measure = problem.separates, search.enough
    columns = problem.filled_up(search.grow(problem.usable).columns, is_usable, size)
    path = measure_path(problem, measure, search.empty, columns)
    gains = _by_column(problem, columns, path.gains)
    kept = {
        j: f"raises the {measure.name}" if gains[j] > 0 else why_filled(size, columns)
        for j in columns or [int(is_usable.argmax())]
    }
    findings = Findings(
        kept, gains, is_usable, is_useful=is_usable, is_still_useful=gains > 0
    )
    return Selection(columns, why_stopped(problem, is_usable, reason), path, findings)


def can_be_copies(weights: Array | None) -> bool:
    """Tell whether copies of rows can stand for these weights exactly."""
    return weights is None or not np.ptp(weights) or as_copies(weights) is not None


def _check_plain_rows(problem: Problem) -> None:
    """Raise if there are groups or weights that a paper's search cannot count."""
    give_y = "Give y, and use" if problem.table.labels is None else "Use"
    remedy = f"{give_y} heuristic='evidence'."
    if problem.table.groups is not None:
        raise ValueError(f"The papers' searches cannot use groups. {remedy}")
    if not can_be_copies(problem.table.weights):
        raise ValueError(
            "The papers' searches can use sample_weight only as whole numbers of "
            f"copies, and at most {MAX_COPIES:,} further rows. {remedy}"
        )


def _search_to_chance(problem: Problem, strategy: Strategy) -> Search:
    """Return the search that admits a column only if it lowers the held-out loss."""
    held_out = HeldOutLoss(problem.independent_granulation)
    search = strategy.search(problem, problem.independent_granulation)
    return replace(search, enough=held_out, stop=AtChance, merit=held_out)


def _related(state: EvidenceState) -> list[int]:
    """Return the unchosen columns that have evidence by themselves, the most first.

    They add little beside the chosen ones, but complete a reduct better than noise.
    """
    alone = state.objective.empty.scores.evidence
    ranked = state.candidates[np.argsort(-alone[state.candidates], kind="stable")]
    return ranked[alone[ranked] > 0][:MAX_RELATED].tolist()


def _by_column(problem: Problem, columns: list[int], gains: Array) -> Array:
    of_all = np.zeros(len(problem.separates))
    of_all[columns] = gains
    return of_all
