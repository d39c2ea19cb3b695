"""Store a model as JSON. docs/rules.md describes the format."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from ..model import FirstMatch, Model, Points, Rule, Vote
from ._json_reader import STATISTICS, Node, read_model
from ._json_values import encode

FORMAT = "sklearn_rough.rules"
VERSION = 2
_KINDS = {Vote: "vote", FirstMatch: "list", Points: "points"}


def to_json(model: Model) -> str:
    """Return the model as JSON text."""
    encoder, dtype = model.encoder, model.classes.dtype
    combiner = {k: np.asarray(v).tolist() for k, v in vars(model.combiner).items()}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "features": [
            {
                "name": encode(name, exactly=True),
                **asdict(column),
                "spelling": column.spelling._asdict(),
                "order": encode(column.order),
            }
            for name, column in zip(encoder.names.display(), encoder.types, strict=True)
        ],
        "from_frame": encoder.names.from_frame,
        "missing_values": [encode(marker) for marker in encoder.markers.values],
        "classes": [encode(label, exactly=True) for label in model.classes],
        "classes_dtype": "T" if dtype.kind == "T" else dtype.str,
        "prior": model.prior.tolist(),
        "combiner": {"kind": _KINDS[type(model.combiner)], **combiner},
        "obeys_rules": model.obeys_rules,
        "target": model.target,
        "optimism": model.optimism,
        "rules": [
            _rule(*x)
            for x in zip(model.rules, model.classes[model.decisions], strict=True)
        ],
    }
    document["sha256"] = _checksum(document)
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)


def _rule(rule: Rule, decision: Any) -> dict[str, Any]:
    return {
        "conditions": [
            {"position": c.position, "operator": c.operator, "value": encode(c.value)}
            for c in rule.conditions
        ],
        "decision": encode(decision, exactly=True),
        **{name: encode(getattr(rule, name)) for name in STATISTICS},
        "weight": rule.weight,
        "probabilities": rule.probabilities,
        "expected": rule.expected,
        "points": rule.points,
    }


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
            f"The rules are damaged, or are not JSON text: {error}."
        ) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"This JSON holds no rules: its 'format' is not {FORMAT!r}.")
    version = Node(document)["version"].whole(1, 2**31)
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
    return read_model(_from_format_1(document) if version == 1 else Node(document))


def _from_format_1(document: dict[str, Any]) -> Node:
    """Restate a document of format 1, so that it reads and predicts as it did."""
    old = Node(document)
    for feature in old["features"].items():
        feature.of_type(dict).update(
            words_are_gaps=feature["few_values"].of_type(bool),
            widens_float32=True,
            spelling={"decimal": ".", "unit": "", "date_order": ""},
            is_identifier=False,
            stored_as="mixed",
            texts=[],
            padded_gaps=[],
            order=[],
        )
    for rule in old["rules"].items():
        rule.of_type(dict).update(points=None, expected=None)
    fallback = old["fallback"]
    added = {
        "prior": fallback["prior"].value,
        "combiner": {
            **fallback.value,
            "kind": "vote",
            "near_share": 0,
            "power": 8,
            "nearest": 5,
        },
        "obeys_rules": False,
        "target": None,
        "optimism": 0,
    }
    return Node(document | added)


def _checksum(document: dict[str, Any]) -> str:
    """Hash the content, so that layout, key order and 1.0 for 1 make no difference."""

    def number(text: str) -> float:
        return int(float(text)) if float(text).is_integer() else float(text)

    content = json.loads(json.dumps(document), parse_float=number)
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
