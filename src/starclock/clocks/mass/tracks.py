"""The isochrones as tables: age by mass along each EEP, and the EEPs at each Teff and log g."""

from typing import NamedTuple

import numpy as np

from starclock.clocks.mass.levels import even_levels
from starclock.clocks.mass.settings import MassKind
from starclock.clocks.mass.special import smoothed
from starclock.stellar_models.mist import EEPS, QUANTITIES, Isochrones, number_of_stars
from starclock.support.interpolation import locate

MAX_LOG_AGE = np.log10(13.8e9)
LOG_MASS = np.linspace(-1, 1, 401)
_LOG_TEFF, _LOGG = np.linspace(3.4, 4.1, 71), np.linspace(-0.5, 5.5, 61)
"""Smoothed by one cell, 2.3% and 0.1 dex: typical errors, those of the models included."""
STAGES = 25


class Place(NamedTuple):
    """Where stars lie among the isochrones. Stars are on the first axis."""

    row: np.ndarray
    """The node of [Fe/H] below each."""
    share: np.ndarray
    """Of the way to the next node."""
    stages: np.ndarray
    """(stars, STAGES): ascending quantiles of the index into EEPS."""


class Tracks:
    """The tables of one grid of isochrones, for one kind of mass."""

    def __init__(self, isochrones: Isochrones, kind: MassKind) -> None:
        self._isochrones = isochrones
        self._values = dict(zip(QUANTITIES, np.moveaxis(isochrones.values, -1, 0), strict=True))
        self._mass = self._values["mass" if kind == "current" else "initial_mass"]
        self._stages: dict[int, np.ndarray] = {}

    def log_age(self) -> np.ndarray:
        """(feh, EEPS, LOG_MASS): log10(age/yr)."""
        log_mass, nodes = np.log10(self._mass).swapaxes(1, 2), self._isochrones.log_age
        return np.array([[_invert(track, nodes) for track in row] for row in log_mass], np.float32)

    def place(self, teff: np.ndarray, logg: np.ndarray, feh: np.ndarray) -> Place:
        """That of stars which have all three."""
        row, share = locate(self._isochrones.feh, feh, "f4")
        cell = _cell(np.log10(teff), _LOG_TEFF) * len(_LOGG) + _cell(logg, _LOGG)
        nearest, stages = row + (share > 0.5), np.empty((len(row), STAGES), np.uint8)
        for node in np.unique(nearest).tolist():
            these = nearest == node
            stages[these] = self._stages_at(node).take(cell[these], axis=0)
        return Place(row.astype(np.int32), share, stages)

    def _stages_at(self, node: int) -> np.ndarray:
        """(cells, STAGES) at a node of [Fe/H]. They are slow to make, and few stars need all."""
        if node not in self._stages:
            values = {name: table[node] for name, table in self._values.items()}
            log_age = self._isochrones.log_age
            weight = number_of_stars(values["initial_mass"]) * np.gradient(10**log_age)[:, None]
            weight[log_age > MAX_LOG_AGE] = 0
            stages = _stages(values["log_teff"], values["logg"], weight)
            self._stages[node] = stages.reshape(-1, STAGES)
        return self._stages[node]


def _cell(values: np.ndarray, axis: np.ndarray) -> np.ndarray:
    nearest = np.rint((values - axis[0]) / (axis[1] - axis[0]))
    return np.clip(nearest, 0, len(axis) - 1).astype(np.intp)


def _invert(log_mass: np.ndarray, log_age: np.ndarray) -> np.ndarray:
    """Log age at `LOG_MASS` for one EEP. Beyond the grid, lifetime goes as mass to the -3."""
    known = ~np.isnan(log_mass)
    if not known.any():
        return np.full(len(LOG_MASS), 2 * MAX_LOG_AGE)
    masses, ages = np.minimum.accumulate(log_mass[known])[::-1], log_age[known][::-1]
    outside = LOG_MASS - np.clip(LOG_MASS, masses[0], masses[-1])
    return np.asarray(np.interp(LOG_MASS, masses, ages) - 3 * outside)


def _stages(log_teff: np.ndarray, logg: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Quantiles of the EEP in each cell of the Kiel diagram, for one [Fe/H] and all ages alike."""
    used = weight > 0
    middles = (((a[:, 1:] + a[:, :-1]) / 2)[used] for a in (log_teff, logg))
    stars = np.zeros((len(_LOG_TEFF), len(_LOGG), len(EEPS) - 1), np.float32)
    cells = (*map(_cell, middles, (_LOG_TEFF, _LOGG)), np.nonzero(used)[1])
    np.add.at(stars, cells, weight[used] / weight.sum())
    # The faint wings serve a star that lies off every isochrone: the stages of its gravity.
    by_gravity = smoothed(stars.sum(0), 0, sigma=2, reach=12)
    near = smoothed(smoothed(stars, 0, sigma=1, reach=4), 1, sigma=1, reach=4)
    below = (near + 1e-7 * by_gravity + 1e-30).cumsum(2)
    levels = even_levels(STAGES).tolist()
    return np.stack([(below < level * below[..., -1:]).sum(2, np.uint8) for level in levels], -1)
