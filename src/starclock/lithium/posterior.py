"""Age posteriors of single stars.

Every star is first evaluated on a coarse grid, which resolves nearly all of them. The few that are
too narrow for it, or that underflow, are evaluated again on a fine grid in logarithms.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.lithium.batches import LANES, batch_size, compiled, map_batches
from starclock.lithium.depletion import Depletion
from starclock.lithium.envelope import Envelope
from starclock.lithium.likelihood import (
    Case,
    Tables,
    by_case,
    likelihood,
    log_likelihood,
    to_device,
)
from starclock.lithium.model import LithiumModel
from starclock.lithium.settings import StarSettings
from starclock.lithium.stars import Stars
from starclock.lithium.summary import (
    STORED_CELLS,
    Axis,
    Summary,
    cell_centres,
    nodes,
    prior_density,
    summarise,
)

_CHUNK = 256_000
_COARSE_CELLS, _COARSE_BATCH = 76, 4000
_FINE_CELLS, _FINE_BATCH = 312, 240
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
    prior: Array

    @classmethod
    def of(cls, model: LithiumModel, settings: StarSettings, cells: int) -> "_Grid":
        log_age = nodes(settings, cells, model.plateau_log_age)
        padded = np.pad(log_age, (0, -len(log_age) % LANES), "edge")
        prior = to_device(prior_density(settings.prior, padded))
        return cls(Tables.of(model, padded), Axis.of(settings, log_age, settings.prior), prior)


def _coarse_posterior(grid: _Grid, stars: Stars, case: Case) -> Array:
    """(stars, nodes)."""
    return likelihood(grid.tables, stars, case, grid.prior)


def _fine_posterior(grid: _Grid, stars: Stars, case: Case) -> Array:
    """(stars, nodes), safe from underflow."""
    return _from_logs(log_likelihood(grid.tables, stars, case), grid.prior)


@compiled
def _from_logs(log_like: Array, prior: Array) -> Array:
    return jnp.exp(log_like - log_like.max(1, keepdims=True)) * prior


class StarClock:
    """Dates single stars with one model and prior."""

    def __init__(self, model: LithiumModel, settings: StarSettings | None = None) -> None:
        self.model = model
        self.settings = settings or StarSettings()
        self._coarse = _Grid.of(model, self.settings, _COARSE_CELLS)
        self._fine = _Grid.of(model, self.settings, _FINE_CELLS)
        self._depletion = Depletion(model)
        self._envelope = Envelope(model, self.settings)
        mean, variance = model.at_ages(cell_centres(self.settings, _COARSE_CELLS))
        steps = np.abs(np.diff(mean)) / np.sqrt(np.maximum(variance[:, 1:], variance[:, :-1]))
        self._too_steep = bool(steps.max() > _MAX_SIGMA_PER_CELL)

    def date(self, stars: Stars, where: np.ndarray | None = None) -> StarAges:
        """The ages of `stars`, or of those `where` is true. Their measurements must be finite."""
        count = len(stars.teff)
        ages = StarAges(Summary.empty(count), np.zeros(count, bool))
        for start in range(0, count, size := batch_size(_CHUNK)):
            part = slice(start, start + size)
            chosen = np.ones(len(stars.teff[part]), bool) if where is None else where[part]
            ages.inconsistent[part] = self._envelope.excludes(stars.take(part), chosen)
            summary = Summary(*(column[..., part] for column in ages.summary))
            self._date(self._depletion.censor(stars.take(part)), chosen, summary)
        return ages

    def posteriors(self, stars: Stars) -> np.ndarray:
        """Probability per dex at `summary.cell_centres`, of shape (stars, cells)."""
        grid = _Grid.of(self.model, self.settings, STORED_CELLS)
        stars = self._depletion.censor(stars)
        density = np.empty((len(stars.teff), STORED_CELLS), np.float32)
        for case, rows in by_case(stars):
            evaluate = partial(_fine_posterior, grid, case=case)
            posterior = map_batches(evaluate, stars.take(rows), batch_size(_FINE_BATCH), axis=0)
            density[rows] = posterior[:, 1 : STORED_CELLS + 1]
        return density / (density.sum(1, keepdims=True) * np.asarray(grid.axis.step))

    def _date(self, stars: Stars, chosen: np.ndarray, into: Summary) -> None:
        for case, rows in by_case(stars, chosen):
            some = slice(None) if len(rows) == len(chosen) else rows  # which copies nothing
            coarse = partial(_summarise, _coarse_posterior, self._coarse, case)
            summary, roughness = map_batches(coarse, stars.take(some), batch_size(_COARSE_BATCH))
            _store(into, some, summary)
            rows = rows[~(roughness <= _MAX_ROUGHNESS) | self._too_steep]
            if rows.size:
                fine = partial(_summarise, _fine_posterior, self._fine, case)
                _store(into, rows, map_batches(fine, stars.take(rows), batch_size(_FINE_BATCH))[0])


def _summarise(posterior: Callable, grid: _Grid, case: Case, stars: Stars) -> tuple[Summary, Array]:
    return summarise(posterior(grid, stars, case), grid.axis)


def _store(target: Summary, where: np.ndarray | slice, values: Summary) -> None:
    for column, part in zip(target, values, strict=True):
        for row, source in zip(np.atleast_2d(column), np.atleast_2d(part), strict=True):
            row[where] = source
