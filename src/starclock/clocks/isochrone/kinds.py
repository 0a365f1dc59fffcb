"""The share of the stars born at each age that are of one kind: a Teff, and a dwarf or a giant.

Surveys select by that, so a catalogue's age distribution must not be learnt from it.
"""

import numpy as np

from starclock.clocks.isochrone.selection import rough_kmag
from starclock.clocks.isochrone.settings import OUTLIER_SHARE, TEFF_RANGE
from starclock.clocks.isochrone.stars import Stars, teff_floor
from starclock.clocks.isochrone.tables import BAND, FEH_STEP, LOG_AGES, Tables
from starclock.support.interpolation import hats

_LOG_TEFF = np.arange(np.log(TEFF_RANGE[0]), np.log(TEFF_RANGE[1]), 0.004)
_GIANT_KMAG = 0.5


class Kinds:
    """By the isochrones of some `Tables`."""

    def __init__(self, tables: Tables) -> None:
        self._feh, grid = tables.feh, np.exp(_LOG_TEFF)
        errors = teff_floor(grid)[:, None]
        smooth = np.exp(-0.5 * ((grid[:, None] - grid) / errors) ** 2) / errors
        shares = np.zeros((len(tables.feh), 2, len(grid), len(LOG_AGES)))
        for shelf, counts in enumerate(shares):
            blocks = slice(*tables.first[shelf : shelf + 2])
            log_weight, teff, dimness = (
                tables.points[n][0, blocks] for n in ("log_weight", "teff", "kmag")
            )
            age = tables.band[blocks, None, None] * BAND + np.arange(BAND)
            is_giant = (dimness < 10 ** (0.2 * _GIANT_KMAG)).astype(int)
            np.add.at(counts, (is_giant, _row(teff), age), np.exp(log_weight) * (teff > grid[0]))
        shares = smooth.T @ shares
        self._shares = (shares + OUTLIER_SHARE * shares.max(-1, keepdims=True) + 1e-12).astype("f4")

    def shares(self, log_age: np.ndarray, stars: Stars) -> np.ndarray:
        """(stars, ages), each row in a unit of its own."""
        shelf = np.rint(np.nan_to_num(stars.feh - self._feh[0]) / FEH_STEP).clip(
            0, len(self._feh) - 1
        )
        with np.errstate(all="ignore"):
            is_giant = (rough_kmag(stars) < _GIANT_KMAG).astype(int)
        found = self._shares[shelf.astype(int), is_giant, _row(stars.teff)]
        # In single precision the product would round by a star's place in its batch.
        return np.asarray(found @ hats(LOG_AGES, log_age).T.astype(float), "f4")


def _row(teff: np.ndarray) -> np.ndarray:
    place = (np.log(np.fmax(teff, TEFF_RANGE[0])) - _LOG_TEFF[0]) / np.diff(_LOG_TEFF[:2])
    return np.asarray(np.rint(place).clip(0, len(_LOG_TEFF) - 1).astype(int))
