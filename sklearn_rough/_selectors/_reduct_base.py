"""A selector that runs the search once."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, Literal

import numpy as np

from .._estimator import INPUT_ATTRIBUTES, READING_PARAMETERS, fill_docstring
from .._granules import Granulation
from .._objectives import HeldOutLoss, Objective, distinct_rows
from .._objectives.evidence import overlaps
from .._params import check_option, check_tol
from .._search import AtChance, AtGoal, Order, Search
from .._table import DEFAULT_MARKERS, Source, Table
from .._typing import Array
from ._base import CONSTRAINT_PARAMETERS, RUNNING_PARAMETERS, BaseSelector
from ._by_evidence import best_alone, search_by_evidence
from ._problem import Problem
from ._report import Findings

# The evidence only proposes columns, and the whole table decides. More rows than this
# change the end of its order, which pruning drops anyway. Each class is a target of its
# own, so with more classes there are fewer rows, down to the second number.
PROPOSING_ROWS, FEWEST_PROPOSING_ROWS = 10_000, 2500
# An exact measure takes weights as copies of rows, up to this many more than there are.
MAX_COPIES = 100_000

_PARAMETERS = f"""\
{READING_PARAMETERS}
tol : float or "auto", default=0.0
    For an approximate reduct, the share of the way from the empty set's measure
    to that of all columns that may be left. "auto" needs y, and stops where no
    further column predicts better than chance.
n_features_to_select : int, default=None
    Select exactly this many columns: the first ones in the evidence's order.
    Under another heuristic they are the first ones of the reduct, followed by
    further reducts of the rest.
{CONSTRAINT_PARAMETERS}
{RUNNING_PARAMETERS}"""

_ATTRIBUTES = f"""\
reduct_ : ndarray of int
    Positions of the selected columns, in the order of selection.
support_ : ndarray of bool of shape (n_features,)
    The columns that `transform` keeps: the reduct or, if that is empty, the
    best single column.
score_path_ : ndarray of shape (n_selected + 1,)
    The measure of each prefix of `reduct_`, the empty one first. Under "evidence",
    on over 200,000 rows with a radius or many gaps, those short of a reduct are
    estimated from 4,096 rows, to about a hundredth.
full_score_ : float
    The measure of all columns together.
measure_ : str
    The name of that measure.
feature_importances_ : ndarray of shape (n_features,)
    Each column's share of the gains along `score_path_`.
stop_reason_ : str
    "reduct" (the measure of all columns was reached), "no_improvement" (it was
    reached, and no column improves on it), "tolerance", "chance",
    "n_features_to_select", "one_class" or "no_usable_columns".
