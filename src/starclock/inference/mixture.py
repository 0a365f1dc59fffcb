"""The likelihood of a group's age when some of its stars are not members.

A star's likelihood is q L(age) + (1 - q) B. Here q is its chance of being a member, and B its
likelihood averaged over the ages that a non-member may have. Neither the share of non-members nor
their ages are known, so a few hypotheses are carried side by side and summed over at the end.

Likelihoods are in units of each star's B for `ANY_AGE`. Their last axis has a column for each of
`NODES` ages, and then one for each population: the case that the "members" are unrelated too.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.interpolate import make_interp_spline

from starclock.inference.batches import batch_size, compiled, take, to_device
from starclock.inference.likelihood import Likelihood
from starclock.inference.settings import LOG_AGE_RANGE
from starclock.inference.tiles import TILE, Tiles, log_product, tile
from starclock.support.interpolation import hats


class Population(NamedTuple):
    """Unrelated stars, whose number per dex goes as age to the power `slope` between two ages."""

    slope: float
    log_ages: tuple[float, float] = LOG_AGE_RANGE
    any_age: float = 0.03
    """The share that is flat in log age instead, over all ages."""

    def weights(self, log_age: np.ndarray) -> np.ndarray:
        """The probability of each of the evenly spaced `log_age`."""
        inside = (log_age >= self.log_ages[0]) & (log_age <= self.log_ages[1])
        number = 10 ** (self.slope * log_age) * inside
        return (1 - self.any_age) * number / number.sum() + self.any_age / len(log_age)


ANY_AGE, FIELD, SURVEY_FIELD = range(3)
POPULATIONS = (
    Population(1, any_age=0.5),
    Population(1),
    # Blends make some of a survey's field stars read as a few hundred Myr old.
    Population(0.4, (8.0, 10.1)),
    Population(0, (8.0, 9.6)),
    Population(0, (8.7, 10.1)),
    Population(1, any_age=0.15),
    Population(0.35),
    Population(0),
)


class Hypothesis(NamedTuple):
    """A share of non-members and their ages."""

    non_members: float
    population: int
    prior: float
    bar: float
    """By how much a group's log likelihood must exceed that of unrelated stars, to count as one.

    It is negative for a clean list, since old stars fit the field about as well as any one age.
    """


HYPOTHESES = (
    Hypothesis(0.005, ANY_AGE, 0.54, -1.5),
    Hypothesis(0.08, ANY_AGE, 0.25, -1.5),
    Hypothesis(0.25, ANY_AGE, 0.1, -1.5),
    Hypothesis(0.65, ANY_AGE, 0.005, 3.5),
    Hypothesis(0.35, FIELD, 0.02, 0),
    Hypothesis(0.65, FIELD, 0.07, 2),
    Hypothesis(0.88, FIELD, 0.01, 3),
    Hypothesis(0.55, SURVEY_FIELD, 0.005, 2.5),
    Hypothesis(0.88, SURVEY_FIELD, 0.002, 3.5),
)
NON_MEMBERS, _POPULATION, PRIORS, BARS = np.array(HYPOTHESES, np.float32).T
_SHARES = np.c_[1 - NON_MEMBERS, NON_MEMBERS[:, None] * (_POPULATION[:, None] == np.arange(3))]
"""(hypotheses, 4): the share of members, and those of the first three populations."""

NODES = 72
_COLUMNS = NODES + len(POPULATIONS)
_RIVALS = 3
_OUTLIER = 0.1
"""The data cut an outlier's chance of membership to less than this share of `p_member`."""
_UNMODELLED = 1e-6
"""Added to B, so that a star far from every isochrone is a non-member at any age."""
_TILES_PER_BATCH = 250
_MAX_KEPT_STARS = 200_000
"""The likelihoods of more stars than this are computed twice, to save memory."""


class _Batch(NamedTuple):
    """Arrays of (tiles, TILE, ...)."""

    tiles: Tiles
    like: Array
    backgrounds: Array
    """The columns of `like` for the first three populations."""
    p_member: np.ndarray


Batches = Callable[[], Iterable[_Batch]]


class Membership(NamedTuple):
    """What a second look at the stars finds, once their groups are dated."""

    p_coeval: np.ndarray
    members: np.ndarray
    """(groups,): the share of members."""
    outliers: np.ndarray
    """(groups,): the number of stars that are clearly not of the median age."""
    coeval_rest: np.ndarray
    """(groups, columns): the gain in log likelihood if the non-members are a second group."""
    second_group: np.ndarray
    """(groups, columns): the gain from a second group of any size."""


@compiled
def _with_populations(like: Array, populations: Array) -> tuple[Array, Array]:
    each = like @ populations + _UNMODELLED
    both = jnp.concatenate([like, each], 1) * (1 / each[:, ANY_AGE, None])
    both = both.reshape(-1, TILE, _COLUMNS)
    return both, both[..., NODES : NODES + 3]


@compiled
def _hypothesis_lines(backgrounds: Array, p_member: Array) -> tuple[Array, Array]:
    """For `log_product`: each star's likelihood under each hypothesis, as a line in L."""
    chance = p_member[..., None]
    others = backgrounds[..., _POPULATION.astype(int)] * NON_MEMBERS
    return chance * (1 - NON_MEMBERS), chance * others + (1 - chance)


def _parts(like: Array, backgrounds: Array, p_member: Array, shares: Array) -> tuple[Array, ...]:
    """A star's likelihood as a member, a non-member, and one that `p_member` rules out.

    `shares` is (tiles, 4, ages), as in `_SHARES`, and the results are (tiles, TILE, ages).
    """
    chance = p_member[..., None]
    other = sum(shares[:, None, 1 + k] * (chance * backgrounds[..., k, None]) for k in range(3))
    return chance * shares[:, None, 0] * like, jnp.asarray(other), 1 - chance


