"""Store a model as JSON. docs/rules.md describes the format."""

import hashlib
import json
import math
from dataclasses import asdict
from typing import Any, get_args

import numpy as np

from ..._table import (
    ColumnNames,
    ColumnType,
    Kind,
    Markers,
    Spelling,
    TableEncoder,
    as_time,
)
from ..model import Condition, Fallback, Model, Operator, Rule, RuleSet

FORMAT = "sklearn_rough.rules"
VERSION = 2
_STATISTICS = ("support", "confidence", "coverage", "lift", "weight")


def to_json(model: Model) -> str:
    """Return the model as JSON text."""
    encoder = model.encoder
    classes = [_encode(label) for label in model.classes]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "features": [
            {
                "name": _encode(name),
                **asdict(column),
                "spelling": column.spelling._asdict(),
            }
            for name, column in zip(encoder.names.display(), encoder.types, strict=True)
        ],
        "from_frame": encoder.names.from_frame,
        "missing_values": [_encode(marker) for marker in encoder.markers.values],
        "classes": classes,
        "classes_dtype": model.classes.dtype.str,
        "fallback": {
            k: np.asarray(v).tolist() for k, v in vars(model.fallback).items()
        },
        "rules": [
            {
                "conditions": [
                    {
                        "position": c.position,
                        "operator": c.operator,
                        "value": _encode(c.value),
                    }
                    for c in rule.conditions
                ],
                "decision": _encode(rule.decision),
                **{name: getattr(rule, name) for name in _STATISTICS},
                "probabilities": rule.probabilities,
            }
            for rule in model.rules
        ],
    }
    document["sha256"] = _checksum(document)
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)


def from_json(text: str | bytes) -> Model:
    """Return the model that `to_json` wrote, or raise ValueError."""
    if not isinstance(text, str | bytes):
        raise TypeError(
            f"from_json takes JSON text, not {type(text).__name__}. For a file, pass "
            "Path(name).read_bytes()."
        )
    try:
        document = json.loads(text)
    except ValueError as error:
        raise ValueError(
            f"The rules are damaged, or are not JSON text: {error}."
        ) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"This JSON holds no rules: its 'format' is not {FORMAT!r}.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"These rules have format version {version}, which is newer than this "
            f"release's {VERSION}. Upgrade sklearn_rough to read them."
        )
    if document.pop("sha256", None) != _checksum(document):
        raise ValueError(
            "The rules are damaged, or were edited: their content does not match "
            "their checksum. Export them again with to_json."
        )
    try:
        return _build(document)
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"The rules are damaged: {error!r}.") from error


def _checksum(document: dict[str, Any]) -> str:
    """Hash the content, so that layout, key order and 1.0 for 1 make no difference."""

    def number(text: str) -> float:
        return int(float(text)) if float(text).is_integer() else float(text)

    content = json.loads(json.dumps(document), parse_float=number)
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _build(document: dict[str, Any]) -> Model:
    features, from_frame = document["features"], document["from_frame"]
    names = [_decode(item["name"]) for item in features]
    types = tuple(_column_type(item, document["version"]) for item in features)
    encoder = TableEncoder(
        ColumnNames(names if from_frame else range(len(names)), from_frame=from_frame),
        types,
        Markers(map(_decode, document["missing_values"])),
    )
    labels = [_decode(label) for label in document["classes"]]
    classes = np.array(labels, document["classes_dtype"])

    def condition(item: dict[str, Any]) -> Condition:
        position, operator = item["position"], _one_of(item["operator"], Operator)
        value, utc = _decode(item["value"]), types[position].utc
        return Condition(names[position], position, operator, value, utc)

    def per_class(values: list[float]) -> Any:
        return np.array(values, float).reshape(len(classes))

    rules = RuleSet(
        Rule(
            tuple(map(condition, item["conditions"])),
            labels[labels.index(_decode(item["decision"]))],
            **{name: item[name] for name in _STATISTICS},
            probabilities=tuple(per_class(item["probabilities"]).tolist()),
        )
        for item in document["rules"]
    )
    stored = document["fallback"]
    fallback = Fallback(
        prior=per_class(stored["prior"]),
        untouched=per_class(stored["untouched"]),
        uncovered=per_class(stored["uncovered"]),
        uncovered_share=stored["uncovered_share"],
    )
    return Model(encoder, classes, rules, fallback)


def _column_type(item: dict[str, Any], version: int) -> ColumnType:
    kind = _one_of(item["kind"], Kind)
    if version == 1:
        return ColumnType(
            kind, item["utc"], words_are_gaps=item["few_values"], widens_float32=True
        )
    return ColumnType(
        kind,
        item["utc"],
        Spelling(**item["spelling"]),
        item["is_identifier"],
        tuple(item["texts"]),
        item["words_are_gaps"],
        item["widens_float32"],
    )


def _one_of(value: Any, options: Any) -> Any:
    if value not in get_args(options):
        raise ValueError(f"{value!r} is not one of {get_args(options)}")
    return value


def _encode(value: Any) -> Any:
    if (time := as_time(value)) is not None:
        if isinstance(time, np.datetime64):
            return {"date": str(time)}
        return {
            "duration": int(time.astype(np.int64)),
            "unit": np.datetime_data(time.dtype)[0],
        }
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and math.isinf(value):
        return {"number": str(value)}
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_decode, value))
    if not isinstance(value, dict):
        return value
    if "date" in value:
        return np.datetime64(value["date"])
    if "duration" in value:
        return np.timedelta64(value["duration"], value["unit"])
    return float(value["number"])
