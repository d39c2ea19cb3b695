"""The outcome of a selection."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._granules import Tiles
from .._objectives import Measure, Objective
from .._search import Path
from .._typing import Array
from ._confirm import Confirmation
from ._problem import Problem

# On more rows than this, the measures of the first few columns would take far longer
# than the search, which never needs them. They are then estimated from a sample, whose
# size makes them right to about a hundredth.
EXACT_PATH_ROWS = 200_000
ESTIMATING_ROWS = 4096


class ScorePath(NamedTuple):
    """A measure of each prefix of the selected columns, the empty one first."""

    measure: str
    scores: Array
    gains: Array  # what each column improves it by
    full_score: float | None = None  # that of all columns
    chance_levels: Array | None = None  # what each gain had to exceed


@dataclass(frozen=True)
class Findings:
    """What a selection found out about each column, for its report."""

    kept: Mapping[int, str]  # in order, each with any reason besides its evidence
    gains: Array  # at its step if it was chosen, and else beside those that were
    is_usable: Array
    is_useful: Array  # whether it beat chance at some point
    is_still_useful: Array  # and does so beside the kept ones
    # For some columns and some others, the share of each other that they explain.
    overlaps: Callable[[Array, Array], Array] | None = None
    confirmation: Confirmation | None = None  # if the selection used the evidence
    alpha: float | None = None  # if it kept just the columns with q-values up to this


@dataclass(frozen=True)
class Selection:
    """The selected columns, in order. Parts that a method does not have are None."""

    columns: list[int]
    stop_reason: str
    path: ScorePath
    findings: Findings
    radii: Array | None = None
    core: Array | None = None
    q_values: Array | None = None
    target_type: str | None = None
    # Only the ensemble ranks all columns, and has importances apart from its path.
    ranking: Array | None = None
    importances: Array | None = None
    importances_std: Array | None = None

    def feature_importances(self) -> Array:
        """Return each column's importance: by default, its share of the gains."""
        if self.importances is not None:
            return self.importances
        gains = np.maximum(self.path.gains, 0)
        importances = np.zeros(len(self.findings.gains))
        importances[self.columns] = gains / (gains.sum() or 1)
        return importances


def why_stopped(problem: Problem, is_usable: Array, reason: str) -> str:
    """Return a search's reason to stop, unless the table had nothing to offer."""
    if reason == "n_features_to_select":
        return reason
    if problem.has_one_class():
        return "one_class"
    return reason if is_usable.any() else "no_usable_columns"


def why_filled(size: int | None, columns: list[int]) -> str:
    """Return the reason for keeping a column that no search asked for."""
    if size is not None:
        return "fills n_features_to_select"
    return "helps to predict" if columns else "stands in, as the best there is"


def measure_path(
    problem: Problem,
    measure: Objective,
    empty: Path,
    columns: list[int],
    *,
    may_estimate: bool = False,
    is_reduct: bool = False,
) -> ScorePath:
    """Return an exact measure along some columns. `empty` caches known losses.

    With `may_estimate`, the scores of a huge table are estimated. The last one is
    still exact if it is cheap, or if the columns are a reduct.
    """
    granulation = problem.granulation
    if (
        may_estimate
        and isinstance(measure, Measure)
        and granulation.is_quadratic
        and granulation.n_rows > EXACT_PATH_ROWS
    ):
        losses = _estimated_losses(problem, measure, columns)
        losses[0] = empty.loss(measure)
        whole = empty.add(columns)
        if is_reduct or not whole.is_costly(measure):
            losses[-1] = whole.loss(measure)
    else:
        losses = empty.losses_along(measure, columns)
    scores = np.array([measure.value(loss) for loss in losses])
    return ScorePath(
        measure=measure.name,
        scores=scores,
        # Some measures rise as they improve, and others fall.
        gains=-np.sign(np.diff(losses)) * np.abs(np.diff(scores)),
        full_score=measure.value(empty.add(problem.usable).loss(measure)),
    )


def _estimated_losses(
    problem: Problem, measure: Measure, columns: list[int]
) -> list[float]:
    """Estimate the loss of each prefix from the exact granules of some rows."""
    sample = problem.sampled_granulation(ESTIMATING_ROWS)
    assert sample.counted_rows is not None
    scale = sample.n_rows / len(sample.counted_rows)
    granules = sample.start(measure.term)
    assert isinstance(granules, Tiles)
    losses = [measure.loss(granules)]
    if columns:
        losses += measure.losses_along(granules, columns).tolist()
    return [loss * scale for loss in losses]
