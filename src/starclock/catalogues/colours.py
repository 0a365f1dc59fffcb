"""Temperatures from dereddened colours."""

from functools import cache

import numpy as np
lazy from numpy.polynomial import Chebyshev

from starclock.support import installation
from starclock.support.parsing import read_yaml


@cache
def _relation(name: str) -> Chebyshev:
    fit = read_yaml(installation.RESOURCES / "colours.yaml")[name]
    return Chebyshev(fit["log_teff"], fit["range"])


def teff_from(name: str, colour: np.ndarray) -> np.ndarray:
    """Teff (K) of dwarfs. Beyond the fit it is held at the ends, which no clock accepts."""
    relation = _relation(name)
    return np.asarray(10 ** relation(np.clip(colour, *relation.domain)))
