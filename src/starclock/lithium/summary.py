"""From a posterior on a grid of cells to quantiles, a peak or a limit, and flags.

Arrays here have ages on the first axis and stars on the last, so that every operation, the
searches included, runs on whole vectors of stars.
"""

from typing import Generic, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from starclock.lithium.likelihood import pick, to_device
from starclock.lithium.settings import AgeRange, Prior

QUANTILES = (0.05, 0.16, 0.5, 0.84, 0.95)
STORED_CELLS = 820
"""Cells of a stored posterior: 0.005 dex each over the full range of ages."""

_EDGE = float(np.exp(-0.5))
"""A peak counts if the posterior has fallen below this share of it at both ends."""
_BINS = 40
"""The flags look at the posterior in this many bins."""
_MINOR_MODE, _VALLEY = 0.1, 0.5

ArrayT = TypeVar("ArrayT", Array, np.ndarray)


class Summary(NamedTuple, Generic[ArrayT]):
    """Arrays with stars or groups on the last axis. Ages that do not apply are NaN."""

    quantiles: ArrayT
    """log10(age/yr) at each of `QUANTILES`."""
    ages_myr: ArrayT
    """The mode, and its lower and upper bound (68%) or limit (95%)."""
    kind: ArrayT
    """Index into `settings.KINDS`."""
    multimodal: ArrayT
    prior_dominated: ArrayT

    @staticmethod
    def empty(count: int) -> "Summary[np.ndarray]":
        """Room for `count` results."""
        quantiles, ages = np.zeros((len(QUANTILES), count), "f4"), np.zeros((3, count), "f4")
        return Summary(quantiles, ages, np.zeros(count, np.int8), *np.zeros((2, count), bool))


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


def prior_density(prior: Prior, log_age: np.ndarray) -> np.ndarray:
    """The prior per unit log age, scaled to a maximum of 1."""
    return 10 ** (log_age - log_age.max()) if prior == "age" else np.ones_like(log_age)


