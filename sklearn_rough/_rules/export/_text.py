"""A model as text."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._records import show, text_table
from ..._table import as_label, category_lookup
from ..model import (
    Bounds,
    Condition,
    FirstMatch,
    Model,
    Points,
    Rule,
    comparable,
    conjunction,
    note_on_gaps,
    with_statistics,
)


def to_text(model: Model, merged: bool) -> str:
    """Return one line for each rule or, if `merged`, for each class."""
    if merged and isinstance(model.combiner, FirstMatch | Points):
        raise ValueError(
            "Only rules that vote can be merged; not a list or a scorecard."
        )
    note = note_on_gaps(model.filling_conditions)
    return f"{_rules(model, merged)}\n{note}".rstrip()


def _rules(model: Model, merged: bool) -> str:
    if isinstance(model.combiner, Points):
        return _scorecard(model, model.combiner)
    lines = list(map(with_statistics, model.rules))
    if isinstance(model.combiner, FirstMatch):
        ifs = [f"ELSE IF {x}" if i else f"IF {x}" for i, x in enumerate(lines[:-1])]
        return "\n".join([*ifs, lines[-1].replace("otherwise", "ELSE", 1)])
    if not model.rules:
        prior = model.prior.copy()
        if isinstance(model.combiner, Bounds):
            prior = model.combiner.probabilities[0, -1].copy()
        if model.target is not None:
            prior[model.target] = -1
        label = as_label(model.classes[prior.argmax()])
        return f"(no rules: every row gets {show(label)})"
    return "\n".join(map(str, model.rules.merged()) if merged else lines)


def _scorecard(model: Model, points: Points) -> str:
    """Write a card for each class. Two classes need only one, of their difference."""
    labels = [show(as_label(x)) for x in model.classes]
    effects = model.effects()
    order = _grouped_by_column(model)
    if len(labels) == 2:
        start = Points.as_printed(points.start)
        rules = [(model.rules[i], Points.as_printed(effects[i])) for i in order]
        formula = f"Probability of {labels[1]} = 1 / (1 + exp(-total))"
        return f"{_card(labels[1], start, rules)}\n{formula}"
    cards = []
    for k, label in enumerate(labels):
        own = [
            (model.rules[i], effects[i, k]) for i in order if model.decisions[i] == k
        ]
        cards.append(_card(label, points.start[k], own))
    formula = "Probability of a class = exp(its total) / the sum of exp(each total)"
    return "\n".join([*cards, formula])


def _grouped_by_column(model: Model) -> list[int]:
    """Return the order in which a card lists its rules.

    A rule stands under the most important of its columns. Those on that column alone
    come first, from the lowest threshold up.
    """
    ranks = np.argsort(np.argsort(-model.importances(), kind="stable"))

    def place(i: int) -> tuple[Any, ...]:
        conditions = sorted(model.rules[i].conditions, key=lambda c: ranks[c.position])
        columns = sorted({ranks[c.position] for c in conditions})
        bounds = sorted((ranks[c.position], *_bound(c, model)) for c in conditions)
        return columns[:1], len(columns), columns, bounds

    return sorted(range(len(model.rules)), key=place)


def _bound(condition: Condition, model: Model) -> tuple[int, Any, str]:
    """Sort a column's thresholds by their place, before its other conditions."""
    operator, order = condition.operator, model.encoder.types[condition.position].order
    if not condition.is_threshold:
        return (1 if condition.values else 2), 0, operator
    if order:
        return 0, category_lookup(order)(condition.value), operator
    return 0, comparable(condition.value), operator


def _card(label: str, start: float, rules: Iterable[tuple[Rule, float]]) -> str:
    rows = [["points", f"for {label}, if"], [Points.as_text(start), Points.ALWAYS]]
    rows += [
        [Points.as_text(x), conjunction(rule.conditions, Points.ALWAYS)]
        for rule, x in rules
    ]
    return text_table(rows, [True, False])
