"""Equal cells in log age, and the prior on them."""

__lazy_modules__ = ["scipy.interpolate"]

from collections.abc import Sized
from typing import NamedTuple, Self

import numpy as np
from jax import Array
from scipy.interpolate import PchipInterpolator

from starclock.inference.kernels import LANES, to_device
from starclock.inference.settings import AgeRange, Systematic

STORED_CELLS = 820
"""Cells of a stored posterior: 0.005 dex each over the full range of ages."""
_LEAST_PRIOR, _LEAST_ERROR = 1e-9, 0.01
_BINS = 40
"""The flags and the first step of each search look at the posterior in about this many bins."""


def cell_centres(ages: AgeRange, cells: int = STORED_CELLS) -> np.ndarray:
    """log10(age/yr) at the centres of `cells` equal cells."""
    edges = np.linspace(ages.log_age_min, ages.log_age_max, cells + 1)
    return (edges[1:] + edges[:-1]) / 2


def nodes(ages: AgeRange, cells: int, plateau_log_age: float) -> np.ndarray:
    """Where `summarise` needs a posterior: at the cells, one more at each end, and the young edge.

    The young edge, where the posterior must have fallen for a peak to count, is the plateau's end.
    """
    step = (ages.log_age_max - ages.log_age_min) / cells
    young_edge = np.clip(plateau_log_age, ages.log_age_min, ages.log_age_max)
    return np.append(ages.log_age_min + step * (np.arange(-1, cells + 1) + 0.5), young_edge)


def padded(values: np.ndarray) -> np.ndarray:
    """With the last repeated, to fill whole vectors."""
    return np.pad(values, (0, -len(values) % LANES), "edge")


class Distribution(NamedTuple):
    """A prior in a table: the probability below each of some ascending log ages."""

    log_age: tuple[float, ...]
    below: tuple[float, ...]


def prior_density(
    prior: str | Distribution, log_age: np.ndarray, width: float = 0.01
) -> np.ndarray:
    """The prior per unit log age, scaled to a maximum of 1. A table's is the mean over `width`."""
    if isinstance(prior, str):
        return 10 ** (log_age - log_age.max()) if prior == "age" else np.ones_like(log_age)
    # A smooth curve with each bin's probability, since steps would draw the modes to their edges.
    ends = np.clip([log_age - width / 2, log_age + width / 2], prior.log_age[0], prior.log_age[-1])
    (density,) = np.diff(PchipInterpolator(*prior)(ends), axis=0)
    return np.asarray(np.maximum(density / density.max(), _LEAST_PRIOR))


def prior_at_nodes(prior: str | Distribution, log_age: np.ndarray) -> np.ndarray:
    """A table is held at the ends of the range of ages, beyond which it may be empty."""
    at = log_age if isinstance(prior, str) else np.clip(log_age, log_age[1], log_age[-3])
    return prior_density(prior, at, log_age[1] - log_age[0])


def error_at(systematic: Systematic, log_age: np.ndarray) -> np.ndarray:
    """(2, ages): a model's systematic error (dex) toward younger ages, and toward older ones."""
    known, *errors = np.transpose(systematic or [(0, 0)])
    return np.array([np.interp(log_age, known, errors[side]) for side in (0, -1)])


def error_density(systematic: Systematic, read: np.ndarray, true: np.ndarray) -> np.ndarray:
    """(read, true): the density of true log ages for each that a model reads, but for a factor."""
    younger, older = np.maximum(error_at(systematic, read), _LEAST_ERROR)[..., None]
    offset = true - read[:, None]
    sigma = np.where(
        offset > 0, older, np.where(offset < 0, younger, 2 / (1 / older + 1 / younger))
    )
    return np.asarray(np.exp(-0.5 * (offset / sigma) ** 2) / sigma)


class Axis(NamedTuple):
    """The grid of a posterior and the prior on it."""

    start: Array
    step: Array
    prior: Array
    """At `nodes`."""
    prior_by_bin: Array
    systematic: Array | None
    """As `error_at`, in cells, at each edge and one more. None for the posterior's own bounds."""

    @classmethod
    def of(
        cls,
        ages: AgeRange,
        log_age: np.ndarray,
        prior: str | Distribution,
        systematic: Systematic = (),
    ) -> Self:
        """The axis whose `nodes` are `log_age`."""
        density = prior_at_nodes(prior, log_age)
        below = np.append(0.0, np.cumsum(density[1:-2]))
        by_bin = np.diff(below[:: bin_width(below)]) / below[-1]
        step = log_age[1] - log_age[0]
        error = to_device(error_at(systematic, log_age[:-1] + step / 2) / step)
        arrays = (to_device(np.asarray(a)) for a in (ages.log_age_min, step, density, by_bin))
        return cls._make([*arrays, error if ages.bounds == "data" else None])


def bin_width(edges: Sized) -> int:
    """The cells in a bin, on a grid with these `edges`."""
    return round((len(edges) - 1) / _BINS)
