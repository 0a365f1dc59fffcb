"""MIST's bolometric corrections, for 2MASS Ks and Gaia EDR3 G."""

__lazy_modules__ = ["scipy.interpolate"]

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.interpolate import interpn

from starclock.support import installation
from starclock.support.archive import load_arrays

BUNDLED = installation.RESOURCES / "bolometric.npz"
_SOLAR_MAGNITUDE = 4.74


class Corrections(NamedTuple):
    """A table over Teff (K), log g and [Fe/H]."""

    teff: np.ndarray
    logg: np.ndarray
    feh: np.ndarray
    values: np.ndarray
    """(teff, logg, feh, 2): for Ks and G, with no extinction."""
    g_extinction: np.ndarray
    """(teff,): A_G over A_V, for a solar dwarf at an A_V of 1."""

    def magnitudes(
        self, log_l: np.ndarray, teff: np.ndarray, logg: np.ndarray, feh: np.ndarray
    ) -> np.ndarray:
        """(..., 2): absolute Ks and G. Beyond the table, its edges are held."""
        axes, given = self[:3], np.broadcast_arrays(teff, logg, feh)
        points = np.stack([x.clip(a[0], a[-1]) for x, a in zip(given, axes, strict=True)], -1)
        corrections = interpn(axes, self.values, points, bounds_error=False)
        return np.asarray(_SOLAR_MAGNITUDE - 2.5 * log_l[..., None] - corrections)


@cache
def load_corrections() -> Corrections:
    """The bundled table."""
    return Corrections(**load_arrays(BUNDLED, "bolometric")[1])
