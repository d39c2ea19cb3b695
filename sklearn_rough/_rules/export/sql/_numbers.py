"""Read numbers in SQL, from a typed column or from text such as ($1,200.50)."""

from typing import Any

import numpy as np
from sqlglot import exp

from ...._table import (
    DIGITS,
    EXACT_FLOAT,
    GROUP_MARKS,
    as_number,
    forms_of_unit,
    is_currency,
)
from ._dialects import case, fill, literal, refuse
from ._reading import QuantityReader, replaced

# The characters that the encoder reads as others, and an accountant's brackets.
_AS_PLAIN = {
    "\xa0": " ",
    "\u202f": " ",
    "\u2212": "-",
    "\u2019": "'",
    "(": "-",
    ")": "",
}
_TYPED_AS_TEXT = """CASE LOWER(S) WHEN 'nan' THEN NULL WHEN '-nan' THEN NULL
    WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE S END"""
# In SQLite, text equals a number only if all of it spells that number.
_SQLITE_IS_NUMBER = "CAST(S AS REAL) = S OR CAST(S AS INTEGER) = S"


class NumberReader(QuantityReader):
    """Reads numbers, and categories that are numbers or booleans."""

    def value(self) -> Any:
        dialect = self.dialect
        is_long = any(type(x) is int and abs(x) >= EXACT_FLOAT for x in self.values)
        cast = dialect.as_long_number if is_long else dialect.as_number
        typed = self.cell
        if dialect.reads_text and dialect.floats_print_whole:
            # Through its text, a float32 1.7 becomes 1.7 and not 1.7000000477.
            typed = fill(_TYPED_AS_TEXT, S=self.text)
        branches = self._booleans()
        if dialect.reads_text:
            from_text = dialect.fill(cast, S=self._from_text())
            branches.append((self._is_text(), from_text))
        elif self.fitted.spelling.decimal == ",":
            self._refuse_spelling()
        else:
            branches.append((self._is_gap(["Nan"]), exp.Null()))  # as Oracle prints it
        number = case(branches, dialect.fill(cast, S=typed))
        return self._without(self._marking_numbers(), number)

    def bound(self, value: Any) -> Any:
        if not isinstance(value, int | float):
            refuse(f"column {self.name!r} holds values such as {value!r}")
        return literal(int(value) if isinstance(value, bool) else value)

    def _booleans(self) -> list[tuple[Any, Any]]:
        if self.fitted.kind != "categorical":
            return []
        word = fill("LOWER(S)", S=self.text)
        return [(word.eq("true"), literal(1)), (word.eq("false"), literal(0))]

    def _marking_numbers(self) -> list[Any]:
        markers = [x for x in map(as_number, self.markers.values) if x is not None]
        if self.fitted.is_float32:
            markers += [float(np.float32(x)) for x in markers]
        return markers

    def _from_text(self) -> Any:
        """Return the text as a plain number. Another unit or mark is not valid."""
        decimal, unit = self.fitted.spelling.decimal, self.fitted.spelling.unit
        if self.fitted.stored_as != "text":
            pattern = "[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?"
            is_number = self._matches(self.text, pattern, _SQLITE_IS_NUMBER)
            return self._checked(is_number, self.text)
        units = []
        for form in forms_of_unit(unit) if unit else []:
            units.append(f" {form}")
            if is_currency(form) or form == "%":
                units += [f"{form} ", form]
        bare = replaced(self.text, _AS_PLAIN | dict.fromkeys(units, ""))
        mark = decimal or "."
        to_plain = dict.fromkeys(GROUP_MARKS[mark], "")
        plain = replaced(bare, to_plain | ({",": "."} if mark == "," else {}))
        pattern = f"[+-]?{DIGITS[mark]}([eE][+-]?[0-9]+)?"
        is_valid = self._matches(bare, pattern, _well_grouped(mark))
        has_digits = self._matches(plain, ".*[0-9]", _SQLITE_IS_NUMBER)
        is_valid = exp.and_(is_valid, has_digits)
        if not decimal:  # 1.200 may then be more than 1.2
            is_valid = exp.and_(is_valid, fill("NOT S LIKE '%.___'", S=bare))
        return self._checked(is_valid, plain)


def _well_grouped(decimal: str) -> str:
    """Return SQLite's test that marks of thousands stand where they may."""
    mark = "[" + GROUP_MARKS[decimal].replace("'", "''") + "]"
    # The examples have a decimal point. Two digits before a comma are India's way.
    after_two_digits = "[^0-9,]" if decimal == "." else "[^0-9]"
    wrong = [
        f"*{mark}[^0-9]*",  # 1,
        f"*{mark}?[^0-9]*",  # 1,5
        f"*{mark}??{after_two_digits}*",  # 1,50
        f"*{mark}[0-9][0-9][0-9][0-9]*",  # 1,5000
        f"*[0-9][0-9][0-9][0-9]{mark}*",  # 1000,500
        f"*{decimal}*{mark}*",  # 1.000,500
        f"0*{mark}*",  # 0,500
    ]
    return " AND ".join(f"NOT (S || '|') GLOB '{pattern}'" for pattern in wrong)
