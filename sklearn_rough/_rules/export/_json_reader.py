"""Build a model from a JSON document, or name the key that is wrong with it.

A document in an older format is first upgraded, one format at a time. All the rest of
the package knows only the current one.
"""

import math
import re
import sys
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
    plain,
)
from ..._typing import Array
from ..model import (
    Background,
    Bounds,
    Combiner,
    Condition,
    FirstMatch,
    Model,
    Operator,
    Points,
    Rule,
    RuleSet,
    Vote,
    by_column,
    comparable,
    condition_on,
)
from ._json_values import decode

VERSION = 3
# These leave room, within a float's 1e308, to add up many weights or points.
_LARGEST = 1e300
_SMALLEST = 1e-300
_SUM_TOLERANCE = 1e-6  # rounding keeps shares much closer than this to a sum of 1
_MAX_POWER = 100  # far above the 4 and 8 that votes use
_VALUE_TYPES = {
    "number": (int, float),
    "date": (np.datetime64,),
    "duration": (np.timedelta64,),
    "time": (np.timedelta64,),
}


@dataclass(frozen=True)
class Node:
    """A value in a document, with its path. Its methods check it and return it."""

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
        if type(self.value) is not kind:
            self.refuse(f"a {kind.__name__}")
        return self.value

    def one_of(self, *options: str) -> Any:
        """Return one of some words."""
        return self.value if self.value in options else self.refuse(f"one of {options}")

    def number(self, low: float = -_LARGEST, high: float = _LARGEST) -> Any:
        """Return a number within bounds, as the int or float that it was written as."""
        if type(self.value) not in (int, float) or not low <= self.value <= high:
            self.refuse(f"a number from {low:g} to {high:g}")
        return self.value

    def whole(self, low: int, high: int = 2**31) -> int:
        """Return a whole number within bounds."""
        if self.number(low, high) % 1:
            self.refuse("a whole number")
        return int(self.value)

    def numbers(self, n: int, low: float = -_LARGEST, high: float = _LARGEST) -> Array:
        """Return an array of `n` numbers within bounds."""
        if len(self.items()) != n:
            self.refuse(f"{n} numbers")
        return np.array([item.number(low, high) for item in self.items()], float)

    def shares(self, n: int) -> Array:
        """Return an array of `n` shares that add up to 1."""
        shares = self.numbers(n, 0, 1)
        if abs(shares.sum() - 1) > _SUM_TOLERANCE:
            self.refuse(f"{n} numbers that add up to 1")
        return shares

    def read(self, reader: Callable[[Any], Any], expected: str) -> Any:
        """Return `reader` of the decoded value, or refuse the value if that fails."""
        try:
            value = decode(self.value)
            hash(value)  # values are looked up, which a signalling NaN cannot be
            return reader(value)
        except (ArithmeticError, LookupError, SyntaxError, TypeError, ValueError):
            self.refuse(expected)

    def decoded(self) -> Any:
        """Return a name, a label or a category."""
        return self.read(lambda x: x, "a name, a number or a date")


def read_model(content: dict[str, Any], version: int) -> Model:
    """Return the model of a document in any format up to `VERSION`."""
    document = Node(content)
    for old_version in range(version, VERSION):
        _UPGRADES[old_version](document)
    classes = _classes(document)
    target = document["target"]
    encoder = _encoder(document)
    model = Model(
        encoder=encoder,
        classes=classes,
        prior=document["prior"].shares(len(classes)),
        rules=RuleSet([]),
        combiner=_combiner(document["combiner"], len(classes)),
        obeys_rules=document["obeys_rules"].of_type(bool),
        target=None if target.value is None else target.whole(0, len(classes) - 1),
        optimism=document["optimism"].number(0),
        fills_gaps=document["fills_gaps"].of_type(bool),
        directions=_directions(document["directions"], len(encoder.types)),
    )
    typical = dict(_typical(x, model.encoder) for x in document["typical"].items())
    rules = RuleSet(_rule(item, model, typical) for item in document["rules"].items())
    if isinstance(model.combiner, FirstMatch) and (not rules or rules[-1].conditions):
        document["rules"].refuse("a list whose last rule has no conditions")
    return replace(
        model, rules=rules, backgrounds=_backgrounds(document["backgrounds"], rules)
    )


def _upgrade_1_to_2(document: Node) -> None:
    """Add the settings under which rules in format 1 read rows and vote as they did."""
    for feature in document["features"].items():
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
    for rule in document["rules"].items():
        rule.of_type(dict).update(points=None, expected=None)
    fallback = document["fallback"]
    vote = {
        "kind": "vote",
        "near_share": 0,
        "power": 8,
        "nearest": 5,
        "certain_first": False,
    }
    combiner = Node(fallback.of_type(dict) | vote, fallback.path)
    # These are checked here, so that an error names the key that the file has.
    n_classes = len(document["classes"].items())
    _combiner(combiner, n_classes)
    document.value.update(
        prior=fallback["prior"].shares(n_classes).tolist(),
        combiner=combiner.value,
        obeys_rules=False,
        target=None,
        optimism=0,
    )


