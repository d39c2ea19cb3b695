"""Rank columns by what they gain in many short searches."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from .._chance import chance_level
from .._objectives import ConditionalEntropy, HeldOutLoss
from .._objectives.evidence import Evidence
from .._search import Path
from .._typing import Array
from ._by_evidence import search_by_evidence, to_predict
from ._confirm import confirm
from ._members import MAX_ROWS, Sampling, run_member
from ._problem import Problem
from ._reducts import Tolerance
from ._result import Findings, Selection, measure_path, why_filled, why_stopped
from ._time_order import search_to_confirm

# A column beats chance if it does so in this share of the members that see it: just
# over the rate at which noise may pass.
QUORUM = 0.06
# A column is a copy of one whose bins explain this share of it. The members cannot tell
# columns apart that are so alike, since their granules are coarser than the bins.
NEAR_COPY_OVERLAP = 0.95
# These two only bound the work. Beside more sure columns, the evidence is not asked
# about the rest; and copies further down the ranking take nobody's place.
MAX_SURE = 20
MAX_COMPARED = 300


def select_by_ensemble(
    problem: Problem, sampling: Sampling, tol: Tolerance, size: int | None, n_jobs: int
) -> Selection:
    """Rank all columns by their mean credit, and keep the top of the ranking."""
    is_usable, forced = problem.separates, problem.constraints.forced
    level = chance_level(int(is_usable.sum()))
    gains = _member_gains(problem, sampling, n_jobs)
    credits = credit(gains / level)
    mean = _mean_where_seen(credits)
    deviation = np.sqrt(_mean_where_seen((credits - mean) ** 2))

    evidence = problem.sampled_evidence(MAX_ROWS)
    is_useful = _beat_chance(gains, evidence, int(is_usable.sum()), forced)
    free = np.setdiff1d(np.flatnonzero(is_usable), forced)
    alone = _gains_alone(problem, free)
    costs = problem.constraints.costs
    merit = mean if costs is None else is_useful * mean / costs
    ranked = free[np.lexsort((-alone[free], -mean[free], -merit[free]))].tolist()
    contenders = [j for j in ranked if alone[j] > level or mean[j] > 0]
    usable_forced = [j for j in forced if is_usable[j]]
    copies = _copies([*usable_forced, *contenders[:MAX_COMPARED]], evidence)
    copies = [j for j in copies if j not in forced]
    mean[copies] = deviation[copies] = 0
    originals = [j for j in ranked if j not in copies]
    unusable = [j for j in problem.unusable(is_usable) if j not in forced]
    order = [*forced, *originals, *copies, *unusable]

    is_wanted = is_useful & (mean > 0)
    n_kept, reason = _how_many(is_wanted[order], mean[order], tol, size)
    columns = order[: max(n_kept, len(forced))]
    otherwise = "ranks among the best" if columns else why_filled(size, columns)
    state = search_by_evidence(problem, evidence)
    kept = columns or order[: max(len(to_predict(problem, state)[1]), 1)]
    to_confirm = search_to_confirm(problem, state, MAX_ROWS)
    confirmation = confirm(to_confirm, forced, kept)
    entropy = ConditionalEntropy(problem.granulation)
    return Selection(
        columns=columns,
        stop_reason=why_stopped(problem, is_usable, reason),
        path=measure_path(problem, entropy, Path(), columns, may_estimate=True),
        findings=Findings(
            kept={j: "" if is_useful[j] else otherwise for j in kept},
            gains=_mean_where_seen(gains),
            is_usable=is_usable,
            is_useful=is_useful | (alone > level),
            is_still_useful=is_wanted,
            overlaps=evidence.overlaps,
            confirmation=confirmation,
        ),
        radii=problem.radii.sizes,
        ranking=np.argsort(order) + 1,
        importances=mean / (mean.sum() or 1),
        importances_std=deviation / (mean.sum() or 1),
    )


def credit(gains: Array) -> Array:
    """Return the credit for gains that are given as multiples of the chance level.

    Those above it are damped. Otherwise the copies of one strong column would outrank
    all the columns that complement it.
    """
    return np.minimum(gains, np.cbrt(gains))


def _member_gains(problem: Problem, sampling: Sampling, n_jobs: int) -> Array:
    """Return each member's gain from each column; NaN if it did not see the column."""
    gains = np.full((len(sampling.seeds), len(problem.separates)), np.nan)
    if not problem.separates.any():
        return gains
    jobs = (delayed(run_member)(sampling.draw(problem, x)) for x in sampling.seeds)
    problem.progress("searching", 0)
    for member, found in enumerate(_run(jobs, n_jobs)):
        gains[member, list(found)] = list(found.values())
        problem.progress("searching", 1)
    return gains


def _run(jobs: Iterator[Any], n_jobs: int) -> Any:
    """Run jobs on threads, or on the backend that the user has configured."""
    try:
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    except ValueError:  # not every backend can hand over results as they come
        parallel = Parallel(n_jobs, prefer="threads")
    return parallel(jobs)


def _gains_alone(problem: Problem, columns: Array) -> Array:
    """Return what some columns gain by themselves on all rows; 0 for the others."""
    held_out = HeldOutLoss(problem.independent_granulation)
    gains = np.zeros(len(problem.separates))
    gains[columns] = -Path().losses(held_out, columns) / held_out.term.unit
    return gains


def _beat_chance(
    gains: Array, evidence: Evidence, n_usable: int, forced: tuple[int, ...]
) -> Array:
    """Return a mask of the columns that often beat chance, or once beyond all doubt.

    Members share most of their rows, and so their luck, and their granules soon run out
    of rows. So the evidence beside the sure columns has a say on the others.
    """
    share = _mean_where_seen(np.heaviside(gains - chance_level(n_usable), 0))
    is_likely = share >= QUORUM
    # This is beyond the luck of any three columns in any member.
    is_sure = (gains > chance_level(len(gains) * n_usable**3)).any(axis=0)
    if not 0 < is_sure.sum() <= MAX_SURE:
        return is_sure | is_likely
    sure = np.argsort(-_mean_where_seen(gains) * is_sure)[: is_sure.sum()]
    further = evidence.empty.add([*forced, *sure]).scores.evidence
    is_clear = further > chance_level(n_usable**2)
    return is_sure | is_clear | (is_likely & (further > 0))


def _copies(ranked: list[int], evidence: Evidence) -> list[int]:
    """Return the columns that repeat a better one, which is itself no copy."""
    if len(ranked) < 2:
        return []
    columns = np.array(ranked)
    explains = evidence.overlaps(columns, columns) > NEAR_COPY_OVERLAP
    is_copy = np.zeros(len(ranked), bool)
    for place in range(len(ranked)):
        is_copy[place] = (explains[:place, place] & ~is_copy[:place]).any()
    return columns[is_copy].tolist()


def _how_many(
    is_wanted: Array, importances: Array, tol: Tolerance, size: int | None
) -> tuple[int, str]:
    """Return how many of the ranked columns to keep, and why."""
    if size is not None:
        return size, "n_features_to_select"
    if tol == "auto":
        return int(np.flatnonzero(is_wanted).max(initial=-1)) + 1, "chance"
    left_out = np.cumsum(importances[::-1])
    return int((left_out > tol * left_out[-1]).sum()), "tolerance"


def _mean_where_seen(values: Array) -> Array:
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
