"""The bounds of an age: the posterior's, or those that a star's own data support.

The latter are the youngest and the oldest age at which the likelihood is within so many sigmas of
its maximum. The posterior's bounds may widen them, and the model's systematic error does.
As in `summary`, stars are on the last axis, and positions are in cells.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from starclock.inference import normal
from starclock.inference.age_grid import Axis
from starclock.inference.kernels import each_at, fold, larger, pick, row_at, stage

PEAK_SIGMAS, LIMIT_SIGMAS = 1.0, 1.96
"""A limit is one end of a 95% range, since the data decide which end is given."""
_OUTWARD = np.array([[-1], [1]], np.int32)


def kind_of(young: Array, old: Array, highest: Array) -> Array:
    """The index into `settings.KINDS` of a curve with these heights at its ends and its peak."""
    level = np.exp(-0.5 * PEAK_SIGMAS**2) * highest
    return (young > level) + 2 * (old > level).astype(jnp.int8)


def _by_kind(mode: Array, kind: Array, position: Array) -> Array:
    """The peak, and the lower and the upper bound or limit, by the rule of Weaver et al. (2024).

    `position` has the percentiles, and then the 68% bounds on each side of the `mode`.
    """
    p05, _, _, _, p95, low, high = position
    return jnp.stack([mode, jnp.where(kind == 0, low, p05), jnp.where(kind == 0, high, p95)])


from_posterior = stage(_by_kind)


def from_data(
    posterior: Array, highest: Array, axis: Axis, mode: Array, kind: Array, position: Array
) -> tuple[Array, Array]:
    """The same, widened to what the data support; and the kind that they support.

    `highest` is the maximum of the likelihood, the posterior over the prior.
    """
    assert axis.systematic is not None
    kind = _opened(posterior, axis, highest, mode, kind, position)
    outermost = _outermost(posterior, axis.prior, highest, kind)
    crossings = _crossings(posterior, axis.prior, highest, kind, outermost)
    return _widen(mode, kind, position, *crossings, axis.systematic)


@stage
def main_branch(posterior: Array, prior: Array, first: Array) -> tuple[Array, Array]:
    """The posterior and the likelihood's maximum, without a young solution that the prior rejects.

    Younger than the position `first`, the likelihood may fall but not rise again.
    """
    cells = len(prior) - 3

    def step(count: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        (curve, older, highest), node = state, cells - count
        like = row_at(curve, node) / row_at(prior, node)
        like = jnp.where((node < first) & (older < like), older, like)
        curve = lax.dynamic_update_index_in_dim(curve, like * row_at(prior, node), node, 0)
        return curve, like, larger(like, highest)

    curve, youngest, highest = fold(step, (posterior, first + jnp.inf, 0 * first), cells + 1, 1)
    return curve.at[cells + 2].min(youngest * prior[-1]), highest


def _sigmas(kind: Array) -> Array:
    return jnp.where(kind == 0, PEAK_SIGMAS, LIMIT_SIGMAS)


def _cells(systematic: Array) -> int:
    return systematic.shape[1] - 2


def _widened(bounds: Array, reach: Array, kind: Array, systematic: Array) -> Array:
    """Add the systematic error in quadrature to a lower and an upper bound at that `reach`."""
    cell = jnp.clip(bounds, 0, _cells(systematic))
    index = cell.astype(jnp.int32) + (_OUTWARD > 0) * systematic.shape[1]
    below, above = (pick(systematic.ravel(), index + step) for step in (0, 1))
    error = _sigmas(kind) * (below + (cell - lax.floor(cell)) * (above - below))
    return bounds + _OUTWARD * (jnp.sqrt(reach**2 + error**2) - reach)


def _reaching_an_end(bounds: Array, systematic: Array) -> Array:
    """The kind of `bounds`, where one that only the range of ages stops is none."""
    return (bounds[0] <= 0) + 2 * (bounds[1] >= _cells(systematic)).astype(jnp.int8)


@stage
def _opened(
    posterior: Array, axis: Any, highest: Array, mode: Array, kind: Array, position: Array
) -> Array:
    """The `kind`, opened at an end where the likelihood is high or the systematic error reaches."""
    *old, young = posterior[len(axis.prior) - 3 : len(axis.prior)] / axis.prior[-3:, None]
    bounds = _widened(position[-2:], jnp.abs(position[-2:] - mode), 0 * kind, axis.systematic)
    by_error = _reaching_an_end(bounds, axis.systematic) * (kind == 0)
    return kind | by_error | kind_of(young, 0.5 * (old[0] + old[1]), highest)


@stage
def _outermost(posterior: Array, prior: Array, highest: Array, kind: Array) -> Array:
    """(2, stars): the first and the last node at which the likelihood is above a bound's level."""
    level, cells = highest * jnp.exp(-0.5 * _sigmas(kind) ** 2), len(prior) - 3

    def look(cell: Array, both: Array) -> Array:
        """`both` holds the first, counted from the old end, above the last."""
        is_above = row_at(posterior, cell + 1) > level * row_at(prior, cell + 1)
        return jnp.where(is_above, larger(both & ~0xFFFF, (cells - cell) << 16) | cell, both)

    both = fold(look, jnp.zeros(len(kind), jnp.int32), cells)
    return 1 + jnp.stack([jnp.minimum(cells - (both >> 16), cells - 1), both & 0xFFFF])


@stage
def _crossings(
    posterior: Array, prior: Array, highest: Array, kind: Array, node: Array
) -> tuple[Array, Array]:
    """Where the likelihood crosses that level, and how far a Gaussian's peak would be from there.

    Both come from its distance from the maximum in sigmas, which is nearly linear in log age.
    """

    def sigmas_at(index: Array) -> Array:
        fall = normal.log(highest * pick(prior, index)) - normal.log(each_at(posterior, index))
        return jnp.sqrt(2 * jnp.maximum(fall, 0))

    inside, wanted = sigmas_at(node), _sigmas(kind)
    slope = jnp.maximum(sigmas_at(node + _OUTWARD) - inside, 1e-6)
    return node - 0.5 + _OUTWARD * jnp.clip((wanted - inside) / slope, 0, 1), wanted / slope


@stage
def _widen(
    mode: Array, kind: Array, position: Array, crossing: Array, reach: Array, systematic: Array
) -> tuple[Array, Array]:
    _, low, high = _by_kind(mode, kind, position)
    low, high = jnp.minimum(low, position[-2]), jnp.maximum(high, position[-1])
    bounds = jnp.stack([jnp.minimum(low, crossing[0]), jnp.maximum(high, crossing[1])])
    peak = jnp.clip(mode, *crossing)
    bounds = _widened(bounds, jnp.where(kind == 0, jnp.abs(bounds - peak), reach), kind, systematic)
    kind |= _reaching_an_end(bounds, systematic) * (kind > 0)
    return jnp.clip(jnp.concatenate([peak[None], bounds]), 0, _cells(systematic)), kind