def _upgrade_2_to_3(document: Node) -> None:
    """Add the settings under which rules in format 2 read rows and gaps, and vote."""
    for feature in document["features"].items():
        spelling = feature["spelling"].of_type(dict)
        is_plain = spelling == {"decimal": ".", "unit": "", "date_order": ""}
        if not is_plain and feature["stored_as"].value == "other":
            feature.value.update(stored_as="text")
        spelling.update(has_short_years=False, has_short_months=False, first_year=1969)
        feature.value.update(
            own_markers=[], marks_amounts=False, words=[], is_float32=False
        )
    document["combiner"].of_type(dict).update(shrinkage=1, certain_first=False)
    for rule in document["rules"].items():
        rule.of_type(dict).update(bound="==")
    document.value.update(
        fills_gaps=False, typical=[], backgrounds=None, directions=None
    )


# For each old format, the step that changes a document in place into the next one.
_UPGRADES = {1: _upgrade_1_to_2, 2: _upgrade_2_to_3}


def _encoder(document: Node) -> TableEncoder:
    features = document["features"].items()
    from_frame = document["from_frame"].of_type(bool)
    stored = [feature["name"].decoded() for feature in features]
    positions = range(len(stored))
    try:
        names = ColumnNames(stored if from_frame else positions, from_frame=from_frame)
    except ValueError:
        document["features"].refuse("columns with different names")
    if not features:
        document["features"].refuse("at least one column")
    return TableEncoder(
        names=names,
        types=tuple(map(_column_type, features)),
        markers=_markers(document["missing_values"]),
    )


def _markers(node: Node) -> Markers:
    for marker in node.items():
        _check_fits_float(marker, marker.value)
    markers: Markers = node.read(Markers, "a list of text and numbers")
    return markers


def _column_type(node: Node) -> ColumnType:
    widens_float32 = node["widens_float32"].of_type(bool)
    stored_as = node["stored_as"].one_of("text", "other", "mixed")
    if widens_float32 and stored_as == "mixed":
        stored_as = "unknown"  # it comes from format 1, which did not record this
    return ColumnType(
        kind=node["kind"].one_of(*get_args(Kind)),
        utc=node["utc"].of_type(bool),
        spelling=Spelling(
            decimal=node["spelling"]["decimal"].one_of(".", ",", ""),
            unit=node["spelling"]["unit"].of_type(str),
            date_order=node["spelling"]["date_order"].one_of("", "dmy", "mdy", "ymd"),
            has_short_years=node["spelling"]["has_short_years"].of_type(bool),
            has_short_months=node["spelling"]["has_short_months"].of_type(bool),
            first_year=node["spelling"]["first_year"].whole(-(2**31)),
        ),
        is_identifier=node["is_identifier"].of_type(bool),
        stored_as=stored_as,
        order=tuple(x.decoded() for x in node["order"].items()),
        texts=tuple(x.of_type(str) for x in node["texts"].items()),
        padded_gaps=tuple(x.of_type(str) for x in node["padded_gaps"].items()),
        own_markers=tuple(_markers(node["own_markers"]).values),
        marks_amounts=node["marks_amounts"].of_type(bool),
        words=tuple(x.of_type(str) for x in node["words"].items()),
        is_float32=node["is_float32"].of_type(bool),
        words_are_gaps=node["words_are_gaps"].of_type(bool),
        widens_float32=widens_float32,
    )


def _classes(document: Node) -> Array:
    labels = [x.decoded() for x in document["classes"].items()]
    has_gaps = any(plain(label) is None for label in labels)
    if not labels or has_gaps or len(set(labels)) < len(labels):
        document["classes"].refuse("some different labels")

    def as_array(dtype: str) -> Array:
        if np.dtype(dtype) == object:
            return np.fromiter(labels, object)
        classes = np.array(labels, dtype)
        if list(classes) != labels or np.iscomplexobj(classes):
            raise ValueError
        return classes

    document["classes_dtype"].of_type(str)
    return document["classes_dtype"].read(as_array, "a dtype that holds the 'classes'")


def _combiner(node: Node, n_classes: int) -> Combiner:
    kind = node["kind"].one_of("vote", "list", "points", "bounds")
    if kind == "bounds":
        return _bounds(node, n_classes)
    if kind == "list":
        return FirstMatch()
    if kind == "points":
        return Points(node["start"].numbers(n_classes), node["shrinkage"].number(0, 1))
    return Vote(
        untouched=node["untouched"].shares(n_classes),
        uncovered=node["uncovered"].shares(n_classes),
        uncovered_share=node["uncovered_share"].number(0, 1),
        near_share=node["near_share"].number(0, 1),
        power=node["power"].whole(1, _MAX_POWER),
        nearest=None if node["nearest"].value is None else node["nearest"].whole(1),
        certain_first=node["certain_first"].of_type(bool),
    )


