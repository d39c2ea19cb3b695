"""The classifier of if-then rules."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import Tags

from .._estimator import (
    DIRECTIONS_PARAMETER,
    READING_PARAMETERS,
    fill_docstring,
    with_parameters,
)
from .._params import check_max_error, check_number, check_option, warn
from .._relations import radii_of, read_directions
from .._selectors import DominanceReductSelector
from .._table import Table, plain
from .._threads import Threads
from .._typing import Array
from . import induction
from ._base import SHARED_ATTRIBUTES, SHARED_PARAMETERS, BaseRuleClassifier
from .induction import Draft, LabelledRows, Learner, Limits, Training
from .model import Bounds, FirstMatch, Model, Points, Vote

PRUNING_ALGORITHMS = ("covering", "list")
ALGORITHMS = (*PRUNING_ALGORITHMS, "lem2", "mlem2", "rows", "domlem")
# The parameters that a learner of the papers cannot honour, with their defaults.
_NOT_FOR_LEM2 = {"pruning": 1, "max_conditions": None, "epsilon": "auto"}
_NOT_FOR_DOMLEM = {**_NOT_FOR_LEM2, "target_class": None}


@fill_docstring(
    directions=DIRECTIONS_PARAMETER,
    shared=SHARED_PARAMETERS,
    reading=READING_PARAMETERS,
    attributes=SHARED_ATTRIBUTES,
)
@with_parameters
class RoughRuleClassifier(BaseRuleClassifier):
    """Classify by if-then rules learned from a raw table.

    The rules that a row meets vote, each with the probabilities that it is expected to
    have on new rows. Those that it meets in part have a lesser say. In a list, the
    first rule that it meets decides.

    An unseen category meets only ``!=`` and ``not in``. A gap meets no comparison,
    unless `fit` saw too few gaps to judge them. For "covering" and "list" it then
    counts as its column's typical value.

    Parameters
    ----------
    algorithm : str, default="covering"
        "covering" covers each class with short rules, pruned against noise, and "list"
        gives an ordered list with a last ELSE. In both, a given `epsilon` is the step
        between the thresholds that are tried. "lem2" and "mlem2" are Grzymala-Busse's
        algorithms, which fit every row. "rows" is Shi Kun's method: one rule for each
        distinct row, with the interval of `epsilon` around each number. "domlem" is
        VC-DomLEM, for classes with an order: its rules say "at least" or "at most", and
        a better row never gets a worse class.
    target_class : object, default=None
        Learn rules for this class only. `predict` flags it wherever one of them fires,
        even at a probability under a half, and gives the likeliest other class
        elsewhere. "covering" keeps a rule only if it raises the F1 score of the class.
    pruning : float, default=1.0
        How much evidence "covering" and "list" ask of each rule and condition. Larger
        values give fewer and shorter rules. Below 0.5 they fit noise too, since columns
        and categories are not screened. With 0 they fit a consistent table exactly.
    approximation : {"lower", "upper"}, default="lower"
        What "lem2" and "mlem2" cover, which gives certain or possible rules.
    min_support : float, default=1
        The least number of training rows of its class that a rule must match. A
        value below 1 is a share of all training rows.
    min_confidence : float, default=0.0
        The least share of the rows that a rule matches that must be of its class.
    max_conditions : int, default=None
        The most conditions in a rule of "covering" or "list". An interval counts as
        two. The other algorithms refuse it.
    max_rules : int, "auto" or None, default=None
        The most rules. Each class's best rule is kept first, and then those that get
        most further training rows right. None and "auto" set no limit, except that a
        list then has at most 10, with its ELSE, and 3 more for each class over two.
    {directions}
    max_error : float, default=0
        A rule for "at least c" may cover this share of all the rows below c, and
        likewise for "at most". This and `directions` are for "domlem" only.
    {shared}
    {reading}

    Attributes
    ----------
    {attributes}

    References
    ----------
    Jerzy Grzymala-Busse, "A new version of the rule induction system LERS", and "MLEM2:
    a new algorithm for rule induction from imperfect data". Błaszczyński, Słowiński and
    Szeląg, "Sequential Covering Rule Induction Algorithm for Variable Consistency Rough
    Set Approaches".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_rough import RoughRuleClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> classifier = RoughRuleClassifier().fit(X, y)
    >>> print(classifier.rules_[0])
    x2 <= 2 -> 0
    >>> classifier.predict([[5.0, None, 1.4, 0.2]])
    array([0])
    """

    algorithm: str = "covering"
    target_class: Any = None
    approximation: str = "lower"
    min_support: float = 1
    min_confidence: float = 0.0
    directions: Any = None
    max_error: float = 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Its checks have classes that follow no order of the columns.
        tags.classifier_tags.poor_score = self.algorithm == "domlem"
        return tags

    def _prunes(self) -> bool:
        return self.algorithm in PRUNING_ALGORITHMS

    def _prefers_tolerance(self) -> bool:
        return self.algorithm in ("rows", "domlem")

    def _with_directions(self, table: Table) -> tuple[Table, Array | None]:
        if self.algorithm != "domlem":
            return table, None
        assert table.labels is not None
        table.labels.checked_ranks()
        return read_directions(table, self.directions)

    def _new_selector(self) -> Any:
        selector = super()._new_selector()
        if (
            isinstance(selector, DominanceReductSelector)
            and selector.directions is None
        ):
            selector.set_params(directions=self.directions)
        return selector

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option(self.algorithm, "algorithm", ALGORITHMS)
        check_option(self.approximation, "approximation", ("lower", "upper"))
        check_number(self.min_support, "min_support", 0, np.inf)
        check_number(self.min_confidence, "min_confidence", 0, 1)
        if self.algorithm in ("lem2", "mlem2"):
            self._require_defaults(_NOT_FOR_LEM2)
        elif self.approximation != "lower":
            raise ValueError("approximation is for algorithm='lem2' or 'mlem2'.")
        check_max_error(self.max_error)
        if self.algorithm == "domlem":
            self._require_defaults(_NOT_FOR_DOMLEM)
            if self._max_rules() is not None or self.missing == "value":
                raise ValueError(
                    "algorithm='domlem' takes neither max_rules nor missing='value'. "
                    "For fewer rules, raise min_support."
                )
        elif self.directions is not None or self.max_error:
            raise ValueError("directions and max_error are for algorithm='domlem'.")
        if self.algorithm == "rows" and self.max_conditions is not None:
            raise ValueError(
                "algorithm='rows' has a condition for every column, and takes no "
                "max_conditions. Use a selector, or algorithm='covering'."
            )

    def _require_defaults(self, defaults: dict[str, Any]) -> None:
        for name, default in defaults.items():
            value = getattr(self, name)
            if np.ndim(value) or value != default:
                is_ordered = self.algorithm == "domlem"
                remedy = "Leave it out" if is_ordered else "Use algorithm='covering'"
                raise ValueError(
                    f"algorithm={self.algorithm!r} fits every row, and takes no "
                    f"{name}. {remedy}."
                )

    def _limits(self, training: Training) -> Limits:
        target = None
        if self.target_class is not None:
            assert training.table.labels is not None
            labels = list(map(plain, training.table.labels.classes))
            if plain(self.target_class) not in labels:
                raise ValueError(
                    f"target_class={self.target_class!r} is not one of the "
                    f"classes, {labels[:20]}."
                )
            target = labels.index(plain(self.target_class))
        return Limits(
            pruning=self.pruning,
            min_support=self.min_support,
            min_confidence=self.min_confidence,
            max_conditions=self.max_conditions,
            max_rules=self._max_rules(),
            target=target,
        )

    def _draft(
        self, training: Training, limits: Limits, threads: Threads
    ) -> list[Draft]:
        if self.algorithm == "covering":
            return induction.learn_covering(training, limits, threads)
        if self.algorithm == "list":
            return induction.learn_list(training, limits)
        if self.algorithm == "domlem":
            return induction.learn_domlem(training, self.max_error, threads)
        if self.algorithm == "rows":
            radii = radii_of(training.table, self.epsilon, self.scale)
            return induction.rules_from_rows(training, radii, limits.target)
        return induction.learn_lem2(
            training, self.algorithm, self.approximation, limits.target
        )

    def _learn(self, training: Training, threads: Threads) -> Model:
        limits = self._limits(training)
        is_list = self.algorithm == "list"
        is_pruned = self._prunes()
        has_bounds = self.algorithm == "domlem"
        if has_bounds:
            induction.check_domlem(training, self.max_error)
        learner = Learner(
            self._draft,
            limits,
            screens=is_pruned,
            in_order=is_list,
            has_bounds=has_bounds,
        )
        drafts, optimism, shrinkage = learner.learn(training, threads)
        if has_bounds and not drafts and np.count_nonzero(training.class_sizes) > 1:
            warn(
                "There are no rules, as every row contradicts others. Check that the "
                "columns vary, and check their directions."
            )
        labelled = LabelledRows.of(training, is_list)
        drafts, rules = induction.finish_rules(
            drafts, labelled, limits.on(training), optimism, tidy=is_pruned
        )
        model = labelled.model(
            drafts,
            rules,
            induction.fit_bounds(drafts, labelled, shrinkage) if has_bounds else None,
            obeys_rules=is_pruned or limits.target is not None,
            target=limits.target,
            optimism=optimism,
        )
        if is_pruned or not isinstance(model.combiner, Vote):
            return model
        vote = replace(model.combiner, certain_first=True)
        return replace(
            model, combiner=vote.among_nearest() if self.algorithm == "rows" else vote
        )

    def _remodel(self, drafts: list[Draft], labelled: LabelledRows) -> Model:
        target, optimism = self._model.target, self._model.optimism
        if labelled.in_order:
            drafts = induction.with_last_else(drafts, labelled, target)
        # A target stays one only if all rules are for it, except for a list's ELSE.
        for_target = [draft.label == target for draft in drafts]
        if labelled.in_order:
            for_target[-1] = not for_target[-1]
        if not all(for_target):
            target = None
        rules = induction.measure_written(drafts, labelled, optimism)
        old = self._model.combiner
        if isinstance(old, Bounds):
            bounds = induction.fit_bounds(drafts, labelled, old.shrinkage)
            return labelled.model(
                drafts, rules, bounds, obeys_rules=False, optimism=optimism
            )
        model = labelled.model(drafts, rules, target=target, optimism=optimism)
        new = model.combiner
        if isinstance(old, Vote) and isinstance(new, Vote):
            return replace(
                model, combiner=replace(new, certain_first=old.certain_first)
            )
        return model

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        if isinstance(model.combiner, Points):
            raise ValueError(
                "This JSON holds a scorecard. Use RoughScorecardClassifier.from_json."
            )
        if isinstance(model.combiner, Bounds):
            return {"algorithm": "domlem", "directions": model.directions}
        is_list = isinstance(model.combiner, FirstMatch)
        target = None if model.target is None else model.classes[model.target]
        return {"algorithm": "list" if is_list else "covering", "target_class": target}
