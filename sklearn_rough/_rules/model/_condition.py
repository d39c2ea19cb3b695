"""A test on one column, and how it is written."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, get_args

from ..._params import check_option
from ..._records import shortened, show
from ..._table import Column, ColumnType, write_clock_time

Operator: TypeAlias = Literal[
    "==", "!=", "<", "<=", ">", ">=", "in", "not in", "is missing", "is known"
]
_GAP_TESTS = ("is missing", "is known")
_SET_TESTS = ("in", "not in")


@dataclass(frozen=True)
class Condition:
    """A test on one column. To write one, use `Condition.on`.

    A missing value counts as `fill_value` if that is set. Otherwise it passes only
    "is missing".

    Parameters
    ----------
    feature : str or int
        The column's name. An array's columns are x0, x1 and so on.
    position : int or None
        The column's position in X. `with_rules` works it out from the name.
    operator : str
        "==", "!=", "<", "<=", ">", ">=", "in", "not in", "is missing" or "is known".
        Ordered categories can be compared, in their own order.
    value : object
        What the column is compared with, if anything: a tuple for "in" and "not in".
        A threshold on dates or durations is a NumPy scalar.
    utc : bool
        Whether the column has a time zone. The value is then in UTC, and is shown so.
    fill_value : object
        The value that a gap counts as, if any: the column's typical one. It is set by
        `fit` and `with_rules`, and plays no part in comparing conditions.
    is_time_of_day : bool
        Whether the value is the time since midnight, and is shown as a clock has it.
    """

    feature: Hashable
    position: Any = None
    operator: Operator = "=="
    value: Any = None
    utc: bool = field(default=False, repr=False)
    fill_value: Any = field(default=None, repr=False, compare=False)
    is_time_of_day: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.position, str):
            raise TypeError("Write Condition.on(feature, operator, value).")
        check_option(self.operator, "operator", get_args(Operator))
        value = self.value
        is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes)
        if self.operator in _GAP_TESTS:
            wanted, fits = "no value", value is None
        elif self.operator in _SET_TESTS:
            wanted, fits = "a list", is_list
        else:
            wanted, fits = "one value", value is not None and not is_list
        if not fits:
            raise ValueError(
                f"The operator {self.operator!r} takes {wanted}; got {value!r}."
            )
        if is_list:
            values = sorted(value, key=str) if isinstance(value, set) else value
            object.__setattr__(self, "value", tuple(values))

    @classmethod
    def on(
        cls, feature: Hashable, operator: Operator, value: Any = None
    ) -> "Condition":
        """Return a condition, for a rule to give to `with_rules`.

        Parameters
        ----------
        feature : str or int
            The column's name.
        operator : str
            One of the operators above.
        value : object, default=None
            A value, a list of them for "in" and "not in", or nothing for a gap test.

        Returns
        -------
        condition : Condition
            The condition.

        Examples
        --------
        >>> from sklearn_rough import Condition
        >>> print(Condition.on("city", "in", ["Lyon", "Oslo"]))
        city in {Lyon, Oslo}
        """
        return cls(feature, None, operator, value)

    @property
    def values(self) -> tuple[Any, ...]:
        """The values that it mentions: none, one or several."""
        if self.operator in _SET_TESTS:
            return tuple(self.value)
        return () if self.value is None else (self.value,)

    @property
    def is_threshold(self) -> bool:
        """Whether it is "<", "<=", ">" or ">="."""
        return self.operator in ("<", "<=", ">", ">=")

    @property
    def is_set_test(self) -> bool:
        """Whether it is "in" or "not in"."""
        return self.operator in _SET_TESTS

    @property
    def excludes(self) -> bool:
        """Whether it passes all values but those that it mentions."""
        return self.operator in ("!=", "not in")

    @property
    def _shown_value(self) -> str:
        write = write_clock_time if self.is_time_of_day else show
        shown = ", ".join(map(write, self.values))
        if self.operator in _SET_TESTS:
            return "{" + shown + "}"
        return f"{shown} UTC" if self.utc else shown

    def __str__(self) -> str:
        operator = "=" if self.operator == "==" else self.operator
        return f"{show(self.feature)} {operator} {self._shown_value}".rstrip()


def condition_on(
    column: Column | ColumnType,
    name: Hashable,
    position: int,
    operator: Operator,
    value: Any = None,
) -> Condition:
    """Return a condition that shows its value as the column's type asks."""
    return Condition(
        name,
        position,
        operator,
        value,
        utc=column.utc,
        is_time_of_day=column.kind == "time",
    )


def conjunction(conditions: Sequence[Condition], if_none: str = "otherwise") -> str:
    """Write conditions on one line."""
    return " & ".join(clauses(conditions)) or if_none


def clauses(conditions: Sequence[Condition]) -> list[str]:
    """Write each condition, and two bounds on one column as one interval."""
    upper = {c.feature: c for c in conditions if c.operator in ("<", "<=")}
    lower = {c.feature: c for c in conditions if c.operator in (">", ">=")}
    parts = []
    for condition in conditions:
        low, high = lower.get(condition.feature), upper.get(condition.feature)
        if low is None or high is None or condition not in (low, high):
            parts.append(str(condition))
        elif condition is low:  # the upper bound is written here too
            parts.append(f"{low._shown_value} {low.operator.replace('>', '<')} {high}")
    return parts


def values_by_column(conditions: Iterable[Condition]) -> dict[int, list[Any]]:
    """Return the values that some conditions mention, by their column's position."""
    values: dict[int, list[Any]] = {}
    for condition in conditions:
        values.setdefault(condition.position, []).extend(condition.values)
    return values


def note_on_gaps(conditions: Iterable[Condition]) -> str:
    """Say what a gap counts as in the columns of some conditions; "" if in none."""
    on_column: dict[int, list[Condition]] = {}
    for condition in conditions:
        if condition.fill_value is not None:
            on_column.setdefault(condition.position, []).append(condition)
    listed = ", ".join(
        str(replace(own[0], operator="==", value=_shown_gap(own)))
        for own in on_column.values()
    )
    return listed and f"A missing value counts as the typical one: {listed}"


def _shown_gap(conditions: list[Condition]) -> Any:
    """Return a column's typical value, rounded unless a condition would notice."""
    gap = conditions[0].fill_value
    short = shortened(gap)
    if not isinstance(gap, float):
        return short
    low, high = sorted([gap, short])
    values = (x for c in conditions for x in c.values if isinstance(x, int | float))
    return gap if any(low <= x <= high for x in values) else short
