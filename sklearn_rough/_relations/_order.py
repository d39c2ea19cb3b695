"""Columns in which more is better or worse, and the dominance relation on them.

A column's *direction* is 1 if a higher value speaks for a higher class, -1 if it speaks
for a lower one, and 0 if it does neither.
"""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from .._params import warn
from .._table import Column, ColumnNames, Table, category_lookup
from .._typing import Array
from ._relation import Relation

_GIVE_IT_AN_ORDER = "Give it an ordered category dtype, or make it a number."


def read_monotonic_constraints(table: Table, given: Any) -> tuple[Table, Array]:
    """Return the table with its constrained booleans in order, and the directions."""
    directions = _read(table.names, given, "monotonic_cst", default=0)
    table = _with_booleans_in_order(table, directions)
    if unordered := _names(table, (directions != 0) & _is_unordered(table)):
        raise ValueError(
            f"monotonic_cst constrains {unordered}, whose categories have no order. "
            f"{_GIVE_IT_AN_ORDER}"
        )
    return table, directions


def read_directions(table: Table, given: Any) -> tuple[Table, Array]:
    """Return the table with its booleans in order, and the directions of dominance.

    Categories without an order get 0.
    """
    directions = _read(table.names, given, "directions", default=1)
    table = _with_booleans_in_order(table, directions)
    is_unordered = _is_unordered(table)
    is_given = _read(table.names, given, "directions", default=0) != 0
    # A 1 in a list may only fill the place.
    is_meant = is_given if hasattr(given, "items") else directions < 0
    if unordered := _names(table, is_meant & is_unordered):
        warn(
            f"{unordered} are compared by equality, despite directions, since their "
            f"categories have no order. {_GIVE_IT_AN_ORDER}"
        )
    is_assumed = (directions != 0) & ~is_given & ~table.encoder.is_ignored
    if doubtful := _names(table, is_assumed & _is_alphabetical(table)):
        warn(
            f"The categories of {doubtful} are in the order of the alphabet, which an "
            "enum can have without meaning it. Later ones are taken to be better. Name "
            "each column in directions: with 1 or -1 if it is ordered, or else with 0."
        )
    return table, np.where(is_unordered, 0, directions)


def _read(names: ColumnNames, given: Any, parameter: str, default: int) -> Array:
    directions: list[Any] = [default] * len(names)
    if hasattr(given, "items"):  # a dict, or a pandas Series
        for name, direction in given.items():
            directions[names.by_name(name, parameter)] = direction
    elif given is not None:
        directions = list(given) if isinstance(given, Iterable) else []
    are_valid = all(isinstance(x, Real) and x in (-1, 0, 1) for x in directions)
    if len(directions) != len(names) or not are_valid:
        raise ValueError(
            f"{parameter} must have 1, -1 or 0 for each of the {len(names)} columns, "
            f"or be a dict of those by name; got {given!r}."
        )
    return np.array(directions, np.int64)


def _is_unordered(table: Table) -> Array:
    return np.array([x.kind == "categorical" and not x.order for x in table.columns])


def _is_alphabetical(table: Table) -> Array:
    def is_alphabetical(order: tuple[Any, ...]) -> bool:
        is_text = all(isinstance(x, str) for x in order)
        return len(order) > 1 and is_text and list(order) == sorted(order)

    return np.array([is_alphabetical(x.order) for x in table.columns], bool)


def _names(table: Table, mask: Array) -> list[Any]:
    return [table.names[j] for j in np.flatnonzero(mask).tolist()]


def _with_booleans_in_order(table: Table, directions: Array) -> Table:
    """Put False before True in the boolean columns that have a direction."""
    columns, types = list(table.columns), list(table.encoder.types)
    for j in np.flatnonzero((directions != 0) & _is_unordered(table)):
        if all(isinstance(x, bool) for x in columns[j].levels):
            columns[j] = replace(columns[j], order=(False, True))
            types[j] = replace(types[j], order=(False, True))
    encoder = replace(table.encoder, types=tuple(types))
    return replace(table, columns=columns, encoder=encoder)


def in_order(column: Column) -> tuple[Array, Array]:
    """Return the codes and the levels; ordered categories keep their own order."""
    if not column.order:
        return column.codes, column.levels
    order = np.argsort(list(map(category_lookup(column.order), column.levels)))
    code_of = np.append(0, np.argsort(order) + 1).astype(np.uint32)
    return code_of.take(column.codes), column.levels[order]


def build_dominance(table: Table, directions: Array) -> Relation:
    """Relate each row to those that are at least as good. Those are its *cone*.

    Codes rise from the worst value to the best, so a row's window runs from its own
    code to the highest. A gap is related to every value, in both ways.
    """
    n_columns = len(table.columns)
    codes, last = np.empty((2, n_columns, table.n_rows), np.uint32)
    n_levels = np.array([len(column.levels) for column in table.columns])
    separates = (n_levels > 1) & ~table.encoder.is_ignored
    n_levels[~separates] = 1
    for j, column in enumerate(table.columns):
        codes[j] = in_order(column)[0] if separates[j] else 1
        is_known = codes[j] > 0
        if directions[j] < 0:
            codes[j] = np.where(is_known, n_levels[j] + 1 - codes[j], 0)
        last[j] = np.where(is_known & (directions[j] == 0), codes[j], n_levels[j])
    return Relation(
        codes=codes,
        first=codes,
        last=last,
        n_codes=(n_levels + 1).astype(np.uint32),
        is_equivalence=(codes == last).all(axis=1),
        separates=separates,
    )
