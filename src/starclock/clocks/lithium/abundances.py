"""Abundances, which stand in for the equivalent widths that stars lack."""

__lazy_modules__ = ["numpy", "starclock.clocks.lithium.growth"]

import numpy as np

from starclock.clocks.lithium.growth import width_of
from starclock.clocks.lithium.settings import MAX_LIEW_ERR, AbundanceColumns
from starclock.clocks.tabulated.intake import outside
from starclock.errors import StarclockError
from starclock.support.declarations import Column, Field, flag
from starclock.support.intake import ColumnSet, Measurement, Values

A_LI = Field("a_li", "Abundance log10(Li/H) + 12, in 1D LTE, as given.", ucd="phys.abund")
_A_LI_COLUMNS = ("a_li", "ALi", "A(Li)")
_A_LI_RANGE, _MAX_A_LI_ERR, _ASSUMED_A_LI_ERR = (-3.0, 6.0), 2.0, 0.1
"""Dex. An abundance outside that range can only be a null marker."""
COLUMNS = (
    A_LI.column,
    Column("a_li_err", "double", "Its error, as given.", ucd="stat.error;phys.abund"),
    flag("a_li_is_limit", "It is an upper limit."),
    flag("liew_from_abundance", "The star has no width, so `liew` comes from `a_li`."),
)


def measurement(preset: tuple[AbundanceColumns, ...]) -> Measurement:
    """In a preset's columns, or else in the usual ones."""
    known = [ColumnSet(each.a_li, each.a_li_err, limit=each.a_li_is_limit) for each in preset]
    sets = (*known, *map(ColumnSet, _A_LI_COLUMNS))
    return Measurement(A_LI, {}, "", sets=tuple(each._replace(stands_in=True) for each in sets))


def fill_in_widths(stars: Values) -> "np.ndarray":
    """Give a width to each star that has only an abundance. Returns whose error was assumed."""
    a_li, a_li_err, limit_flag = (stars[f"a_li{part}"] for part in ("", "_err", "_is_limit"))
    a_li[outside(a_li, *_A_LI_RANGE)] = np.nan
    used = stars["liew_from_abundance"] = np.isnan(stars["liew"]) & ~np.isnan(a_li + stars["teff"])
    assumed = used & np.isnan(a_li_err)
    given = np.where(assumed, _ASSUMED_A_LI_ERR, a_li_err)[used]
    width, error, is_limit = width_of(stars["teff"][used], a_li[used], given)
    stars["liew"][used] = width
    is_invalid = outside(given, 0, _MAX_A_LI_ERR)
    stars["liew_err"][used] = np.where(is_invalid, np.inf, np.minimum(error, MAX_LIEW_ERR))
    stars["liew_is_limit"][used] = np.where(limit_flag[used] == 0, is_limit, limit_flag[used])
    stars["liew_corrected"] = stars["liew_corrected"] | used
    stars["a_li_is_limit"] = (limit_flag == 1) & ~np.isnan(a_li)
    return np.asarray(assumed)


def check_abundances(name: str, values: "np.ndarray") -> None:
    distinct = np.unique(values[~np.isnan(values)])
    if distinct.size > 2 and outside(distinct, *_A_LI_RANGE).mean() > 0.5 + 1 / distinct.size:
        raise StarclockError(
            f"column {name} is typically {np.median(distinct):.3g}, so it is no A(Li), which is "
            "about 3.3 at birth; if it holds equivalent widths, name it as liew"
        )
