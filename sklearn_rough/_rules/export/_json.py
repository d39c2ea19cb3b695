"""Store a model as JSON. docs/json-format.md describes the format."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from ..._table import ColumnType
from ..model import Bounds, FirstMatch, Model, Points, Rule, Vote
from ._json_reader import VERSION, Node, read_model
from ._json_values import encode

FORMAT = "sklearn_rough.rules"
_KINDS = {Vote: "vote", FirstMatch: "list", Points: "points", Bounds: "bounds"}


def to_json(model: Model) -> str:
    """Return the model as JSON text."""
    encoder = model.encoder
    features = zip(encoder.names.display(), encoder.types, strict=True)
    rules = zip(model.rules, model.classes[model.decisions], strict=True)
    dtype = model.classes.dtype
    combiner = {k: np.asarray(v).tolist() for k, v in vars(model.combiner).items()}
    typical = {
        condition.position: condition.fill_value
        for condition in model.filling_conditions
    }
    document = {
        "format": FORMAT,
        "version": VERSION,
        "features": [_feature(name, fitted) for name, fitted in features],
        "from_frame": encoder.names.from_frame,
        "missing_values": [encode(marker) for marker in encoder.markers.values],
        "classes": [encode(label, exactly=True) for label in model.classes],
        "classes_dtype": "T" if dtype.kind == "T" else dtype.str,
        "prior": model.prior.tolist(),
        "combiner": {"kind": _KINDS[type(model.combiner)], **combiner},
        "obeys_rules": model.obeys_rules,
        "target": model.target,
        "optimism": model.optimism,
        "directions": model.directions,
        "fills_gaps": model.fills_gaps,
        "typical": [
            {"position": j, "value": encode(typical[j])} for j in sorted(typical)
        ],
        "rules": [_rule(rule, decision) for rule, decision in rules],
        "backgrounds": _backgrounds(model),
    }
    document["sha256"] = _checksum(document)
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)


def _feature(name: Any, fitted: ColumnType) -> dict[str, Any]:
    return {
        "name": encode(name, exactly=True),
        **asdict(fitted),
        "spelling": fitted.spelling._asdict(),
        # The format has no "unknown". The reader restores it from `widens_float32`.
        "stored_as": "mixed" if fitted.stored_as == "unknown" else fitted.stored_as,
        "order": encode(fitted.order),
        "own_markers": encode(fitted.own_markers),
    }


def _rule(rule: Rule, decision: Any) -> dict[str, Any]:
    return {
        "conditions": [
            {"position": c.position, "operator": c.operator, "value": encode(c.value)}
            for c in rule.conditions
        ],
        "decision": encode(decision, exactly=True),
        "bound": rule.bound,
        "support": encode(rule.support),
        "confidence": encode(rule.confidence),
        "coverage": encode(rule.coverage),
        "lift": encode(rule.lift),
        "weight": rule.weight,
        "probabilities": rule.probabilities,
        "expected": rule.expected,
        "points": rule.points,
    }


def _backgrounds(model: Model) -> list[dict[str, float]] | None:
    """Write each pattern as a 1 or a 0 for each of its rule's columns."""
    if model.backgrounds is None:
        return None
    return [
        {
            "".join(map(str, pattern.astype(int))): float(share)
            for pattern, share in zip(patterns, shares, strict=True)
        }
        for patterns, shares in model.backgrounds
    ]


def from_json(text: str | bytes) -> Model:
    """Return the model that `to_json` wrote, in any release, or raise ValueError."""
    if not isinstance(text, str | bytes):
        raise TypeError(
            f"from_json takes JSON text, not {type(text).__name__}. For a file, pass "
            "Path(name).read_bytes()."
        )
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"The rules are damaged, or are not JSON text: {error}. For a file, pass "
            "its text, and not its name."
        ) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"This JSON holds no rules: its 'format' is not {FORMAT!r}.")
    version = Node(document)["version"].whole(1)
    if version > VERSION:
        raise ValueError(
            f"These rules have format version {version}, which is newer than this "
            f"release's {VERSION}. Upgrade sklearn_rough to read them."
        )
    if document.pop("sha256", None) != _checksum(document):
        raise ValueError(
            "The rules are damaged, or were edited: their content does not match "
            "their 'sha256'. Export them again with to_json, after with_rules "
            "if need be."
        )
    return read_model(document, version)


def _checksum(document: dict[str, Any]) -> str:
    """Hash the content, so that layout, key order and 1.0 for 1 make no difference."""

    def number(text: str) -> float:
        return int(float(text)) if float(text).is_integer() else float(text)

    content = json.loads(json.dumps(document), parse_float=number)
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
