"""The likelihood of a group's age when some of its stars are not members.

A star's likelihood is q L(age) + (1 - q) B. Here q is its chance of being a member: the list's
share of members, times its `p_member`. B is L averaged over the ages that a non-member may have.
Everything that is not known is summed over, as `list_model` states.
This module makes the passes over the stars, and `hypotheses` the sums for each group.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.interpolate import make_interp_spline

from starclock.inference import list_model as lists
from starclock.inference.batches import GROUPS_PER_BATCH, batch_size, map_batches, take
from starclock.inference.hypotheses import Grid, one_group, two_groups
from starclock.inference.kernels import compiled, exact, stored, to_device
from starclock.inference.likelihood import Likelihood
from starclock.inference.settings import LOG_AGE_RANGE
from starclock.inference.tiles import TILE, Tiles, log_products, tile
from starclock.support.interpolation import hats

NODES, _AT_ONCE = 64, 8
_POPULATIONS = len(lists.POPULATIONS)
_UNMODELLED = 1e-6
"""Added to B, so that a star far from every isochrone is a non-member at any age."""
_TILES_PER_BATCH = 512
_MAX_KEPT_STARS = 200_000
"""The likelihoods of more stars than this are computed again for each pass, to save memory."""


class Listing(NamedTuple):
    """Where each star is listed."""

    group: np.ndarray
    """From 0, in ascending order."""
    p_member: np.ndarray
    """NaN where it is blank."""
    counts: np.ndarray | bool
    """Whether it bears on the group's age. If not, it still gets a `p_coeval`."""


class Fit(NamedTuple):
    """What the sum over all hypotheses gives."""

    like: np.ndarray
    """(groups, ages), given that there is a group."""
    p_group: np.ndarray
    p_coeval: np.ndarray
    """(stars,)."""


class _Batch(NamedTuple):
    """The stars of some tiles."""

    tiles: Tiles
    like: Array
    """(stars, nodes)."""
    backgrounds: Array
    """(tiles, TILE, populations): B."""
    chance: np.ndarray
    """`p_member`, or 0 for a star that does not count."""


@compiled
def _backgrounds(like: Array, populations: Array) -> Array:
    return _tiled(exact(like, populations) + _UNMODELLED)


def _tiled(values: Array) -> Array:
    return values.reshape(-1, TILE, values.shape[-1])


@compiled
def _first_group(like: Array, backgrounds: Array, chance: Array, edges: Array) -> tuple[Array, ...]:
    """The log likelihood by population, share and node; and by population if none is a member.

    Each star's is in units of its B for the first population.
    """
    unit = 1 / backgrounds[..., :1]
    backgrounds = jnp.where(chance[..., None] > 0, backgrounds * unit, 1)
    member = chance[..., None] * lists.MEMBERS
    other = (1 - member)[..., None, :] * backgrounds[..., None]
    inputs = stored(((member * unit)[..., None], _tiled(like), other[..., None]))
    return log_products(_linear, inputs, edges), log_products(lambda b: b, (backgrounds,), edges)


def _linear(slope: Array, like: Array, offset: Array) -> Array:
    return slope * like + offset


@compiled
def _second_group(like: Array, backgrounds: Array, chance: Array, edges: Array, one: Any) -> Array:
    """The gain in log likelihood from a second group, by that group's share and node."""
    (posterior, weights, share), like = one, _tiled(like)
    first, other = (like * posterior[:, None]).sum(2), _mean(backgrounds, weights)
    member = chance * share[:, None]
    slope = ((chance - member) / (member * first + (1 - member) * other))[..., None]
    slope = (slope * lists.SECOND_SHARES)[..., None]
    return log_products(_linear, stored((slope, like, 1 - slope * other[..., None, None])), edges)


def _mean(backgrounds: Array, weights: Array) -> Array:
    return (backgrounds * weights[:, None]).sum(2)


@compiled
def _p_coeval(
    like: Array, backgrounds: Array, chance: Array, posterior: Array, weights: Array, share: Array
) -> Array:
    like, other = _tiled(like), stored(_mean(backgrounds, weights))[..., None]

    def term(first: int) -> Array:
        nodes = slice(first, first + _AT_ONCE)
        member = chance[..., None] * share[:, None, nodes]
        own = member * like[..., nodes]
        return own / (own + (1 - member) * other) * posterior[:, None, nodes]

    # Adding whole vectors first takes half the time of XLA's own sum.
    return stored(reduce(add, map(term, range(0, NODES, _AT_ONCE)))).sum(2)


