"""From a posterior on a grid of cells to quantiles, a peak or a limit, and flags.

Arrays here have ages on the first axis and stars on the last, so that every operation, the
searches included, runs on whole vectors of stars.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, cast

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from starclock.inference.age_grid import Axis, bin_width
from starclock.inference.batches import compiled, pick
from starclock.inference.settings import PERCENTILES

QUANTILES = tuple(percent / 100 for percent in PERCENTILES)

_EDGE = float(np.exp(-0.5))
"""A peak counts if the posterior has fallen below this share of it at both ends."""
_MINOR_MODE, _VALLEY = 0.1, 0.5


class Summary[ArrayT: (Array, np.ndarray)](NamedTuple):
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


def summarise(posteriors: Array, axis: Axis) -> tuple[Summary[Array], Array]:
    """Summarise posteriors of shape (stars, nodes), in any normalisation. More nodes are ignored.

    Also returns each posterior's roughness, its largest second difference over its maximum, which
    tells whether the grid resolves it: a Gaussian two cells wide has 0.24, and a
    posterior that has underflowed has infinity.
    """
    # The steps are compiled one by one. Together, XLA would repeat each inside all that use it.
    posterior, cells = _transpose(posteriors), len(axis.prior) - 3
    below, highest, sharpest = _scan(posterior, cells)
    mode, kind, roughness = _peak(posterior, cells, highest, sharpest)
    target, flags = _targets(below, posterior, mode), _flags(below, axis.prior_by_bin)
    position = _solve(below, posterior, target, _find_cell(below, _find_bin(below, target), target))
    return Summary._make([*_ages(position, mode, kind, axis), kind, *flags]), roughness


_transpose = compiled(jnp.transpose)


@partial(compiled, static_argnums=1)
def _scan(posterior: Array, cells: int) -> tuple[Array, Array, Array]:
    """The mass below each cell edge, the highest cell, and the largest second difference."""
    left, centre, right = (posterior[i : cells + i] for i in range(3))
    # A maximum that carries the cell in its lowest bits is an argmax at a twentieth of the cost.
    mask, numbers = 2 ** cells.bit_length() - 1, jnp.arange(cells, dtype=jnp.int32)[:, None]
    highest = (_bits(centre) & ~mask | numbers).max(0) & mask
    sharpest = _bits(jnp.abs(left - 2 * centre + right)).max(0)
    return _cumulate(posterior, cells), highest, lax.bitcast_convert_type(sharpest, jnp.float32)


@partial(compiled, static_argnums=1)
def _peak(posterior: Array, cells: int, cell: Array, sharpest: Array) -> tuple[Array, Array, Array]:
    """The mode (in cells), from a cubic around the highest `cell`; the kind; the roughness."""
    far_left, left, centre, right, far_right = (
        _at(posterior, jnp.clip(cell + i, 0, cells + 1)) for i in range(-1, 4)
    )
    bend = jnp.maximum(2 * centre - left - right, 1e-6 * centre)
    slope, skew = 0.5 * (right - left), 0.5 * (far_right - far_left) - (right - left)
    shift = _clip(slope / bend, -0.5, 0.5)
    shift = _clip((slope + skew * (shift**2 / 2 - 1 / 6)) / bend, -0.5, 0.5)
    height = centre + 0.25 * (right - left) * shift
    open_young = posterior[cells + 2] > _EDGE * height
    open_old = posterior[cells] + posterior[cells + 1] > 2 * _EDGE * height
    kind = open_young + 2 * open_old.astype(jnp.int8)
    return cell + 0.5 + shift, kind, jnp.where(height > 1e-25, sharpest / height, jnp.inf)


@compiled
def _targets(below: Array, posterior: Array, mode: Array) -> Array:
    """The mass below each quantile, and below each bound of the peak."""
    cell = jnp.minimum(mode.astype(jnp.int32), len(below) - 2)
    before, mass, tilt = _within(below, posterior, cell)
    x = mode - cell
    below_mode = before + mass * x * (1 + tilt * (x - 1))
    of_total, of_mode = np.array([[*QUANTILES, 0, 0.68], [0] * len(QUANTILES) + [0.32, 0.32]])
    return below[-1] * of_total[:, None] + below_mode * of_mode[:, None]


@compiled
def _find_bin(below: Array, target: Array) -> Array:
    """The first cell of the bin in which the mass reaches `target`."""
    width = bin_width(below)

    def count(cell: Array, _: Array, above: Array, __: Array) -> Array:
        return cell + jnp.where(above < target, width, 0)

    return _fold_bins(count, jnp.zeros(target.shape, jnp.int32), below, skip_last=True)


@compiled
def _find_cell(below: Array, first: Array, target: Array) -> Array:
    width, cell = bin_width(below), first
    for bit in reversed(range((width - 1).bit_length())):
        trial = jnp.minimum(cell + 2**bit, first + width - 1)
        cell = jnp.where(_at(below, trial) < target, trial, cell)
    return cell


@compiled
def _solve(below: Array, posterior: Array, target: Array, cell: Array) -> Array:
    """The position in `cell` with mass `target` below it."""
    before, mass, tilt = _within(below, posterior, cell)
    share = _clip((target - before) / mass, 1e-7, 1)
    root = jnp.sqrt(_clip((1 - tilt) ** 2 + 4 * tilt * share, 1e-12, 9))
    return cell + _clip(2 * share / (1 - tilt + root), 0, 1)


@compiled
def _ages(position: Array, mode: Array, kind: Array, axis: Axis) -> tuple[Array, Array]:
    """`Summary.quantiles` and `Summary.ages_myr`."""
    p05, _, _, _, p95, low, high = position
    ages = [
        jnp.where(kind == 0, mode, jnp.nan),
        jnp.where(kind == 0, low, jnp.where(kind == 2, p05, jnp.nan)),
        jnp.where(kind == 0, high, jnp.where(kind == 1, p95, jnp.nan)),
    ]
    log_myr = axis.start - 6 + axis.step * jnp.stack(ages)
    return axis.start + axis.step * position[: len(QUANTILES)], jnp.exp(np.log(10) * log_myr)


@compiled
def _flags(below: Array, prior_by_bin: Array) -> tuple[Array, Array]:
    """`Summary.multimodal` and `Summary.prior_dominated`."""

    def overlap(shared: Array, edge: Array, above: Array, number: Array) -> Array:
        prior = below[-1] * lax.dynamic_index_in_dim(prior_by_bin, number, keepdims=False)
        return shared + jnp.where(above - edge < prior, above - edge, prior)

    return _has_two_modes(below), _fold_bins(overlap, below[0], below) > 0.5 * below[-1]


def _clip(values: Array, low: float, high: float) -> Array:
    """`jnp.clip`, without the cost of passing NaN on."""
    values = jnp.where(values > low, values, low)
    return jnp.where(values < high, values, high)


def _bits(values: Array) -> Array:
    """Integers that order like the non-negative `values`, and that compare faster."""
    return lax.bitcast_convert_type(values, jnp.int32)


def _fold_bins[T](
    step: Callable[[T, Array, Array, Array], T], start: T, below: Array, skip_last: bool = False
) -> T:
    """Apply `step` to the mass below and above each bin in turn, and to the bin's number.

    Unrolled, this is one vectorised loop over the stars, which beats XLA's reductions.
    """
    width = bin_width(below)

    def each(number: Array, state: T) -> T:
        edge, above = (
            lax.dynamic_index_in_dim(below, width * n, 0, False, allow_negative_indices=False)
            for n in (number, number + 1)
        )
        return step(state, edge, above, number)

    return cast(T, lax.fori_loop(0, len(below) // width - skip_last, each, start, unroll=True))


def _at(values: Array, index: Array) -> Array:
    """`values[index[..., s], s]` for every star s."""
    stars = values.shape[1]
    return pick(values.ravel(), index * stars + jnp.arange(stars, dtype=jnp.int32))


def _cumulate(posterior: Array, cells: int) -> Array:
    """The mass below each cell edge, (cells + 1, stars), to second order in the cell's width."""

    def add(edge: Array, below: Array) -> Array:
        left, centre, right = (lax.dynamic_slice_in_dim(posterior, edge + i, 1) for i in range(3))
        mass = (left + right) * (1 / 24) + centre * (22 / 24)
        above = lax.dynamic_slice_in_dim(below, edge, 1) + mass
        return lax.dynamic_update_slice_in_dim(below, above, edge + 1, 0)

    start = lax.empty((cells + 1, posterior.shape[1]), posterior.dtype).at[0].set(0)
    return jnp.asarray(lax.fori_loop(0, cells, add, start))


