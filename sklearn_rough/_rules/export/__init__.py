"""A model as text and as JSON."""

from ._json import from_json, to_json
from ._text import to_text

__all__ = ["from_json", "to_json", "to_text"]
