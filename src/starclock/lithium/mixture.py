"""The likelihood of a group's age when some of its stars are not members.

A star's likelihood is q L(age) + (1 - q) B. Here q is its chance of being a member, and B its
likelihood averaged over the ages that a non-member may have. Neither the share of non-members nor
their ages are known, so a few hypotheses are carried side by side and summed over at the end.
"""

from collections.abc import Iterator
from functools import reduce
from operator import add, mul
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.interpolate import CubicSpline

from starclock.lithium.batches import batch_size
from starclock.lithium.likelihood import Tables, by_case, likelihood, to_device
from starclock.lithium.model import LithiumModel
from starclock.lithium.settings import LOG_AGE_RANGE
from starclock.lithium.stars import Stars
from starclock.lithium.summary import prior_density

ANY_AGE, FIELD = 0, 1
"""Non-members' ages: half flat in age and half in log age, or flat in age like the field."""


class Hypothesis(NamedTuple):
    """A share of non-members, their ages, and its prior probability."""

    non_members: float
    population: int
    prior: float


HYPOTHESES = (
    Hypothesis(0.005, ANY_AGE, 0.55),
    Hypothesis(0.08, ANY_AGE, 0.28),
    Hypothesis(0.25, ANY_AGE, 0.15),
    Hypothesis(0.6, ANY_AGE, 0.015),
    Hypothesis(0.88, ANY_AGE, 1e-3),
    # Two young stars among eight old ones are read as interlopers; ten among ninety as the group.
    Hypothesis(0.3, FIELD, 3e-3),
    Hypothesis(0.65, FIELD, 3e-4),
    Hypothesis(0.9, FIELD, 3e-5),
)
NO_GROUP_PRIOR = 1e-3
"""Prior probability that no stars share an age; their likelihood is then the reference, 1."""

_NODES = 112
_TILE = 8
"""Stars multiplied before each logarithm; their product cannot leave single precision."""
_MAX_RATIO = 3e4
_UNMODELLED = 1e-6
"""Added to B, so that a star far from every isochrone is a non-member at any age."""
_TILES_PER_BATCH = 250


