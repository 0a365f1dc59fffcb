"""The likelihood of a group's age when some of its stars are not members.

A star's likelihood is q L(age) + (1 - q) B. Here q is its chance of being a member, and B its
likelihood averaged over the ages that a non-member may have. Neither the share of non-members nor
their ages are known, so a few hypotheses are carried side by side and summed over at the end.
"""

from collections.abc import Iterator
from functools import reduce
from operator import mul
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.interpolate import CubicSpline
from scipy.sparse import csr_array

from starclock.lithium.batches import batch_size
from starclock.lithium.likelihood import Tables, by_case, likelihood, to_device
from starclock.lithium.model import LithiumModel
from starclock.lithium.settings import LOG_AGE_RANGE
from starclock.lithium.stars import Stars
from starclock.lithium.summary import prior_density

ANY_AGE, FIELD, LOG_FLAT = range(3)
_LOG_FLAT_SHARE = (0.5, 0.03, 1.0)
"""In each population of non-members, the share flat in log age; the rest are flat in age."""


class Hypothesis(NamedTuple):
    """A share of non-members, their ages, and its prior probability."""

    non_members: float
    population: int
    prior: float


HYPOTHESES = (
    Hypothesis(0.005, ANY_AGE, 0.6),
    Hypothesis(0.08, ANY_AGE, 0.27),
    Hypothesis(0.25, ANY_AGE, 0.1),
    Hypothesis(0.7, ANY_AGE, 0.002),
    Hypothesis(0.35, FIELD, 0.02),
    Hypothesis(0.65, FIELD, 0.01),
    Hypothesis(0.88, FIELD, 0.005),
)
_MIN_MEMBERS = 4
"""A hypothesis that leaves a minority of fewer stars than this is not entertained."""
_FIELD_LIKE_LOG_AGE = 8.8
"""Field stars alone can pass for a group older than this."""
_YOUNG_LOG_AGE = 8.2
"""Members younger than this stand out from the field one by one."""
NO_GROUP_PRIOR = 1e-3
"""Prior probability, for each population, that all the stars are unrelated members of it."""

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


def group_sums(group: np.ndarray) -> tuple[np.ndarray, csr_array]:
    """The distinct values of the ascending `group`, and the matrix that sums the rows of each."""
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    ones, rows = np.ones(len(group), np.float32), np.arange(len(group))
    return group[starts], csr_array((ones, rows, np.append(starts, len(group))))


def log_priors(stars: np.ndarray) -> np.ndarray:
    """(groups, hypotheses), for groups of that many `stars`."""
    share, _, prior = np.transpose(HYPOTHESES)
    too_few = (share > 0.5) & (stars[:, None] * (1 - share) < _MIN_MEMBERS)
    return np.asarray(np.log(prior) - 10 * too_few)


def _terms(like: Array, backgrounds: Array, p_member: Array) -> list[tuple[Array, Array]]:
    """For each hypothesis, the member's and the non-member's part of a star's likelihood.

    Both are in units of the star's B for `ANY_AGE`.
    """
    ratio = jnp.minimum(like * backgrounds[..., :1], _MAX_RATIO)
    chance = p_member[..., None]
    terms = []
    for share, population, _ in HYPOTHESES:
        other = 1 if population == ANY_AGE else backgrounds[..., population, None]
        terms.append((chance * (1 - share) * ratio, chance * share * other + (1 - chance)))
    return terms


@jax.jit
def _backgrounds(like: Array, populations: Array) -> Array:
    """(stars, populations): 1 / B for `ANY_AGE`, then each other B in units of that one."""
    each = like @ populations + _UNMODELLED
    return each.at[:, ANY_AGE].set(1) / each[:, ANY_AGE, None]


def _tiled(*arrays: Array) -> list[Array]:
    return [array.reshape(-1, _TILE, *array.shape[1:]) for array in arrays]


@jax.jit
def _tile_log_likelihood(like: Array, backgrounds: Array, p_member: Array) -> list[Array]:
    """For each hypothesis, (tiles, nodes): the log likelihood of each tile's stars together."""
    arrays = _tiled(like, backgrounds, p_member)
    by_star = [_terms(*(array[:, i] for array in arrays)) for i in range(_TILE)]
    return [
        jnp.log(reduce(mul, (member + other for member, other in terms)))
        for terms in zip(*by_star, strict=True)
    ]


@jax.jit
def _p_coeval(like: Array, backgrounds: Array, p_member: Array, posterior: Array) -> Array:
    """(tiles, _TILE, nodes): each star's membership, weighted by its group's `posterior`."""
    terms = enumerate(_terms(*_tiled(like, backgrounds, p_member)))
    shares = [(posterior[:, None, h] * member, member + other) for h, (member, other) in terms]
    # Over a common denominator, which stays within single precision, there is one division.
    top, bottom = reduce(lambda a, b: (a[0] * b[1] + b[0] * a[1], a[1] * b[1]), shares)
    return top / bottom


