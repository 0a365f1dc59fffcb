"""Age posteriors of groups of coeval stars."""

__lazy_modules__ = ["scipy.ndimage"]

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.ndimage import gaussian_filter1d

from starclock.inference import batches
from starclock.inference.age_grid import STORED_CELLS, Axis, error_density, nodes
from starclock.inference.batches import GROUPS_PER_BATCH, map_batches, take
from starclock.inference.kernels import single_precision, times, to_device
from starclock.inference.likelihood import Likelihood
from starclock.inference.mixture import Listing, Mixture
from starclock.inference.settings import GroupSettings, Systematic
from starclock.inference.summary import Summary, summarise
from starclock.inference.two_ages import TwoAges, part, spanning

FLOOR = 1e-12
"""Added to each star's likelihood in the plain product, as in Jeffries et al. (2023)."""

_STARS_PER_BATCH = 128


class GroupAges(NamedTuple):
    """Results with groups on the last axis, except where a shape is given."""

    summary: Summary[np.ndarray]
    """With the model's systematic error, if it has one."""
    statistical: Summary[np.ndarray]
    posterior: np.ndarray
    """(groups, cells): probability per dex at `cell_centres`."""
    two_ages: TwoAges
    p_group: np.ndarray
    """The probability that the list has a group at all, which the other results assume."""
    chi2_reduced: np.ndarray
    p_coeval: np.ndarray
    """(stars,)."""


