"""Rules as data, and how they are shown."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args, overload

from ..._params import check_option
from ..._records import Records, html_table, show
from ._combiners import Bound, Points
from ._condition import Condition, conjunction, note_on_gaps


@dataclass(frozen=True)
class Rule:
    """If all the conditions hold, then the decision.

    To write one for `with_rules`, give just those two, and any `bound`. The statistics
    count training rows, each by its `sample_weight`; in a list, those that reach it.

    Parameters
    ----------
    conditions : tuple of Condition
        The tests that a row must pass.
    decision : object
        The class.
    support : int or float
        The rows that pass the tests and are of that class.
    confidence : float
        The support as a share of the rows that pass the tests.
    coverage : float
        The support as a share of the class.
    lift : float
        The confidence over the class's share of all rows.
    weight : float
        The strength of the rule's vote.
    probabilities : tuple of float
        The shares of ``classes_`` to expect among new rows that pass the tests.
    expected : float
        The confidence to expect on new rows. It is the decision's entry in
        `probabilities`, unless `class_weight` tilts those, or they were raised to keep
        a certain rule's class ahead.
    points : float or None
        In a scorecard, what the rule adds to the log odds of its decision.
    bound : {"==", ">=", "<="}
        Whether the class is the decision, at least that, or at most that. Only
        "domlem" has the last two, and its statistics count all such classes as right.
    """

    conditions: tuple[Condition, ...]
    decision: Any
    support: float = math.nan
    confidence: float = math.nan
    coverage: float = math.nan
    lift: float = math.nan
    weight: float = field(default=math.nan, repr=False)
    probabilities: tuple[float, ...] = field(default=(), repr=False)
    expected: float = math.nan
    points: float | None = None
    bound: Bound = "=="

    def __post_init__(self) -> None:
        check_option(self.bound, "bound", get_args(Bound))
        given = self.conditions
        conditions = (given,) if isinstance(given, Condition) else tuple(given)
        object.__setattr__(self, "conditions", conditions)

    @property
    def certain(self) -> bool:
        """Whether it matches no training row of another class."""
        return self.confidence == 1

    def __str__(self) -> str:
        return f"{conjunction(self.conditions)} -> {conclusion(self)}"


@dataclass(frozen=True)
class Disjunction:
    """The rules of one class as one: if any of them holds, then the decision.

    Parameters
    ----------
    decision : object
        The class.
    rules : tuple of Rule
        Its rules.
    """

    decision: Any
    rules: tuple[Rule, ...]

    def __str__(self) -> str:
        parts = [conjunction(rule.conditions) for rule in self.rules]
        either = parts[0] if len(parts) == 1 else " | ".join(f"({x})" for x in parts)
        bound = self.rules[0].bound if self.rules else "=="
        return f"{either} -> {bounded(self.decision, bound)}"


class RuleSet(Sequence[Rule]):
    """An immutable sequence of rules. A notebook shows it as a table.

    Parameters
    ----------
    rules : iterable of Rule
        The rules.
    """

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = tuple(rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...

    @overload
    def __getitem__(self, index: slice) -> "RuleSet": ...

    def __getitem__(self, index: int | slice) -> "Rule | RuleSet":
        if isinstance(index, slice):
            return RuleSet(self._rules[index])
        return self._rules[index]

    def __len__(self) -> int:
        return len(self._rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and self._rules == other._rules

    def __hash__(self) -> int:
        return hash(self._rules)

    def merged(self) -> list[Disjunction]:
        """Merge the rules of each class.

        Returns
        -------
        merged : list of Disjunction
            One for each class that has rules, and for each bound.

        Raises
        ------
        ValueError
            If a scorecard's rule has points against its class.
        """
        if any(rule.points is not None and rule.points < 0 for rule in self._rules):
            raise ValueError("Rules with points against their class cannot be merged.")
        by_class: dict[Any, list[Rule]] = {}
        for rule in self._rules:
            by_class.setdefault((rule.decision, rule.bound), []).append(rule)
        return [Disjunction(x[0].decision, tuple(x)) for x in by_class.values()]

    def to_records(self) -> Records:
        """Return the rules in the form that ``pd.DataFrame`` and ``pl.DataFrame`` take.

        Returns
        -------
        records : list of dict
            For each rule, its conditions as text, its decision and its statistics.
        """
        return Records(
            {
                "conditions": conjunction(rule.conditions),
                **({} if rule.bound == "==" else {"bound": rule.bound}),
                "decision": rule.decision,
                **({} if rule.points is None else {"points": rule.points}),
                "expected": rule.expected,
                "support": rule.support,
                "confidence": rule.confidence,
                "coverage": rule.coverage,
                "lift": rule.lift,
                "certain": rule.certain,
            }
            for rule in self._rules
        )

    def __repr__(self) -> str:
        lines = list(map(with_statistics, self._rules)) or ["(no rules)"]
        return "\n".join([*lines, self._note]).rstrip()

    @property
    def _note(self) -> str:
        return note_on_gaps(c for rule in self._rules for c in rule.conditions)

    def _repr_html_(self) -> str:
        statistics = ["Expected", "Support", "Confidence", "Coverage", "Lift"]
        header = ["", "If", "Then", *statistics]
        rows = (
            [
                i,
                conjunction(rule.conditions),
                conclusion(rule),
                _share(rule.expected),
                f"{rule.support:.10g}",
                _share(rule.confidence),
                _share(rule.coverage),
                f"{rule.lift:.2f}",
            ]
            for i, rule in enumerate(self._rules)
        )
        table = html_table([header, *rows])
        # As a table, since that keeps MathJax away from the user's values.
        return table + html_table([[], [self._note]]) if self._note else table


def with_statistics(rule: Rule) -> str:
    """Write a rule on one line, with its main statistics."""
    return (
        f"{rule}  [expected {_share(rule.expected)}, support {rule.support:.10g}, "
        f"confidence {_share(rule.confidence)}]"
    )


def bounded(decision: Any, bound: Bound) -> str:
    """Write a decision with its bound, as in "at least fair"."""
    return {"==": "", ">=": "at least ", "<=": "at most "}[bound] + show(decision)


def conclusion(rule: Rule) -> str:
    """Write a rule's decision, and its points if it has any."""
    if rule.points is None:
        return bounded(rule.decision, rule.bound)
    return f"{show(rule.decision)} {Points.as_text(rule.points)}"


def _share(value: float) -> str:
    """Round to two places, but never up to a 1.00 that would claim certainty."""
    return f"{value if value == 1 else min(value, 0.99):.2f}"
