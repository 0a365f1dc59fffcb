"""From the unit that a column declares to that of its field."""

import warnings
from functools import cache

lazy import astropy.units as u

from starclock.support.intake import Measurement

_NO_UNIT = ("", "-", "--", "---", "none", "nan", "null", "unitless", "dimensionless")
_OTHERWISE = {"kelvin": "K", "degree": "deg", "degrees": "deg", "h": "hourangle", "hr": "hourangle"}


def bare(unit: str) -> str:
    """Without brackets, and empty if it only says that there is no unit."""
    text = unit.strip("[]() ")
    return "" if text.casefold() in _NO_UNIT else text


@cache
def size_in(unit: str, own: str) -> float | None:
    """The size of `unit` in units of `own`, or None if it is no unit of that kind."""
    unit = _OTHERWISE.get(bare(unit).casefold(), bare(unit))
    if unit.casefold() == own.casefold():
        return 1.0
    for spelling in ("generic", "cds", "vounit") if unit else ():
        with warnings.catch_warnings(action="ignore"):
            found = u.Unit(unit, format=spelling, parse_strict="silent")
        if found is not None and found.is_equivalent(own):
            return float(f"{found.to(own):.12g}")
    return None


def size_of(unit: str, measurement: Measurement) -> float | None:
    """The same in the unit of a measurement, which knows some spellings that astropy does not."""
    return measurement.size_of(unit) or size_in(unit, measurement.field.unit)
