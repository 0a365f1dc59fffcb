"""Age posteriors of stars that have several clocks: the joint one, and each clock's own."""

from collections.abc import Collection
from functools import partial, reduce
from operator import mul
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.inference.age_grid import Distribution
from starclock.inference.batches import map_batches, take
from starclock.inference.joint import (
    JointCase,
    JointLikelihood,
    JointStars,
    Readings,
    over_offsets,
    product,
)
from starclock.inference.kernels import compiled, single_precision
from starclock.inference.settings import StarSettings
from starclock.inference.stars import Grid
from starclock.inference.summary import Summary, summarise

MAX_TENSION = 3.0
"""Sigmas, beyond which clocks disagree."""
_CELLS_AND_BATCH = (76, 4096), (312, 256)
_MAX_ROUGHNESS = 0.8


class JointAges(NamedTuple):
    """Results with stars on the last axis."""

    summary: Summary
    own: dict[int, Any]
    """By its number, the quantiles of each clock that was asked for alone."""
    tension: Any
    """The sigmas by which the clocks miss the age that suits them all best."""


class _JointGrid(Grid):
    _likelihood: JointLikelihood

    def date(
        self, case: JointCase, alone: Collection[int], stars: JointStars
    ) -> tuple[JointAges, Array]:
        tables, prior, plain = self._tables, self._prior, self.axis._replace(systematic=None)
        found = self._likelihood.readings(tables, stars, case)
        blurred = self._likelihood.blurred(tables, found, case)
        tension = _tension(blurred)
        summary, rough = summarise(product(found, tables.widths, prior), plain)
        if self.axis.systematic is not None:
            has_branches = any(self._likelihood.parts[n].has_branches for n, _ in case.cases)
            bounded, _ = summarise(product(blurred, tables.widths, prior), self.axis, has_branches)
            ages = _settled(bounded.ages_myr, summary.ages_myr, tension)
            summary = summary._replace(ages_myr=ages, kind=bounded.kind)
        own = {
            number: summarise(_alone(each.like, prior), plain)[0].quantiles
            for (number, _), each in zip(case.cases, found, strict=True)
            if number in alone
        }
        return JointAges(summary, own, tension), rough


@compiled
def _settled(bounded: Array, plain: Array, tension: Array) -> Array:
    """Where the clocks disagree, the peak is the posterior's own, if that is within the bounds.

    Blurred, they may meet at an age that none of them gives.
    """
    (peak, low, high), mode = bounded, plain[0]
    is_moved = (tension > MAX_TENSION) & (low <= mode) & (mode <= high)
    return bounded.at[0].set(jnp.where(is_moved, mode, peak))


@compiled
def _alone(like: Array, prior: Array) -> Array:
    return over_offsets(like) * prior


@compiled
def _tension(found: list[Readings]) -> Array:
    together = over_offsets(reduce(mul, (each.like for each in found))).max(1)
    apart = reduce(mul, (over_offsets(each.like).max(1) for each in found))
    return jnp.sqrt(2 * jnp.maximum(jnp.log(apart / together), 0))


class JointPosteriors:
    """On a coarse grid and then, where that is too coarse, on a fine one."""

    def __init__(
        self, likelihood: JointLikelihood, settings: StarSettings, prior: Distribution | None = None
    ) -> None:
        self._likelihood, chosen = likelihood, prior or settings.prior
        self._grids = {n: _JointGrid(likelihood, settings, chosen, c) for c, n in _CELLS_AND_BATCH}

    @single_precision
    def date(self, stars: JointStars, where: np.ndarray, alone: Collection[int] = ()) -> JointAges:
        """The ages of the stars `where` is true; `alone` has the numbers of some clocks."""
        count = len(where)
        own = {number: Summary.empty(count).quantiles for number in alone}
        ages = JointAges(Summary.empty(count), own, np.zeros(count, np.float32))
        stars = self._likelihood.prepare(stars)
        for case, every in self._likelihood.by_case(stars, where):
            rows = every
            for size, grid in self._grids.items():
                some = size // 4 if case.has_teff_err else size
                found, rough = map_batches(partial(grid.date, case, alone), take(stars, rows), some)
                wholes = ages._replace(own={number: own[number] for number in found.own})
                for whole, part in zip(*map(jax.tree.leaves, (wholes, found)), strict=True):
                    whole[..., rows] = part
                if not (rows := rows[~(rough <= _MAX_ROUGHNESS)]).size:
                    break
        return ages
