"""Names, labels and categories as JSON values, and back."""

import datetime
import math
from decimal import Decimal
from typing import Any

import numpy as np

from ..._table import as_time

_READERS: dict[str, Any] = {
    "date": np.datetime64,
    "number": float,
    "bytes": bytes.fromhex,
    "decimal": Decimal,
}


def encode(value: Any, exactly: bool = False) -> Any:
    """Return a JSON value. A type that JSON lacks becomes ``{type: content}``.

    Names and labels need `exactly`, to come back as the same Python or pandas type.
    Without it a date comes back as NumPy's, and an interval as its text.
    """
    kind = type(value).__name__
    if exactly and isinstance(value, datetime.date):
        return {kind if kind == "Timestamp" else "iso": value.isoformat()}
    if (time := as_time(value)) is not None:
        if isinstance(time, np.datetime64):
            return {"date": str(time)}
        unit, _ = np.datetime_data(time.dtype)
        return {"duration": int(time.astype(np.int64)), "unit": unit}
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"number": str(value)}
    if isinstance(value, tuple):
        return [encode(item, exactly) for item in value]
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if exactly and kind == "Interval":
        return {kind: encode((value.left, value.right, value.closed), exactly)}
    if exactly and kind == "Period":
        return {kind: [str(value), value.freqstr]}
    if exactly and isinstance(value, Decimal):
        return {"decimal": str(value)}
    return value if isinstance(value, str | int | float | None) else str(value)


def decode(value: Any) -> Any:
    """Return what `encode` was given."""
    if isinstance(value, list):
        return tuple(map(decode, value))
    if not isinstance(value, dict):
        return value
    if "duration" in value:
        return np.timedelta64(value["duration"], value["unit"])
    ((kind, content),) = value.items()
    if kind in ("Interval", "Period", "Timestamp"):
        import pandas as pd  # it was there when the model was fitted

        arguments = [content] if kind == "Timestamp" else content
        return getattr(pd, kind)(*decode(arguments))
    if kind == "iso":
        date_type = datetime.datetime if "T" in content else datetime.date
        return date_type.fromisoformat(content)
    return _READERS[kind](content)