class Mixture:
    """Works on a coarse grid of ages, and gives the likelihood on the fine one, `log_age`."""

    def __init__(self, likelihood: Likelihood, log_age: np.ndarray, prior: np.ndarray) -> None:
        """`prior` is the probability of each of `log_age`."""
        nodes = _nodes(likelihood)
        self._likelihood, self._tables = likelihood, likelihood.tabulate(nodes)
        spline = make_interp_spline(nodes, np.eye(NODES))(np.maximum(log_age, nodes[0])).T
        arrays = spline, hats(nodes, log_age) * prior[:, None], prior
        is_young = jax.device_put(log_age < lists.SECOND_MAX_LOG_AGE)
        self._grid = Grid._make([*map(to_device, arrays), is_young])
        ages = np.linspace(*LOG_AGE_RANGE, 2001)
        weights = np.transpose([population.weights(ages) for population in lists.POPULATIONS])
        self._populations = to_device(hats(nodes, ages).T @ weights)

    def fit(self, stars: Any, listing: Listing, count: int) -> Fit:
        """Date `count` groups, in three passes over their stars."""
        group, is_blank = listing.group, np.isnan(listing.p_member)
        p_member = np.where(is_blank, 1, listing.p_member).astype(np.float32)
        is_unrated = is_blank & (np.bincount(group, ~is_blank, count) > 0)[group]
        masks = [~is_unrated, is_unrated] if is_unrated.any() else [~is_unrated]
        parts = [self._batches(stars, group, p_member * listing.counts, mask) for mask in masks]

        one = self._by_group(one_group, [_log_likelihood(part, count) for part in parts])
        share = (one.members[:, 0] * one.posterior).sum(1)
        gains = np.zeros((count, len(lists.SECOND_SHARES), NODES))
        for tiles, *inputs in parts[0]():
            own = (each[tiles.group] for each in (one.posterior, one.populations, share))
            tiles.add(gains, _second_group(*inputs, tiles.edges, tuple(own)))
        found = one, gains.astype(np.float32), share
        like, posterior, members, p_group = self._by_group(two_groups, found)

        p_coeval = np.empty(len(group) + 1, np.float32)
        for part, shares in zip(parts, members.swapaxes(0, 1), strict=True):
            for tiles, likes, backgrounds, _ in part():
                own = (each[tiles.group] for each in (posterior, one.populations, shares))
                p_coeval[tiles.star] = _p_coeval(likes, backgrounds, p_member[tiles.star], *own)
        return Fit(like, p_group, np.clip(p_coeval[:-1], 0, 1))

    def _by_group(self, function: Callable, inputs: Any) -> Any:
        return map_batches(partial(function, grid=self._grid), inputs, GROUPS_PER_BATCH, axis=0)

    def _batches(
        self, stars: Any, group: np.ndarray, chance: np.ndarray, where: np.ndarray
    ) -> Callable[[], Iterable[_Batch]]:
        def each() -> Iterator[_Batch]:
            for case, rows in self._likelihood.by_case(stars, where):
                for tiles in tile(rows, group[rows], batch_size(_TILES_PER_BATCH)):
                    some = take(stars, tiles.star.ravel())
                    like = self._likelihood.density(self._tables, some, case)
                    backgrounds = _backgrounds(like, self._populations)
                    yield _Batch(tiles, like, backgrounds, chance[tiles.star] * (tiles.star >= 0))

        return each if len(group) > _MAX_KEPT_STARS else list(each()).copy


def _log_likelihood(batches: Callable[[], Iterable[_Batch]], groups: int) -> tuple[np.ndarray, ...]:
    """One of the `parts` of `one_group`, less each group's highest value."""
    some = np.zeros((groups, _POPULATIONS, len(lists.MEMBERS), NODES))
    none = np.zeros((groups, _POPULATIONS))
    for tiles, like, backgrounds, chance in batches():
        related, unrelated = _first_group(like, backgrounds, chance, tiles.edges)
        tiles.add(some, related)
        tiles.add(none, unrelated)
    highest = some.max((1, 2, 3), keepdims=True)
    pairs = (some, highest), (none, highest[..., 0, 0])
    return tuple(np.subtract(a, b, out=np.empty(a.shape, np.float32)) for a, b in pairs)


def _nodes(likelihood: Likelihood) -> np.ndarray:
    """`NODES` ages, closest together where the likelihood changes fastest."""
    # Starting at the plateau's end keeps its kink out of the spline.
    log_age = np.linspace(likelihood.plateau_log_age, LOG_AGE_RANGE[1], 200)
    speed = likelihood.pace(log_age, with_errors=True)
    distance = np.append(0.0, np.cumsum(speed + speed.mean() + 1e-9))
    return np.interp(np.linspace(0, distance[-1], NODES), distance, log_age)
