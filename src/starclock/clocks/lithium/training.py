"""Training a lithium model: on stars of known age, and on stand-ins where there are none."""

from typing import Any

import numpy as np
from scipy.special import ndtr

from starclock.clocks.lithium import analytic
from starclock.clocks.lithium.model import GRID_TEFF, LithiumModel
from starclock.clocks.lithium.settings import GRID_TEFF_RANGE, LithiumNetwork
from starclock.clocks.lithium.stars import Stars
from starclock.clocks.tabulated.examples import examples_of
from starclock.clocks.tabulated.model import GRID_LOG_AGE
from starclock.clocks.tabulated.stars import KnownAges
from starclock.inference.settings import LOG_AGE_RANGE
from starclock.learning.examples import Examples
from starclock.learning.grid import build_grid
from starclock.learning.network import Ensemble
from starclock.learning.training import Epoch, fit_networks

_ANCHOR_STEP = np.array([200.0, 0.2])
"""Spacing of the anchor points, in K and dex."""
_ANCHOR_REACH = np.array([250.0, 0.25])
"""How far a real star's presence is felt, in K and dex."""


def train(known: KnownAges, settings: LithiumNetwork, **how: Any) -> tuple[Ensemble, list[Epoch]]:
    """Fit networks to the stars that have weight. `how` is as for `fit_networks`."""
    real, knots = examples_of(known, settings, _background)
    return fit_networks(real, anchors(real, settings), knots, settings, is_positive=True, **how)


def build_model(ensemble: Ensemble, draws: int, seed: int, progress: bool = False) -> LithiumModel:
    """The model that is the networks' MC-dropout grid."""
    axes = GRID_TEFF, GRID_LOG_AGE
    (mean, scatter, *spreads), extras = build_grid(ensemble, axes, draws, seed, progress)
    mean = np.maximum(mean, 0) if ensemble.network.is_positive else mean  # a spline overshoots
    return LithiumModel(*axes, mean, scatter, spreads[0], spreads[1], extras, is_smooth=True)


def _background(stars: Stars) -> np.ndarray:
    """Each star's likelihood at an unknown age, by a broadened analytic model."""
    log_age = np.linspace(*LOG_AGE_RANGE, 42)
    prior = (10**log_age / (10**log_age).sum() + 1 / len(log_age)) / 2
    total = np.full(len(stars.teff), 1e-5)
    for age, share in zip(log_age, prior, strict=True):
        mean, scatter = analytic.mean_and_scatter(stars.teff, age)
        sigma = np.hypot(1.3 * scatter, stars.liew_err)
        z = (stars.liew - mean) / sigma
        density = np.exp(-z * z / 2) / sigma / np.sqrt(2 * np.pi)
        total += share * np.where(stars.is_limit, ndtr(z), density)
    return total


def anchors(real: Examples, settings: LithiumNetwork) -> Examples:
    """Stand-in stars from the analytic model, with most weight where there are no real ones.

    A pair at the mean plus and minus the scatter has the loss that a sample from the model would.
    """
    axes = (
        np.arange(low, high + step / 2 + 1e-9, step)
        for (low, high), step in zip((GRID_TEFF_RANGE, LOG_AGE_RANGE), _ANCHOR_STEP, strict=True)
    )
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    distances = ((((real.inputs - point) / _ANCHOR_REACH) ** 2).sum(1) for point in points)
    nearby = np.array([np.exp(-0.5 * squared).sum() for squared in distances])
    weight = settings.anchor * np.exp(-nearby / 3) + settings.anchor_everywhere
    points, weight = points[weight > 0.01], weight[weight > 0.01]
    mean, scatter = analytic.mean_and_scatter(*points.T)
    pairs = np.tile(points, (2, 1)), np.concatenate([mean - scatter, mean + scatter])
    return Examples.exact(*pairs, np.tile(weight / 2, 2), real)
