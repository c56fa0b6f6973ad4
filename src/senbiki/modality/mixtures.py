"""Two normals fitted to one column without labels, and the exact number of their peaks.

The fit is EM (Dempster, Laird & Rubin 1977), accelerated by SQUAREM (Varadhan & Roland 2008).
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats, frozen
from senbiki.core.kernel import kernel
from senbiki.core.phrases import counted, numbers
from senbiki.modality.averages import best_partitions, standardised

# The likelihood of unequal variances is unbounded as one shrinks onto a point.
_LEAST_VARIANCE = 1e-6
_FINE_BINS, _COARSE_BINS = 1024, 128
_START_SHARES = (0.03, 0.15, 0.5, 0.85, 0.97)


@dataclass(frozen=True, slots=True, eq=False)
class Mixture:
    """Two normals fitted to one column by maximum likelihood.

    Attributes
    ----------
    means, sds, weights : ndarray of shape (2,)
        Each normal's mean, standard deviation and share of the rows, in order of the means.
    modes : int
        The exact number of peaks of the density: 1 or 2.

    Examples
    --------
    >>> import senbiki as sb
    >>> mixture = sb.modes([1, 2, 3, 11, 12, 13]).mixture_equal
    >>> mixture.means.round(1).tolist(), mixture.modes
    ([2.0, 12.0], 2)
    """

    means: Floats
    sds: Floats
    weights: Floats

    @property
    def modes(self) -> int:
        gap = float(self.means[1] - self.means[0])
        if not gap > 0:
            return 1
        a, b = np.square(gap / np.maximum(self.sds, 1e-9 * gap))
        # At a fraction t of the way between the means, the density falls if `log_ratio` > 0.
        turns = np.roots([a - b, 2 * b - a, -b, 1])
        t = np.sort(turns.real[(turns.imag == 0) & (turns.real > 0) & (turns.real < 1)])
        if t.size < 2:
            return 1
        odds = math.log(self.weights[0] / self.weights[1]) + 1.5 * math.log(a / b)
        rest = 1 / (t * (a * t + b * (1 - t)))  # 1 − t, without its cancellation
        log_ratio = odds + np.log(t / rest) - (a * t**2 - b * rest**2) / 2
        return 2 if log_ratio[0] > 0 > log_ratio[1] else 1

    def density(self, x: Floats) -> Floats:
        """Return the mixture's density at each value of the one-dimensional array `x`."""
        z = (x[:, None] - self.means) / self.sds
        return np.exp(-z * z / 2) @ (self.weights / self.sds) / math.sqrt(2 * math.pi)

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes by name."""
        return {"means": self.means, "sds": self.sds, "weights": self.weights, "modes": self.modes}

    def __str__(self) -> str:
        return (
            f"{counted(self.modes, 'peak')}; means {numbers(self.means)}; "
            f"sds {numbers(self.sds, 3)}; weights {numbers(self.weights, 2)}"
        )


def fit_mixtures(x: Floats) -> tuple[Mixture, Mixture]:
    """Return the maximum-likelihood fits with equal and with unequal variances."""
    z, centre, unit = standardised(np.sort(x))
    if z[0] == z[-1]:
        point = Mixture(frozen(np.full(2, x[0])), frozen(np.zeros(2)), frozen(np.full(2, 0.5)))
        return point, point
    cuts = {int(best_partitions(z, 2)[1][1]), *(round(q * z.size) for q in _START_SHARES)}
    starts = [_start(z, cut) for cut in sorted(cuts) if 0 < cut < z.size]
    coarse, fine = _condensed(z, _COARSE_BINS), _condensed(z, _FINE_BINS)
    floor = max(_LEAST_VARIANCE * min(start[3] for start in starts), 1e-24)

    def run(data: Any, start: Floats, equal: bool, tolerance: float) -> tuple[float, Floats]:
        states = np.tile(start, (4, 1))
        return _accelerated_em(data[0], data[1], states, equal, floor, tolerance), states[0]

    def is_spike(state: Floats) -> bool:
        """Whether a normal has shrunk onto a row or two, where the likelihood is no guide."""
        return not (min(state[3:]) > floor and min(state[0], 1 - state[0]) * z.size > 2.5)

    def best(starts: list[Floats], equal: bool) -> Floats:
        fits = [run(coarse, start, equal, 1e-6) for start in starts]
        if proper := [fit for fit in fits if equal or not is_spike(fit[1])]:
            return run(fine, max(proper, key=lambda fit: fit[0])[1], equal, 1e-11)[1]
        return starts[-1]

    def in_units(state: Floats) -> Mixture:
        order = np.argsort(state[1:3])
        parts = centre + unit * state[1:3], unit * np.sqrt(state[3:]), [state[0], 1 - state[0]]
        return Mixture(*(frozen(np.asarray(part)[order]) for part in parts))

    equal = best(starts, True)
    nested = np.array([0.5, z[z.size // 2], z[z.size // 2], z.var() / 4, z.var() * 2])
    return in_units(equal), in_units(best([*starts, nested, equal], False))


def _start(z: Floats, cut: int) -> Floats:
    """Return a state for EM: the first weight, the two means, the two variances."""
    low, high = z[:cut], z[cut:]
    variance = max((low.var() * low.size + high.var() * high.size) / z.size, 1e-24)
    return np.array([cut / z.size, low.mean(), high.mean(), variance, variance])


def _condensed(ascending: Floats, bins: int) -> tuple[Floats, Floats]:
    """Return weighted points, two to a narrow bin, that keep each bin's mean and variance."""
    size = ascending.size
    if size <= 4 * bins:
        return ascending, np.full(size, 1 / size)
    by_width = np.searchsorted(ascending, np.linspace(ascending[0], ascending[-1], bins)[:-1])
    starts = np.union1d(by_width, np.arange(bins) * size // bins)
    counts = np.diff(starts, append=size)
    means = np.add.reduceat(ascending, starts) / counts
    sds = np.sqrt(np.add.reduceat(np.square(ascending - np.repeat(means, counts)), starts) / counts)
    return np.r_[means - sds, means + sds], np.r_[counts, counts] / (2 * size)


@kernel
def _accelerated_em(
    points: Floats, mass: Floats, states: Floats, equal: bool, floor: float, tolerance: float
) -> float:
    """Improve states[0] by EM with squared extrapolation (SQUAREM); other rows are scratch."""
    likelihood, longest = -np.inf, 4.0
    for _ in range(500):
        _em_step(points, mass, states, 0, 1, equal, floor)
        likelihood = _em_step(points, mass, states, 1, 2, equal, floor)
        step = bend = 0.0
        for j in range(5):
            unit = 1.0 if j == 0 else states[2, j + 2] if j < 3 else states[2, j] ** 2
            step += (states[1, j] - states[0, j]) ** 2 / unit
            bend += (states[2, j] - 2 * states[1, j] + states[0, j]) ** 2 / unit
        stride = max(1.0, min(np.sqrt(step / bend), longest)) if bend > 0 else 1.0
        for j in range(5):
            first = states[1, j] - states[0, j]
            second = states[2, j] - states[1, j] - first
            states[3, j] = states[0, j] + stride * (2 * first + stride * second)
        # A leap to an impossible state has a NaN likelihood, and fails this test too.
        if _em_step(points, mass, states, 3, 0, equal, floor) >= likelihood:
            longest *= 4 if stride == longest else 1
        else:
            longest = max(longest / 4, 4.0)
            for j in range(5):
                states[0, j] = states[2, j]
        if not step > tolerance * tolerance:
            break
    return likelihood


@kernel
def _em_step(
    points: Floats, mass: Floats, states: Floats, old: int, new: int, equal: bool, floor: float
) -> float:
    """Write the EM update of one row of `states` to another; return the old row's likelihood."""
    mean_a, mean_b, var_a, var_b = states[old, 1], states[old, 2], states[old, 3], states[old, 4]
    base_a = np.log(states[old, 0]) - np.log(var_a) / 2
    base_b = np.log(1 - states[old, 0]) - np.log(var_b) / 2
    likelihood = sum_a = sum_b = square_a = square_b = 0.0
    mass_a = mass_b = 1e-15
    for i in range(points.size):
        u, v = points[i] - mean_a, points[i] - mean_b
        log_a, log_b = base_a - u * u / (2 * var_a), base_b - v * v / (2 * var_b)
        lesser = np.exp(-abs(log_a - log_b))
        likelihood += mass[i] * (max(log_a, log_b) + np.log(1 + lesser))
        larger = mass[i] / (1 + lesser)
        a, b = (larger, larger * lesser) if log_a > log_b else (larger * lesser, larger)
        mass_a, sum_a, square_a = mass_a + a, sum_a + a * u, square_a + a * u * u
        mass_b, sum_b, square_b = mass_b + b, sum_b + b * v, square_b + b * v * v
    square_a -= sum_a * sum_a / mass_a
    square_b -= sum_b * sum_b / mass_b
    states[new, 0] = mass_a / (mass_a + mass_b)
    states[new, 1], states[new, 2] = mean_a + sum_a / mass_a, mean_b + sum_b / mass_b
    states[new, 3] = max(square_a + square_b if equal else square_a / mass_a, floor)
    states[new, 4] = max(square_a + square_b if equal else square_b / mass_b, floor)
    return likelihood
