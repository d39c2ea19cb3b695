"""A model as nested SELECTs, or *layers*.

Each adds columns to the one inside it: the values as they are read, the rules, then a
scorecard's points, a vote's means or the two bounds, then the probabilities, and last
the prediction. A sqlglot expression has one parent, hence the copies.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlglot import ErrorLevel, exp

from ...._table import as_label
from ...._typing import Array
from ...model import DIGITS, Bounds, FirstMatch, Model, Points, Vote
from ._conditions import ConditionWriter
from ._dialects import ALIAS, Dialect, case, column, find_dialect, literal, refuse

MAX_RULES = 1000  # each is a column; PostgreSQL allows 1,600, and SQLite 2,000
MAX_CLASSES = 20  # a query's length grows with their cube


def write_query(model: Model, table: str | Sequence[str], dialect_name: str) -> str:
    """Return a query that predicts as the model does, or say why there is none."""
    dialect = find_dialect(dialect_name)
    parts = [table] if isinstance(table, str) else list(table)
    if not 1 <= len(parts) <= 3 or not all(isinstance(x, str) and x for x in parts):
        raise ValueError(
            f"table must be a name, or up to three parts of one; got {table!r}."
        )
    if isinstance(model.combiner, Vote) and model.combiner.nearest is not None:
        refuse(
            "rules from rows, and those stored in format 1, let only the nearest few "
            "vote. with_rules(model.rules_, X, y) gives a model that can be written"
        )
    if len(model.rules) > MAX_RULES or len(model.classes) > MAX_CLASSES:
        refuse(f"a query takes at most {MAX_RULES:,} rules and {MAX_CLASSES} classes")

    layers = _Query(model, dialect).layers()
    names = [str(name) for name in model.encoder.names.display()]
    names += [name for layer in layers for name in layer]
    counts = Counter(name.casefold() for name in names)
    for name in names:
        if counts[name.casefold()] > 1:
            refuse(f"two columns would be named {name!r}, case aside. Rename one")
    if any("\0" in name for name in [*names, *parts]):
        refuse("a name holds a NUL character")

    stored = map(dialect.stored_name, reversed(parts))
    identifiers = [exp.to_identifier(part, quoted=True) for part in stored]
    levels = dict(zip(("this", "db", "catalog"), identifiers, strict=False))
    source: Any = exp.Table(**levels)
    source.set("alias", exp.TableAlias(this=exp.to_identifier(ALIAS)))
    for layer in layers:
        added = (
            exp.Alias(this=x, alias=exp.to_identifier(name, quoted=True))
            for name, x in layer.items()
        )
        others = exp.Column(this=exp.Star(), table=exp.to_identifier(ALIAS))
        query = exp.Select(expressions=[others, *added]).from_(source, copy=False)
        # Without an OFFSET, these two merge layers and compute a column at every use.
        fenced = query.offset(0) if dialect.name in ("sqlite", "postgres") else query
        source = fenced.subquery(ALIAS, copy=False)
    # Not pretty-printed, which would indent the lines of a user's text too.
    return query.sql(dialect_name, unsupported_level=ErrorLevel.RAISE)


class _Query:
    """Writes the layers of a model's query. `k` is always a position in the classes."""

    def __init__(self, model: Model, dialect: Dialect) -> None:
        self.model = model
        self.conditions = ConditionWriter(model, dialect)
        self.effects = model.effects()
        self.rules = [column(f"rule_{i}") for i in range(len(model.rules))]
        self.labels = [str(as_label(label)) for label in model.classes]
        are_distinct = len({x.casefold() for x in self.labels}) == len(self.labels)
        are_allowed = all(dialect.allows(f"probability_{x}") for x in self.labels)
        if not (are_distinct and are_allowed):  # as parts of the columns' names
            self.labels = list(map(str, range(len(self.labels))))

    def layers(self) -> list[dict[str, Any]]:
        """Return the columns that each layer adds, by name, the innermost first."""
        combiner = self.model.combiner
        classes = range(len(self.labels))
        rules = {f"rule_{i}": x for i, x in enumerate(self._rule_columns())}
        if isinstance(combiner, Points):
            sums = self._named("points", [self._points(combiner, k) for k in classes])
            probabilities = [self._softmax(k) for k in classes]
        elif isinstance(combiner, Vote):
            sums = self._means(combiner) if self.rules else {}
            probabilities = [self._vote(combiner, k) for k in classes]
        elif isinstance(combiner, Bounds):
            sums = self._bounds()
            probabilities = [self._of_bounds(combiner, k) for k in classes]
        else:
            sums = {}
            probabilities = [_dot(self.effects[:, k], self.rules) for k in classes]
        results = {"rules_fired": self._rules_fired()}
        results |= self._named("probability", probabilities)
        layers = [*self.conditions.layers(), rules, sums, results]
        layers.append({"prediction": self._prediction()})
        return [layer for layer in layers if layer]

    def _named(self, prefix: str, values: list[Any]) -> dict[str, Any]:
        """Name a column of floats for each class."""
        return {
            f"{prefix}_{x}": _as_float(values[k]) for k, x in enumerate(self.labels)
        }

    def _columns(self, prefix: str) -> list[Any]:
        """Refer to the columns that `_named` made in an inner layer."""
        return [column(f"{prefix}_{label}") for label in self.labels]

    def _rule_columns(self) -> list[Any]:
        """Return 1 or 0 for each rule; under a vote, the share of it that is met."""
        columns = []
        earlier: list[Any] = []  # in a list, the rules that come first
        for rule in self.model.rules:
            tests = [self.conditions.write(x) for x in rule.conditions]
            if isinstance(self.model.combiner, Vote):
                n_met = _fold(exp.Add, [_flag(x) for x in tests], empty=literal(1))
                columns.append(_ratio(_as_float(n_met), _real(len(tests) or 1)))
                continue
            fires = _fold(exp.And, tests, empty=literal(1).eq(1))
            preempted = [(x.copy(), literal(0)) for x in earlier]
            columns.append(case([*preempted, (fires, literal(1))], literal(0)))
            if isinstance(self.model.combiner, FirstMatch):
                earlier.append(fires)
        return columns

    def _rules_fired(self) -> Any:
        """Return the numbers of the rules that fired, as text such as "0 3"."""
        numbers = [
            case([(rule.eq(1), literal(f" {i}"))], literal(""))
            for i, rule in enumerate(self.rules)
        ]
        return exp.Trim(this=_fold(exp.DPipe, numbers, empty=literal("")))

    def _points(self, points: Points, k: int) -> Any:
        """Return a class's total. It is added up in integers, so ties are exact."""
        terms = [literal(Points.n_units(points.start[k]))]
        for i in np.flatnonzero(self.model.decisions == k):
            units = literal(Points.n_units(self.effects[i, k]))
            terms.append(exp.Mul(this=units, expression=self.rules[i].copy()))
        return _ratio(_as_float(_fold(exp.Add, terms)), _real(Points.UNITS_PER_POINT))

    def _softmax(self, k: int) -> Any:
        totals = self._columns("points")
        odds = [exp.Exp(this=total - totals[k]) for total in totals]
        return _ratio(_real(1), _fold(exp.Add, odds))

    def _bounds(self) -> dict[str, Any]:
        """Return the lowest and the highest rank that the rules allow."""
        assert self.model.allowed is not None
        lowest, highest = self.model.allowed.T
        top = len(self.labels) - 1

        def first_fired(of_rules: Array, ranks: range, otherwise: int) -> Any:
            branches = [(self._any_fired(of_rules == x), literal(x)) for x in ranks]
            return case(branches, literal(otherwise))

        return {
            "lowest_rank": first_fired(lowest, range(top, 0, -1), 0),
            "highest_rank": first_fired(highest, range(top), top),
        }

    def _of_bounds(self, bounds: Bounds, k: int) -> Any:
        """Look up a class's probability by the two bounds."""

        def by_rank(name: str, values: list[Any]) -> Any:
            branches = [(column(name).eq(i), x) for i, x in enumerate(values[:-1])]
            return case(branches, values[-1])

        rows = bounds.probabilities[..., k]
        by_lowest = [by_rank("highest_rank", list(map(_real, row))) for row in rows]
        return by_rank("lowest_rank", by_lowest)

    def _means(self, vote: Vote) -> dict[str, Any]:
        """Return each class's mean over the rules that fire, and over all by strength.

        A mean is NULL where all its weights are 0.
        """
        weights = np.array([rule.weight for rule in self.model.rules])
        fired = [_flag(x.eq(1)) for x in self.rules]
        power = literal(vote.power)
        near = [exp.Pow(this=x.copy(), expression=power.copy()) for x in self.rules]

        def means(terms: list[Any], weights: Array = weights) -> list[Any]:
            total = exp.Nullif(this=_dot(weights, terms), expression=literal(0))
            sums = [_dot(weights * effects, terms) for effects in self.effects.T]
            return [_ratio(x, total.copy()) for x in sums]

        of_fired = means(fired)
        is_certain = np.array([rule.certain for rule in self.model.rules])
        if vote.certain_first and not is_certain.all():
            pairs = zip(means(fired, weights * is_certain), of_fired, strict=True)
            of_fired = [exp.Coalesce(this=x, expressions=[rest]) for x, rest in pairs]
        return self._named("fired", of_fired) | self._named("near", means(near))

    def _vote(self, vote: Vote, k: int) -> Any:
        """Return a class's probability, as `Vote.combine` does."""
        prior = _real(self.model.prior[k])
        if not self.rules:
            return prior
        fired, near = self._columns("fired"), self._columns("near")
        shares = [1 - vote.near_share, vote.near_share]
        mixed = [_dot(shares, pair) for pair in zip(fired, near, strict=True)]
        codes = [literal(code) for code in range(len(self.labels))]
        agree = exp.EQ(this=_argmax(fired, codes), expression=_argmax(mixed, codes))
        full_match = case([(agree, mixed[k])], fired[k])

        shares = [1 - vote.uncovered_share, vote.uncovered_share * vote.uncovered[k]]
        partial_match = _dot(shares, [near[k], literal(1)])

        used = {c.position for rule in self.model.rules for c in rule.conditions}
        gaps = [self.conditions.is_missing(j) for j in sorted(used)]
        if self.model.filling_conditions:  # even a blank row then has typical values
            gaps = [literal(1).eq(0)]
        branches = [
            (exp.not_(fired[k].is_(exp.Null())), full_match),
            (exp.not_(near[k].is_(exp.Null())), partial_match),
            (_fold(exp.And, gaps, empty=literal(1).eq(1)), prior),
        ]
        return case(branches, _real(vote.untouched[k]))

    def _any_fired(self, mask: Array) -> Any:
        tests = [self.rules[i].eq(1) for i in np.flatnonzero(mask)]
        return _fold(exp.Or, tests, empty=literal(1).eq(0))

    def _prediction(self) -> Any:
        """Return the class on which the fired rules agree, or else the likeliest."""
        model = self.model
        labels = [literal(as_label(label)) for label in model.classes]
        branches = []
        if model.obeys_rules:
            for k in np.unique(model.decisions):
                own = self._any_fired(model.decisions == k)
                others = self._any_fired(model.decisions != k)
                branches.append((exp.and_(own, exp.not_(others)), labels[k]))
        has_points = isinstance(model.combiner, Points)
        scores = self._columns("points" if has_points else "probability")
        if model.target is not None and len(labels) > 1:
            del scores[model.target], labels[model.target]
        return case(branches, _argmax(scores, labels))


