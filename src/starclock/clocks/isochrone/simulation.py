"""Simulated cool stars, drawn from the isochrones with the errors that the likelihood assumes."""

import numpy as np

from starclock.clocks.isochrone import settings
from starclock.clocks.isochrone.stars import teff_floor
from starclock.stellar_models.corrections import surface_less_initial
from starclock.stellar_models.mist import Isochrones, share_above
from starclock.support.intake import Arrays

TEFF_RANGE = (3500.0, 7500.0)
"""Of the measured temperatures."""
_MASSES = np.geomspace(10, 0.2, 2000)
_ERRORS = {"feh": 0.07, "logg": 0.15, "kmag": settings.FLOORS["kmag"], "parallax": 0.02}


def draw_stars(grid: Isochrones, truth: Arrays, rng: np.random.Generator) -> Arrays:
    """Input columns, with `true_teff` and `true_mass`, for stars of `truth["log_age"]`.

    Their initial `feh` is the thin disk's, and their `parallax` that of 100 pc to 1.6 kpc, unless
    `truth` has these too. `grid` is an `observable` one.
    """
    log_age, count = truth["log_age"], len(truth["log_age"])
    feh = truth.get("feh", rng.normal(-0.05, 0.2, count).clip(grid.feh[0], grid.feh[-1]))
    points, teff = np.full((count, grid.values.shape[-1]), np.nan), np.full(count, np.nan)
    shares = share_above(_MASSES)
    while (rows := np.flatnonzero(~((teff > TEFF_RANGE[0]) & (teff < TEFF_RANGE[1])))).size:
        born = np.interp(rng.uniform(shares[0], shares[-1], len(rows)), shares, _MASSES)
        points[rows] = _of_mass(grid, feh[rows], log_age[rows], born)
        teff[rows] = rng.normal(points[rows, 1], np.nan_to_num(teff_floor(points[rows, 1])))

    _, true_teff, kmag, _, logg, mass = points.T
    parallax = truth.get("parallax", 10 ** rng.uniform(-0.2, 1, count))
    excess = rng.normal(settings.BINARY_EXCESS, settings.BINARY_SCATTER, count)
    kmag += 10 - 5 * np.log10(parallax) - excess * (rng.random(count) < settings.BINARY_SHARE)
    surface = feh + surface_less_initial(log_age, true_teff, logg)
    columns = {"teff": teff, "true_teff": true_teff, "true_mass": mass}
    for (name, error), true in zip(_ERRORS.items(), (surface, logg, kmag, parallax), strict=True):
        columns |= {name: rng.normal(true, error), f"{name}_err": np.full(count, error)}
    return columns


def _of_mass(
    grid: Isochrones, feh: np.ndarray, log_age: np.ndarray, born: np.ndarray
) -> np.ndarray:
    """(stars, quantities) at an initial mass, by bisection in EEP; NaN if the star has died."""
    low, high = np.zeros(len(born), int), np.full(len(born), grid.values.shape[2] - 1)
    masses = grid._replace(values=np.ascontiguousarray(grid.values[..., :1]))
    while (high - low > 1).any():
        middle = (low + high) // 2
        is_lighter = masses.at(feh, log_age, middle)[:, 0] < born
        low, high = np.where(is_lighter, middle, low), np.where(is_lighter, high, middle)
    start, end = grid.at(feh, log_age, low), grid.at(feh, log_age, high)
    share = (born - start[:, 0]) / np.maximum(end[:, 0] - start[:, 0], 1e-12)
    return np.asarray(start + np.where(share <= 1, share, np.nan)[:, None] * (end - start))
