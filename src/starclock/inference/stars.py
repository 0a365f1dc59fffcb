"""Age posteriors of single stars.

Every star is first evaluated on a coarse grid, which resolves nearly all of them. The few that are
too narrow for it, or that underflow, are evaluated again on a fine grid in logarithms.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.inference import batches
from starclock.inference.age_grid import (
    STORED_CELLS,
    Axis,
    Distribution,
    cell_centres,
    nodes,
    padded,
    prior_at_nodes,
)
from starclock.inference.batches import (
    count_of,
    in_strips,
    map_batches,
    map_strips,
    quickest_index,
    take,
)
from starclock.inference.kernels import compiled, single_precision, to_device
from starclock.inference.likelihood import Likelihood
from starclock.inference.settings import StarSettings
from starclock.inference.summary import Summary, summarise

_CHUNK = 256_000
_COARSE_CELLS, _COARSE_BATCH = 76, 4096
_FINE_CELLS, _FINE_BATCH = 312, 256
_MAX_ROUGHNESS = 0.5
"""Up to this, the coarse grid's quantiles are within 0.003 dex of the exact ones."""
_MAX_SIGMA_PER_CELL = 2.0
"""A model whose mean moves faster than this could hide a whole mode between coarse cells."""


class StarAges(NamedTuple):
    """Results with stars on the last axis."""

    summary: Summary[np.ndarray]
    inconsistent: np.ndarray


class Grid:
    """A likelihood and the prior on some cells of age. Posteriors are (stars, nodes)."""

    def __init__(
        self, likelihood: Likelihood, settings: StarSettings, prior: Any, cells: int
    ) -> None:
        log_age = nodes(settings, cells, likelihood.plateau_log_age)
        self._likelihood, self._tables = likelihood, likelihood.tabulate(padded(log_age))
        self._prior = to_device(padded(prior_at_nodes(prior, log_age)))
        self.axis = Axis.of(settings, log_age, prior, likelihood.systematic)

    def directly(self, case: Any, stars: Any) -> tuple[Summary, np.ndarray]:
        """The summaries and the roughness of any number of stars."""
        likelihood, tables, prior = self._likelihood, self._tables, self._prior
        if likelihood.is_light(case):
            kernel = partial(_at_once, type(likelihood), case, tables, prior, self.axis)
            return map_strips(kernel, stars, _COARSE_BATCH)

        def posterior(some: Any) -> Array:
            return likelihood.density(tables, some, case, prior)

        return self._summarise(posterior, stars, _COARSE_BATCH)

    def by_logs(self, case: Any, stars: Any) -> Summary:
        """The summaries of stars that may underflow."""
        return self._summarise(partial(self.posterior, case), stars, _FINE_BATCH)[0]

    def posterior(self, case: Any, stars: Any) -> Array:
        """Of one batch, from logarithms."""
        return _from_logs(self._likelihood.log_density(self._tables, stars, case), self._prior)

    def _summarise(self, posterior: Callable, stars: Any, size: int) -> tuple[Summary, np.ndarray]:
        summary = partial(summarise, axis=self.axis, has_branches=self._likelihood.has_branches)
        return map_batches(lambda some: summary(posterior(some)), stars, size)


@compiled
def _from_logs(log_like: Array, prior: Array) -> Array:
    return jnp.exp(log_like - log_like.max(1, keepdims=True)) * prior


@partial(compiled, static_argnames=("kind", "case"))
def _at_once(
    kind: Any, case: Any, tables: Any, prior: Array, axis: Axis, stars: Any, count: Array
) -> Any:
    def date(some: Any) -> Any:
        return summarise(kind.density(tables, some, case, prior), axis, kind.has_branches)

    return in_strips(date, stars, count)


class StarPosteriors:
    """Dates single stars with one likelihood and prior."""

    def __init__(
        self,
        likelihood: Likelihood,
        settings: StarSettings = StarSettings(),
        prior: Distribution | None = None,
    ) -> None:
        self.likelihood, self.settings = likelihood, settings
        self.prior = prior or settings.prior
        self._grid = partial(Grid, likelihood, settings, self.prior)
        self._coarse = self._grid(_COARSE_CELLS)
        self._outliers = likelihood.outliers(settings)
        steps = likelihood.pace(cell_centres(settings, _COARSE_CELLS), with_errors=False)
        self._too_steep = bool(steps.max() > _MAX_SIGMA_PER_CELL)

    @cached_property
    def _fine(self) -> Grid:
        return self._grid(_FINE_CELLS)

    def date(self, stars: Any, where: np.ndarray | None = None) -> StarAges:
        """The ages of `stars`, or of those `where` is true. Their measurements must be finite."""
        where = np.ones(count_of(stars), bool) if where is None else where
        return StarAges(self.summaries(stars, where), self.inconsistent(stars, where))

    @single_precision
    def inconsistent(self, stars: Any, where: np.ndarray) -> np.ndarray:
        """Which of the stars `where` is true fit no age."""
        return self._outliers(stars, where)

    @single_precision
    def summaries(self, stars: Any, where: np.ndarray) -> Summary[np.ndarray]:
        """Of the stars `where` is true."""
        found = Summary.empty(count := count_of(stars))
        for start in range(0, count, size := batches.batch_size(_CHUNK)):
            part = slice(start, start + size)
            summary = Summary(*(column[..., part] for column in found))
            self._date(self.likelihood.prepare(take(stars, part)), where[part], summary)
        return found

    @single_precision
    def densities(self, stars: Any, where: np.ndarray | None = None) -> np.ndarray:
        """Probability per dex at `cell_centres`, of shape (stars, cells), or (`where`, cells)."""
        grid = self._grid(STORED_CELLS)
        stars = self.likelihood.prepare(stars if where is None else take(stars, where))
        density = np.empty((count_of(stars), STORED_CELLS), np.float32)
        for case, rows in self.likelihood.by_case(stars):
            evaluate = partial(grid.posterior, case)
            posterior = map_batches(evaluate, take(stars, rows), _FINE_BATCH, axis=0)
            density[rows] = posterior[:, 1 : STORED_CELLS + 1]
        return density / (density.sum(1, keepdims=True) * np.asarray(grid.axis.step))

    def _date(self, stars: Any, chosen: np.ndarray, into: Summary) -> None:
        for case, rows in self.likelihood.by_case(stars, chosen):
            some = quickest_index(rows, len(chosen))
            summary, rough = self._coarse.directly(case, take(stars, some))
            _store(into, some, summary)
            rows = rows[~(rough <= _MAX_ROUGHNESS) | self._too_steep]
            if rows.size:
                _store(into, rows, self._fine.by_logs(case, take(stars, rows)))


def _store(target: Summary, where: np.ndarray | slice, values: Summary) -> None:
    for column, part in zip(target, values, strict=True):
        for row, source in zip(np.atleast_2d(column), np.atleast_2d(part), strict=True):
            row[where] = source
