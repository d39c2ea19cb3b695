"""Rules as data, and how they are shown."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from ..._records import html_table, show

Operator: TypeAlias = Literal["==", "!=", "<=", ">", ">=", "is missing", "is known"]


@dataclass(frozen=True)
class Condition:
    """A test on one column. A gap passes none but "is missing".

    Parameters
    ----------
    feature : str or int
        The column's name. An array's columns are x0, x1 and so on.
    position : int
        The column's position in X.
    operator : {"==", "!=", "<=", ">", ">=", "is missing", "is known"}
        The test.
    value : object
        What the column is compared with, if anything. A threshold on dates or
        durations is a NumPy scalar.
    utc : bool
        Whether the column has a time zone. The value is then in UTC, and is shown so.
    """

    feature: Hashable
    position: int
    operator: Operator
    value: Any = None
    utc: bool = field(default=False, repr=False)

    @property
    def _shown_value(self) -> str:
        return show(self.value) + " UTC" * self.utc

    def __str__(self) -> str:
        if self.operator.startswith("is"):
            return f"{show(self.feature)} {self.operator}"
        operator = "=" if self.operator == "==" else self.operator
        return f"{show(self.feature)} {operator} {self._shown_value}"


def _conjunction(conditions: Sequence[Condition]) -> str:
    """Join conditions, writing two bounds on one column as an interval."""
    upper = {c.position: c for c in conditions if c.operator == "<="}
    lower = {c.position: c for c in conditions if c.operator in (">", ">=")}
    parts = []
    for condition in conditions:
        low, high = lower.get(condition.position), upper.get(condition.position)
        if low is None or high is None or condition not in (low, high):
            parts.append(str(condition))
        elif condition is low:
            parts.append(f"{low._shown_value} {low.operator.replace('>', '<')} {high}")
    return " & ".join(parts) or "always"


@dataclass(frozen=True)
class Rule:
    """If all the conditions hold, then the decision.

    The statistics count training rows, each by its `sample_weight`.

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
        How it spreads that vote over ``classes_``: their smoothed shares of the
        rows that pass the tests.
    """

    conditions: tuple[Condition, ...]
    decision: Any
    support: float
    confidence: float
    coverage: float
    lift: float
    weight: float = field(repr=False)
    probabilities: tuple[float, ...] = field(repr=False)

    @property
    def certain(self) -> bool:
        """Whether it matches no training row of another class."""
        return self.confidence == 1

    def __str__(self) -> str:
        return f"{_conjunction(self.conditions)} -> {show(self.decision)}"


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
        parts = [_conjunction(rule.conditions) for rule in self.rules]
        either = parts[0] if len(parts) == 1 else " | ".join(f"({x})" for x in parts)
        return f"{either} -> {show(self.decision)}"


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
            One for each class that has rules.
        """
        by_class: dict[Any, list[Rule]] = {}
        for rule in self._rules:
            by_class.setdefault(rule.decision, []).append(rule)
        return [Disjunction(label, tuple(rules)) for label, rules in by_class.items()]

    def to_records(self) -> list[dict[str, Any]]:
        """Return the rules in the form that ``pd.DataFrame`` and ``pl.DataFrame`` take.

        Returns
        -------
        records : list of dict
            For each rule, its conditions as text, its decision and its statistics.
        """
        return [
            {
                "conditions": _conjunction(rule.conditions),
                "decision": rule.decision,
                "support": rule.support,
                "confidence": rule.confidence,
                "coverage": rule.coverage,
                "lift": rule.lift,
                "certain": rule.certain,
            }
            for rule in self._rules
        ]

    def __repr__(self) -> str:
        lines = (
            f"{rule}  [support {rule.support:.10g}, "
            f"confidence {_share(rule.confidence)}]"
            for rule in self._rules
        )
        return "\n".join(lines) or "(no rules)"

    def _repr_html_(self) -> str:
        header = ["", "If", "Then", "Support", "Confidence", "Coverage", "Lift"]
        rows = (
            [
                i,
                _conjunction(rule.conditions),
                show(rule.decision),
                f"{rule.support:.10g}",
                _share(rule.confidence),
                _share(rule.coverage),
                f"{rule.lift:.2f}",
            ]
            for i, rule in enumerate(self._rules)
        )
        return html_table([header, *rows])


def _share(value: float) -> str:
    """Round to two places, but never up to a 1.00 that would claim certainty."""
    return f"{value if value == 1 else np.minimum(value, 0.99):.2f}"