class Axis(NamedTuple):
    """The grid of a posterior and the prior on it."""

    start: Array
    step: Array
    prior: Array
    """At `nodes`."""
    prior_by_bin: Array

    @classmethod
    def of(cls, ages: AgeRange, log_age: np.ndarray, prior: Prior) -> "Axis":
        """The axis whose `nodes` are `log_age`."""
        density = prior_density(prior, log_age)
        below = np.append(0, np.cumsum(density[1:-2]))
        by_bin = np.diff(below[:: (len(below) - 1) // _BINS]) / below[-1]
        arrays = (ages.log_age_min, log_age[1] - log_age[0], density, by_bin)
        return cls(*(to_device(np.asarray(array)) for array in arrays))


@jax.jit
def ages_first(posterior: Array) -> Array:
    """The transpose, compiled alone: fused with its neighbours, it stops them from vectorising."""
    return posterior.T


@jax.jit
def summarise(posterior: Array, axis: Axis) -> tuple[Summary[Array], Array]:
    """Summarise posteriors of shape (nodes, stars), in any normalisation.

    Also returns each posterior's roughness, its largest second difference over its maximum, which
    tells whether the grid resolves it: a Gaussian two cells wide has 0.24, and a
    posterior that has underflowed has infinity.
    """
    left, centre, right = posterior[:-3], posterior[1:-2], posterior[2:-1]
    curvature = left - 2 * centre + right
    below = _cumulate(centre + curvature / 24)
    mode, height = _mode(posterior)

    total = below[-1]
    below_mode = _mass_below(below, posterior, mode)
    targets = [q * total for q in QUANTILES] + [0.32 * below_mode, 0.32 * below_mode + 0.68 * total]
    log_age = axis.start + axis.step * _invert(below, posterior, jnp.stack(targets))
    p05, _, _, _, p95, low, high = log_age

    open_young = posterior[-1] > _EDGE * height
    open_old = posterior[-3] + posterior[-2] > 2 * _EDGE * height
    kind = open_young + 2 * open_old.astype(jnp.int8)
    is_peak = kind == 0
    ages = [
        jnp.where(is_peak, axis.start + axis.step * mode, jnp.nan),
        jnp.where(is_peak, low, jnp.where(kind == 2, p05, jnp.nan)),
        jnp.where(is_peak, high, jnp.where(kind == 1, p95, jnp.nan)),
    ]
    by_bin = jnp.diff(below[:: len(centre) // _BINS], axis=0)
    shared = jnp.minimum(by_bin, axis.prior_by_bin[:, None] * total).sum(0)
    summary = Summary(
        log_age[: len(QUANTILES)],
        jnp.exp(np.log(10) * (jnp.stack(ages) - 6)),
        kind,
        _has_two_modes(by_bin),
        shared > 0.5 * total,
    )
    sharpest = lax.bitcast_convert_type(_bits(jnp.abs(curvature)).max(0), jnp.float32)
    return summary, jnp.where(height > 1e-25, sharpest / height, jnp.inf)


def _bits(values: Array) -> Array:
    """Integers that order like the non-negative `values`, and that XLA reduces faster."""
    return lax.bitcast_convert_type(values, jnp.int32)


def _at(values: Array, index: Array) -> Array:
    """`values[index[..., s], s]` for every star s."""
    stars = values.shape[1]
    return pick(values.ravel(), index * stars + jnp.arange(stars, dtype=jnp.int32))


def _cumulate(mass: Array) -> Array:
    """The mass below each cell edge, (cells + 1, stars), summed in blocks for speed."""
    cells, stars = mass.shape
    within = mass.reshape(10, cells // 10, stars).cumsum(1)
    before = within[:, -1].cumsum(0) - within[:, -1]
    return jnp.pad((before[:, None] + within).reshape(cells, stars), ((1, 0), (0, 0)))


def _mode(posterior: Array) -> tuple[Array, Array]:
    """Position (in cells) and height of the parabola through the highest cell."""
    cells = len(posterior) - 3
    # A maximum that carries the cell in its lowest bits is an argmax at a twentieth of the cost.
    mask = 2 ** cells.bit_length() - 1
    bits = _bits(posterior[1:-2]) & ~mask
    cell = (bits | jnp.arange(cells, dtype=jnp.int32)[:, None]).max(0) & mask
    left, centre, right = (_at(posterior, cell + i) for i in range(3))
    bend = jnp.maximum(2 * centre - left - right, 1e-6 * centre)
    shift = jnp.clip(0.5 * (right - left) / bend, -0.5, 0.5)
    return cell + 0.5 + shift, centre + 0.25 * (right - left) * shift


def _within(below: Array, posterior: Array, cell: Array) -> tuple[Array, Array, Array]:
    """The mass before `cell`, the mass in it, and the tilt of a linear density across it."""
    before = _at(below, cell)
    mass = jnp.maximum(_at(below, cell + 1) - before, 1e-37)
    tilt = (_at(posterior, cell + 2) - _at(posterior, cell)) / (4 * mass)
    return before, mass, jnp.clip(tilt, -1, 1)


def _mass_below(below: Array, posterior: Array, position: Array) -> Array:
    cell = jnp.minimum(position.astype(jnp.int32), len(below) - 2)
    before, mass, tilt = _within(below, posterior, cell)
    x = position - cell
    return before + mass * x * (1 + tilt * (x - 1))


def _invert(below: Array, posterior: Array, target: Array) -> Array:
    """The position (in cells) with mass `target` below it: bisect, then solve in the cell."""
    last = len(below) - 2
    cell = jnp.zeros(target.shape, jnp.int32)
    for bit in reversed(range(last.bit_length())):
        trial = jnp.minimum(cell + 2**bit, last)
        cell = jnp.where(_at(below, trial) < target, trial, cell)
    before, mass, tilt = _within(below, posterior, cell)
    share = jnp.clip((target - before) / mass, 1e-7, 1)
    root = jnp.sqrt(jnp.maximum((1 - tilt) ** 2 + 4 * tilt * share, 1e-12))
    return cell + jnp.minimum(2 * share / (1 - tilt + root), 1)


def _has_two_modes(by_bin: Array) -> Array:
    """Whether a valley under `_VALLEY` of both its sides parts two modes above `_MINOR_MODE`."""
    floor = _MINOR_MODE * _VALLEY * by_bin.max(0)
    highest, valley, rise = floor, jnp.full_like(floor, jnp.inf), -jnp.ones_like(floor)
    half = jnp.full_like(floor, _VALLEY)
    for index in range(len(by_bin)):  # with `lax`, which traces several times faster than `jnp`
        mass = lax.index_in_dim(by_bin, index, keepdims=False)
        level = lax.select(lax.gt(mass, floor), mass, floor)
        highest = lax.select(lax.gt(level, highest), level, highest)
        is_lower = lax.bitwise_and(lax.lt(level, lax.mul(half, highest)), lax.lt(level, valley))
        valley = lax.select(is_lower, level, valley)
        rise = lax.select(lax.gt(lax.mul(half, level), valley), half, rise)
    return rise > 0
