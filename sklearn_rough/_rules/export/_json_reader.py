"""Build a model from a JSON document, or name the key that is wrong with it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NoReturn, get_args

import numpy as np

from ..._table import (
    ColumnNames,
    ColumnType,
    Kind,
    Markers,
    Spelling,
    TableEncoder,
    as_label,
    category_lookup,
)
from ..._typing import Array
from ..model import (
    Combiner,
    Condition,
    FirstMatch,
    Model,
    Operator,
    Points,
    Rule,
    RuleSet,
    Vote,
)
from ._json_values import decode

STATISTICS = ("support", "confidence", "coverage", "lift")
_VALUE_TYPES = {
    "number": (int, float),
    "date": (np.datetime64,),
    "duration": (np.timedelta64,),
}


@dataclass(frozen=True)
class Node:
    """A part of a document that knows where it is."""

    value: Any
    path: str = ""

    def refuse(self, expected: str) -> NoReturn:
        """Raise, saying what should have been here."""
        raise ValueError(
            f"The rules are damaged: {self.path!r} should be {expected}, but is "
            f"{self.value!r:.80}."
        )

    def __getitem__(self, key: str) -> "Node":
        path = f"{self.path}.{key}".lstrip(".")
        if key not in self.of_type(dict):
            raise ValueError(f"The rules are damaged: {path!r} is missing.")
        return Node(self.value[key], path)

    def items(self) -> list["Node"]:
        """Return the entries of a list."""
        return [Node(x, f"{self.path}[{i}]") for i, x in enumerate(self.of_type(list))]

    def of_type(self, kind: type) -> Any:
        """Return a value of one type."""
        return (
            self.value
            if type(self.value) is kind
            else self.refuse(f"a {kind.__name__}")
        )

    def one_of(self, *options: str) -> Any:
        """Return one of some words."""
        return self.value if self.value in options else self.refuse(f"one of {options}")

    def number(self, low: float = -1e300, high: float = 1e300) -> Any:
        """Return a finite number."""
        is_fine = type(self.value) in (int, float) and low <= self.value <= high
        return (
            self.value if is_fine else self.refuse(f"a number from {low:g} to {high:g}")
        )

    def whole(self, low: int, high: int) -> int:
        """Return a whole number."""
        return (
            self.refuse("a whole number")
            if self.number(low, high) % 1
            else int(self.value)
        )

    def per_class(self, n_classes: int, are_shares: bool = True) -> Array:
        """Return a number for each class."""
        values = np.array([x.number(*(0, 1) * are_shares) for x in self.items()], float)
        if len(values) != n_classes or (are_shares and abs(values.sum() - 1) > 1e-6):
            self.refuse(f"{n_classes} numbers" + " that add up to 1" * are_shares)
        return values

    def read(self, reader: Callable[[Any], Any], expected: str) -> Any:
        """Return what a function makes of the decoded value."""
        try:
            return reader(decode(self.value))
        except (ArithmeticError, LookupError, TypeError, ValueError):
            self.refuse(expected)

    def decoded(self) -> Any:
        """Return a name, a label or a category."""
        return self.read(lambda x: x, "a name, a number or a date")


def read_model(document: Node) -> Model:
    """Return the model of a document in the current format."""
    encoder, classes = _encoder(document), _classes(document)
    n_classes, target = len(classes), document["target"]
    model = Model(
        encoder,
        classes,
        document["prior"].per_class(n_classes),
        RuleSet([]),
        _combiner(document["combiner"], n_classes),
        document["obeys_rules"].of_type(bool),
        None if target.value is None else target.whole(0, n_classes - 1),
        document["optimism"].number(0),
    )
    rules = RuleSet(_rule(item, model) for item in document["rules"].items())
    if isinstance(model.combiner, FirstMatch) and (not rules or rules[-1].conditions):
        document["rules"].refuse("a list whose last rule has no conditions")
    return replace(model, rules=rules)


def _encoder(document: Node) -> TableEncoder:
    features, from_frame = document["features"], document["from_frame"].of_type(bool)
    names = [item["name"].decoded() for item in features.items()]
    if not names or len(set(names)) < len(names):
        features.refuse("some columns with different names")
    types = tuple(
        ColumnType(
            kind=item["kind"].one_of(*get_args(Kind)),
            utc=item["utc"].of_type(bool),
            spelling=Spelling(
                item["spelling"]["decimal"].one_of(".", ","),
                item["spelling"]["unit"].of_type(str),
                item["spelling"]["date_order"].one_of("", "dmy", "mdy", "ymd"),
            ),
            is_identifier=item["is_identifier"].of_type(bool),
            stored_as=item["stored_as"].one_of("text", "other", "mixed"),
            order=tuple(x.decoded() for x in item["order"].items()),
            texts=tuple(x.of_type(str) for x in item["texts"].items()),
            padded_gaps=tuple(x.of_type(str) for x in item["padded_gaps"].items()),
            words_are_gaps=item["words_are_gaps"].of_type(bool),
            widens_float32=item["widens_float32"].of_type(bool),
        )
        for item in features.items()
    )
    document["missing_values"].of_type(list)
    return TableEncoder(
        ColumnNames(names if from_frame else range(len(names)), from_frame=from_frame),
        types,
        document["missing_values"].read(Markers, "a list of text and numbers"),
    )


def _classes(document: Node) -> Array:
    labels = [x.decoded() for x in document["classes"].items()]
    if not labels or None in labels or len(set(labels)) < len(labels):
        document["classes"].refuse("some different labels")
    objects = np.fromiter(labels, object)

    def typed(dtype: str) -> Array:
        classes = objects if np.dtype(dtype) == object else np.array(labels, dtype)
        if list(classes) != labels:
            raise ValueError
        return classes

    document["classes_dtype"].of_type(str)
    return document["classes_dtype"].read(typed, "a dtype that holds the 'classes'")


def _combiner(node: Node, n_classes: int) -> Combiner:
    kind = node["kind"].one_of("vote", "list", "points")
    if kind == "list":
        return FirstMatch()
    if kind == "points":
        return Points(node["start"].per_class(n_classes, are_shares=False))
    return Vote(
        node["untouched"].per_class(n_classes),
        node["uncovered"].per_class(n_classes),
        node["uncovered_share"].number(0, 1),
        node["near_share"].number(0, 1),
        node["power"].whole(1, 100),
        None if node["nearest"].value is None else node["nearest"].whole(1, 2**31),
    )


def _rule(node: Node, model: Model) -> Rule:
    (place,) = model.places([node["decision"].decoded()])
    if place < 0:
        node["decision"].refuse("one of the classes")
    probabilities = node["probabilities"].per_class(len(model.classes)).tolist()
    has_points = isinstance(model.combiner, Points)
    if not has_points and node["points"].value is not None:
        node["points"].refuse("null")
    return Rule(
        tuple(_condition(item, model.encoder) for item in node["conditions"].items()),
        as_label(model.classes[place]),
        **{
            name: math.nan
            if node[name].value == {"number": "nan"}
            else node[name].number(0)
            for name in STATISTICS
        },
        weight=node["weight"].number(0 if has_points else 1e-300),
        probabilities=tuple(probabilities),
        expected=probabilities[place]
        if node["expected"].value is None
        else node["expected"].number(0, 1),
        points=node["points"].number() if has_points else None,
    )


def _condition(node: Node, encoder: TableEncoder) -> Condition:
    position = node["position"].whole(0, len(encoder.types) - 1)
    operator, fitted = (
        node["operator"].one_of(*get_args(Operator)),
        encoder.types[position],
    )
    name = encoder.names.display()[position]
    condition: Condition = node["value"].read(
        lambda value: Condition(name, position, operator, value, fitted.utc),
        f"what {operator!r} takes",
    )
    if fitted.kind != "categorical":
        if not all(
            type(x) in _VALUE_TYPES[fitted.kind] and x == x for x in condition.values
        ):
            node["value"].refuse(f"a {fitted.kind}")
    elif operator[0] in "<>" and not category_lookup(fitted.order)(condition.value):
        node["value"].refuse("one of the column's ordered categories")
    return condition
