"""Show users' names and values as text, alone or in a table."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ._table import as_number

_WORD = re.compile(r"\w+([-./+]\w+)*")


def show(value: Any) -> str:
    """Write a name or a value. Text is quoted unless it can only be read as text."""
    if not isinstance(value, str):
        return str(value)
    is_word = _WORD.fullmatch(value) and as_number(value) is None
    return value if is_word and value not in ("True", "False") else repr(value)


def text_table(rows: Sequence[Sequence[str]], to_right: Sequence[bool]) -> str:
    """Line up a header and rows, with some columns set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, to_right, strict=True)
        ).rstrip()
        for row in rows
    )


def html_table(rows: Sequence[Sequence[Any]]) -> str:
    """Write a header and rows for a notebook."""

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

    def _cells(self) -> list[list[str]]:
        def cell(key: str, value: Any) -> str:
            if isinstance(value, float):
                return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
            return (
                ""
                if value is None
                else (show if key in ("feature", "decision") else str)(value)
            )

        return [list(self[0]), *([cell(*item) for item in x.items()] for x in self)]

    def __repr__(self) -> str:
        if not self:
            return "[]"
        is_number = [type(x) in (int, float, type(None)) for x in self[0].values()]
        return text_table(self._cells(), is_number)

    def _repr_html_(self) -> str:
        return html_table(self._cells() if self else [[]])
