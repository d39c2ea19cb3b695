"""Read a column in SQL as the encoder does, whether it is typed or is text.

A value comes out as NULL for a gap, and else in a form that compares rightly. Text that
is not spelled as it was at fit stops the query, with a message.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from sqlglot import exp

from ...._table import (
    BOOLEAN_WORDS,
    DEFAULT_MARKERS,
    EXACT_FLOAT,
    GAP_WORDS,
    NAN_AS_TEXT,
    TableEncoder,
    as_number,
)
from ._dialects import Dialect, case, column, fill, literal, refuse

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_LIKE_A_TIME = re.compile(r"\d+([-/.])\w+\1\d+\b|\d+:\d\d")


class ColumnReader:
    """Reads one column as text. The subclasses read it as a quantity."""

    def __init__(
        self,
        encoder: TableEncoder,
        position: int,
        values: Sequence[Any],
        dialect: Dialect,
    ) -> None:
        """`values` are those that the column is compared with."""
        self.name = encoder.names.display()[position]
        self.position = position
        self.fitted = encoder.types[position]
        self.markers = encoder.markers_of(position)
        self.values = values
        self.dialect = dialect
        self.cell = column(dialect.stored_name(self.name))
        self._padding = dialect.padding if self.fitted.texts else " "
        self.text = exp.Trim(
            this=dialect.fill(dialect.as_text, X=self.cell),
            expression=None if self._padding == " " else literal(self._padding),
        )

    def prepared(self) -> dict[str, Any]:
        """Return any columns that `value` needs from an inner SELECT, by name."""
        return {}

    def value(self) -> Any:
        """Return the column's value."""
        if self.dialect.ignores_case:
            refuse(f"{self.dialect.name} compares {self.name!r} without its case")
        branches = [(self._is_gap(), exp.Null())]
        for text in dict.fromkeys(map(self._trimmed, self.fitted.texts)):
            branches += self._if_typed(text)
        return case(branches, self.text)

    def bound(self, value: Any) -> Any:
        """Write a value that `value` is compared with."""
        if not isinstance(value, str):
            refuse(f"column {self.name!r} holds values such as {value!r}")
        return literal(self._trimmed(value))

    def _trimmed(self, text: str) -> str:
        return text.strip(self._padding)

    def _if_typed(self, category: str) -> list[tuple[Any, Any]]:
        """Return the branch for a category to which the database may give a type."""
        dialect = self.dialect
        truth = (BOOLEAN_WORDS | {"true": True, "false": False}).get(category.lower())
        number = as_number(category)
        is_day = _ISO_DAY.fullmatch(category)
        is_other_time = not is_day and _LIKE_A_TIME.match(category)
        if not dialect.reads_text:
            if is_other_time:
                self._refuse_spelling()
            if truth is None:
                return []
            return [(self.text.eq(str(truth).lower()), literal(category))]
        if is_other_time:  # there is no telling how it was converted
            return [(exp.not_(self._is_text()), self._failure())]
        if truth is not None:
            test: Any = self.text.isin(str(truth).lower(), str(int(truth)))
        elif is_day:
            test = self.text.like(literal(f"{category} 00:00:00%"))
        elif number is not None and abs(number) < EXACT_FLOAT:
            test = dialect.fill(dialect.as_number, S=self.text).eq(literal(number))
        else:
            return []
        # Only a CASE is sure to skip the cast where the column is text.
        flag = case([(self._is_text(), literal(0)), (test, literal(1))], literal(0))
        return [(flag.eq(1), literal(category))]

    def _failure(self) -> Any:
        start = f"Give column {self.name} its type, since this text cannot be read: "
        message = exp.DPipe(this=literal(start), expression=self.text.copy())
        return self.dialect.fill(self.dialect.fail, S=message)

    def _refuse_spelling(self) -> None:
        refuse(
            f"{self.dialect.name} could misread the text in {self.name!r}. Give the "
            "column its type before fit"
        )

    def _is_text(self) -> Any:
        return exp.paren(self.dialect.fill(self.dialect.is_text, X=self.cell))

    def _is_gap(self, more: Iterable[str] = ()) -> Any:
        """Test for NULL, and for the text of a gap."""
        markers = self.markers.values
        texts = [*(str(x).strip() for x in markers), *NAN_AS_TEXT, *more]
        texts += [f"{x}.0" for x in markers if type(x) is int]
        texts += map(self._trimmed, self.fitted.padded_gaps)
        listed = map(literal, dict.fromkeys(texts))
        return exp.or_(self.cell.is_(exp.Null()), self.text.isin(*listed))


class QuantityReader(ColumnReader):
    """What the readers of numbers and times share."""

    def _is_gap(self, more: Iterable[str] = ()) -> Any:
        words = [*more, *self.fitted.words]
        if self.fitted.kind != "categorical":
            words += DEFAULT_MARKERS
            words += sorted(GAP_WORDS) if self.fitted.stored_as == "text" else []
        return super()._is_gap(words)

    def _matches(self, text: Any, pattern: str, in_sqlite: str) -> Any:
        """Test text for a regular expression. SQLite has none, and takes a template."""
        if self.dialect.name == "sqlite":
            return exp.paren(self.dialect.fill(in_sqlite, S=text))
        return exp.RegexpLike(this=text.copy(), expression=literal(f"^{pattern}$"))

    def _checked(self, is_valid: Any, text: Any) -> Any:
        """Return text, or NULL for a gap. Stop the query where it is not valid."""
        return case([(self._is_gap(), exp.Null()), (is_valid, text)], self._failure())

    def _without(self, markers: Sequence[Any], value: Any) -> Any:
        """Return a value, or NULL if it is one of some markers."""
        fitted = self.fitted
        is_plain = (
            fitted.kind in ("number", "categorical") and fitted.stored_as != "text"
        )
        if markers and not (fitted.marks_amounts or is_plain):
            refuse(f"the markers of {self.name!r} depend on how a value is spelled")
        for marker in dict.fromkeys(markers):
            value = exp.Nullif(this=value, expression=self.bound(marker))
        return value


class BooleanReader(ColumnReader):
    """For the databases that are given typed columns only. Some cannot cast these."""

    def value(self) -> Any:
        return self.cell

    def bound(self, value: Any) -> Any:
        return literal(value)


def replaced(text: Any, replacements: dict[str, str]) -> Any:
    """Make some replacements in a text, in their order."""
    for old, new in replacements.items():
        text = fill("REPLACE(S, A, B)", S=text, A=old, B=new)
    return text
