"""A model as one SQL query. sqlglot does the quoting, and speaks the dialects.

The query is a stack of SELECTs, each of which adds columns to those below: the rules,
a scorecard's points, the probabilities, and the prediction.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sqlglot import Dialect, ErrorLevel, exp

from ..._table import as_label
from ..model import DIGITS, FirstMatch, Model, Points, Vote
from ._sql_conditions import ALIAS, ConditionWriter, column, literal, refuse

MAX_RULES = 1000  # each is a column; PostgreSQL allows 1,600, and SQLite 2,000
MAX_CLASSES = 20  # a query's length grows with their cube
_WITHOUT_CASE = ("mysql", "tsql", "fabric", "singlestore")


def write_query(model: Model, table: str | Sequence[str], dialect: str) -> str:
    """Return a query that predicts as the model does, or say why there is none."""
    Dialect.get_or_raise(dialect)
    parts = [table] if isinstance(table, str) else list(table)
    if not 1 <= len(parts) <= 3 or not all(isinstance(x, str) and x for x in parts):
        raise ValueError(
            f"table must be a name, or up to three parts of one; got {table!r}."
        )
    if dialect in _WITHOUT_CASE:
        refuse(f"{dialect} compares text without its case")
    if isinstance(model.combiner, Vote) and model.combiner.nearest is not None:
        refuse(
            "rules from rows, and those stored in format 1, let only the nearest few "
            "vote. with_rules(model.rules_, X, y) gives a model that can be written"
        )
    if len(model.rules) > MAX_RULES or len(model.classes) > MAX_CLASSES:
        refuse(f"a query takes at most {MAX_RULES:,} rules and {MAX_CLASSES} classes")

    layers = _Query(model, ConditionWriter(model, dialect)).layers()
    names = [*map(str, model.encoder.names.display()), *(x for y in layers for x in y)]
    folded = [name.casefold() for name in names]
    if len(set(folded)) < len(folded):
        twice = next(
            x for x, key in zip(names, folded, strict=True) if folded.count(key) > 1
        )
        refuse(f"two columns would be named {twice!r}, case aside. Rename one")
    if any("\0" in name for name in [*names, *parts]):
        refuse("a name holds a NUL character")

    identifiers = [exp.to_identifier(part, quoted=True) for part in reversed(parts)]
    source: Any = exp.Table(
        **dict(zip(("this", "db", "catalog"), identifiers, strict=False))
    )
    source.set("alias", exp.TableAlias(this=exp.to_identifier(ALIAS)))
    for layer in layers:
        added = (
            exp.Alias(this=x, alias=exp.to_identifier(name, quoted=True))
            for name, x in layer.items()
        )
        query = exp.Select(expressions=[exp.Star(), *added]).from_(source, copy=False)
        # An offset keeps these from pasting a column's expression into each use of it.
        fenced = query.offset(0) if dialect in ("sqlite", "postgres") else query
        source = fenced.subquery(ALIAS, copy=False)
    # Not pretty-printed, which would indent the lines of a user's text too.
    return query.sql(dialect, unsupported_level=ErrorLevel.RAISE)


class _Query:
    def __init__(self, model: Model, conditions: ConditionWriter) -> None:
        self.model, self.conditions = model, conditions
        self.rules = [column(f"rule_{i}") for i in range(len(model.rules))]
        self.labels = [str(as_label(label)) for label in model.classes]

    def layers(self) -> list[dict[str, Any]]:
        model, combiner = self.model, self.model.combiner
        layers = [{f"rule_{i}": x for i, x in enumerate(self._rule_columns())}]
        numbers = (
            _case([(self._fired(i), literal(f" {i}"))], literal(""))
            for i in range(len(self.rules))
        )
        fired = exp.Trim(this=_fold(exp.DPipe, list(numbers), literal("")))
        if isinstance(combiner, Points):
            layers.append(self._by_class("points", lambda k: self._points(combiner, k)))
            probabilities = self._by_class("probability", self._softmax)
        elif isinstance(combiner, Vote):
            layers.append(self._means(combiner) if self.rules else {})
            probabilities = self._by_class(
                "probability", lambda k: self._vote(combiner, k)
            )
        else:
            effects = model.effects()
            probabilities = self._by_class(
                "probability", lambda k: _sum(effects[:, k], self.rules)
            )
        layers.append({"rules_fired": fired, **probabilities})
        return [*filter(None, layers), {"prediction": self._prediction()}]

    def _by_class(self, prefix: str, write: Callable[[int], Any]) -> dict[str, Any]:
        return {f"{prefix}_{label}": write(k) for k, label in enumerate(self.labels)}

    def _fired(self, rule: int) -> Any:
        return self.rules[rule].eq(1)

    def _rule_columns(self) -> list[Any]:
        """Return 1 or 0 for each rule; under a vote, the share of it that is met."""
        rules = [
            list(map(self.conditions.write, x.conditions)) for x in self.model.rules
        ]
        one, zero = literal(1), literal(0)
        if isinstance(self.model.combiner, Vote):
            flags = ([_case([(x, one)], zero) for x in tests] for tests in rules)
            return [_ratio(_fold(exp.Add, x, one), _real(len(x) or 1)) for x in flags]
        wholes = [_fold(exp.And, tests, one.eq(1)) for tests in rules]
        if isinstance(self.model.combiner, FirstMatch):
            return [
                _case([*((x.copy(), zero) for x in wholes[:i]), (whole, one)], zero)
                for i, whole in enumerate(wholes)
            ]
        return [_case([(whole, one)], zero) for whole in wholes]

    def _points(self, points: Points, k: int) -> Any:
        """Add whole hundredths, so that ties are exact."""
        own = np.flatnonzero(self.model.decisions == k)
        hundredths = np.rint(100 * self.model.effects()[own, k]).astype(int).tolist()
        terms = [
            exp.Mul(this=literal(x), expression=self.rules[i].copy())
            for x, i in zip(hundredths, own, strict=True)
        ]
        total = _fold(exp.Add, [literal(round(100 * points.start[k])), *terms])
        return _ratio(total, _real(100))

    def _softmax(self, k: int) -> Any:
        totals = [column(f"points_{label}") for label in self.labels]
        odds = [exp.Exp(this=total - totals[k]) for total in totals]
        return _ratio(_real(1), _fold(exp.Add, odds))

    def _means(self, vote: Vote) -> dict[str, Any]:
        """Return each class's mean over the fired rules, and over all by nearness.

        Either is NULL where no rule has a say in it.
        """
        weights, effects = (
            np.array([x.weight for x in self.model.rules]),
            self.model.effects(),
        )
        fired = [_case([(x.eq(1), literal(1))], literal(0)) for x in self.rules]
        near = [
            exp.Pow(this=x.copy(), expression=literal(vote.power)) for x in self.rules
        ]

        def mean(terms: list[Any], k: int) -> Any:
            total = exp.Nullif(this=_sum(weights, terms), expression=literal(0))
            return _ratio(_sum(weights * effects[:, k], terms), total)

        means = self._by_class("fired", partial(mean, fired))
        return means | self._by_class("near", partial(mean, near))

    def _vote(self, vote: Vote, k: int) -> Any:
        model = self.model
        if not self.rules:
            return _real(model.prior[k])
        fired, near = (
            [column(f"{x}_{y}") for y in self.labels] for x in ("fired", "near")
        )
        shares = 1 - vote.near_share, vote.near_share
        mixed = [_sum(shares, list(pair)) for pair in zip(fired, near, strict=True)]
        leaders = (_leader(dict(enumerate(x)), literal) for x in (fired, mixed))
        agree = exp.EQ(this=next(leaders), expression=next(leaders))
        uncovered = vote.uncovered_share * vote.uncovered[k]
        used = {c.position for rule in model.rules for c in rule.conditions}
        gaps = [self.conditions.is_missing(j) for j in sorted(used)]
        branches = [
            (exp.not_(fired[k].is_(exp.Null())), _case([(agree, mixed[k])], fired[k])),
            (
                exp.not_(near[k].is_(exp.Null())),
                _sum([1 - vote.uncovered_share, uncovered], [near[k], literal(1)]),
            ),
            (_fold(exp.And, gaps, literal(1).eq(1)), _real(model.prior[k])),
        ]
        return _case(branches, _real(vote.untouched[k]))

    def _prediction(self) -> Any:
        model, labels = self.model, [literal(as_label(x)) for x in self.model.classes]
        branches = []
        for k in np.unique(model.decisions) if model.obeys_rules else []:
            own, others = (
                _fold(
                    exp.Or,
                    list(map(self._fired, np.flatnonzero(mask).tolist())),
                    literal(1).eq(0),
                )
                for mask in (model.decisions == k, model.decisions != k)
            )
            branches.append((exp.and_(own, exp.not_(others)), labels[k]))
        prefix = "points" if isinstance(model.combiner, Points) else "probability"
        classes = [k for k in range(len(labels)) if k != model.target] or [0]
        scores = {k: column(f"{prefix}_{self.labels[k]}") for k in classes}
        return _case(branches, _leader(scores, labels.__getitem__))


def _leader(scores: dict[int, Any], name: Callable[[int], Any]) -> Any:
    """Name the class with the highest score; a tie goes to the first."""
    *others, last = scores
    values = [x.copy() for x in scores.values()]
    highest = exp.Greatest(this=values[0], expressions=values[1:], ignore_nulls=True)
    branches = [
        (scores[k] + _real(10.0**-DIGITS / 2) >= highest, name(k)) for k in others
    ]
    return _case(branches, name(last))


def _real(value: float) -> Any:
    """Write a float with an exponent, so that no database takes it as a decimal."""
    return exp.Literal.number(np.format_float_scientific(value, trim="0"))


def _case(branches: list[tuple[Any, Any]], otherwise: Any) -> Any:
    ifs = [exp.If(this=test, true=value.copy()) for test, value in branches]
    return exp.Case(ifs=ifs, default=otherwise.copy()) if ifs else otherwise.copy()


def _fold(operation: Any, terms: list[Any], empty: Any = None) -> Any:
    """Join terms in a balanced tree, since databases limit an expression's depth."""
    if len(terms) <= 1:
        return (terms[0] if terms else empty).copy()
    halves = terms[: len(terms) // 2], terms[len(terms) // 2 :]
    left, right = (_fold(operation, half) for half in halves)
    return exp.Paren(this=operation(this=left, expression=right))


def _sum(factors: Any, terms: list[Any]) -> Any:
    pairs = zip(factors, terms, strict=True)
    return _fold(
        exp.Add, [exp.Mul(this=_real(x), expression=y.copy()) for x, y in pairs]
    )


def _ratio(top: Any, bottom: Any) -> Any:
    return exp.Div(
        this=exp.Paren(this=top), expression=exp.Paren(this=bottom), typed=True
    )
