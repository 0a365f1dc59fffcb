"""Telling stars that have left the main sequence from those that have yet to reach it.

Both have a low gravity, but only the young still have the lithium that they were born with.
"""

import numpy as np

from starclock.clocks.calibration import Range
from starclock.clocks.lithium import analytic
from starclock.support.intake import Values

MAIN_SEQUENCE = {4500: 4.65, 5000: 4.61, 5500: 4.56, 6000: 4.47, 6500: 4.36}
"""log g by Teff, in MIST at 600 Myr and solar metallicity."""
COOLEST_SUBGIANT = 4800
"""K. A cooler star with a dwarf's gravity has not evolved, however low that gravity is."""
_BY_KELVIN = np.interp(np.arange(6501), list(MAIN_SEQUENCE), list(MAIN_SEQUENCE.values()))
_BY_KELVIN[:COOLEST_SUBGIANT] = np.nan
_MOST_BELOW, _LOGG_ERROR = 0.25, 0.15
"""In surveys, the log g of young clusters is on average up to this far below `MAIN_SEQUENCE`."""
_LEAST_CONTRACTING_LOGG = 3.0
"""Stars of 1 Myr have 3.3 or more."""
_MOST_OF_A_SUBGIANT = 150.0
"""mÅ. F and G subgiants can keep their lithium, whose line is then up to this strong."""


def is_giant(stars: Values) -> np.ndarray:
    """By the cuts of Weaver et al. (2024), less the stars that are still contracting.

    A giant can make lithium, and a young star's log g can be far off. So a lithium-rich star is
    taken for young if its log g, its gamma or its membership says so, and gamma does not deny it.
    """
    teff, logg, gamma = stars["teff"], stars["logg"], stars["gamma"]
    is_low = (logg < 2.5) | ((logg < 3.4) & (teff > 4000))
    may_be_young = (logg >= _LEAST_CONTRACTING_LOGG) | (gamma < 1) | (stars["p_member"] > 0.5)
    is_young = _is_rich(stars, is_low & may_be_young & ~(gamma > 1.01))
    return np.asarray((is_low & ~is_young) | (np.isnan(logg) & (gamma > 1.01) & (teff < 5400)))


def evolution(stars: Values) -> Range:
    """How far log g is below the main sequence's; 0 or NaN where that is no sign of age."""
    with np.errstate(invalid="ignore"):
        below = _BY_KELVIN.take(stars["teff"].astype(np.intp), mode="clip") - stars["logg"]
    below[_is_rich(stars, below > 0)] = 0
    return Range(below, -np.inf, _MOST_BELOW, _LOGG_ERROR)


def _is_rich(stars: Values, where: np.ndarray) -> np.ndarray:
    """Of the stars `where` is true: those with 2/3 of their first width, or more."""
    if "liew" not in stars:
        return np.zeros(stars.count, bool)
    is_rich = where & ~stars["liew_is_limit"] & (stars["liew"] > _MOST_OF_A_SUBGIANT)
    teff = np.clip(stars["teff"][is_rich], 3000, 6500)
    undepleted, _ = analytic.mean_and_scatter(teff, analytic.PLATEAU_LOG_AGE)
    is_rich[is_rich] = stars["liew"][is_rich] > 2 / 3 * undepleted
    return np.asarray(is_rich)
