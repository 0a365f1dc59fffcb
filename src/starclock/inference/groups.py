"""Age posteriors of groups of coeval stars."""

from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.inference import batches
from starclock.inference.age_grid import STORED_CELLS, Axis, nodes
from starclock.inference.batches import compiled, map_batches, single_precision, take, to_device
from starclock.inference.group_checks import Lists, penalties
from starclock.inference.likelihood import Likelihood
from starclock.inference.mixture import NODES, PRIORS, Mixture
from starclock.inference.settings import GroupSettings
from starclock.inference.summary import Summary, summarise
from starclock.inference.tiles import group_sums

FLOOR = 1e-12
"""Added to each star's likelihood in the plain product, as in Jeffries et al. (2023)."""

_GROUPS_PER_BATCH = 128
_STARS_PER_BATCH = 128
_exact = partial(jnp.matmul, precision="highest")
"""GPUs multiply matrices with ten bits by default, too few for a log likelihood."""
_product = compiled(_exact)


class GroupAges(NamedTuple):
    """Results with groups on the last axis, except where a shape is given."""

    summary: Summary[np.ndarray]
    """With the model's systematic error, if it has one."""
    statistical: Summary[np.ndarray]
    posterior: np.ndarray
    """(groups, cells): probability per dex at `cell_centres`."""
    failures: dict[str, np.ndarray]
    """For each reason to give no age, the groups that it holds for."""
    chi2_reduced: np.ndarray
    p_coeval: np.ndarray
    """(stars,)."""


@compiled
def _refine(log_like: Array, spline: Array, gather: Array, axis: Axis) -> tuple[Array, Array]:
    """From a (groups, nodes) log likelihood: the fine likelihood, and the posterior at nodes."""
    fine = _exact(log_like, spline)
    like = jnp.exp(jnp.minimum(fine - fine[:, 1:-2].max(1, keepdims=True), 1))
    coarse = (like * axis.prior)[:, 1:-2] @ gather[1:-2]
    return like, coarse / coarse.sum(1, keepdims=True)


