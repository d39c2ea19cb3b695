"""Work out why a model predicts what it does: the rules that count, and the columns."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ..._table import Column, Source, as_label, plain
from ..._threads import Threads
from ..._typing import Array
from ._combiners import Bounds, Outcome, Points
from ._condition import Condition, condition_on, note_on_gaps
from ._contributions import by_column, columns_passed
from ._explanation import Explanation
from ._model import Model


def explain(model: Model, source: Source, threads: Threads) -> list[Explanation]:
    """Return how each row's prediction came about."""
    effects, columns = model.effects(), model.read_own(source, threads)
    parts = {}
    if model.backgrounds is not None:
        parts = _contributions_by_column(model, columns, source.n_rows)
    filled = [x for x in model.filling_conditions if columns[x.position].has_gaps]
    explanations: list[Explanation] = []
    for outcome in model.outcomes(columns, source.n_rows):
        for place, code in enumerate(model.decide(outcome)):
            row = len(explanations)
            found = _by_rules(model, outcome, place, code, effects)
            if found.in_points:
                found = _with_reasons(found, model, columns, parts, row, code)
            gaps = [x for x in filled if columns[x.position].codes[row] == 0]
            explanations.append(
                replace(found, note=note_on_gaps(gaps)) if gaps else found
            )
    return explanations


def contributions(model: Model, source: Source, threads: Threads) -> Array:
    """Return each column's part in the totals, as `Points.as_printed` has those."""
    parts = _contributions_by_column(
        model, model.read_own(source, threads), source.n_rows
    )
    of_classes = () if len(model.classes) == 2 else (len(model.classes),)
    found = np.zeros((source.n_rows, source.n_columns, *of_classes))
    for position, part in parts.items():
        found[:, position] = part
    return found


def _contributions_by_column(
    model: Model, columns: dict[int, Column], n_rows: int
) -> dict[int, Array]:
    """Return the contributions of the columns that the rules use, by their position."""
    if model.backgrounds is None:
        raise ValueError(
            "This scorecard was stored without what contributions need to know of its "
            "training rows. with_rules(card.rules_, X, y) gives one that has it."
        )
    found = {j: np.zeros((n_rows, len(model.classes))) for j in columns}
    for rule, label, background in zip(
        model.rules, model.decisions, model.backgrounds, strict=True
    ):
        passed = columns_passed(rule.conditions, columns, n_rows)
        values = background.shapley_values(passed)
        for j, own in zip(by_column(rule.conditions), values, strict=True):
            found[j][:, label] += rule.points * own
    return {j: Points.as_printed(part) for j, part in found.items()}


def _with_reasons(
    explanation: Explanation,
    model: Model,
    columns: dict[int, Column],
    parts: dict[int, Array],
    row: int,
    code: int,
) -> Explanation:
    """Add one row's contributions: to the second of two classes, or else to `code`.

    Points that other classes lose help a class too. So their mean is subtracted.
    """
    is_binary = len(model.classes) == 2
    rivals = np.where(np.arange(len(model.prior)) == code, 0, model.prior)
    rivals = rivals / (rivals.sum() or 1)
    reasons = []
    for j, part in parts.items():
        points = part[row] if is_binary else part[row, code] - part[row] @ rivals
        reasons.append((_cell(columns[j], j, row), float(points)))
    reasons.sort(key=lambda reason: -abs(reason[1]))
    label = as_label(model.classes[1 if is_binary else code])
    return replace(explanation, reasons=tuple(reasons), points_for=label)


def _cell(column: Column, position: int, row: int) -> Condition:
    """Return the condition that a column has the value that one row has."""
    code = column.codes[row]
    if not code:
        return Condition(column.name, position, "is missing")
    value = plain(column.levels[code - 1])
    return condition_on(column, column.name, position, "==", value)


def _by_rules(
    model: Model, outcome: Outcome, row: int, code: int, effects: Array
) -> Explanation:
    """Return the rules that counted for one row of an outcome, the strongest first."""
    entries = slice(outcome.shares.indptr[row], outcome.shares.indptr[row + 1])
    indices = outcome.shares.indices[entries]
    shares = outcome.shares.data[entries]
    votes = shares[:, None] * effects[indices]
    in_points = isinstance(model.combiner, Points)
    sizes = np.abs(votes).sum(axis=1) if in_points else shares
    bounds = None
    if isinstance(model.combiner, Bounds):
        assert outcome.bounds is not None
        assert model.allowed is not None
        sizes = -np.ptp(model.allowed[indices], axis=1)  # the tightest is the strongest
        by_rank = model.classes[np.argsort(model.combiner.ranks)]
        lowest, highest = map(as_label, by_rank[outcome.bounds[:, row]])
        bounds = lowest, highest
    order = np.argsort(-sizes, kind="stable")
    match: Literal["full", "partial", "none"] = "full"
    if not outcome.any_fired[row]:
        match = "partial" if len(indices) else "none"
    return Explanation(
        prediction=as_label(model.classes[code]),
        match=match,
        rules=tuple(model.rules[i] for i in indices[order]),
        indices=indices[order],
        votes=votes[order],
        baseline=outcome.baseline[row],
        probabilities=outcome.probabilities[row],
        probability=float(outcome.probabilities[row, code]),
        in_points=in_points,
        bounds=bounds,
    )
