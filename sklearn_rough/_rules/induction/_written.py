"""Check the rules that a user has written or changed against a fitted model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._params import warn
from ..._table import Column, Source, TableEncoder, category_lookup, plain
from ..model import Bounds, Condition, Model, Rule, condition_on, required_sign
from ._training import Draft

MAX_NAMED = 5  # more rules in one warning would not be read


def as_drafts(
    rules: Sequence[Rule], model: Model, source: Source
) -> tuple[list[Draft], dict[int, Column]]:
    """Return the rules with their columns' positions and types, and those columns."""
    for rule in rules:
        if not isinstance(rule, Rule):
            raise TypeError(f"rules must hold Rule objects; got {rule!r}.")
    encoder = model.encoder
    labels = model.places([rule.decision for rule in rules])
    if (labels < 0).any():
        raise ValueError(
            f"{rules[int(labels.argmin())].decision!r} is not one of the classes, "
            f"{model.classes.tolist()[:20]}."
        )
    placed = [[_placed(x, encoder) for x in rule.conditions] for rule in rules]
    columns = model.read(source, placed)
    known: dict[int, list[Any]] = {j: [*x.levels, *x.order] for j, x in columns.items()}
    for rule in model.rules:
        for condition in rule.conditions:
            known.get(condition.position, []).extend(condition.values)
    drafts = [
        Draft(
            tuple(_typed(x, encoder, known[x.position]) for x in conditions),
            label,
            rule.bound,
        )
        for conditions, label, rule in zip(placed, labels.tolist(), rules, strict=True)
    ]
    for rule, draft in zip(rules, drafts, strict=True):
        _check_bound(rule, draft, model)
    return drafts, columns


def with_gaps(drafts: list[Draft], typical: Mapping[int, Any]) -> list[Draft]:
    """Let a gap count as its column's typical value, unless some rule asks for gaps."""
    asked = {c.position for x in drafts for c in x.conditions if c.value is None}
    had_value = {
        c.feature
        for x in drafts
        for c in x.conditions
        if c.position in asked & typical.keys()
    }
    if had_value:
        warn(
            f"A rule asks for gaps in {sorted(map(str, had_value))}, so there a gap no "
            "longer counts as the typical value, and fails every comparison."
        )
    gap_of = {j: value for j, value in typical.items() if j not in asked}
    return [
        Draft(
            tuple(replace(c, fill_value=gap_of.get(c.position)) for c in conditions),
            label,
            bound,
        )
        for conditions, label, bound in drafts
    ]


def warn_of_reversals(given: Sequence[Rule], model: Model) -> None:
    """Name the rules that speak against their decision on the rows that they got."""
    types = model.encoder.types

    def is_reversed(old: Rule, new: Rule) -> bool:
        if new.points is None:  # its class is in the minority, and rarer than elsewhere
            return new.confidence < 0.5 and new.lift < 1
        if not new.conditions:
            return False
        if new.points == 0 and model.directions is not None and new.coverage < 1:
            return bool(required_sign(new.conditions, model.directions, types))
        # Among two classes, a rule that turns around is given to the other class.
        has_changed_class = plain(old.decision) != plain(new.decision)
        was_against = old.points is not None and old.points < 0
        is_against = has_changed_class or new.points < 0
        return new.points != 0 and is_against != was_against

    # A list may have gained a last ELSE, which nobody wrote.
    pairs = zip(given, model.rules, strict=False)
    found = [str(x) for x, new in pairs if is_reversed(x, new)]
    if found:
        warn(
            f"On these rows, {len(found)} of the rules point the other way: "
            f"{'; '.join(found[:MAX_NAMED])}. Drop them, or check their direction."
        )


def _check_bound(rule: Rule, draft: Draft, model: Model) -> None:
    """Raise if a rule's bound does not suit the model, or defies the directions."""
    has_bounds = isinstance(model.combiner, Bounds)
    if has_bounds == (rule.bound == "=="):
        wanted = "'>=' or '<='" if has_bounds else "'=='"
        raise ValueError(f"In {rule}: this model's rules have the bound {wanted}.")
    if has_bounds and model.directions is not None:
        sign = required_sign(draft.conditions, model.directions, model.encoder.types)
        if sign == (-1 if rule.bound == ">=" else 1):
            raise ValueError(
                f"The rule {rule} goes against the columns' directions, so a better "
                "row could get a worse class."
            )


def _placed(condition: Condition, encoder: TableEncoder) -> Condition:
    """Give a condition the position of the column that it names."""
    if not isinstance(condition, Condition):
        raise TypeError(
            f"A rule's conditions must be Condition objects; got {condition!r}."
        )
    names, feature = encoder.names.display(), condition.feature
    if feature in names:
        position = names.index(feature)
    else:
        position = encoder.names.by_name(feature, "A rule")
    fitted, name = encoder.types[position], names[position]
    return condition_on(fitted, name, position, condition.operator, condition.value)


def _typed(condition: Condition, encoder: TableEncoder, known: list[Any]) -> Condition:
    """Put a condition's values in the form that its column has."""
    if not condition.values:
        return condition
    fitted = encoder.types[condition.position]
    values = list(map(plain, condition.values))
    if fitted.kind != "categorical":
        values = [encoder.quantity(condition.position, x) for x in values]
    else:
        if condition.is_threshold:
            if not fitted.order:
                raise ValueError(
                    f"In {condition}: the column's categories have no order. Use 'in', "
                    "or make it an ordered category at fit."
                )
            known = list(fitted.order)
        codes = np.array(list(map(category_lookup(known), values)))
        if not codes.all():
            raise ValueError(
                f"In {condition}: {values[codes.argmin()]!r} does not occur in X. "
                f"It has {list(dict.fromkeys(known))[:20]}."
            )
        values = [known[code - 1] for code in codes]
    return replace(condition, value=values if condition.is_set_test else values[0])
