"""A model as text."""

from collections.abc import Iterable
from itertools import compress

from ..._records import show, text_table
from ..._table import as_label
from ..model import FirstMatch, Model, Points, Rule, Vote, conjunction


def to_text(model: Model, merged: bool) -> str:
    """Return one line for each rule or, if `merged`, for each class."""
    if merged and not isinstance(model.combiner, Vote):
        raise ValueError(
            "Only rules that vote can be merged; not a list or a scorecard."
        )
    if isinstance(model.combiner, Points):
        return _scorecard(model, model.combiner)
    if isinstance(model.combiner, FirstMatch):
        *lines, last = repr(model.rules).splitlines()
        ifs = [f"ELSE IF {x}" if i else f"IF {x}" for i, x in enumerate(lines)]
        return "\n".join([*ifs, last.replace("otherwise", "ELSE", 1)])
    if not model.rules:
        prior = model.prior.copy()
        if model.target is not None:
            prior[model.target] = -1
        label = as_label(model.classes[prior.argmax()])
        return f"(no rules: every row gets {show(label)})"
    return "\n".join(map(str, model.rules.merged())) if merged else repr(model.rules)


def _scorecard(model: Model, points: Points) -> str:
    """Write a card for each class. Two classes need only one, of their difference."""
    labels = [show(as_label(x)) for x in model.classes]
    effects = model.effects()
    if len(labels) == 2:
        start = points.start[1] - points.start[0]
        rules = zip(model.rules, effects[:, 1] - effects[:, 0], strict=True)
        formula = f"Probability of {labels[1]} = 1 / (1 + exp(-total))"
        return f"{_card(labels[1], start, rules)}\n{formula}"
    cards = []
    for k, label in enumerate(labels):
        rules = zip(model.rules, effects[:, k], strict=True)
        own = compress(rules, model.decisions == k)
        cards.append(_card(label, points.start[k], own))
    formula = "Probability of a class = exp(its total) / the sum of exp(each total)"
    return "\n".join([*cards, formula])


def _card(label: str, start: float, rules: Iterable[tuple[Rule, float]]) -> str:
    rows = [["points", f"for {label}, if"], [Points.as_text(start), "(every row)"]]
    rows += [[Points.as_text(x), conjunction(rule.conditions)] for rule, x in rules]
    return text_table(rows, [True, False])
