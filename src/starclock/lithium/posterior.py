"""Age posteriors of single stars.

Every star is first evaluated on a coarse grid, which resolves nearly all of them. The few that are
too narrow for it, or far from every isochrone, are evaluated again on a fine grid in logarithms.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.lithium.batches import batch_size, map_batches
from starclock.lithium.likelihood import (
    Case,
    Tables,
    by_case,
    likelihood,
    log_likelihood,
    pick,
    residuals,
    to_device,
)
from starclock.lithium.model import LithiumModel
from starclock.lithium.settings import StarSettings
from starclock.lithium.stars import Stars
from starclock.lithium.summary import STORED_CELLS, Axis, Summary, ages_first, nodes, summarise

SIGMAS_BELOW, SIGMAS_ABOVE = 4.0, 5.0
"""A star this far below or above every isochrone is inconsistent with the model.

There is more room above, where real stars have a tail (fast rotators, Li-rich stars).
"""

_COARSE_CELLS, _COARSE_BATCH = 80, 4000
_FINE_CELLS, _FINE_BATCH = 320, 80
_MAX_ROUGHNESS = 0.5
"""Up to this, the coarse grid's quantiles are within 0.003 dex of the exact ones."""
_MAX_SIGMA_PER_CELL = 2.0
"""A model whose mean moves faster than this could hide a whole mode between coarse cells."""


class StarAges(NamedTuple):
    """Results with stars on the last axis."""

    summary: Summary[np.ndarray]
    inconsistent: np.ndarray


class _Grid(NamedTuple):
    """All that a pass needs of the model and the prior."""

    tables: Tables
    axis: Axis
    depleted: Array
    """By temperature, the equivalent width below which less lithium says nothing more."""
    lowest: Array
    highest: Array
    """By temperature, the range that is consistent with some isochrone even without an error."""

    @classmethod
    def of(cls, model: LithiumModel, settings: StarSettings, cells: int) -> "_Grid":
        log_age = nodes(settings, cells, model.plateau_log_age)
        mean, variance = model.at_ages(log_age)
        lowest = (mean - SIGMAS_BELOW * np.sqrt(variance)).min(1)
        highest = (mean + SIGMAS_ABOVE * np.sqrt(variance)).max(1)
        depleted = model.mean.min(1) if model.trained else np.full(len(mean), -np.inf)
        return cls(
            Tables.of(model, log_age),
            Axis.of(settings, log_age, settings.prior),
            *map(to_device, (depleted, lowest, highest)),
        )

    def floored(self, stars: Stars) -> Stars:
        """Raise equivalent widths to the fully depleted level.

        Below it, a Gaussian favours whichever age has the widest scatter, which is a young one.
        """
        row, _ = self.tables.locate(jnp.asarray(stars.teff))
        liew = jnp.maximum(stars.liew, pick(self.depleted, row))
        return stars._replace(liew=liew)  # type: ignore[arg-type]


@partial(jax.jit, static_argnames="case")
def _coarse_posterior(grid: _Grid, stars: Stars, case: Case) -> tuple[Array, Array]:
    """The posterior, (stars, nodes), and which stars may be inconsistent or underflow."""
    row, _ = grid.tables.locate(jnp.asarray(stars.teff))
    doubtful = pick(grid.lowest, row) > stars.liew
    if not case.is_limit:
        doubtful |= stars.liew > pick(grid.highest, row)
    return likelihood(grid.tables, grid.floored(stars), case) * grid.axis.prior, doubtful


@partial(jax.jit, static_argnames="case")
def _fine_posterior(grid: _Grid, stars: Stars, case: Case) -> tuple[Array, Array]:
    """The posterior, (stars, nodes), safe from underflow, and which stars are inconsistent."""
    residual, variance = residuals(grid.tables, stars, case)
    sigmas = residual * jax.lax.rsqrt(variance)
    inconsistent = sigmas.max((1, 2)) < -SIGMAS_BELOW
    if not case.is_limit:
        inconsistent |= sigmas.min((1, 2)) > SIGMAS_ABOVE
    log_like = log_likelihood(grid.tables, grid.floored(stars), case)
    posterior = jnp.exp(log_like - log_like.max(1, keepdims=True)) * grid.axis.prior
    return posterior, inconsistent


class StarClock:
    """Dates single stars with one model and prior."""

    def __init__(self, model: LithiumModel, settings: StarSettings | None = None) -> None:
        self.model = model
        self.settings = settings or StarSettings()
        self._coarse = _Grid.of(model, self.settings, _COARSE_CELLS)
        self._fine = _Grid.of(model, self.settings, _FINE_CELLS)
        mean, variance = model.at_ages(nodes(self.settings, _COARSE_CELLS, 0)[:-1])
        steps = np.abs(np.diff(mean)) / np.sqrt(np.maximum(variance[:, 1:], variance[:, :-1]))
        self._too_steep = bool(steps.max() > _MAX_SIGMA_PER_CELL)

    def date(self, stars: Stars, where: np.ndarray | None = None) -> StarAges:
        """The ages of `stars`, or of those `where` is true. Their measurements must be finite."""
        count = len(stars.teff)
        ages = StarAges(Summary.empty(count), np.zeros(count, bool))
        for case, rows in by_case(stars, where):
            these = slice(None) if len(rows) == count else rows
            summary, again = map_batches(
                partial(self._coarse_pass, case), stars.take(these), batch_size(_COARSE_BATCH)
            )
            _store(ages.summary, these, summary)
            rows = rows[again | self._too_steep]
            if rows.size:
                summary, ages.inconsistent[rows] = map_batches(
                    partial(self._fine_pass, case), stars.take(rows), batch_size(_FINE_BATCH)
                )
                _store(ages.summary, rows, summary)
        return ages

    def posteriors(self, stars: Stars) -> np.ndarray:
        """Probability per dex at `summary.cell_centres`, of shape (stars, cells)."""
        grid = _Grid.of(self.model, self.settings, STORED_CELLS)
        density = np.empty((len(stars.teff), STORED_CELLS), np.float32)
        for case, rows in by_case(stars):
            evaluate = partial(_fine_posterior, grid, case=case)
            posterior, _ = map_batches(evaluate, stars.take(rows), batch_size(_FINE_BATCH), axis=0)
            density[rows] = posterior[:, 1:-2]
        return density / (density.sum(1, keepdims=True) * np.asarray(grid.axis.step))

    def _coarse_pass(self, case: Case, stars: Stars) -> tuple[Summary, np.ndarray]:
        posterior, doubtful = _coarse_posterior(self._coarse, stars, case)
        summary, roughness = summarise(ages_first(posterior), self._coarse.axis)
        return summary, np.asarray(doubtful) | ~(np.asarray(roughness) <= _MAX_ROUGHNESS)

    def _fine_pass(self, case: Case, stars: Stars) -> tuple[Summary, np.ndarray]:
        posterior, inconsistent = _fine_posterior(self._fine, stars, case)
        return summarise(ages_first(posterior), self._fine.axis)[0], inconsistent


def _store(target: Summary, where: np.ndarray | slice, values: Summary) -> None:
    for column, part in zip(target, values, strict=True):
        for row, source in zip(np.atleast_2d(column), np.atleast_2d(part), strict=True):
            row[where] = source
