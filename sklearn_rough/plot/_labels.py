"""Users' names and rules as labels that stay legible, and are never read as math."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from .._rules import Condition
from .._rules.model import clauses
from .._typing import Array

# Lengths are in characters. Wider lines would crowd out the plot.
NAME_WIDTH = 36
RULE_WIDTH = 72
LONGEST_NAME = 64  # as a rule, two lines
LONGEST_VALUES = 160  # only a long list of categories has more
SMALLEST_FONT = 5  # in points; if labels would have to be smaller, only some are shown
POINTS_PER_INCH = 72
LINE_SPACING = 1.3  # the height of a line of text, in font sizes
GAP_LINES = 0.5  # the space between two labels
INCHES_PER_LINE = 0.18  # enough for a line in the default font
ELLIPSIS = "\u2026"


def literal(value: Any) -> str:
    """Return a value as one short line."""
    return _escaped(_printable(_without_middle(str(value))))


def name_labels(names: Sequence[Any]) -> list[str]:
    """Return a label for each column's name. A long one has several lines."""
    short = _shortened(map(str, names))
    return [_as_label(_wrapped(short[str(name)], NAME_WIDTH)) for name in names]


def rule_labels(
    rules: Sequence[Sequence[Condition]], endings: Sequence[str], width: int
) -> list[str]:
    """Return a label for each rule's conditions, with its ending after them.

    Only names and long lists of values are cut, so every operator is shown. A line
    breaks between two conditions if it can.
    """
    features = (condition.feature for rule in rules for condition in rule)
    short = _shortened(name for name in features if isinstance(name, str))
    longest_clause = max(map(len, short.values()), default=0) + LONGEST_VALUES
    labels = []
    for conditions, ending in zip(rules, endings, strict=True):
        renamed = [
            replace(x, feature=short[x.feature]) if isinstance(x.feature, str) else x
            for x in conditions
        ]
        first, *others = clauses(renamed) or ["otherwise"]
        parts = [first, *(f"& {clause}" for clause in others), ending]
        lines: list[str] = []
        for part in filter(None, parts):
            if len(part) > longest_clause:
                part = part[:longest_clause] + ELLIPSIS
            if lines and len(lines[-1]) + len(part) < width:
                lines[-1] += f" {_printable(part)}"
            else:
                lines += _wrapped(part, width)
        labels.append(_as_label(lines))
    return labels


def n_lines(labels: Sequence[str]) -> Array:
    """Return the number of lines in each label."""
    return np.array([label.count("\n") + 1 for label in labels], int)


def inches_of_rows(labels: Sequence[str]) -> float:
    """Return the height in which `label_rows` can give labels the default font."""
    return INCHES_PER_LINE * float(np.sum(n_lines(labels) + GAP_LINES))


def fitting_labels(ax: Axes, total_lines: float, axis: int) -> tuple[slice, float]:
    """Return a slice of the labels that fits along an axis, and their font size.

    `total_lines` is the room that all the labels need, in lines of text.
    """
    length = ax.bbox.size[axis] * POINTS_PER_INCH / ax.figure.dpi
    size_for_all = length / (LINE_SPACING * max(total_lines, 1))
    step = math.ceil(SMALLEST_FONT / size_for_all)
    return slice(None, None, step), min(size_for_all * step, plt.rcParams["font.size"])


def label_rows(ax: Axes, labels: Sequence[str]) -> Array:
    """Write labels from the top down, and return where the bar of each belongs.

    The y axis counts lines of text, so a bar of height 1 is as high as a line.
    """
    heights = n_lines(labels) + GAP_LINES
    places = np.cumsum(heights) - heights / 2
    some, size = fitting_labels(ax, heights.sum(), axis=1)
    ax.set_yticks(places[some], labels[some], size=size)
    ax.set_ylim(max(heights.sum(), 1), 0)
    return places


def _shortened(names: Iterable[str]) -> dict[str, str]:
    """Cut the middle out of long names, unless it is what tells two of them apart."""
    cut = {name: _without_middle(name) for name in names}
    counts = Counter(cut.values())
    return {name: short if counts[short] == 1 else name for name, short in cut.items()}


def _without_middle(text: str) -> str:
    if len(text) <= LONGEST_NAME:
        return text
    half = LONGEST_NAME // 2
    return text[:half] + ELLIPSIS + text[-half:]


def _printable(text: str) -> str:
    """Spell out control characters, which an SVG cannot hold."""
    return "".join(x if x.isprintable() else repr(x)[1:-1] for x in text)


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(_printable(text), width) or [""]


def _escaped(text: str) -> str:
    return text.replace("$", r"\$")


def _as_label(lines: Iterable[str]) -> str:
    return _escaped("\n".join(lines))
