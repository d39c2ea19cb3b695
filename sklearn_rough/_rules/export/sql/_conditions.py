"""Write conditions in SQL. A row that fails one gives false or NULL."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlglot import exp

from ...._table import TableEncoder, as_time, normal_form
from ...model import Condition, Model, categories_of, passes_a_gap, values_by_column
from ._dialects import Dialect, column, refuse
from ._numbers import NumberReader
from ._reading import BooleanReader, ColumnReader
from ._times import ClockReader, DateReader, DurationReader

_COMPARISONS = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
_READERS = {
    "categorical": ColumnReader,
    "number": NumberReader,
    "boolean": BooleanReader,
    "date": DateReader,
    "duration": DurationReader,
    "time": ClockReader,
}


class ConditionWriter:
    """Writes one model's conditions, on columns that an inner SELECT has read."""

    def __init__(self, model: Model, dialect: Dialect) -> None:
        self.types = model.encoder.types
        values = values_by_column(c for rule in model.rules for c in rule.conditions)
        self.readers = {
            j: _reader_of(model.encoder, j, values[j], dialect) for j in sorted(values)
        }

    def layers(self) -> list[dict[str, Any]]:
        """Return the columns that the conditions need, by name, the innermost first."""
        readers = self.readers.values()
        prepared = {
            name: x for reader in readers for name, x in reader.prepared().items()
        }
        return [prepared, {_read(j): x.value() for j, x in self.readers.items()}]

    def write(self, condition: Condition) -> Any:
        """Return the test of a condition, with the outcome for a gap spelled out."""
        position, operator = condition.position, condition.operator
        fitted = self.types[position]
        missing = self.is_missing(position)
        if operator in ("is missing", "is known"):
            return missing if operator == "is missing" else exp.not_(missing)
        if fitted.kind != "categorical" and operator in _COMPARISONS:
            test = self._compared(position, operator, condition.value)
        else:
            test = self._among(position, categories_of(condition, fitted.order))
            test = exp.not_(test) if condition.excludes else test
        if passes_a_gap(condition, fitted.order):
            test = exp.or_(test, missing)
        return exp.Paren(this=test)

    def is_missing(self, position: int) -> Any:
        """Return the test for a gap."""
        return column(_read(position)).is_(exp.Null())

    def _compared(self, position: int, operator: str, value: Any) -> Any:
        if self.types[position].is_float32:
            value = _float32_edge(value, upper=operator in ("<=", ">"))
        bound = self.readers[position].bound(value)
        return _COMPARISONS[operator](this=column(_read(position)), expression=bound)

    def _among(self, position: int, values: tuple[Any, ...]) -> Any:
        fitted, read = self.types[position], column(_read(position))
        if not values:
            return read.neq(read)
        if fitted.is_float32:
            ranges = (
                exp.and_(*(self._compared(position, sign, x) for sign in (">=", "<=")))
                for x in values
            )
            return exp.or_(*ranges)
        wanted = {normal_form(x) for x in values if isinstance(x, str)}
        spellings = (x for x in fitted.texts if normal_form(x) in wanted)
        bounds = map(self.readers[position].bound, [*values, *spellings])
        return read.isin(*dict.fromkeys(bounds))


def _read(position: int) -> str:
    return f"_read_{position}"


def _float32_edge(value: float, upper: bool) -> float:
    """Return the highest or the lowest number that is the same float32 as a value."""
    with np.errstate(over="ignore"):
        rounded = np.float32(value)
        neighbour = np.nextafter(rounded, np.float32(np.inf if upper else -np.inf))
        middle = (float(rounded) + float(neighbour)) / 2
        if not np.isfinite(middle):
            return value
        is_inside = np.float32(middle) == rounded
    return middle if is_inside else float(np.nextafter(middle, float(rounded)))


def _reader_of(
    encoder: TableEncoder, position: int, values: Sequence[Any], dialect: Dialect
) -> ColumnReader:
    """Return the reader for a column that is compared with some values."""
    fitted = encoder.types[position]
    kind: str = fitted.kind
    if kind == "categorical" and fitted.stored_as in ("mixed", "unknown"):
        name = encoder.names.display()[position]
        refuse(f"column {name!r} mixes text and other values")
    if kind == "categorical" and fitted.stored_as == "other" and values:
        time = as_time(values[0])
        if time is not None:
            kind = "duration" if isinstance(time, np.timedelta64) else "date"
        elif isinstance(values[0], bool) and not dialect.reads_text:
            kind = "boolean"
        else:
            kind = "number"
    return _READERS[kind](encoder, position, values, dialect)
