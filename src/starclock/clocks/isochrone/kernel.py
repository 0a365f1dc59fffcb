"""The sum over masses and [Fe/H] at each of `tables.LOG_AGES`.

A star's likelihood is a few Gaussian `Terms`. Each term picks the blocks whose box it reaches, and
the pairs of a term and a block are then evaluated in batches of one size, whatever the errors.
"""

import math
from collections.abc import Iterator
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, device_put, lax

from starclock.clocks.isochrone.tables import BAND, BANDS, QUANTITIES, SLOTS, Tables
from starclock.inference.batches import batch_size, map_batches, take
from starclock.inference.kernels import compiled, larger, pick, stored
from starclock.support.ordering import stable_order

_REACH = 4.0
"""Sigmas from a term to the farthest box that counts."""
_TERMS_PER_BATCH, _PAIRS_PER_BATCH = 2048, 4096


class Terms(NamedTuple):
    """Gaussians in [Fe/H] and in a case's quantities, with terms on the first axis."""

    star: Any
    shelf: Any
    log_height: Any
    mean: Any
    """(terms, 1 + quantities). First is [Fe/H], less that of the shelf."""
    precision: Any
    """The same shape: one over the variance."""


class Shelves(NamedTuple):
    """The part of `Tables` that one case needs, on the device."""

    weight: tuple[Array, Array]
    points: list[tuple[Array, Array]]
    boxes: list[tuple[Array, Array]]


def weigh(terms: Terms, log_weight: Any, points: Any) -> tuple[Array, Array, Array]:
    """Each point's likelihood, its likeliest [Fe/H] less that of its shelf, and the error of that.

    A point is a value and a slope with [Fe/H], so the integral over [Fe/H] is a Gaussian's.
    """
    means, precisions = (a.T[..., None] for a in (terms.mean, terms.precision))
    curvature, pull = precisions[0], precisions[0] * means[0]
    squares = pull * means[0] - 2 * (terms.log_height[:, None] + log_weight[0])
    pull += log_weight[1]
    for mean, precision, (value, slope) in zip(means[1:], precisions[1:], points, strict=True):
        residual, lever = mean - value, precision * slope
        squares += precision * residual * residual
        pull, curvature = pull + lever * residual, curvature + lever * slope
    offset, width = pull / curvature, _inverse_root(curvature)
    return _root_exp(pull * offset - squares) * width, offset, width


def _root_exp(x: Array) -> Array:
    """exp(x / 2), to 0.2%. This and the next take a fifth of the time of XLA's own."""
    doublings = x * (0.5 / math.log(2))
    doublings = jnp.where(doublings > -100, doublings, -100)
    whole = lax.floor(doublings)
    bits, rest = lax.bitcast_convert_type(whole + (2.0**23 + 127), jnp.int32), doublings - whole
    return lax.bitcast_convert_type(bits << 23, jnp.float32) * (
        1.0017 + rest * (0.6576 + 0.3372 * rest)
    )


def _inverse_root(x: Array) -> Array:
    """To 0.07%: a guess from the exponent, and one step of Newton's method."""
    bits = lax.bitcast_convert_type(x, jnp.int32)
    guess = lax.bitcast_convert_type(0x5F1FFFF9 - (bits >> 1), jnp.float32)
    return guess * (1.681914 - 0.703952 * x * guess * guess)


def at_slot(shelves: Shelves, block: Array, slot: int) -> tuple[Any, Any]:
    """The weight and the points, as arrays of (pairs, BAND)."""
    weight, *points = (
        [pick(table, block * SLOTS + slot) for table in pair]
        for pair in (shelves.weight, *shelves.points)
    )
    return weight, points


def _gaps(boxes: list[tuple[Array, Array]], terms: Terms) -> Array:
    """(terms, places): the squared sigmas to the box in each place on a term's shelf."""
    squares = []
    for i, (low, high) in enumerate(boxes, 1):
        mean = terms.mean[:, i, None]
        below, above = pick(low, terms.shelf) - mean, mean - pick(high, terms.shelf)
        gap = larger(larger(below, above), jnp.float32(0))
        squares.append(terms.precision[:, i, None] * gap * gap)
    return reduce(add, squares)


@compiled
def _reaches(boxes: list[tuple[Array, Array]], terms: Terms) -> Array:
    return _gaps(boxes, terms) < _REACH**2


@compiled
def _nearest(boxes: list[tuple[Array, Array]], terms: Terms) -> Array:
    """The place of the nearest box; of several, the oldest. It is negative if none is in reach."""
    gaps = _gaps(boxes, terms)
    places = gaps.shape[1]
    closeness = jnp.floor(64 * (_REACH**2 - gaps))
    best = stored(closeness * places + np.arange(places, dtype="f4")).max(1)
    return jnp.where(best < 0, -1, best.astype(jnp.int32) % places)


@partial(compiled, donate_argnums=0)
def _add_blocks(total: Array, shelves: Shelves, terms: Terms, block: Array, row: Array) -> Array:
    # Unrolled, this is one vectorised loop.
    sums = reduce(add, (weigh(terms, *at_slot(shelves, block, slot))[0] for slot in range(SLOTS)))
    return total.at[row].add(stored(sums), mode="drop", wrap_negative_indices=False)


class Kernel:
    """For stars that have the measurements `names`, which are among `QUANTITIES`."""

    def __init__(self, tables: Tables, on_device: dict[str, Any], names: tuple[str, ...]) -> None:
        """`on_device` holds the points that kernels share."""
        for name in {"log_weight", *names} - on_device.keys():
            on_device[name] = device_put(tuple(tables.points[name].reshape(2, -1, BAND)))
        boxes = [device_put(tuple(tables.boxes[QUANTITIES.index(name)])) for name in names]
        self.shelves = Shelves(on_device["log_weight"], [on_device[n] for n in names], boxes)
        self.tables = tables

    def pairs(self, terms: Terms, quickly: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Each term that reaches a block, and that block; by block, which then stays in the cache.

        `quickly` takes only each term's nearest block, which gives a lower limit.
        """
        search = partial(_nearest if quickly else _reaches, self.shelves.boxes)
        near = map_batches(search, terms, _TERMS_PER_BATCH, axis=0)
        if quickly:
            term = np.flatnonzero(near >= 0).astype(np.int32)
            place = near[term]
        else:
            found = np.flatnonzero(near).astype(np.int32)
            term = found // near.shape[1]
            place = found - term * near.shape[1]
        block = self.tables.first[terms.shelf].take(term) + place
        order = stable_order(block)
        return term.take(order), block.take(order)

    def sums(self, terms: Terms, stars: int, quickly: bool = False) -> Array:
        """(stars * BANDS, BAND). Each star's pairs are added in one order, in any batch."""
        total = device_put(np.zeros((stars * BANDS, BAND), np.float32))
        for some, block, row in self.batches(terms, quickly):
            total = _add_blocks(total, self.shelves, some, block, row)
        return total

    def batches(self, terms: Terms, quickly: bool = False) -> Iterator[Any]:
        """The pairs' terms, blocks and rows of `sums`. The padding's rows are beyond the end."""
        term, block = self.pairs(terms, quickly)
        size, row = batch_size(_PAIRS_PER_BATCH), terms.star[term] * BANDS + self.tables.band[block]
        padding = (0, -len(term) % size)
        term, block, row = (
            np.pad(term, padding),
            np.pad(block, padding),
            np.pad(row, padding, constant_values=2**30),
        )
        terms = Terms._make(column.take(term, axis=0) for column in terms)
        for start in range(0, len(term), size):
            yield take((terms, block, row), slice(start, start + size))
