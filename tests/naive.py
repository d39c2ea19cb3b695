"""The definitions, as dense matrices and exact arithmetic. Slow and obvious.

A table here is a float array with NaN for gaps, and one radius per column. A set of
columns is a list of positions. Every loss is lower for a better set.
"""

import math
from fractions import Fraction
from itertools import combinations

import numpy as np


class Table:
    def __init__(self, X, y=None, radii=0.0, gap_is_value=False):
        self.X = np.asarray(X, float)
        self.n, self.m = self.X.shape
        self.C = list(range(self.m))
        self.y = None if y is None else np.asarray(y)
        self.same = None if y is None else self.y[:, None] == self.y
        self.on = []
        for a, radius in enumerate(np.broadcast_to(radii, self.m)):
            x = self.X[:, a]
            gap = np.isnan(x)
            gaps = gap[:, None] & gap if gap_is_value else gap[:, None] | gap
            self.on.append((np.abs(x[:, None] - x) <= radius) | gaps)
        self.usable = [a for a in self.C if not self.on[a].all()]

    def relation(self, B):
        related = np.ones((self.n, self.n), bool)
        for a in B:
            related &= self.on[a]
        return related

    def g(self, B):
        return self.relation(B).sum(axis=1).tolist()

    def s(self, B):
        return (self.relation(B) & self.same).sum(axis=1).tolist()

    def is_equivalence(self):
        as_numbers = (on.astype(float) for on in self.on)
        return all(np.array_equal(on @ on > 0, on > 0) for on in as_numbers)

    # Losses. Sums of logarithms are compared as the products that they are logs of.

    def pairs(self, B):
        return sum(self.g(B))

    def size_product(self, B):
        return math.prod(self.g(B))

    def ratio_product(self, B):
        return Fraction(math.prod(self.g(B)), math.prod(self.s(B)))

    def metric(self, B):
        return Fraction(sum(self.g(B)) - sum(self.s(B)), self.n**2)

    def boundary(self, B):
        return Fraction(self.n - len(self.positive_region(B)), self.n)

    def distance_to_decision(self, B):
        return self._distance(self.relation(B), self.relation(B) & self.same)

    def distance_to_table(self, B):
        return self.knowledge_distance(B, self.C)

    # The other quantities.

    def liang_entropy(self, B):
        return 1 - Fraction(self.pairs(B), self.n**2)

    def shannon_entropy(self, B):
        return np.mean(np.log2(self.n / np.array(self.g(B))))

    def conditional_entropy(self, B):
        return np.mean(np.log2(np.divide(self.g(B), self.s(B))))

    def liang_conditional(self, Q, P):
        return Fraction(int((self.relation(P) & ~self.relation(Q)).sum()), self.n**2)

    def knowledge_distance(self, P, Q):
        return self._distance(self.relation(P), self.relation(Q))

    def _distance(self, P, Q):
        shared, joined = (P & Q).sum(axis=1).tolist(), (P | Q).sum(axis=1).tolist()
        return 1 - sum(map(Fraction, shared, joined)) / self.n

    def held_out_loss(self, B):
        prior = self.same.mean(axis=1)
        guess = (np.array(self.s(B)) - 1 + prior) / self.g(B)
        return -np.log(guess / prior).sum()

    def positive_region(self, B):
        return [u for u, pure in enumerate(np.equal(self.g(B), self.s(B))) if pure]

    def core(self, loss):
        return [a for a in self.C if loss(without(self.C, a)) != loss(self.C)]

    def all_reducts(self, loss):
        goal = loss(self.C)
        subsets = (B for k in range(self.m + 1) for B in combinations(self.C, k))
        enough = {B for B in subsets if loss(B) == goal}
        return {B for B in enough if all(tuple(without(B, a)) not in enough for a in B)}


def without(B, a):
    return [b for b in B if b != a]


def search(table, loss, step=None, *, monotone=True, from_core=False, good_enough=None):
    """Return the reduct. ``step(B, a)`` is lowest for the column to add to B.

    ``good_enough(loss, empty, goal)`` defines an approximate reduct.
    """
    step = step or (lambda B, a: loss([*B, a]))
    good_enough = good_enough or (lambda now, empty, goal: now <= goal)
    core = table.core(loss) if from_core else []
    goal, B = loss(table.C), []

    def enough(B):
        return good_enough(loss(B), loss([]), goal)

    def best():
        left = [a for a in core if a not in B] or [
            a for a in table.usable if a not in B
        ]
        return min(left, key=lambda a: step(B, a), default=None)

    while not (enough(B) if monotone else loss(B) <= goal):
        B.append(best())
    if not monotone:
        while (a := best()) is not None and loss([*B, a]) < loss(B):
            B.append(a)
        goal = loss(B)
    B = next(B[:k] for k in range(len(B) + 1) if enough(B[:k]))
    while True:
        before = list(B)
        for a in before:
            if enough(without(B, a)):
                B.remove(a)
        if before == B:
            return B
