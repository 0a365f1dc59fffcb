"""What the stars of a group have in common: [Fe/H], the limits of their list, and some errors.

A list of a distant cluster holds only its brightest stars. These are a quarter of a young cluster
and a hundredth of an old one, so unless each star's likelihood is divided by that share, every one
of them argues for youth.
"""

import numpy as np

from starclock.clocks.isochrone.intake import error_of
from starclock.clocks.isochrone.settings import FLOORS
from starclock.clocks.isochrone.stars import PER_MAGNITUDE, SOLAR_LOGG, SOLAR_TEFF, Stars
from starclock.clocks.isochrone.tables import FAINTEST, HOTTEST, LOG_AGES, Tables
from starclock.stellar_models.bolometric import load_corrections
from starclock.support.intake import Values
from starclock.support.interpolation import locate

_LIMIT_LEVEL = 0.9
"""A list's limit is this quantile of its stars."""
_FEWEST = 5
"""Fewer stars than this show no limit, and keep their own [Fe/H]."""
_TURN_OFF_BY_TEFF, _TURN_OFF_BY_AGE = ((6700, 7000), (0.5, 0)), ((7.5, 8), (1, 0))
"""How far a lack of hotter stars counts as a turn-off, and not as the survey's choice.

Surveys of cool stars stop near 7000 K. A contracting cluster is never taken to be cut short, since
it would then pass for any turn-off.
"""
_ZERO_POINT_ERROR = 0.015
"""Mas that Gaia's parallaxes are off together, in one part of the sky."""
_DEX_PER_MAGNITUDE, _MOST_BY_DISTANCE = 0.35, 0.3
"""How the age of a turn-off goes with its luminosity."""
_UNEVOLVED = (0.9, 1.3), (1.0, 0.0)
"""The magnitudes by which a list's top tenth is above the main sequence, and its error in dex.

On the main sequence, an offset of 80 K is as good as billions of years, and it is the same for all.
"""


def as_members(stars: Stars, given: Values, group: np.ndarray, tables: Tables) -> Stars:
    """`stars` with the fields that they have from their `group`."""

    def quantile(values: np.ndarray, level: float) -> np.ndarray:
        known = np.bincount(group, ~np.isnan(values))
        index = np.searchsorted(group, group) + np.rint(level * (known - 1))[group].clip(0)
        return np.asarray(values[np.lexsort((values, group))][index.astype(int)], "f4")

    parallax = np.where(np.isnan(stars.dimness), np.nan, given["parallax"])
    typical, error = quantile(parallax, 0.5), quantile(error_of(given, "parallax"), 0.5)
    is_copied = quantile(parallax, 0.25) == quantile(parallax, 0.75)
    shared = np.where(is_copied, error, _ZERO_POINT_ERROR)
    by_distance = _DEX_PER_MAGNITUDE * shared / np.maximum(typical, 1e-3) / PER_MAGNITUDE
    kmag = rough_kmag(stars)
    excess = quantile(np.interp(stars.teff, *tables.main_sequence) - kmag, _LIMIT_LEVEL)
    errors = by_distance.clip(0, _MOST_BY_DISTANCE), np.interp(excess, *_UNEVOLVED)
    is_long = np.bincount(group)[group] >= _FEWEST
    return stars._replace(
        feh=np.where(is_long, quantile(stars.feh, 0.5), stars.feh),
        feh_err=np.where(is_long, FLOORS["feh"], stars.feh_err),
        faintest=np.where(is_long, quantile(kmag, _LIMIT_LEVEL), np.nan),
        hottest=quantile(stars.teff, 0.98),
        shared_err=np.hypot(*np.nan_to_num(errors)).astype("f4"),
    )


def rough_kmag(stars: Stars) -> np.ndarray:
    """Absolute Ks, from the best that a star has."""
    gravity = np.full(len(stars.teff), SOLAR_LOGG)
    ks, g = load_corrections().magnitudes(0 * gravity, stars.teff, gravity, 0 * gravity).T
    by_gravity = 4 * np.log10(stars.teff / SOLAR_TEFF) + SOLAR_LOGG - stars.logg
    log_l = np.where(np.isnan(by_gravity), 4 * np.log10(stars.mass), by_gravity)
    dimness = np.where(stars.dimness > 2 * stars.dimness_err, stars.dimness, np.nan)
    measured = 5 * np.log10(dimness) + stars.is_g * (ks - g)
    return np.where(np.isnan(measured), ks - 2.5 * log_l, measured)


def scales(stars: Stars, tables: Tables) -> np.ndarray | float:
    """(stars, LOG_AGES): one over the share within a star's limits, scaled to 1 at 1 Gyr."""
    if (is_alone := np.isnan(stars.faintest)).all():
        return 1.0
    axes = (tables.feh, stars.feh), (FAINTEST, stars.faintest), (HOTTEST, stars.hottest)
    places = (locate(nodes, np.nan_to_num(values)) for nodes, values in axes)
    feh, faintest, hottest = (left + (share > 0.5) for left, share in places)
    cut, uncut = (tables.counts[feh, faintest, each] + np.float32(1e-5) for each in (hottest, -1))
    by_teff = np.interp(stars.hottest, *_TURN_OFF_BY_TEFF)[:, None]
    weight = np.fmax(by_teff, np.interp(LOG_AGES, *_TURN_OFF_BY_AGE), dtype="f4")
    counts = cut * (uncut / cut) ** weight
    return np.where(is_alone[:, None], 1, counts[:, np.searchsorted(LOG_AGES, 9), None] / counts)
