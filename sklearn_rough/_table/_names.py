"""Refer to columns by name or by position."""

from collections import Counter
from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np


class Names:
    """The labels of a table's columns: a frame's own, or positions for an array."""

    def __init__(self, labels: Iterable[Hashable], *, from_frame: bool) -> None:
        self.labels = [x.item() if isinstance(x, np.generic) else x for x in labels]
        self.from_frame = from_frame
        self._position = {label: j for j, label in enumerate(self.labels)}
        if len(self._position) < len(self.labels):
            repeated = [x for x, count in Counter(self.labels).items() if count > 1]
            raise ValueError(
                f"X has repeated column names: {repeated}. Results refer to columns "
                "by name, so rename them, or pass X.to_numpy()."
            )

    def __len__(self) -> int:
        return len(self.labels)

    def display(self) -> list[Hashable]:
        """Return the labels to print: an array's are x0, x1, ... as in scikit-learn."""
        return self.labels if self.from_frame else [f"x{j}" for j in self.labels]

    def __contains__(self, label: Any) -> bool:
        return (
            isinstance(label, Hashable)
            and not isinstance(label, bool | np.bool_)
            and label in self._position
        )

    def by_name(self, label: Any, parameter: str) -> int:
        """Return the position of a label, or raise with the labels close to it."""
        if label in self:
            return self._position[label]
        if not self.from_frame:
            hint = f"X has no column names; use a position from 0 to {len(self) - 1}."
        else:
            folded = {str(x).casefold(): x for x in self.labels}
            near = get_close_matches(str(label).casefold(), folded, n=5, cutoff=0.5)
            hint = (
                f"Did you mean {' or '.join(repr(folded[x]) for x in near)}?"
                if near
                else f"The first columns are {self.labels[:10]}."
            )
        raise ValueError(f"{parameter} refers to an unknown column {label!r}. {hint}")

    def by_name_or_position(self, key: Any, parameter: str) -> int:
        """Return the position that `key` means, if it can only mean one."""
        n = len(self)
        if isinstance(key, bool) or not isinstance(key, Integral):
            return self.by_name(key, parameter)
        if not -n <= int(key) < n:
            return self.by_name(key, parameter)
        position = int(key) % n
        if self._position.get(key, position) != position:
            raise ValueError(
                f"{parameter} is ambiguous: {key} is the name of one column and the "
                "position of another. Pass a boolean mask, or give X text names with "
                "X.columns = X.columns.astype(str)."
            )
        return position
