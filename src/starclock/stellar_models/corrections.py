"""From what MIST's tables hold to what a spectrum shows."""

import numpy as np

COOL_DWARF_SHIFT = -150.0
"""K. The median for M dwarfs in clusters, as benchmarks/isochrone_ages.py measures it."""
_FIRST_EXCESS = 0.04
"""MIST counts initial [Fe/H] from the young Sun, and surface [Fe/H] from today's."""
_SETTLED = {4000: 0.0, 4100: 0.04, 4600: 0.08, 5400: 0.12, 5800: 0.16, 6100: 0.2, 6450: 0.36}
"""Dex that a dwarf's surface has lost after 12 Gyr, by Teff, in MIST at an [Fe/H] of -1.35."""


def cool_dwarf_shift(teff: np.ndarray, logg: np.ndarray) -> np.ndarray:
    """K to add to a model's Teff. Real M dwarfs are cooler, so MIST dates them too young."""
    share = np.interp(teff, (3700, 4100), (1, 0)) * np.interp(logg, (2.5, 3.2), (0, 1))
    return np.asarray(COOL_DWARF_SHIFT * share)


def surface_less_initial(log_age: np.ndarray, teff: np.ndarray, logg: np.ndarray) -> np.ndarray:
    """[Fe/H]. Iron settles at a steady rate, until a subgiant's envelope brings it back up."""
    settled = np.interp(teff, list(_SETTLED), list(_SETTLED.values())) * 10**log_age / 12e9
    return np.asarray(_FIRST_EXCESS - settled * np.interp(logg, (3.2, 3.8), (0, 1)))
