"""From a posterior on a grid of cells to quantiles, a peak or a limit, and flags.

Arrays here have ages on the first axis and stars on the last, so that every operation, the
searches included, runs on whole vectors of stars.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from starclock.inference.age_grid import Axis, bin_width
from starclock.inference.batches import in_strips
from starclock.inference.bounds import from_data, from_posterior, kind_of, main_branch
from starclock.inference.kernels import compiled, each_at, fold, larger, row_at, stage, stored
from starclock.inference.settings import PERCENTILES

QUANTILES = tuple(percent / 100 for percent in PERCENTILES)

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


@partial(compiled, static_argnames="has_branches")
def summarise(
    posteriors: Array, axis: Axis, has_branches: bool = False
) -> tuple[Summary[Array], Array]:
    """Summarise posteriors of shape (stars, nodes), in any normalisation. More nodes are ignored.

    Also returns each posterior's roughness, its largest second difference over its maximum, which
    tells whether the grid resolves it: a Gaussian two cells wide has 0.24, and a
    posterior that has underflowed has infinity.
    """
    return in_strips(partial(_summarise, axis=axis, has_branches=has_branches), posteriors)


def _summarise(posteriors: Array, axis: Axis, has_branches: bool) -> tuple[Summary[Array], Array]:
    posterior, cells = stored(posteriors.T), len(axis.prior) - 3
    below, highest, sharpest, likeliest = _scan(posterior, axis.prior)
    mode, kind, roughness = _peak(posterior, cells, highest, sharpest)
    target, flags = _targets(below, posterior, mode), _flags(below, axis.prior_by_bin)
    position = _solve(below, posterior, target, _find_cell(below, _find_bin(below, target), target))
    if axis.systematic is None:
        ages = from_posterior(mode, kind, position)
    else:
        if has_branches:
            posterior, likeliest = main_branch(posterior, axis.prior, position[0])
        ages, kind = from_data(posterior, likeliest, axis, mode, kind, position)
    return Summary._make([*_ages(position, ages, kind, *axis[:2]), kind, *flags]), roughness


@stage
def _scan(posterior: Array, prior: Array) -> tuple[Array, Array, Array, Array]:
    """The mass below each cell edge, the highest cell, and two maxima.

    They are those of the second difference and of the likelihood.
    """
    cells, inverse = len(prior) - 3, 1 / prior
    mask = 2 ** cells.bit_length() - 1

    def look(cell: Array, so_far: Sequence[Array]) -> list[Array]:
        left, centre, right = (row_at(posterior, cell + i) for i in range(3))
        # A maximum that carries the cell in its lowest bits is a cheap argmax.
        numbered = lax.bitcast_convert_type(centre, jnp.int32) & ~mask | cell
        found = numbered, jnp.abs(left - 2 * centre + right), centre * row_at(inverse, cell + 1)
        return list(map(larger, found, so_far))

    zero = jnp.zeros_like(posterior[0])
    highest, sharpest, likeliest = fold(look, [zero.astype(jnp.int32), zero, zero], cells)
    return _cumulate(posterior, cells), highest & mask, sharpest, likeliest


@stage
def _peak(posterior: Array, cells: int, cell: Array, sharpest: Array) -> tuple[Array, Array, Array]:
    """The mode (in cells), from a cubic around the highest `cell`; the kind; the roughness."""
    far_left, left, centre, right, far_right = (
        each_at(posterior, jnp.clip(cell + i, 0, cells + 1)) for i in range(-1, 4)
    )
    bend = jnp.maximum(2 * centre - left - right, 1e-6 * centre)
    slope, skew = 0.5 * (right - left), 0.5 * (far_right - far_left) - (right - left)
    shift = _clip(slope / bend, -0.5, 0.5)
    shift = _clip((slope + skew * (shift**2 / 2 - 1 / 6)) / bend, -0.5, 0.5)
    height = centre + 0.25 * (right - left) * shift
    kind = kind_of(posterior[cells + 2], 0.5 * (posterior[cells] + posterior[cells + 1]), height)
    return cell + 0.5 + shift, kind, jnp.where(height > 1e-25, sharpest / height, jnp.inf)


@stage
def _targets(below: Array, posterior: Array, mode: Array) -> Array:
    """The mass below each quantile, and below each bound of the peak."""
    cell = jnp.minimum(mode.astype(jnp.int32), len(below) - 2)
    before, mass, tilt = _within(below, posterior, cell)
    x = mode - cell
    below_mode = before + mass * x * (1 + tilt * (x - 1))
    of_total, of_mode = np.array([[*QUANTILES, 0, 0.68], [0] * len(QUANTILES) + [0.32, 0.32]])
    return below[-1] * of_total[:, None] + below_mode * of_mode[:, None]


@stage
def _find_bin(below: Array, target: Array) -> Array:
    """The first cell of the bin in which the mass reaches `target`."""
    width = bin_width(below)

    def count(cell: Array, _: Array, above: Array, __: Array) -> Array:
        return cell + jnp.where(above < target, width, 0)

    return _fold_bins(count, jnp.zeros(target.shape, jnp.int32), below, skip_last=True)


@stage
def _find_cell(below: Array, first: Array, target: Array) -> Array:
    width, cell = bin_width(below), first
    for bit in reversed(range((width - 1).bit_length())):
        trial = jnp.minimum(cell + 2**bit, first + width - 1)
        cell = jnp.where(each_at(below, trial) < target, trial, cell)
    return cell


@stage
def _solve(below: Array, posterior: Array, target: Array, cell: Array) -> Array:
    """The position in `cell` with mass `target` below it."""
    before, mass, tilt = _within(below, posterior, cell)
    share = _clip((target - before) / mass, 1e-7, 1)
    root = jnp.sqrt(_clip((1 - tilt) ** 2 + 4 * tilt * share, 1e-12, 9))
    return cell + _clip(2 * share / (1 - tilt + root), 0, 1)


@stage
def _ages(
    position: Array, ages: Array, kind: Array, start: Array, step: Array
) -> tuple[Array, Array]:
    """`Summary.quantiles` and `Summary.ages_myr`."""
    applies = jnp.stack([kind == 0, kind & 1 == 0, kind < 2])
    log_myr = start - 6 + step * jnp.where(applies, ages, jnp.nan)
    return start + step * position[: len(QUANTILES)], jnp.exp(np.log(10) * log_myr)


@stage
def _flags(below: Array, prior_by_bin: Array) -> tuple[Array, Array]:
    """`Summary.multimodal` and `Summary.prior_dominated`."""

    def overlap(shared: Array, edge: Array, above: Array, number: Array) -> Array:
        prior = below[-1] * row_at(prior_by_bin, number)
        return shared + jnp.where(above - edge < prior, above - edge, prior)

    return _has_two_modes(below), _fold_bins(overlap, below[0], below) > 0.5 * below[-1]


def _clip(values: Array, low: float, high: float) -> Array:
    """`jnp.clip`, without the cost of passing NaN on."""
    values = jnp.where(values > low, values, low)
    return jnp.where(values < high, values, high)


def _fold_bins[T](
    step: Callable[[T, Array, Array, Array], T], start: T, below: Array, skip_last: bool = False
) -> T:
    """Apply `step` to the mass below and above each bin in turn, and to the bin's number."""
    width = bin_width(below)

    def each(number: Array, state: T) -> T:
        edge, above = (row_at(below, width * n) for n in (number, number + 1))
        return step(state, edge, above, number)

    return fold(each, start, len(below) // width - skip_last, unroll=True)


def _cumulate(posterior: Array, cells: int) -> Array:
    """The mass below each cell edge, (cells + 1, stars), to second order in the cell's width."""

    def add(edge: Array, below: Array) -> Array:
        left, centre, right = (lax.dynamic_slice_in_dim(posterior, edge + i, 1) for i in range(3))
        mass = (left + right) * (1 / 24) + centre * (22 / 24)
        above = lax.dynamic_slice_in_dim(below, edge, 1) + mass
        return lax.dynamic_update_slice_in_dim(below, above, edge + 1, 0)

    start = jnp.zeros((cells + 1, posterior.shape[1]), posterior.dtype)
    return jnp.asarray(lax.fori_loop(0, cells, add, start))


def _within(below: Array, posterior: Array, cell: Array) -> tuple[Array, Array, Array]:
    """The mass before `cell`, the mass in it, and the tilt of a linear density across it."""
    before, after = stored([each_at(below, cell + step) for step in (0, 1)])
    rise = stored(each_at(posterior, cell + 2) - each_at(posterior, cell))
    mass = _clip(after - before, 1e-37, 1e37)
    tilt = rise / (4 * mass)
    return before, mass, _clip(tilt, -1, 1)


def _has_two_modes(below: Array) -> Array:
    """Whether a valley under `_VALLEY` of both its sides parts two modes above `_MINOR_MODE`."""

    def walk(state: Sequence[Array], edge: Array, above: Array, _: Array) -> list[Array]:
        highest, valley, rise = state
        level = larger(above - edge, floor)
        highest = larger(level, highest)
        valley = jnp.where((level < _VALLEY * highest) & (level < valley), level, valley)
        return [highest, valley, larger(_VALLEY * level - valley, rise)]

    tallest = _fold_bins(lambda top, edge, above, _: larger(above - edge, top), below[0], below)
    floor = _MINOR_MODE * _VALLEY * tallest
    return _fold_bins(walk, [floor, jnp.full_like(floor, jnp.inf), below[0]], below)[2] > 0
