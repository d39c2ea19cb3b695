"""The Haar transform: how a signal varies between neighbouring runs of rows.

Level k compares the two halves of each run of 2^(k+1) rows. Its *energy* is the
variance that lies between those halves, and its *power* is that energy for each run.
Independent rows have the same power at every level, and a series that wanders has more
in long runs.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from ..._typing import Array

MIN_ROWS = 32  # fewer give too few runs to tell anything
STRETCH_ROWS = 32  # enough to give a fair idea of a signal in one place
LONG_LEVELS = 5  # they have about as many runs as a column has bins


class Bar(NamedTuple):
    """What it takes for a signal to be *persistent*."""

    power: float  # that of its long runs, as a multiple of that of single steps
    significance: float  # for any of the signals


# The target passes for persistent at a lower bar than the columns, since a faint drift
# in it is enough to make a series look real. This power is an autocorrelation of 0.13.
FAINTLY = Bar(power=1.3, significance=0.01)
# Some column must be clearly persistent too: an autocorrelation of 0.2, below which no
# score varies much more. Independent rows clear both bars in under one table in 1,000.
CLEARLY = Bar(power=1.5, significance=1e-3)
# Where the target shows no drift, only a column with an autocorrelation of a third or
# more could be misjudged. Independent rows never pass for that.
PLAINLY = Bar(power=2, significance=1e-7)


class Spectrum(NamedTuple):
    """The energies of some signals."""

    energies: Array  # (n_levels, n_signals)
    n_runs: Array  # (n_levels,)

    @property
    def powers(self) -> Array:
        """The energy for each run, of the shape of `energies`."""
        return self.energies / np.maximum(self.n_runs, 1)[:, None]

    @property
    def mean_power(self) -> float:
        """The energy of all signals and levels, for each run."""
        return float(self.energies.sum() / max(self.n_runs.sum(), 1))

    @property
    def drift(self) -> float:
        """The energy of the longest runs beyond noise, in that of one single step."""
        energy = self.energies[-LONG_LEVELS:].sum() / max(self.powers[0].sum(), 1e-30)
        return max(float(energy - self.n_runs[-LONG_LEVELS:].sum()), 0)

    def relative_powers(self, n_levels: int) -> Array:
        """Return each signal's power at the last levels, as a multiple of its mean."""
        last = self.energies[-n_levels:].sum(axis=0) / self.n_runs[-n_levels:].sum()
        mean = self.energies.sum(axis=0) / self.n_runs.sum()
        return last / np.maximum(mean, 1e-30)

    def of(self, signals: Array | slice, n_levels: int | None = None) -> "Spectrum":
        """Return the spectrum of some signals, at all levels or the first few."""
        return Spectrum(self.energies[:n_levels, signals], self.n_runs[:n_levels])

    def pooled(self) -> "Spectrum":
        """Return the spectrum of all the signals together."""
        return Spectrum(self.energies.sum(axis=1, keepdims=True), self.n_runs)

    def is_persistent(self, bar: Bar) -> bool:
        """Tell whether any signal is persistent."""
        return bool(self.are_persistent(bar).any())

    def are_persistent(self, bar: Bar, extents: Array | float = 1) -> Array:
        """Return a mask of the signals that persist, in the runs beyond some length.

        A signal's *extent* is the share of the table over which it varies.
        """
        if not self.energies[1:].size:
            return np.zeros(self.energies.shape[1], bool)
        n_longer = np.maximum(self.n_runs[:0:-1].cumsum(), 1)[:, None]
        power = self.energies[:0:-1].cumsum(axis=0) / n_longer
        ratios = power / np.maximum(self.powers[0], 1e-20)
        p_values = fdtrc(extents * n_longer, extents * self.n_runs[0], ratios)
        p_values *= ratios.shape[1]
        return ((ratios > bar.power) & (p_values < bar.significance)).any(axis=0)


def haar(
    signals: Array, n_levels: int, *, forgives_a_jump: bool = False
) -> tuple[Spectrum, Array]:
    """Transform signals, (n_signals, n_rows), up to a level; also return what is left.

    That is the scaled sum of each run. Rows that fill no run at the end are dropped.
    With `forgives_a_jump`, each level's run with the most energy counts for nothing.
    """
    energies, n_runs = np.zeros((n_levels, len(signals))), np.zeros(n_levels)
    for level in range(n_levels):
        second = signals[:, 1::2]
        first = signals[:, : 2 * second.shape[1] : 2]
        of_runs = np.square(first - second) / 2
        energies[level] = of_runs.sum(axis=1)
        if forgives_a_jump:
            energies[level] -= of_runs.max(axis=1, initial=0)
        n_runs[level] = second.shape[1]
        signals = (first + second) * 0.5**0.5
    return Spectrum(energies, n_runs), signals


def whole_spectrum(signals: Array) -> Spectrum:
    """Transform signals at all levels.

    The long runs are padded with the mean, to lose few rows. The short ones are not,
    since the step from the last row to the padding would look like a drift.
    """
    n_short = max(signals.shape[1].bit_length() - 1 - LONG_LEVELS, 0)
    short, sums = haar(signals.astype(np.float32, copy=False), n_short)
    n_sums = sums.shape[1]
    n_long = max(n_sums - 1, 0).bit_length()
    padded = np.zeros((len(sums), 2**n_long), np.float32)
    padded[:, :n_sums] = sums - sums.sum(axis=1, keepdims=True) / max(n_sums, 1)
    n_runs = np.ceil(n_sums / 2 ** np.arange(1, n_long + 1))
    return Spectrum(
        energies=np.vstack([short.energies, haar(padded, n_long)[0].energies]),
        n_runs=np.append(short.n_runs, n_runs),
    )
