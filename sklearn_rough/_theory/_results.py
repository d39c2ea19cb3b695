"""What the methods of `DecisionTable` and `DominanceTable` return."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from .._typing import Array


class Approximation(NamedTuple):
    """The rough approximation of a class or a union of classes, as positions of rows.

    Parameters
    ----------
    lower : ndarray of int
        The rows whose granule lies inside the class.
    upper : ndarray of int
        The rows whose granule meets the class.
    boundary : ndarray of int
        The rows in `upper` but not in `lower`.
    """

    lower: Array
    upper: Array
    boundary: Array


class Bireduct(NamedTuple):
    """Columns, and the rows among which they determine the class.

    Parameters
    ----------
    columns : list
        The columns, none of which can be removed.
    rows : ndarray of int
        The positions of the rows, to which none can be added.
    """

    columns: list[Hashable]
    rows: Array


@dataclass(frozen=True)
class SplitCore:
    """Chen Fengjuan's two cores. A column can be in both.

    Parameters
    ----------
    consistent : list
        The columns whose removal changes the positive region.
    inconsistent : list
        The columns whose removal relates two rows outside the positive region.
    consistent_witnesses : dict
        For each consistent core column, the positions of two rows of different
        classes that only it tells apart. The first is in the positive region.
    inconsistent_witnesses : dict
        For each inconsistent core column, the positions of two rows outside the
        positive region that only it tells apart.
    """

    consistent: list[Hashable]
    inconsistent: list[Hashable]
    consistent_witnesses: dict[Hashable, tuple[int, int]]
    inconsistent_witnesses: dict[Hashable, tuple[int, int]]


@dataclass(frozen=True)
class ShortestReduct:
    """The shortest reduct that was found in the time allowed.

    Parameters
    ----------
    columns : list
        The reduct.
    proved : bool
        Whether no reduct is shorter.
    lower_bound : int
        No reduct has fewer columns than this.
    """

    columns: list[Hashable]
    proved: bool
    lower_bound: int