class _Tiles(NamedTuple):
    """Stars of one case in rows of `_TILE`, each row from one group and padded with non-members."""

    star: np.ndarray
    """(tiles, _TILE): index of each star, or -1 for padding."""
    group: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, group: np.ndarray) -> "_Tiles":
        """Tile `rows`, whose `group` numbers are in ascending order."""
        counts = np.bincount(group)
        tiles = -(-counts // _TILE)
        padding = tiles * _TILE - counts
        star = np.full(tiles.sum() * _TILE, -1)
        star[np.arange(len(rows)) + (padding.cumsum() - padding)[group]] = rows
        return cls(star.reshape(-1, _TILE), np.repeat(np.arange(len(counts)), tiles))


_likelihood = jax.jit(likelihood, static_argnames="case")


def _terms(like: Array, inverse_background: Array, p_member: Array) -> list[tuple[Array, Array]]:
    """For each hypothesis, the member's and the non-member's part of a likelihood, over B."""
    terms = []
    for hypothesis in HYPOTHESES:
        member = p_member * (1 - hypothesis.non_members)
        scale = member * inverse_background[..., hypothesis.population]
        terms.append((jnp.minimum(like * scale[..., None], _MAX_RATIO), 1 - member[..., None]))
    return terms


@jax.jit
def _inverse_background(like: Array, populations: Array) -> Array:
    return 1 / (like @ populations + _UNMODELLED)


@jax.jit
def _tile_log_likelihood(like: Array, inverse: Array, p_member: Array) -> list[Array]:
    """For each hypothesis, (tiles, nodes): the log likelihood of each tile's stars together."""
    like, inverse, p_member = (
        a.reshape(-1, _TILE, *a.shape[1:]) for a in (like, inverse, p_member)
    )
    by_star = [_terms(like[:, i], inverse[:, i], p_member[:, i]) for i in range(_TILE)]
    return [
        jnp.log(reduce(mul, (member + other for member, other in terms)))
        for terms in zip(*by_star, strict=True)
    ]


@jax.jit
def _p_coeval(like: Array, inverse: Array, p_member: Array, posterior: Array) -> Array:
    """(tiles, _TILE, nodes): each star's membership, weighted by its group's `posterior`."""
    like, inverse, p_member = (
        a.reshape(-1, _TILE, *a.shape[1:]) for a in (like, inverse, p_member)
    )
    terms = enumerate(_terms(like, inverse, p_member))
    return reduce(add, (posterior[:, None, h] * m / (m + other) for h, (m, other) in terms))


class Mixture:
    """The mixture likelihood on a coarse grid of ages, and the spline to a finer one."""

    def __init__(self, model: LithiumModel, log_age: np.ndarray) -> None:
        # Starting the nodes at the plateau's end keeps its kink out of the spline.
        nodes = np.linspace(model.plateau_log_age, LOG_AGE_RANGE[1], _NODES)
        self._tables = Tables.of(model, nodes)
        self.spline = to_device(CubicSpline(nodes, np.eye(_NODES))(np.maximum(log_age, nodes[0])).T)
        """(nodes, ages): interpolates a log likelihood to `log_age`."""
        self.gather = to_device(_hats(nodes, log_age))
        """(ages, nodes): shares out probability at `log_age` between the nodes."""

        ages = np.linspace(*LOG_AGE_RANGE, 2001)
        by_age, by_log_age = (prior_density(prior, ages) for prior in ("age", "log-age"))
        field, flat = by_age / by_age.sum(), by_log_age / by_log_age.sum()
        self._populations = to_device(_hats(nodes, ages).T @ np.c_[(field + flat) / 2, field])

    def log_likelihood(self, stars: Stars, p_member: np.ndarray, group: np.ndarray) -> np.ndarray:
        """(groups, hypotheses, nodes), relative to no star being a member. `group` ascends."""
        total = np.zeros((group[-1] + 1, len(HYPOTHESES), _NODES))
        for tiles, inputs in self._batches(stars, p_member, group):
            first = np.flatnonzero(np.diff(tiles.group, prepend=-1))
            for h, by_tile in enumerate(_tile_log_likelihood(*inputs)):
                total[tiles.group[first], h] += np.add.reduceat(by_tile, first, dtype=float)
        return total

    def p_coeval(
        self, stars: Stars, p_member: np.ndarray, group: np.ndarray, posterior: np.ndarray
    ) -> np.ndarray:
        """Each star's chance of its group's age; `posterior` is (groups, hypotheses, nodes)."""
        result = np.empty(len(group) + 1, np.float32)
        for tiles, inputs in self._batches(stars, p_member, group):
            result[tiles.star] = _sum_ages(_p_coeval(*inputs, posterior[tiles.group]))
        return np.clip(result[:-1], 0, 1)

    def _batches(
        self, stars: Stars, p_member: np.ndarray, group: np.ndarray
    ) -> Iterator[tuple[_Tiles, tuple[Array, Array, np.ndarray]]]:
        size = batch_size(_TILES_PER_BATCH)
        for case, rows in by_case(stars):
            tiles = _Tiles.of(rows, group[rows])
            missing = -len(tiles.group) % size
            star = np.pad(tiles.star, ((0, missing), (0, 0)), constant_values=-1)
            tile_group = np.pad(tiles.group, (0, missing), mode="edge")
            for start in range(0, len(star), size):
                batch = _Tiles(star[start : start + size], tile_group[start : start + size])
                index = batch.star.ravel()
                like = _likelihood(self._tables, stars.take(index), case)
                inverse = _inverse_background(like, self._populations)
                yield batch, (like, inverse, p_member[index] * (index >= 0))


@jax.jit
def _sum_ages(values: Array) -> Array:
    """Compiled alone: fused with its operand, the sum stops that from vectorising."""
    return values.sum(-1)


def _hats(nodes: np.ndarray, log_age: np.ndarray) -> np.ndarray:
    """(ages, nodes): the weights of linear interpolation, with the ends held."""
    position = np.interp(log_age, nodes, np.arange(len(nodes)))
    return np.maximum(1 - np.abs(position[:, None] - np.arange(len(nodes))), 0)
