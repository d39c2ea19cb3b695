"""A model as text, as JSON and as SQL."""

from collections.abc import Sequence
from importlib.util import find_spec

from ..model import Model
from ._json import from_json, to_json
from ._text import to_text


def to_sql(model: Model, table: str | Sequence[str], dialect: str) -> str:
    """Return a query that predicts as the model does."""
    if find_spec("sqlglot") is None:
        raise ImportError("to_sql needs sqlglot. Install it, or the 'sql' extra.")
    from .sql import write_query

    return write_query(model, table, dialect)