class Mixture:
    """The mixture likelihood on a coarse grid of ages, and the spline to a finer one."""

    def __init__(self, model: LithiumModel, log_age: np.ndarray) -> None:
        # Starting the nodes at the plateau's end keeps its kink out of the spline.
        nodes = np.linspace(model.plateau_log_age, LOG_AGE_RANGE[1], _NODES)
        self._tables = Tables.of(model, nodes)
        self._is_old, self._is_young = nodes > _FIELD_LIKE_LOG_AGE, nodes < _YOUNG_LOG_AGE
        self.spline = to_device(CubicSpline(nodes, np.eye(_NODES))(np.maximum(log_age, nodes[0])).T)
        """(nodes, ages): interpolates a log likelihood to `log_age`."""
        self.gather = to_device(_hats(nodes, log_age))
        """(ages, nodes): shares out probability at `log_age` between the nodes."""

        ages = np.linspace(*LOG_AGE_RANGE, 2001)
        by_age, by_log_age = (prior_density(prior, ages) for prior in ("age", "log-age"))
        field, flat = by_age / by_age.sum(), by_log_age / by_log_age.sum()
        shares = np.array(_LOG_FLAT_SHARE)
        populations = np.outer(flat, shares) + np.outer(field, 1 - shares)
        self._populations = to_device(_hats(nodes, ages).T @ populations)

    def log_likelihood(
        self, stars: Stars, p_member: np.ndarray, group: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of a group, (groups, hypotheses, nodes), and of unrelated stars, (groups, populations).

        `group` ascends.
        """
        total = np.zeros((count, len(HYPOTHESES), _NODES))
        unrelated = np.zeros((count, len(_LOG_FLAT_SHARE)))
        for tiles, (like, backgrounds, chance) in self._batches(stars, p_member, group):
            groups, add_up = group_sums(tiles.group)
            for h, by_tile in enumerate(_tile_log_likelihood(like, backgrounds, chance)):
                total[groups, h] += add_up @ np.asarray(by_tile)
            each = np.log1p(chance[:, None] * (np.asarray(backgrounds)[:, 1:] - 1))
            unrelated[groups, 1:] += group_sums(np.repeat(tiles.group, _TILE))[1] @ each
        return total, unrelated

    def p_coeval(
        self, stars: Stars, p_member: np.ndarray, group: np.ndarray, posterior: np.ndarray
    ) -> np.ndarray:
        """Each star's chance of its group's age; `posterior` is (groups, hypotheses, nodes)."""
        result = np.empty(len(group) + 1, np.float32)
        for tiles, inputs in self._batches(stars, p_member, group):
            result[tiles.star] = _sum_ages(_p_coeval(*inputs, posterior[tiles.group]))
        return np.clip(result[:-1], 0, 1)

    def is_ambiguous(
        self, log_like: np.ndarray, posterior: np.ndarray, stars: np.ndarray, rejected: np.ndarray
    ) -> np.ndarray:
        """Groups that come out old only because a young minority is unlikely beforehand.

        `stars` and `rejected` are counts. A few young stars in a short list are interlopers.
        """
        is_minority = np.array([hypothesis.non_members > 0.5 for hypothesis in HYPOTHESES])
        minority = (
            log_like[:, is_minority].max(1) - log_like[..., self._is_old].max((1, 2))[:, None]
        )
        advantage, if_young = (
            minority[:, ages].max(1, initial=-np.inf) for ages in (~self._is_old, self._is_young)
        )
        # The longer the list, the worse a young minority fits a clean old group, and so the lower
        # the bar can be. These bars flag about 1% of simulated clean groups.
        is_rival = (
            ((stars >= 20) & (advantage > 1.5))
            | ((stars >= 20) & (if_young > np.maximum(3.5 - 0.065 * stars, -3)))
            | ((rejected >= _MIN_MEMBERS) & (advantage > -5))
        )
        return np.asarray((posterior.sum(1) @ self._is_old > 0.5) & is_rival)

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
                backgrounds = _backgrounds(like, self._populations)
                yield batch, (like, backgrounds, p_member[index] * (index >= 0))


@jax.jit
def _sum_ages(values: Array) -> Array:
    """Compiled alone: fused with its operand, the sum stops that from vectorising."""
    return values.sum(-1)


def _hats(nodes: np.ndarray, log_age: np.ndarray) -> np.ndarray:
    """(ages, nodes): the weights of linear interpolation, with the ends held."""
    position = np.interp(log_age, nodes, np.arange(len(nodes)))
    return np.maximum(1 - np.abs(position[:, None] - np.arange(len(nodes))), 0)
