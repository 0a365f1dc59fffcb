"""From mass to age.

At a given EEP and [Fe/H], mass fixes age. The EEP comes from the star's Teff, log g and [Fe/H]
alone: each mass sample is paired with one draw from the EEPs that the isochrones have there.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from starclock.clocks.mass.samples import even_levels, mode, quantiles
from starclock.clocks.mass.settings import MassKind
from starclock.stellar_models.mist import EEPS, QUANTITIES, TURN_OFF, Isochrones, number_of_stars
from starclock.support.interpolation import locate

MAX_LOG_AGE = np.log10(13.8e9)
_LOG_MASS = np.linspace(-1, 1, 401)
_LOG_TEFF, _LOGG = np.linspace(3.4, 4.1, 71), np.linspace(-0.5, 5.5, 61)
"""Smoothed by one cell, 2.3% and 0.1 dex: typical errors, those of the models included."""
_STAGES = 25


class Ages(NamedTuple):
    """As `inference.summary.Summary`, with stars on the last axis."""

    quantiles: np.ndarray
    ages_myr: np.ndarray
    kind: np.ndarray


class MassToAge:
    """The tables of one grid of isochrones, for one kind of mass."""

    def __init__(self, isochrones: Isochrones, kind: MassKind) -> None:
        self._feh = isochrones.feh
        values = dict(zip(QUANTITIES, np.moveaxis(isochrones.values, -1, 0), strict=True))
        log_mass = np.log10(values["mass" if kind == "current" else "initial_mass"]).swapaxes(1, 2)
        log_age = np.array(
            [[_invert(track, isochrones.log_age) for track in tracks] for tracks in log_mass],
            np.float32,
        )
        by_mass = np.diff(log_age, append=log_age[..., -1:])
        by_feh = (np.diff(table, axis=0, append=table[-1:]) for table in (log_age, by_mass))
        self._log_age = np.stack([log_age, by_mass, *by_feh], axis=-1).reshape(-1, 4)
        """By [Fe/H], EEP and log mass: log age, and its steps to the next mass, [Fe/H] and both."""
        years = np.gradient(10**isochrones.log_age)[:, None]
        weight = number_of_stars(values["initial_mass"]) * years
        weight[:, isochrones.log_age > MAX_LOG_AGE] = 0
        self._stages = np.array(list(map(_stages, values["log_teff"], values["logg"], weight)))
        """(feh, log Teff, log g, _STAGES): quantiles of the index into EEPS."""

    def log_ages(
        self, masses: np.ndarray, teff: np.ndarray, logg: np.ndarray, feh: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sorted samples of log10(age/yr), and each star's chance of being on the main sequence."""
        row, share = locate(self._feh, feh, "f4")
        cell = (_cell(np.log10(teff), _LOG_TEFF), _cell(logg, _LOGG))
        stages = self._stages[row + (share > 0.5), *cell]
        # Stepping by 7 through 25 stages pairs every stage with low and high masses alike.
        tracks = (row[:, None] * len(EEPS) + stages) * len(_LOG_MASS)
        index = tracks.take(7 * np.arange(masses.shape[1]) % _STAGES, axis=1)
        position = np.log10(masses, dtype=np.float32) - np.float32(_LOG_MASS[0])
        position /= np.float32(_LOG_MASS[1] - _LOG_MASS[0])
        left = np.floor(np.clip(position, 0, len(_LOG_MASS) - 1.01, out=position))
        index += left.astype(np.intp)
        position -= left
        at, by_mass, by_feh, by_both = np.moveaxis(self._log_age.take(index, axis=0), -1, 0)
        log_age = at + position * by_mass + share[:, None] * (by_feh + position * by_both)
        log_age.sort()
        return log_age, (EEPS[stages] < TURN_OFF).mean(1)

    def date(self, masses: np.ndarray, observed: np.ndarray, levels: np.ndarray) -> Ages:
        """From samples of mass, (stars, samples), and the `observed` Teff, log g and [Fe/H]."""
        samples, on_main_sequence = self.log_ages(masses, *observed)
        possible = (samples <= MAX_LOG_AGE).mean(1, keepdims=True)
        samples = np.minimum(quantiles(samples, possible * even_levels(100)), MAX_LOG_AGE)
        peak, possible = mode(samples), possible[:, 0]
        below = (samples < peak[:, None]).mean(1, keepdims=True)
        low, high = quantiles(samples, 0.32 * below + np.array([0, 0.68])).T
        p05, p95 = quantiles(samples, np.array([0.05, 0.95])).T

        # A dwarf's mass says only that it is younger than its lifetime.
        is_dwarf, is_short_lived = on_main_sequence > 0.5, (possible > 0.95) & (p95 < 10)
        is_too_light = possible < 0.5
        kind = np.select(
            [is_dwarf & is_short_lived, is_dwarf | (possible < 0.05), is_too_light], [1, 3, 2]
        ).astype(np.int8)
        ages = [
            np.where(kind == 0, peak, np.nan),
            np.select([kind == 0, kind == 2], [np.minimum(low, peak), p05], np.nan),
            np.select([kind == 0, kind == 1], [np.maximum(high, peak), p95], np.nan),
        ]
        found = np.where(possible < 0.05, np.nan, quantiles(samples, levels).T)
        return Ages(found.astype(np.float32), (10 ** (np.array(ages) - 6)).astype(np.float32), kind)


def _cell(values: np.ndarray, axis: np.ndarray) -> np.ndarray:
    nearest = np.rint((values - axis[0]) / (axis[1] - axis[0]))
    return np.clip(nearest, 0, len(axis) - 1).astype(np.intp)


def _invert(log_mass: np.ndarray, log_age: np.ndarray) -> np.ndarray:
    """Log age at `_LOG_MASS` for one EEP. Beyond the grid, lifetime goes as mass to the -3."""
    known = ~np.isnan(log_mass)
    if not known.any():
        return np.full(len(_LOG_MASS), 2 * MAX_LOG_AGE)
    masses, ages = np.minimum.accumulate(log_mass[known])[::-1], log_age[known][::-1]
    outside = _LOG_MASS - np.clip(_LOG_MASS, masses[0], masses[-1])
    return np.asarray(np.interp(_LOG_MASS, masses, ages) - 3 * outside)


def _stages(log_teff: np.ndarray, logg: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Quantiles of the EEP in each cell of the Kiel diagram, for one [Fe/H] and all ages alike."""
    used = weight > 0
    middles = (((a[:, 1:] + a[:, :-1]) / 2)[used] for a in (log_teff, logg))
    stars = np.zeros((len(_LOG_TEFF), len(_LOGG), len(EEPS) - 1), np.float32)
    cells = (*map(_cell, middles, (_LOG_TEFF, _LOGG)), np.nonzero(used)[1])
    np.add.at(stars, cells, weight[used] / weight.sum())
    # The faint wings serve a star that lies off every isochrone: the stages of its gravity.
    by_gravity = gaussian_filter(stars.sum(0), (2, 0), truncate=6)
    below = (gaussian_filter(stars, (1, 1, 0)) + 1e-7 * by_gravity + 1e-30).cumsum(2)
    levels = even_levels(_STAGES).tolist()
    return np.stack([(below < level * below[..., -1:]).sum(2, np.uint8) for level in levels], -1)
