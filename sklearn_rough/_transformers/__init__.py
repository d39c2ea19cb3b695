"""Transformers that change the values of columns."""

from ._discretizer import DiscernibilityDiscretizer
from ._typer import ColumnTyper