@compiled
def _p_coeval(
    like: Array, backgrounds: Array, p_member: Array, shares: Array, posterior: Array
) -> Array:
    member, other, rest = _parts(like, backgrounds, p_member, shares)
    return jnp.einsum("tsa,ta->ts", member / (member + other + rest), posterior)


@compiled
def _rival_lines(
    like: Array, backgrounds: Array, p_member: Array, shares: Array, node: Array
) -> tuple[Array, Array, Array]:
    """For `log_product`: each star's gain from a second group, as a line in that group's L.

    The first group is held at `node`, where it has `shares`. The second takes the place of most of
    the non-members; of the young half of those of `ANY_AGE`; or of three stars in ten. Also
    returns the number of outliers in each tile.
    """
    at_node = jnp.take_along_axis(like, node[:, None, None], 2)
    member, other, rest = _parts(at_node, backgrounds, p_member, shares[..., None])
    members = shares[:, None, :1]
    free = p_member[..., None] * (1 - members)
    slope = [0.85 * free, 0.3 * free, 0.3 * p_member[..., None]]
    offset = [
        member + 0.15 * other,
        member + 0.15 * other + 0.55 * free * at_node,
        0.7 * (member + other),
    ]
    alone = member + other + rest
    outliers = (member < _OUTLIER * p_member[..., None] * alone).sum((1, 2), dtype=jnp.float32)
    return jnp.concatenate(slope, 2) / alone, (jnp.concatenate(offset, 2) + rest) / alone, outliers


class Mixture:
    """The mixture likelihood on a coarse grid of ages, and the spline to a finer one."""

    def __init__(self, likelihood: Likelihood, log_age: np.ndarray) -> None:
        self.nodes = nodes = _nodes(likelihood)
        self._likelihood, self._tables = likelihood, likelihood.tabulate(nodes)
        spline = make_interp_spline(nodes, np.eye(NODES))
        self.spline = to_device(spline(np.maximum(log_age, nodes[0])).T)
        """(nodes, ages): interpolates a log likelihood to `log_age`."""
        self.gather = to_device(hats(nodes, log_age))
        """(ages, nodes): shares out probability at `log_age` between the nodes."""
        ages = np.linspace(*LOG_AGE_RANGE, 2001)
        weights = np.transpose([population.weights(ages) for population in POPULATIONS])
        self._populations = to_device(hats(nodes, ages).T @ weights)

    def batches(self, stars: Any, p_member: np.ndarray, group: np.ndarray) -> Batches:
        """The stars' likelihoods, for the other methods. `group` ascends."""

        def each() -> Iterator[_Batch]:
            for case, rows in self._likelihood.by_case(stars):
                for tiles in tile(rows, group[rows], batch_size(_TILES_PER_BATCH)):
                    some = take(stars, tiles.star.ravel())
                    like = self._likelihood.density(self._tables, some, case)
                    chance = p_member[tiles.star] * (tiles.star >= 0)
                    like, backgrounds = _with_populations(like, self._populations)
                    yield _Batch(tiles, like, backgrounds, chance)

        return each if len(group) > _MAX_KEPT_STARS else list(each()).copy

    @staticmethod
    def log_likelihood(batches: Batches, groups: int) -> np.ndarray:
        """(groups, hypotheses, columns)."""
        total = np.zeros((groups, len(HYPOTHESES), _COLUMNS))
        for tiles, like, backgrounds, chance in batches():
            tiles.add(total, log_product(like, *_hypothesis_lines(backgrounds, chance)))
        return total

    @staticmethod
    def membership(
        batches: Batches, stars: int, weights: np.ndarray, posterior: np.ndarray, node: np.ndarray
    ) -> Membership:
        """Look at the stars again, given each group's `posterior` and its median `node`.

        `weights` is (groups, hypotheses, nodes): each hypothesis's probability at each age.
        """
        ends = (0, 0), (0, len(POPULATIONS))
        shares = np.pad(_SHARES.T @ weights, ((0, 0), *ends), mode="edge")
        posterior, at_node = np.pad(posterior, ends), shares[np.arange(len(node)), :, node]
        p_coeval = np.empty(stars + 1, np.float32)
        gains, outliers = np.zeros((len(node), _RIVALS, _COLUMNS)), np.zeros(len(node))
        for tiles, *inputs in batches():
            own = tiles.group
            p_coeval[tiles.star] = _p_coeval(*inputs, shares[own], posterior[own])
            *lines, count = _rival_lines(*inputs, at_node[own], node[own])
            tiles.add(gains, log_product(inputs[0], *lines))
            tiles.add(outliers, count)
        of_stars = np.clip(p_coeval[:-1], 0, 1)
        return Membership(of_stars, at_node[:, 0], outliers, gains[:, 0], gains.max(1))


def _nodes(likelihood: Likelihood) -> np.ndarray:
    """`NODES` ages, closest together where the likelihood changes fastest."""
    # Starting at the plateau's end keeps its kink out of the spline.
    log_age = np.linspace(likelihood.plateau_log_age, LOG_AGE_RANGE[1], 200)
    speed = likelihood.pace(log_age, with_errors=True)
    distance = np.append(0.0, np.cumsum(speed + speed.mean() + 1e-9))
    return np.interp(np.linspace(0, distance[-1], NODES), distance, log_age)