def _argmax(scores: list[Any], labels: list[Any]) -> Any:
    """Return the label of the highest score. A tie to `DIGITS` goes to the first."""
    first, *rest = (score.copy() for score in scores)
    highest = exp.Greatest(this=first, expressions=rest, ignore_nulls=True)
    tolerance = _real(10.0**-DIGITS / 2)
    branches = [
        (score + tolerance >= highest, label)
        for score, label in zip(scores[:-1], labels[:-1], strict=True)
    ]
    return case(branches, labels[-1])


def _flag(test: Any) -> Any:
    """Return 1 where a test is true, and 0 where it is false or NULL."""
    return case([(test, literal(1))], literal(0))


def _real(value: float) -> Any:
    """Write a float with an exponent, so that most databases take it as one."""
    return exp.Literal.number(np.format_float_scientific(value, trim="0"))


def _as_float(value: Any) -> Any:
    return exp.Cast(this=value, to=exp.DataType.build("double"))


def _fold(operation: Any, terms: list[Any], empty: Any = None) -> Any:
    """Join terms in a balanced tree, since databases limit an expression's depth."""
    if len(terms) <= 1:
        return (terms[0] if terms else empty).copy()
    middle = len(terms) // 2
    left = _fold(operation, terms[:middle])
    right = _fold(operation, terms[middle:])
    return exp.Paren(this=operation(this=left, expression=right))


def _dot(factors: Iterable[float], terms: Sequence[Any]) -> Any:
    """Return the sum of the terms, each times its factor."""
    pairs = zip(factors, terms, strict=True)
    products = [exp.Mul(this=_real(x), expression=term.copy()) for x, term in pairs]
    return _fold(exp.Add, products)


def _ratio(top: Any, bottom: Any) -> Any:
    """Divide, with `typed` so that sqlglot adds no casts."""
    top, bottom = exp.Paren(this=top), exp.Paren(this=bottom)
    return exp.Div(this=top, expression=bottom, typed=True)
