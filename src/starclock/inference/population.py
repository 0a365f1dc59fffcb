"""The age distribution of a catalogue, from the `Census` of its stars.

The logarithm of the number of stars born in each bin wanders with log age, in steps that have
Student's distribution, so that it can also jump. A star's likelihood is conditional on what it was
selected by. The steps' size and smoothness are those with the most evidence, and Hamiltonian Monte
Carlo samples the rest.
"""

from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from starclock.inference.census import UNIT, Cells, Census, codes_of, reference_prior

_AMPLITUDES, _SCALE_DEX = (0.4, 0.8, 1.6), 0.6
_FREEDOM = 3
_MOST_STARS = 200_000
"""A catalogue weighs at most this many. Beyond it the fit would follow the models' small faults."""
_SLOPE = 0.5, 0.5
"""The mean and the standard deviation of the power of age that the number per dex goes with."""
_CHAINS, _ROUNDS, _LEAPS = 24, 120, 25


class AgeDistribution(NamedTuple):
    """Arrays of (3, bins): the mean, and the 16th and 84th percentile."""

    edges: np.ndarray
    fraction: np.ndarray
    younger: np.ndarray
    """The fraction up to each bin's end."""
    stars: int


class _Terms(NamedTuple):
    """The log likelihood of `born` stars by bin is `counts @ log(like @ born)`."""

    like: np.ndarray
    counts: np.ndarray
    """Negative for the rows of the selection."""

    @classmethod
    def of(cls, census: Census, prior: np.ndarray) -> Self:
        sums = np.concatenate([cells.sums for cells in census])
        counts = sums.sum(1) / UNIT
        counts[len(census.stars.sums) :] *= -1
        return cls(sums / sums.sum(1, keepdims=True) / prior + 1e-9, counts)

    def coarser(self, born: np.ndarray) -> Self:
        """With fewer rows, and the same gradient at `born`."""
        mass = self.like * born
        mass *= np.abs(self.counts[:, None]) / mass.sum(1, keepdims=True)
        codes, is_star = codes_of(mass, (0.1, 0.5, 0.9)), self.counts > 0
        parts = (Cells.merged([(codes[w], mass[w] * UNIT)]) for w in (is_star, ~is_star))
        return self.of(Census._make(parts), born)

    def value(self, log_born: np.ndarray) -> np.ndarray:
        """The log likelihood, for rows of `log_born`."""
        return np.asarray(np.log(softmax(log_born, axis=-1) @ self.like.T) @ self.counts)

    def slope(self, log_born: np.ndarray) -> np.ndarray:
        """Its gradient."""
        born = softmax(log_born, axis=-1)
        each = born @ self.like.T
        return np.asarray(born * (np.divide(self.counts, each, out=each) @ self.like))

    def curvature(self, log_born: np.ndarray) -> np.ndarray:
        """Minus the Hessian."""
        mass = self.like * softmax(log_born)
        mass /= mass.sum(1, keepdims=True)
        return np.asarray((mass.T * self.counts) @ mass - np.diag(self.counts @ mass))


class _Fit(NamedTuple):
    """The mode under one process, whose draws are `mean + root @ x` for x from `_prior`."""

    evidence: float
    mean: np.ndarray
    root: np.ndarray
    x: np.ndarray
    curvature: np.ndarray

    @property
    def log_born(self) -> np.ndarray:
        return np.asarray(self.mean + self.root @ self.x)