class GroupPosteriors:
    """Dates groups with one likelihood, prior and method."""

    def __init__(
        self,
        likelihood: Likelihood,
        settings: GroupSettings = GroupSettings(),
        floor: float = FLOOR,
    ) -> None:
        self.likelihood, self.settings, self._floor = likelihood, settings, floor
        log_age = nodes(settings, STORED_CELLS, likelihood.plateau_log_age)
        self._axis = Axis.of(settings, log_age, settings.group_prior)
        self._blur = _blur(likelihood.systematic, log_age)
        if settings.group_method == "mixture":
            self._mixture = Mixture(likelihood, log_age)
        else:
            self._tables = likelihood.tabulate(log_age)

    @single_precision
    def date(
        self,
        stars: Any,
        group: np.ndarray,
        p_member: np.ndarray | None = None,
        count: int | None = None,
    ) -> GroupAges:
        """The ages of `count` groups. `group` gives each star's, from 0, in ascending order.

        Memory is some 30 kB a group, so pass a few thousand groups at a time.
        """
        count = group[-1] + 1 if count is None else count
        prepared = self.likelihood.prepare(stars)
        chance = (np.ones(len(group)) if p_member is None else p_member).astype(np.float32)
        if self.settings.group_method == "mixture":
            like, failures, p_coeval = self._with_mixture(prepared, group, chance, count)
        else:
            like = self._with_product(take(prepared, chance > 0), group[chance > 0], count)
            failures, p_coeval = {}, np.sign(chance)

        statistical = summary = self._summarise(like)
        if self._blur is not None:
            # Not in NumPy, whose idle threads would spin for longer than the work takes.
            blur = partial(_product, b=self._blur)
            like = map_batches(blur, like, _GROUPS_PER_BATCH, axis=0)
            summary = self._summarise(like)
        posterior = like[:, 1:-2] * np.asarray(self._axis.prior)[1:-2]
        best = np.asarray(self._axis.start + self._axis.step * (posterior.argmax(1) + 0.5))
        posterior /= posterior.sum(1, keepdims=True) * np.asarray(self._axis.step)

        squares = self.likelihood.squared_residuals(stars, best[group])
        weight, squares = p_coeval * ~np.isnan(squares), np.nan_to_num(squares)
        with np.errstate(invalid="ignore"):
            chi2 = np.bincount(group, weight * squares, count) / np.bincount(group, weight, count)
        return GroupAges(summary, statistical, posterior, failures, chi2, p_coeval)

    def _with_mixture(
        self, stars: Any, group: np.ndarray, p_member: np.ndarray, count: int
    ) -> tuple[np.ndarray, dict[str, np.ndarray], np.ndarray]:
        mixture = self._mixture
        tiled = mixture.batches(stars, p_member, group)
        log_like = mixture.log_likelihood(tiled, count)
        sizes = np.bincount(group, p_member, count)
        joint = log_like[..., :NODES] + (np.log(PRIORS) - penalties(sizes))[..., None]
        best = joint.max(1)
        weights = np.exp(np.maximum(joint - best[:, None], -30), dtype=np.float32)
        total = weights.sum(1)
        refine = partial(_refine, spline=mixture.spline, gather=mixture.gather, axis=self._axis)
        summed = (best - best.max(1, keepdims=True) + np.log(total)).astype(np.float32)
        like, posterior = map_batches(refine, summed, _GROUPS_PER_BATCH, axis=0)
        below = posterior.cumsum(1)
        low, node, high = ((below < q).sum(1, dtype=np.int32) for q in (0.16, 0.5, 0.84))
        found = mixture.membership(tiled, len(group), weights / total[:, None], posterior, node)
        width = mixture.nodes[high] - mixture.nodes[low]
        lists = Lists(log_like, found, mixture.nodes, node, width, sizes)
        return like, lists.failures(), found.p_coeval

    def _with_product(self, stars: Any, group: np.ndarray, count: int) -> np.ndarray:
        total = np.zeros((count, STORED_CELLS + 3))
        size = batches.batch_size(_STARS_PER_BATCH)
        for case, rows in self.likelihood.by_case(stars):
            evaluate = partial(self._floored, case)
            for part in np.split(rows, range(size, len(rows), size)):
                by_star = map_batches(evaluate, take(stars, part), _STARS_PER_BATCH, axis=0)
                groups, add_up = group_sums(group[part])
                total[groups] += add_up @ by_star.astype(float)
        total -= total[:, 1:-2].max(1, keepdims=True)
        return np.exp(np.minimum(total, 1)).astype(np.float32)

    def _floored(self, case: Any, stars: Any) -> Array:
        log_like = self.likelihood.log_density(self._tables, stars, case)
        return jnp.logaddexp(log_like, jnp.log(self._floor))

    def _summarise(self, like: np.ndarray) -> Summary[np.ndarray]:
        def evaluate(posterior: Array) -> Summary:
            return summarise(posterior, self._axis)[0]

        return map_batches(evaluate, like * np.asarray(self._axis.prior), _GROUPS_PER_BATCH)


def _blur(systematic: tuple[tuple[float, float], ...], log_age: np.ndarray) -> Array | None:
    """(nodes, nodes): from the likelihood of a group's age by the clock to that of its true age."""
    if not systematic:
        return None
    sigma = np.interp(log_age, *np.transpose(systematic))[:, None]
    step = log_age[1] - log_age[0]
    # Reflecting at the ends of the range keeps a flat likelihood flat, and so a limit a limit.
    images = (log_age, 2 * log_age[0] + step - log_age, 2 * log_age[-2] - step - log_age)
    kernels = (np.exp(-0.5 * ((image[:, None] - log_age) / sigma) ** 2) for image in images)
    blur = sum(kernels) * step / sigma
    blur[[0, -2, -1]] = 0
    return to_device(np.where(blur > 1e-12, blur, 0))
