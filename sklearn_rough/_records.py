"""Show users' names and values as text, alone or in a table."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._table import as_number

SHORT_DIGITS = 7  # as many as a typed number is likely to have
_WORD = re.compile(r"\w+([-./+]\w+)*")


def show(value: Any) -> str:
    """Return a name or a value as text.

    A string is quoted unless it is one word that does not read as a number or a bool.
    """
    if not isinstance(value, str):
        return str(value)
    is_word = _WORD.fullmatch(value) and as_number(value) is None
    return value if is_word and value not in ("True", "False") else repr(value)


def shortened(value: Any) -> Any:
    """Return a float rounded to a few digits, and a time in its coarsest exact unit."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        if np.datetime_data(value.dtype)[0] in ("Y", "M"):  # no whole number of days
            return value
        coarser = (value.astype(f"{value.dtype.kind}8[{x}]") for x in ("D", "m", "s"))
        return next((x for x in coarser if x == value), value)
    if not isinstance(value, float):
        return value
    n_whole_digits = len(f"{abs(value):.0f}")  # none of these is rounded off
    return float(f"{value:.{max(SHORT_DIGITS, n_whole_digits)}g}")


def text_table(rows: Sequence[Sequence[str]], to_right: Sequence[bool]) -> str:
    """Return a header and rows as aligned text; `to_right` flags columns set right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, to_right, strict=True)
        ).rstrip()
        for row in rows
    )


def html_table(rows: Sequence[Sequence[Any]]) -> str:
    """Return a header and rows as an HTML table, for a notebook."""

    def row(tag: str, cells: Iterable[Any]) -> str:
        inner = "".join(f"<{tag}>{html.escape(str(x))}</{tag}>" for x in cells)
        return f"<tr>{inner}</tr>"

    body = "".join(row("td", cells) for cells in rows[1:])
    # The classes keep MathJax from reading the text between two $ as a formula.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<thead>{row('th', rows[0])}</thead><tbody>{body}</tbody></table>"
    )


class Records(list[dict[str, Any]]):
    """A list of dicts that prints as a table, and that ``pd.DataFrame`` takes."""

    def _shown(self) -> tuple[list[dict[str, Any]], str]:
        """Return the records to print, and a note on any that are left out."""
        return self, ""

    def _cells(self, records: list[dict[str, Any]]) -> list[list[str]]:
        def cell(key: str, value: Any) -> str:
            if isinstance(value, float):
                return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
            if value is None:
                return ""
            return show(value) if key in ("feature", "decision") else str(value)

        header = list(self[0])
        rows = [[cell(key, value) for key, value in row.items()] for row in records]
        return [header, *rows]

    def __repr__(self) -> str:
        if not self:
            return "[]"
        is_number = [type(x) in (int, float, type(None)) for x in self[0].values()]
        records, note = self._shown()
        return f"{text_table(self._cells(records), is_number)}\n{note}".rstrip()

    def _repr_html_(self) -> str:
        records, note = self._shown()
        table = html_table(self._cells(records) if self else [[]])
        return f"{table}<p>{html.escape(note)}</p>" if note else table
