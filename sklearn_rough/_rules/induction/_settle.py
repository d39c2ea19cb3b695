"""From a learner's drafts to the rules of a model."""

from itertools import compress

import numpy as np

from ..._typing import Array
from ..model import Rule
from ._budget import most_useful, not_subsumed
from ._sample import Draft, Limits
from ._statistics import Census

LEAD = 0.01  # by which a rule's decision stays its most probable class


def settle(
    drafts: list[Draft], census: Census, limits: Limits, optimism: float, tidy: bool
) -> tuple[list[Draft], list[Rule]]:
    """Measure the drafts, and keep those within the limits.

    With `tidy`, each rule decides for its most probable class, and none is subsumed.
    """
    counts = census.counts(drafts)
    probabilities = census.probabilities(drafts, counts, optimism)
    if tidy and limits.target is None and drafts:
        probabilities = _with_decisions_leading(probabilities, counts, census, limits)
        labels = (counts * census.class_weights).argmax(axis=1)
        is_sound = probabilities.argmax(axis=1) == labels
        if not (census.in_order or is_sound.all()):  # their lead is put down to luck
            return settle(
                list(compress(drafts, is_sound)), census, limits, optimism, tidy
            )
        labels = probabilities.argmax(axis=1).tolist()
        drafts = [Draft(x.conditions, k) for x, k in zip(drafts, labels, strict=True)]
    rules = census.rules(drafts, counts, probabilities)
    if census.in_order:
        return drafts, rules

    def keep(mask: Array | list[bool]) -> None:
        drafts[:], rules[:] = compress(drafts[:], mask), compress(rules[:], mask)

    keep(
        [
            x.support >= limits.min_support and x.confidence >= limits.min_confidence
            for x in rules
        ]
    )
    if tidy:
        keep(not_subsumed(drafts, census))
    if limits.max_rules is not None and len(drafts) > limits.max_rules:
        keep(most_useful(drafts, census, limits.max_rules))
    return drafts, rules


def _with_decisions_leading(
    probabilities: Array, counts: Array, census: Census, limits: Limits
) -> Array:
    """Discount a rule no further than to a narrow lead, if it has to stand.

    It has to if it is certain, or if the user's limits were met for its class.
    """
    weighted = counts * census.class_weights
    shares = weighted / np.maximum(weighted.sum(axis=1, keepdims=True), 1e-300)
    rules, leader = np.arange(len(counts)), shares.argmax(axis=1)
    must_stand = (
        (shares.max(axis=1) == 1)
        | (limits.min_confidence > 0)
        | (limits.min_support > 1)
    )
    must_stand &= weighted.sum(axis=1) > LEAD * counts.sum(axis=1)  # unless weighed out
    behind = probabilities - probabilities[rules, leader, None]
    ahead = shares[rules, leader, None] - shares
    needed = np.where(
        behind + ahead > 0, (behind + LEAD) / np.maximum(behind + ahead, 1e-9), 0
    )
    restored = (needed.max(axis=1).clip(0, 0.99) * must_stand)[:, None]
    return (1 - restored) * probabilities + restored * shares


def with_last_else(
    drafts: list[Draft], census: Census, target: int | None
) -> list[Draft]:
    """Return a list that ends in a rule for the likeliest class of the rows left."""
    drafts = drafts[:-1] if drafts and not drafts[-1].conditions else drafts
    if not all(draft.conditions for draft in drafts):
        raise ValueError("A rule without conditions can only be the last of a list.")
    left = (
        census.counts([*drafts, Draft((), 0)])[-1] * census.class_weights
        + 1e-9 * census.prior
    )
    if target is not None:
        left[target] = -1
    return [*drafts, Draft((), int(np.argmax(left)))]
