"""Refer to columns by name or by position."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np

from ._values import plain


def _as_name(name: Any) -> Hashable:
    """Return a name as a Python object, with None for NaN, which equals nothing."""
    if type(name) is str:
        return name
    if isinstance(name, tuple):
        return tuple(map(_as_name, name))
    if plain(name) is None:
        return None
    return name.item() if isinstance(name, np.generic) else name


class ColumnNames:
    """The names of a table's columns: a frame's own, or positions for an array."""

    def __init__(self, names: Iterable[Hashable], *, from_frame: bool) -> None:
        self._names = list(map(_as_name, names))
        self.from_frame = from_frame
        self._position = {name: j for j, name in enumerate(self._names)}
        if len(self._position) < len(self._names):
            repeated = [x for x, count in Counter(self._names).items() if count > 1]
            raise ValueError(
                f"X has repeated column names: {repeated}. Results refer to columns "
                "by name, so rename them, or pass X.to_numpy()."
            )

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._names)

    def __getitem__(self, position: int) -> Hashable:
        return self._names[position]

    def __contains__(self, name: Any) -> bool:
        return (
            isinstance(name, Hashable)
            and not isinstance(name, bool | np.bool_)
            and _as_name(name) in self._position
        )

    def display(self) -> list[Hashable]:
        """Return the names to print: an array's are x0, x1, ... as in scikit-learn."""
        return self._names if self.from_frame else [f"x{j}" for j in self._names]

    def by_name(self, name: Any, parameter: str) -> int:
        """Return the position of a name, or raise with the names close to it."""
        if name in self:
            return self._position[_as_name(name)]
        folded = {str(x).casefold(): x for x in self._names}
        near = get_close_matches(str(name).casefold(), folded, n=5, cutoff=0.5)
        if not self.from_frame:
            hint = f"X has no column names; use a position from 0 to {len(self) - 1}."
        elif near:
            hint = f"Did you mean {' or '.join(repr(folded[x]) for x in near)}?"
        else:
            hint = f"The first columns are {self._names[:10]}."
        raise ValueError(f"{parameter} refers to an unknown column {name!r}. {hint}")

    def by_name_or_position(self, key: Any, parameter: str) -> int:
        """Return the position of a name or position, or raise if it could be both."""
        n = len(self)
        is_integer = isinstance(key, Integral) and not isinstance(key, bool)
        if not (is_integer and -n <= int(key) < n):
            return self.by_name(key, parameter)
        position = int(key) % n
        if self._position.get(int(key), position) != position:
            raise ValueError(
                f"{parameter} is ambiguous: {key} is the name of one column and the "
                "position of another. Pass a boolean mask, or give X text names with "
                "X.columns = X.columns.astype(str)."
            )
        return position

    def mask(self, keys: Any, parameter: str, alternatives: str = "") -> list[bool]:
        """Return a mask of the columns, given their names, their positions or a mask.

        `alternatives` names the parameter's other valid values, for the error message.
        """
        if isinstance(keys, str) or not isinstance(keys, Iterable):
            raise ValueError(
                f"{parameter} must be {alternatives}a list of names, positions or "
                f"booleans; got {keys!r}."
            )
        keys = list(keys)
        if keys and all(isinstance(key, bool | np.bool_) for key in keys):
            if len(keys) != len(self):
                raise ValueError(
                    f"{parameter} is a mask of length {len(keys)}, but X has "
                    f"{len(self)} columns."
                )
            return [bool(key) for key in keys]
        chosen = {self.by_name_or_position(key, parameter) for key in keys}
        return [j in chosen for j in range(len(self))]
