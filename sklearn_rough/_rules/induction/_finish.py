"""Turn a learner's drafts into the rules of a model."""

from dataclasses import replace
from itertools import compress

import numpy as np

from ..._typing import Array
from ..model import Rule
from ._budget import most_useful, not_subsumed
from ._statistics import LabelledRows
from ._training import Draft, Limits

LEAD = 0.01  # the least lead of a decision that still shows in two printed digits
MIN_CLASS_WEIGHT = 0.01  # with less, the user has all but switched a class off


def finish_rules(
    drafts: list[Draft],
    labelled: LabelledRows,
    limits: Limits,
    optimism: float,
    *,
    tidy: bool,
) -> tuple[list[Draft], list[Rule]]:
    """Measure the drafts, and keep those within the limits.

    With `tidy`, each rule decides for its most probable class, and none is subsumed.
    """
    if not drafts:
        return [], []
    counts = labelled.counts(drafts)
    estimates = probabilities = labelled.probabilities(drafts, counts, optimism)
    weighted = counts * labelled.class_weights
    is_kept = np.ones(len(drafts), bool)
    if not tidy or limits.target is None:
        has_limits = tidy and (limits.min_confidence > 0 or limits.min_support > 1)
        probabilities = _with_decisions_leading(estimates, counts, weighted, has_limits)
    if tidy and limits.target is None:
        labels = probabilities.argmax(axis=1)
        # A rule whose class loses its lead by the discount owed that to luck.
        is_kept = labels == weighted.argmax(axis=1)
        drafts = [Draft(x.conditions, int(labels[i])) for i, x in enumerate(drafts)]
    rules = _rules(drafts, labelled, counts, probabilities, estimates)
    if labelled.in_order:  # dropping a rule would change the rows of those after it
        return drafts, rules

    for i, rule in enumerate(rules):
        is_kept[i] &= rule.support >= limits.min_support
        is_kept[i] &= rule.confidence >= limits.min_confidence
    if tidy:
        is_kept[is_kept] = not_subsumed(list(compress(drafts, is_kept)), labelled)
    if limits.max_rules is not None and is_kept.sum() > limits.max_rules:
        places = np.flatnonzero(is_kept).tolist()
        if not tidy:  # ties go to the first, and rules from rows are in the rows' order
            places.sort(key=lambda i: str(drafts[i]))
        candidates = [drafts[i] for i in places]
        is_kept[places] = most_useful(candidates, labelled, limits.max_rules)
    return list(compress(drafts, is_kept)), list(compress(rules, is_kept))


def measure_written(
    drafts: list[Draft], labelled: LabelledRows, optimism: float
) -> list[Rule]:
    """Measure a user's rules. All stay, and a certain one keeps its class ahead."""
    if not drafts:
        return []
    counts = labelled.counts(drafts)
    estimates = labelled.probabilities(drafts, counts, optimism)
    weighted = counts * labelled.class_weights
    probabilities = _with_decisions_leading(
        estimates, counts, weighted, has_limits=False
    )
    return _rules(drafts, labelled, counts, probabilities, estimates)


def _rules(
    drafts: list[Draft],
    labelled: LabelledRows,
    counts: Array,
    probabilities: Array,
    estimates: Array,
) -> list[Rule]:
    """Return rules that vote with `probabilities`, but promise only `estimates`."""
    voting = labelled.rules(drafts, counts, probabilities)
    estimated = labelled.rules(drafts, counts, estimates)
    pairs = zip(voting, estimated, strict=True)
    return [replace(rule, expected=other.expected) for rule, other in pairs]


def _with_decisions_leading(
    probabilities: Array, counts: Array, weighted: Array, has_limits: bool
) -> Array:
    """Move probabilities back towards the training shares until the rule's class leads.

    This applies to certain rules, and to all rules if the user has set limits.
    `weighted` is `counts` with the class weights applied.
    """
    shares = weighted / np.maximum(weighted.sum(axis=1, keepdims=True), 1e-300)
    has_weight = weighted.sum(axis=1) > MIN_CLASS_WEIGHT * counts.sum(axis=1)
    must_stay = ((shares.max(axis=1) == 1) | has_limits) & has_weight

    rules, leaders = np.arange(len(counts)), shares.argmax(axis=1)
    # How far the rule's class is behind each other one now, and was ahead in training.
    behind = probabilities - probabilities[rules, leaders, None]
    ahead = shares[rules, leaders, None] - shares
    needed = (behind + LEAD) / np.maximum(behind + ahead, 1e-9)
    needed = np.where(behind + ahead > 0, needed, 0).max(axis=1)
    undone = (needed.clip(0, 1 - LEAD) * must_stay)[:, None]
    return (1 - undone) * probabilities + undone * shares


def with_last_else(
    drafts: list[Draft], labelled: LabelledRows, target: int | None
) -> list[Draft]:
    """Return a list that ends in an ELSE: its own, or the likeliest class left."""
    if not all(draft.conditions for draft in drafts[:-1]):
        raise ValueError("A rule without conditions can only be the last of a list.")
    if drafts and not drafts[-1].conditions:
        return drafts
    left = labelled.counts([*drafts, Draft((), 0)])[-1] * labelled.class_weights
    left += 1e-9 * labelled.prior  # it breaks a tie, as when no row is left
    if target is not None:
        left[target] = -1
    return [*drafts, Draft((), int(np.argmax(left)))]
