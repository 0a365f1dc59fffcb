"""Fitting a mass model: the split, a forest for each set of features, and their correction."""

from typing import NamedTuple

import numpy as np

from starclock.clocks.mass.correction import Correction
from starclock.clocks.mass.forest import Features
from starclock.clocks.mass.growth import grow
from starclock.clocks.mass.mixture import region_around
from starclock.clocks.mass.model import MassModel, Predictor
from starclock.clocks.mass.region import Region
from starclock.clocks.mass.settings import ForestSettings
from starclock.clocks.mass.walk import tree_samples

TRAINING, VALIDATION, TEST = range(3)
_MOST = 0.9
"""The share of the stars that must have Teff, log g or [Fe/H] for it to bound the model."""


class Labelled(NamedTuple):
    """Stars of known mass. Missing features and errors are NaN."""

    features: Features
    mass: np.ndarray
    mass_err: np.ndarray
    part: np.ndarray
    """`TRAINING`, `VALIDATION` or `TEST`."""
    observed: dict[str, np.ndarray]
    """Teff, log g and [Fe/H], whether or not they are features."""


def split(count: int, settings: ForestSettings) -> np.ndarray:
    """A random part for each of `count` stars."""
    place = (np.random.default_rng(settings.seed).permutation(count) + 0.5) / count
    edges = 1 - settings.test_fraction - np.array([settings.validation_fraction, 0])
    return np.searchsorted(edges, place)


def typical(errors: np.ndarray) -> np.ndarray:
    """The median of each column's errors, or 0 if it has none."""
    return np.array([np.median(e[e >= 0]) if (e >= 0).any() else 0.0 for e in errors.T])


def fit_predictor(stars: Labelled, subset: int, settings: ForestSettings) -> Predictor:
    """The forest of the features in the bit mask `subset`, calibrated on the validation stars."""
    trained = stars.part == TRAINING
    errors = np.column_stack([stars.features.errors, stars.mass_err])
    errors = np.where(errors >= 0, errors, typical(errors[trained]))
    features = Features(stars.features.values, errors[:, :-1]).only(subset)
    complete = ~np.isnan(features.values).any(1)
    rows, checks = complete & trained, complete & (stars.part == VALIDATION)
    trees = settings.trees if settings.predicts_with(subset) else settings.shap_trees
    labels = stars.mass[rows], errors[rows, -1]
    rng = np.random.default_rng([settings.seed, subset])
    forest = grow(features.take(rows), *labels, trees, settings.leaf_size, rng)
    samples = tree_samples(forest, features.take(checks))
    return Predictor(forest, Correction.fit(samples, features.values[checks], stars.mass[checks]))


def fit_region(stars: Labelled, subset: int, context: tuple[str, ...]) -> Region:
    """That of the stars with the features in the bit mask `subset`, over those and `context`."""
    observed = (stars.observed[name] for name in context)
    values = np.column_stack([stars.features.only(subset).values, *observed])
    complete = ~np.isnan(values).any(1)
    trained, checks = (values[complete & (stars.part == part)] for part in (TRAINING, VALIDATION))
    return region_around(trained, checks, np.quantile(trained, [0, 1], axis=0))


def fit(stars: Labelled, settings: ForestSettings, predictors: dict | None = None) -> MassModel:
    """The model with these `predictors`, one for each of `settings.subsets()`, or with new ones."""
    predictors = predictors or {s: fit_predictor(stars, s, settings) for s in settings.subsets()}
    trained = stars.part == TRAINING
    values, errors = stars.features.take(trained)
    ranges = np.nanmin(values, 0).tolist(), np.nanmax(values, 0).tolist()
    # A forest that is blind to Teff and log g would give a dwarf the mass of a giant.
    complete = trained & ~np.isnan(stars.features.values).any(1)
    context = tuple(
        name
        for name, known in stars.observed.items()
        if name not in settings.features and np.isfinite(known[complete]).mean() >= _MOST
    )
    regions = {s: fit_region(stars, s, context) for s in filter(settings.predicts_with, predictors)}
    baseline = float(stars.mass[trained].mean())
    return MassModel(
        settings, predictors, typical(errors).tolist(), *ranges, baseline, regions, context
    )