class GroupFit(NamedTuple):
    """Likelihoods of (groups, ages), and the probabilities of `GroupAges`."""

    statistical: np.ndarray
    like: np.ndarray
    """With the systematic error."""
    p_group: np.ndarray
    p_coeval: np.ndarray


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
            prior = np.pad(np.asarray(self._axis.prior)[1:-2], (1, 2))
            self._mixture = Mixture(likelihood, log_age, prior / prior.sum())
        else:
            self._axis = self._axis._replace(systematic=None)
            self._tables = likelihood.tabulate(log_age)

    def date(
        self,
        stars: Any,
        group: np.ndarray,
        p_member: np.ndarray | None = None,
        count: int | None = None,
        counts: np.ndarray | bool = True,
    ) -> GroupAges:
        """The ages of `count` groups. `group` gives each star's, from 0, in ascending order.

        `p_member` and `counts` are as in `Listing`. Memory is some 50 kB a group, so
        pass a few thousand groups at a time.
        """
        p_member = np.full(len(group), np.nan) if p_member is None else p_member
        listing = Listing(group, p_member, counts)
        return self.ages(
            self.fit(stars, listing, group[-1] + 1 if count is None else count), stars, listing
        )

    @single_precision
    def fit(self, stars: Any, listing: Listing, count: int) -> GroupFit:
        """The first half of `date`."""
        prepared, (group, p_member, counts) = self.likelihood.prepare(stars), listing
        if self.settings.group_method == "mixture":
            like, p_group, p_coeval = self._mixture.fit(prepared, listing, count)
        else:
            p_group, p_coeval = np.ones(count), (p_member != 0).astype(np.float32)
            used = (p_coeval > 0) & counts
            like = self._with_product(take(prepared, used), group[used], count)
        if self._blur is None:
            return GroupFit(like, like, p_group, p_coeval)
        wider = self._with_shared_error(like.copy(), self.likelihood.shared_error(stars), group)
        # Not in NumPy, whose idle threads would spin for longer than the work takes.
        wider = map_batches(partial(times, b=self._blur), wider, GROUPS_PER_BATCH, axis=0)
        return GroupFit(like, wider, p_group, p_coeval)

    @single_precision
    def ages(self, fit: GroupFit, stars: Any, listing: Listing) -> GroupAges:
        """The second half."""
        (*_, p_group, p_coeval), (group, _, counts) = fit, listing
        prior, count = np.asarray(self._axis.prior), len(p_group)
        statistical = summary, two = self._summarise(posterior := fit.statistical * prior)
        if fit.like is not fit.statistical:
            summary, two = self._summarise(posterior := fit.like * prior)
        if any(len(errors) > 2 for errors in self.likelihood.systematic):
            # A lopsided error leaves the median in place, but drags the peak to its steep side.
            (peak, low, high), own = summary.ages_myr, statistical[0].ages_myr[0]
            np.copyto(peak, own, where=(low < own) & (own < high) & np.isnan(two.weights[0]))
        posterior = posterior[:, 1:-2]
        start, step = np.asarray(self._axis.start), np.asarray(self._axis.step)
        best = start + step * (posterior.argmax(1) + 0.5).astype(np.float32)
        posterior /= posterior.sum(1, keepdims=True) * step

        squares = self.likelihood.squared_residuals(stars, best[group])
        weight, squares = p_coeval * counts * ~np.isnan(squares), np.nan_to_num(squares)
        with np.errstate(invalid="ignore"):
            chi2 = np.bincount(group, weight * squares, count) / np.bincount(group, weight, count)
        return GroupAges(summary, statistical[0], posterior, two, p_group, chi2, p_coeval)

    def _with_shared_error(self, like: np.ndarray, error: np.ndarray, group: np.ndarray) -> Any:
        cells = np.zeros(len(like))
        np.maximum.at(cells, group, error / np.asarray(self._axis.step))
        for row in np.flatnonzero(cells > 1):
            like[row, 1:-2] = gaussian_filter1d(like[row, 1:-2], cells[row])
        return like

    def _with_product(self, stars: Any, group: np.ndarray, count: int) -> np.ndarray:
        total = np.zeros((count, STORED_CELLS + 3))
        size = batches.batch_size(_STARS_PER_BATCH)
        for case, rows in self.likelihood.by_case(stars):
            evaluate = partial(self._floored, case)
            for some in np.split(rows, range(size, len(rows), size)):
                by_star = map_batches(evaluate, take(stars, some), _STARS_PER_BATCH, axis=0)
                groups, starts = np.unique(group[some], return_index=True)
                total[groups] += np.add.reduceat(by_star, starts, dtype=float)
        total -= total[:, 1:-2].max(1, keepdims=True)
        return np.exp(np.minimum(total, 1)).astype(np.float32)

    def _floored(self, case: Any, stars: Any) -> Array:
        log_like = self.likelihood.log_density(self._tables, stars, case)
        return jnp.logaddexp(log_like, jnp.log(self._floor))

    def _summarise(self, posterior: np.ndarray) -> tuple[Summary[np.ndarray], TwoAges]:
        (rows, parts), count = part(posterior), len(posterior)
        every = np.concatenate([posterior, *parts])  # together, they pad only one batch
        found: Any = map_batches(
            lambda some: summarise(some, self._axis)[0], every, GROUPS_PER_BATCH
        )
        summary, young, old = (
            Summary[np.ndarray]._make(column[..., start:stop] for column in found)
            for start, stop in pairwise(np.cumsum([0, count, len(rows), len(rows)]))
        )
        two = TwoAges(*np.full((2, 2, len(posterior)), np.nan, np.float32))
        if rows.size:
            mass = parts[..., 1:-2].sum(2)
            two.ages_myr[:, rows] = 10 ** (np.array([young.quantiles[2], old.quantiles[2]]) - 6)
            two.weights[:, rows], summary.multimodal[rows] = mass / mass.sum(0), True
            if self._axis.systematic is not None:
                spanned = spanning(young, old, mass[0] > mass[1])
                summary.ages_myr[:, rows], summary.kind[rows] = spanned
        return summary, two


def _blur(systematic: Systematic, log_age: np.ndarray) -> Array | None:
    """(nodes, nodes): from the likelihood of a group's age by the clock to that of its true age."""
    if not systematic:
        return None
    step = log_age[1] - log_age[0]
    # Reflecting at the ends of the range keeps a flat likelihood flat, and so a limit a limit.
    images = (log_age, 2 * log_age[0] + step - log_age, 2 * log_age[-2] - step - log_age)
    blur = step * sum(error_density(systematic, log_age, image) for image in images)
    blur[[0, -2, -1]] = 0
    return to_device(np.where(blur > 1e-12, blur, 0))
