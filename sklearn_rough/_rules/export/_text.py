"""A model as text."""

from ..._records import show, text_table
from ..._table import as_label
from ..model import FirstMatch, Model, Points, Vote, conjunction


def to_text(model: Model, merged: bool) -> str:
    """Return one line for each rule or, if `merged`, for each class."""
    if merged and not isinstance(model.combiner, Vote):
        raise ValueError(
            "Only rules that vote can be merged; not a list or a scorecard."
        )
    if isinstance(model.combiner, Points):
        return _scorecard(model, model.combiner)
    if isinstance(model.combiner, FirstMatch):
        lines = repr(model.rules).splitlines()
        words = ["IF", *["ELSE IF"] * len(lines)][: len(lines) - 1]
        ifs = (f"{word} {line}" for word, line in zip(words, lines, strict=False))
        return "\n".join([*ifs, lines[-1].replace("otherwise", "ELSE", 1)])
    if not model.rules:
        prior = model.prior.copy()
        prior[[] if model.target is None else model.target] = -1
        label = as_label(model.classes[prior.argmax()])
        return f"(no rules: every row gets {show(label)})"
    return "\n".join(map(str, model.rules.merged())) if merged else repr(model.rules)


def _scorecard(model: Model, points: Points) -> str:
    """Write the points of each class; of two, those of the second against the first."""
    labels, effects = [show(as_label(x)) for x in model.classes], model.effects()
    if len(labels) == 2:
        cards = [
            (labels[1], points.start @ [-1, 1], effects @ [-1, 1], model.decisions >= 0)
        ]
        ending = f"Probability of {labels[1]} = 1 / (1 + exp(-total))"
    else:
        cards = [
            (label, points.start[k], effects[:, k], model.decisions == k)
            for k, label in enumerate(labels)
        ]
        ending = "Probability of a class = exp(its total) / the sum of exp(each total)"
    tables = []
    for label, start, values, is_own in cards:
        rows = [["points", f"for {label}, if"], [f"{start:+.2f}", "(every row)"]]
        rows += [
            [f"{value:+.2f}", conjunction(rule.conditions)]
            for rule, value, own in zip(model.rules, values, is_own, strict=True)
            if own
        ]
        tables.append(text_table(rows, [True, False]))
    return "\n".join([*tables, ending])