epsilon_ : ndarray of shape (n_features,)
    The radius of each column in its own units; 0 for a categorical one.
{INPUT_ATTRIBUTES}"""

document_selector = fill_docstring(parameters=_PARAMETERS, attributes=_ATTRIBUTES)


@dataclass(frozen=True)
class Strategy:
    """What makes one reduct selector differ from another."""

    measure: Callable[..., Objective]  # of a granulation
    order: tuple[Callable[..., Objective], ...] = ()  # later ones break ties
    must_improve: bool = False  # choose among the columns that improve `measure`
    core_first: bool = False

    def make_order(self, measure: Objective, problem: Problem) -> Order:
        """Return the order on the table that `measure` belongs to."""
        objectives = tuple(kind(problem.granulation) for kind in self.order)
        must_improve = measure if self.must_improve else None
        return Order(objectives or (measure,), must_improve, problem.constraints.costs)


class ReductSelector(BaseSelector):
    """The base of the selectors that differ only in their strategy."""

    _prefers_tolerance = True
    _own_heuristics: tuple[str, ...] = ()

    def __init__(
        self,
        *,
        heuristic: str = "evidence",
        epsilon: Any = "auto",
        scale: str | None = "robust",
        categorical_features: Any = "auto",
        numeric_features: Any = None,
        missing: str = "auto",
        missing_values: Any = DEFAULT_MARKERS,
        tol: float | Literal["auto"] = 0.0,
        n_features_to_select: int | None = None,
        force_features: Any = None,
        feature_costs: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.heuristic = heuristic
        self.epsilon = epsilon
        self.scale = scale
        self.categorical_features = categorical_features
        self.numeric_features = numeric_features
        self.missing = missing
        self.missing_values = missing_values
        self.tol = tol
        self.n_features_to_select = n_features_to_select
        self.force_features = force_features
        self.feature_costs = feature_costs
        self.n_jobs = n_jobs
        self.verbose = verbose

    @abstractmethod
    def _strategy(self, supervised: bool) -> Strategy: ...

    def _check_parameters(self, source: Source, supervised: bool) -> None:
        super()._check_parameters(source, supervised)
        check_option(self.heuristic, "heuristic", ("evidence", *self._own_heuristics))
        check_tol(self.tol)
        if self.tol == "auto" and not supervised:
            raise ValueError(
                "tol='auto' needs y. Without a class, give tol as a number."
            )

    def _takes(self, weights: Array | None) -> bool:
        return self._is_by_evidence() or weights is None or _are_copies(weights)

    def _takes_dask(self) -> bool:
        return self._is_by_evidence()

    def _is_by_evidence(self) -> bool:
        return self.heuristic == "evidence" and self._uses_labels()

    def _select(self, problem: Problem) -> None:
        supervised = problem.table.labels is not None
        by_evidence = supervised and self.heuristic == "evidence"
        if not by_evidence:
            problem = replace(problem, table=with_copies(problem.table))
        self.epsilon_, strategy = problem.radii, self._strategy(supervised)
        select = self._by_evidence if by_evidence else self._by_own_heuristic
        select(problem, strategy, strategy.measure(problem.granulation))

    def _by_evidence(
        self, problem: Problem, strategy: Strategy, measure: Objective
    ) -> None:
        is_usable, size = problem.separates, self.n_features_to_select
        n_rows = PROPOSING_ROWS / max(len(problem.granulation.class_sizes) - 1, 1)
        evidence = problem.evidence(is_usable, max(n_rows, FEWEST_PROPOSING_ROWS))
        state = search_by_evidence(problem, evidence, size)
        usable = np.flatnonzero(is_usable).tolist()
        search = self._exact_search(problem, strategy, measure)
        columns, why_kept = list(state.columns), self._why_filled()
        if size is not None:
            columns = self._filled_up(columns, problem, evidence.usable)
            reason = "n_features_to_select"
        elif self.tol == "auto":
            reason = "chance"
        else:
            reduct = search.run(usable, proposed=columns)
            columns, reason = reduct.columns, reduct.reason
            why_kept = "completes the reduct" if columns else why_kept
        gains = self._record(problem, measure, search.empty, columns, may_estimate=True)
        self._share_out(columns, gains)
        kept = columns or [best_alone(problem, evidence)]
        self._keep(
            problem, columns, reason, Findings.of_evidence(state, kept, why_kept)
        )

    def _by_own_heuristic(
        self, problem: Problem, strategy: Strategy, measure: Objective
    ) -> None:
        make = self._search_to_chance if self.tol == "auto" else self._exact_search
        search, is_usable = make(problem, strategy, measure), problem.separates
        usable = np.flatnonzero(is_usable).tolist()
        reduct = search.run(usable)
        columns, reason = reduct.columns, reduct.reason
        unusable = (j for j in problem.unusable(is_usable) if j not in reduct.columns)
        ranking = chain(search.ranking(reduct, usable), unusable)
        if self.n_features_to_select not in (None, len(columns)):
            columns = list(islice(ranking, self.n_features_to_select))
            reason = "n_features_to_select"
        if strategy.core_first:
            self.core_ = np.array(reduct.core, np.intp)
        gains = np.zeros(len(is_usable))
        gains[columns] = self._record(problem, measure, search.empty, columns)
        self._share_out(columns, gains[columns])

        def find_overlaps(*some: Any) -> Any:
            evidence = problem.evidence(is_usable, PROPOSING_ROWS)
            return overlaps(evidence.rows, evidence.prior, *some)

        why = "beats chance" if self.tol == "auto" else f"needed by the {measure.name}"
        findings = Findings(
            {
                j: why if j in reduct.columns else self._why_filled()
                for j in columns or [next(ranking)]
            },
            gains,
            is_usable,
            is_useful=is_usable & (self.tol != "auto"),
            is_still_useful=np.isin(np.arange(len(gains)), reduct.columns),
            overlaps=None if problem.constraints.costs is None else find_overlaps,
        )
        self._keep(problem, columns, reason, findings)

    def _exact_search(
        self, problem: Problem, strategy: Strategy, measure: Objective
    ) -> Search:
        stop = partial(AtGoal, tol=0 if self.tol == "auto" else self.tol)
        constraints = replace(problem.constraints, core_first=strategy.core_first)
        order = strategy.make_order(measure, problem)
        return Search(order, measure, stop, constraints, progress=problem.progress)

    def _search_to_chance(
        self, problem: Problem, strategy: Strategy, measure: Objective
    ) -> Search:
        relation, labels = problem.relation, problem.granulation.labels
        if len(rows := distinct_rows(relation, labels)) < len(labels):
            relation, labels = (
                relation.select(range(relation.n_columns), rows),
                labels[rows],
            )
        distinct = Granulation(relation, labels, problem.threads)
        order = strategy.make_order(strategy.measure(distinct), problem)
        held_out = HeldOutLoss(distinct)
        return Search(
            order, held_out, AtChance, problem.constraints, held_out, problem.progress
        )


def _are_copies(weights: Array) -> bool:
    return not (weights % 1).any() and weights.sum() <= len(weights) + MAX_COPIES


def with_copies(table: Table) -> Table:
    """Turn weights into copies of rows, since an exact measure only counts rows."""
    weights, remedy = table.weights, "Give y, and use heuristic='evidence'."
    if table.groups is not None:
        raise ValueError(f"The papers' searches cannot use groups. {remedy}")
    if weights is None or np.ptp(weights) == 0:
        return replace(table, weights=None)
    if not _are_copies(weights):
        raise ValueError(
            "The papers' searches can use sample_weight only as whole numbers of "
            f"copies, and at most {MAX_COPIES:,} further rows. {remedy}"
        )
    rows = np.arange(table.n_rows).repeat(weights.astype(np.intp))
    return replace(table.take(rows), weights=None)