def _prior(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log density of rows of steps, and the precision of a Gaussian with the same gradient."""
    value = -(_FREEDOM + 1) / 2 * np.log1p(x * x / _FREEDOM).sum(-1)
    return value, (_FREEDOM + 1) / (_FREEDOM + x * x)


def _fit(terms: _Terms, mean: np.ndarray, root: np.ndarray, start: np.ndarray) -> _Fit:
    def cost(x: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = terms.value(mean + root @ x), terms.slope(mean + root @ x)
        prior, precision = _prior(x)
        return float(-prior - value), precision * x - gradient @ root

    def curvature(x: np.ndarray) -> np.ndarray:
        return np.asarray(np.diag(_prior(x)[1]) + root.T @ terms.curvature(mean + root @ x) @ root)

    x = np.linalg.solve(root, start - mean)
    found = minimize(cost, x, jac=True, hess=curvature, method="trust-ncg", tol=0.02)
    evidence = -found.fun - np.linalg.slogdet(found.hess)[1] / 2
    return _Fit(evidence, mean, root, found.x, found.hess)


def _processes(log_age: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The mean and the root of the covariance of each: Matérn's, of order 1/2 and 3/2."""
    trend = np.log(10) * (log_age - log_age.mean())
    apart = np.abs(log_age[:, None] - log_age) / _SCALE_DEX
    shapes = np.exp(-apart), (1 + 2 * apart) * np.exp(-2 * apart)
    tilt = _SLOPE[1] ** 2 * np.outer(trend, trend)
    roots = (np.linalg.cholesky(a**2 * shape + tilt) for a, shape in product(_AMPLITUDES, shapes))
    return [(_SLOPE[0] * trend, root) for root in roots]


def _sample(terms: _Terms, fit: _Fit) -> np.ndarray:
    """(draws, bins) of `log_born`."""
    rng = np.random.default_rng(0)
    sizes, directions = np.linalg.eigh(fit.curvature)
    whiten = directions / np.sqrt(np.maximum(sizes, 0.3))

    def height(x: np.ndarray) -> Any:
        return terms.value(fit.mean + x @ fit.root.T) + _prior(x)[0]

    def slope(x: np.ndarray) -> Any:
        return (terms.slope(fit.mean + x @ fit.root.T) @ fit.root - _prior(x)[1] * x) @ whiten

    x, step, draws = np.tile(fit.x, (_CHAINS, 1)), 0.1, []
    value, gradient = height(x), slope(x)
    for number in range(_ROUNDS):
        speed: Any = rng.standard_normal(x.shape)
        size = step * rng.uniform(0.3, 1.3, (_CHAINS, 1))
        energy, moved, pull = (speed**2).sum(1) / 2 - value, x, gradient
        with np.errstate(all="ignore"):
            for _ in range(_LEAPS):
                moved = moved + size * (speed := speed + size * pull / 2) @ whiten.T
                pull = slope(moved)
                speed += size * pull / 2
            reached = height(moved)
            is_kept = rng.exponential(size=_CHAINS) > (speed**2).sum(1) / 2 - reached - energy
        x, value = np.where(is_kept[:, None], moved, x), np.where(is_kept, reached, value)
        gradient = np.where(is_kept[:, None], pull, gradient)
        if number < _ROUNDS // 3:
            step *= np.exp(is_kept.mean() - 0.75)
        else:
            draws.append(fit.mean + x @ fit.root.T)
    return np.concatenate(draws)


def infer(census: Census, edges: np.ndarray) -> AgeDistribution:
    """With no stars, the ranges are the prior's."""
    reference = reference_prior(edges)
    terms, stars = _Terms.of(census, reference), round(census.stars.sums.sum() / UNIT)
    weight = 1 / (1 + stars / _MOST_STARS)
    terms = terms._replace(counts=weight * terms.counts)
    processes = _processes((edges[1:] + edges[:-1]) / 2)
    start = _fit(terms, *processes[-2], np.log(reference)).log_born
    coarse = terms.coarser(softmax(start))
    best = max((_fit(coarse, *each, start) for each in processes), key=lambda fit: fit.evidence)
    best = _fit(terms, best.mean, best.root, best.log_born)
    born = softmax(_sample(terms.coarser(softmax(best.log_born)), best), axis=1)

    like, counts = (column[terms.counts < 0] for column in terms)
    shares = born * ((-counts / (born @ like.T)) @ like) if stars else born
    shares /= shares.sum(1, keepdims=True)
    fraction, younger = (_ranges(each, weight * stars) for each in (shares, shares.cumsum(1)))
    return AgeDistribution(edges, fraction, younger, stars)


def _ranges(draws: np.ndarray, stars: float) -> np.ndarray:
    mean, (low, high) = draws.mean(0), np.quantile(draws, [0.16, 0.84], axis=0)
    low[low * stars < 0.5] = 0  # which is no star
    return np.array([mean, np.minimum(low, mean), np.maximum(high, mean)])
