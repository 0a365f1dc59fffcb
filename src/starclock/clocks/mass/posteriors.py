"""Masses, ages and SHAP values of any number of stars."""

from typing import NamedTuple

import numpy as np

from starclock.clocks.mass.ages import Ages, MassToAge
from starclock.clocks.mass.attribution import shap_values
from starclock.clocks.mass.forest import Features
from starclock.clocks.mass.intake import OBSERVED
from starclock.clocks.mass.model import MassModel
from starclock.clocks.mass.samples import mode, quantiles, widened
from starclock.inference.settings import KINDS, PERCENTILES
from starclock.stellar_models.mist import Isochrones

LEVELS = np.array(PERCENTILES) / 100
_BATCH = 6000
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
    ages: Ages


class MassPosteriors:
    """One model and one grid of isochrones."""

    def __init__(self, model: MassModel, isochrones: Isochrones) -> None:
        self.model = model
        self._to_age = MassToAge(isochrones, model.settings.label_kind)

    def samples(self, stars: Features, subset: int) -> tuple[np.ndarray, np.ndarray]:
        """Sorted posterior samples, and the mean, of stars that have the features in `subset`."""
        forest, correction = self.model.predictors[subset]
        stars = self._with_errors(stars).only(subset)
        raw = forest.samples(stars)
        samples, error = correction.apply(raw, stars.values), self.model.systematic_error
        return widened(samples, error) if error else samples, correction.mean(raw, stars.values)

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

        has_age = ~np.isnan(observed).any(0)
        ages = Ages(blank(len(LEVELS)), blank(3), np.full(count, _UNCONSTRAINED, np.int8))
        shap = blank(width * model.settings.shap)
        beyond = ((stars.values < model.lowest) | (stars.values > model.highest)).any(1) & where
        result = Masses(blank(), blank(), blank(len(LEVELS)), where.copy(), beyond, shap, ages)
        context = observed[[OBSERVED.index(name) for name in model.context]].T

        subsets = (~np.isnan(stars.values) * (1 << np.arange(width, dtype=np.uint64))).sum(1)
        for subset in np.unique(subsets[where]).tolist():
            these = np.flatnonzero(where & (subsets == subset))
            # An optional feature can put a star outside, but never bring it back in.
            for judged in {subset, min(model.regions)}:
                values = np.hstack([stars.take(these).only(judged).values, context[these]])
                these = these[model.regions[judged].holds(values)]
            result.refused[these] = False
            for rows in (these[start : start + _BATCH] for start in range(0, len(these), _BATCH)):
                samples, mean = self.samples(stars.take(rows), subset)
                result.mode[rows], result.mean[rows] = mode(samples), mean
                result.quantiles[:, rows] = quantiles(samples, LEVELS).T
                if model.settings.shap:
                    shap[:, rows] = self._shap(stars.take(rows), subset, mean).T
                dated = rows[has_age[rows]]
                place = np.vstack([observed[:2, dated], scaled_feh[dated]])
                found = self._to_age.date(samples[has_age[rows]], place, LEVELS)
                for column, values in zip(ages, found, strict=True):
                    column[..., dated] = values
        return result

    def _with_errors(self, stars: Features) -> Features:
        errors = np.where(stars.errors >= 0, stars.errors, self.model.typical_errors)
        return stars._replace(errors=errors)

    def _shap(self, stars: Features, present: int, mean: np.ndarray) -> np.ndarray:
        stars = self._with_errors(stars)
        predictions = {0: np.full(len(mean), self.model.baseline), present: mean}
        for subset, predictor in self.model.predictors.items():
            if subset | present == present != subset:
                predictions[subset] = predictor.mean(stars.only(subset))
        return shap_values(predictions, present, stars.values.shape[1])