def _within(below: Array, posterior: Array, cell: Array) -> tuple[Array, Array, Array]:
    """The mass before `cell`, the mass in it, and the tilt of a linear density across it."""
    before = _at(below, cell)
    mass = _clip(_at(below, cell + 1) - before, 1e-37, 1e37)
    tilt = (_at(posterior, cell + 2) - _at(posterior, cell)) / (4 * mass)
    return before, mass, _clip(tilt, -1, 1)


def _has_two_modes(below: Array) -> Array:
    """Whether a valley under `_VALLEY` of both its sides parts two modes above `_MINOR_MODE`."""

    def larger(a: Array, b: Array) -> Array:
        return jnp.where(a > b, a, b)

    def walk(state: Sequence[Array], edge: Array, above: Array, _: Array) -> list[Array]:
        highest, valley, rise = state
        level = larger(above - edge, floor)
        highest = larger(level, highest)
        valley = jnp.where((level < _VALLEY * highest) & (level < valley), level, valley)
        return [highest, valley, larger(_VALLEY * level - valley, rise)]

    tallest = _fold_bins(lambda top, edge, above, _: larger(above - edge, top), below[0], below)
    floor = _MINOR_MODE * _VALLEY * tallest
    return _fold_bins(walk, [floor, jnp.full_like(floor, jnp.inf), below[0]], below)[2] > 0