def _bounds(node: Node, n_classes: int) -> Bounds:
    ranks = node["ranks"].numbers(n_classes)
    if sorted(ranks) != list(range(n_classes)):
        node["ranks"].refuse(f"the numbers below {n_classes}, in some order")
    cells = [
        [cell.shares(n_classes) for cell in row.items()]
        for row in node["probabilities"].items()
    ]
    if list(map(len, cells)) != [n_classes] * n_classes:
        node["probabilities"].refuse("shares for each pair of bounds")
    return Bounds(
        ranks.astype(np.intp), np.array(cells), node["shrinkage"].number(0, 1)
    )


def _directions(node: Node, n_columns: int) -> tuple[int, ...] | None:
    if node.value is None:
        return None
    if len(node.items()) != n_columns:
        node.refuse("null, or a direction for each column")
    return tuple(item.whole(-1, 1) for item in node.items())


def _typical(node: Node, encoder: TableEncoder) -> tuple[int, Any]:
    """Return a column's position and its typical value, checked as a condition's is."""
    as_condition = replace(node, value=node.of_type(dict) | {"operator": "=="})
    condition = _condition(as_condition, encoder, {})
    return condition.position, condition.value


def _backgrounds(node: Node, rules: RuleSet) -> tuple[Background, ...] | None:
    if node.value is None:
        return None
    if len(node.items()) != len(rules):
        node.refuse("null, or an entry for each rule")
    return tuple(map(_background, node.items(), rules))


def _background(node: Node, rule: Rule) -> Background:
    n_columns = len(by_column(rule.conditions))
    keys = list(node.of_type(dict))
    if not all(re.fullmatch(f"[01]{{{n_columns}}}", key) for key in keys):
        node.refuse(f"shares by patterns of {n_columns} ones and zeros")
    listed = [node[key].number(0, 1) for key in keys]
    shares = replace(node, value=listed).shares(len(keys))
    patterns = np.array([[digit == "1" for digit in key] for key in keys], bool)
    return Background(patterns, shares)


def _rule(node: Node, model: Model, typical: dict[int, Any]) -> Rule:
    (code,) = model.places([node["decision"].decoded()])
    if code < 0:
        node["decision"].refuse("one of the classes")
    probabilities = node["probabilities"].shares(len(model.classes)).tolist()
    expected = probabilities[code]
    if node["expected"].value is not None:
        expected = node["expected"].number(0, 1)
    has_points = isinstance(model.combiner, Points)
    if not has_points and node["points"].value is not None:
        node["points"].refuse("null")
    support = node["support"].number(0, sys.float_info.max)
    if support and node["lift"].value == 0:
        node["lift"].refuse("above 0, since the rule has support")

    def ratio(key: str) -> float:
        if not support and node[key].value == {"number": "nan"}:  # it was 0 / 0
            return math.nan
        return float(node[key].number(0, sys.float_info.max))

    conditions = node["conditions"].items()
    bounds = (">=", "<=") if isinstance(model.combiner, Bounds) else ("==",)
    return Rule(
        conditions=tuple(
            _condition(item, model.encoder, typical) for item in conditions
        ),
        decision=as_label(model.classes[code]),
        support=support,
        confidence=ratio("confidence"),
        coverage=ratio("coverage"),
        lift=ratio("lift"),
        weight=float(node["weight"].number(0 if has_points else _SMALLEST)),
        probabilities=tuple(probabilities),
        expected=expected,
        points=float(node["points"].number()) if has_points else None,
        bound=node["bound"].one_of(*bounds),
    )


def _condition(node: Node, encoder: TableEncoder, typical: dict[int, Any]) -> Condition:
    position = node["position"].whole(0, len(encoder.types) - 1)
    operator = node["operator"].one_of(*get_args(Operator))
    fitted = encoder.types[position]
    name = encoder.names.display()[position]
    condition: Condition = node["value"].read(
        lambda value: condition_on(fitted, name, position, operator, value),
        f"what {operator!r} takes",
    )
    if fitted.kind != "categorical":
        for value in condition.values:
            if type(value) not in _VALUE_TYPES[fitted.kind] or value != value:
                node["value"].refuse(f"a {fitted.kind}")
            _check_fits_float(node["value"], value)
            try:
                comparable(value)
            except (OverflowError, TypeError):  # such as a duration in months
                node["value"].refuse("a time that can be counted in seconds")
    elif condition.is_threshold and not category_lookup(fitted.order)(condition.value):
        node["value"].refuse("one of the column's ordered categories")
    if condition.value is None and position in typical:
        node["operator"].refuse("a comparison, since its column has a 'typical' value")
    return replace(condition, fill_value=typical.get(position))


def _check_fits_float(node: Node, value: Any) -> None:
    """Refuse an integer that is too large for NumPy to compare with floats."""
    if type(value) is int and abs(value) > sys.float_info.max:
        node.refuse("within the range of a float")
