"""Training a rotation model, and holding it where its stars end."""

from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from starclock.clocks.rotation.model import LONGEST, SHORTEST, RotationModel
from starclock.clocks.rotation.settings import GRID_TEFF_RANGE
from starclock.clocks.rotation.stars import Rotators
from starclock.clocks.tabulated.examples import examples_of
from starclock.clocks.tabulated.model import GRID_LOG_AGE
from starclock.clocks.tabulated.stars import KnownAges
from starclock.learning.grid import build_grid
from starclock.learning.network import Ensemble
from starclock.learning.settings import TrainSettings
from starclock.learning.training import Epoch, fit_networks
from starclock.support.interpolation import locate

GRID_TEFF = np.arange(GRID_TEFF_RANGE[0], GRID_TEFF_RANGE[1] + 1, 10)
_TEFF_BIN = 400.0
_REACH, _FEWEST = 150.0, 3
"""An age is calibrated at a temperature if that many stars as old lie within that many kelvin."""
_BRAKING_FROM = 7.7
"""From this log age the slow sequence only slows. Younger stars spin up as they contract."""
_SPIN_DOWN = 0.3
"""Dex past the calibration, by which half the stars are as slow as the slowest young ones."""
_GROUP_SCATTER = 0.08
"""Dex. The fit moves each group onto one sequence, which hides how those of one age differ."""


def train(known: KnownAges, settings: TrainSettings, **how: Any) -> tuple[Ensemble, list[Epoch]]:
    """Fit networks to the stars that have weight. `how` is as for `fit_networks`."""
    real, knots = examples_of(known, settings, _background, _TEFF_BIN)
    ensemble, epochs = fit_networks(real, real.take([]), knots, settings, has_tail=True, **how)
    return ensemble._replace(reach=_calibrated(real.inputs, settings.age_error)), epochs


def _background(stars: Rotators) -> np.ndarray:
    return np.where(stars.is_limit, stars.value - SHORTEST + 1, 1) / (LONGEST - SHORTEST)


def _calibrated(inputs: np.ndarray, margin: float) -> dict[str, Any]:
    """The youngest log age, and the oldest at each of `GRID_TEFF`."""
    teff, log_age = inputs.T
    youngest = float(log_age.min())
    near = (np.sort(log_age[np.abs(teff - each) <= _REACH]) for each in GRID_TEFF)
    oldest = [ages[-_FEWEST] + margin if len(ages) >= _FEWEST else youngest for ages in near]
    # Steps would show in the ages of stars that differ by a few kelvin.
    oldest = np.convolve(np.pad(oldest, 7, "edge"), np.full(15, 1 / 15), "valid").tolist()
    return {"youngest": youngest, "oldest": oldest}


def build_model(ensemble: Ensemble, draws: int, seed: int, progress: bool = False) -> RotationModel:
    """The networks' MC-dropout grid, constant beyond the ages that they were trained on."""
    youngest, oldest = ensemble.reach["youngest"], ensemble.reach["oldest"]
    surfaces, extras = build_grid(ensemble, (GRID_TEFF, GRID_LOG_AGE), draws, seed, progress)
    left, share = locate(GRID_LOG_AGE, np.clip(GRID_LOG_AGE, youngest, np.c_[oldest]))

    def held(surface: np.ndarray) -> np.ndarray:
        column = np.broadcast_to(left, surface.shape)
        below, above = (np.take_along_axis(surface, column + step, -1) for step in (0, 1))
        return np.asarray(below + share * (above - below), np.float32)

    slope = gaussian_filter1d(surfaces[0], 4, order=1, mode="nearest") / np.diff(GRID_LOG_AGE[:2])
    surfaces[2] = np.hypot(surfaces[2], _GROUP_SCATTER * slope)
    mean, scatter, mean_spread, scatter_spread, *tail = map(held, surfaces)
    braking = GRID_LOG_AGE >= _BRAKING_FROM
    mean[:, braking] = np.maximum.accumulate(mean[:, braking], axis=1)
    # The coolest stars have not spun down by their oldest group's age, but in the field they have.
    slowest_young = (mean + 2 * scatter)[:, :1]
    beyond = np.clip((GRID_LOG_AGE - np.c_[oldest]) / _SPIN_DOWN, 0, 1)
    mean += beyond * np.maximum(slowest_young - mean[:, -1:], 0)
    tail[0] -= beyond * np.maximum(tail[0] - 0.5, 0)
    extras = tuple(e._replace(shifts=held(e.shifts), log_factor=held(e.log_factor)) for e in extras)
    spreads = mean_spread, scatter_spread
    axes = GRID_TEFF, GRID_LOG_AGE
    return RotationModel(*axes, mean, scatter, *spreads, extras, tuple(tail), is_smooth=True)
