"""Masses, ages and SHAP values of any number of stars."""

from typing import Any, NamedTuple

import numpy as np

from starclock.clocks.mass.ages import Ages, MassToAge
from starclock.clocks.mass.attribution import shap_weights
from starclock.clocks.mass.forest import Features, columns_of
from starclock.clocks.mass.intake import OBSERVED
from starclock.clocks.mass.model import MassModel
from starclock.clocks.mass.region import Region
from starclock.clocks.mass.rows import STARS_PER_BATCH
from starclock.clocks.mass.samples import LEVELS
from starclock.clocks.mass.tracks import Place
from starclock.clocks.mass.weighing import Weigher, shap_values
from starclock.inference.batches import map_batches
from starclock.inference.kernels import to_device
from starclock.inference.settings import KINDS

_UNCONSTRAINED = KINDS.index("unconstrained")


class Masses(NamedTuple):
    """Results with stars on the last axis; NaN where there is none."""

    mode: np.ndarray
    mean: np.ndarray
    quantiles: np.ndarray
    refused: np.ndarray
    """Outside the model's `Region`."""
    beyond_range: np.ndarray
    """Past the least or the greatest training value of a feature, if only just."""
    shap: np.ndarray
    """(features, stars), or (0, stars) if the model has no SHAP values."""
    ages: Ages[np.ndarray]


class MassPosteriors:
    """One model, with the regions that it holds for, and one grid of isochrones."""

    def __init__(self, model: MassModel, regions: dict[int, Region], to_age: MassToAge) -> None:
        self.model, self._regions, self._to_age = model, regions, to_age
        self._weighers: dict[int, Weigher] = {}

    def samples(self, stars: Features, subset: int) -> np.ndarray:
        """(stars, samples), sorted: the posteriors of stars that have the features in `subset`."""
        weigher, stars = self._weigher(subset), self._with_errors(stars).only(subset)
        logs = map_batches(lambda some: weigher.posterior(some).log_samples, stars, STARS_PER_BATCH)
        return np.exp(np.asarray(logs).T)

    def estimate(
        self, stars: Features, observed: np.ndarray, scaled_feh: np.ndarray, where: np.ndarray
    ) -> Masses:
        """Results for the stars `where` is true, which have all but the optional features.

        `observed` is (3, stars): Teff, log g and [Fe/H]. A star that lacks one gets no age.
        The isochrones are read at `scaled_feh`, which allows for alpha enhancement.
        """
        model, (count, width) = self.model, stars.values.shape

        def blank(*shape: int) -> np.ndarray:
            return np.full((*shape, count), np.nan, np.float32)

        has_age, (teff, logg, _) = ~np.isnan(observed).any(0), observed
        ages = Ages(blank(len(LEVELS)), blank(3), np.full(count, _UNCONSTRAINED, np.int8))
        shap = blank(width * model.settings.shap)
        beyond = ((stars.values < model.lowest) | (stars.values > model.highest)).any(1) & where
        result = Masses(blank(), blank(), blank(len(LEVELS)), where.copy(), beyond, shap, ages)
        context = observed[[OBSERVED.index(name) for name in model.context]].T

        subsets = (~np.isnan(stars.values) * (1 << np.arange(width, dtype=np.uint64))).sum(1)
        for subset in np.unique(subsets[where]).tolist():
            these = np.flatnonzero(where & (subsets == subset))
            # An optional feature can put a star outside, but never bring it back in.
            for judged in {subset, min(self._regions)}:
                values = stars.values.take(these, axis=0)[:, columns_of(judged)]
                these = these[self._regions[judged].holds(np.hstack([values, context[these]]))]
            result.refused[these] = False
            if (rows := these[has_age[these]]).size:
                place = self._to_age.tracks.place(teff[rows], logg[rows], scaled_feh[rows])
                self._fill(result, rows, stars, subset, place)
            if (rows := these[~has_age[these]]).size:
                self._fill(result, rows, stars, subset, None)
        return result

    def _fill(
        self, result: Masses, rows: np.ndarray, stars: Features, present: int, place: Place | None
    ) -> None:
        """Write the results of `rows`, which have the features `present`; with a `place`, ages."""
        others, weights = [], None
        if self.model.settings.shap:
            others = [s for s in self.model.predictors if s | present == present != s]
            weights = to_device(shap_weights([0, present, *others], len(result.shap))[:, 1:])

        def batch(inputs: tuple[Features, Place | None]) -> list[Any]:
            some, place = inputs
            logs, mode, mean, quantiles = self._weigher(present).posterior(some.only(present))
            found = [mode, mean, quantiles]
            if weights is not None:
                means = [mean, *(self._weigher(s).mean(some.only(s)) for s in others)]
                found.append(shap_values(weights, self.model.baseline, means))
            return found if place is None else [*found, *self._to_age.date(logs, place)]

        columns = [result.mode, result.mean, result.quantiles]
        columns += [result.shap] * (weights is not None) + [*result.ages] * (place is not None)
        found = map_batches(batch, (self._with_errors(stars.take(rows)), place), STARS_PER_BATCH)
        for column, values in zip(columns, found, strict=True):
            column[..., rows] = values

    def _weigher(self, subset: int) -> Weigher:
        if subset not in self._weighers:
            predictor = self.model.predictors[subset]
            self._weighers[subset] = Weigher(predictor, self.model.systematic_error)
        return self._weighers[subset]

    def _with_errors(self, stars: Features) -> Features:
        errors = np.where(stars.errors >= 0, stars.errors, self.model.typical_errors)
        return stars._replace(errors=errors)
