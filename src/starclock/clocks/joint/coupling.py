"""Lithium at a given period. Among young K dwarfs of one age, the faster have kept more of it.

A star's ranks in the two are taken to be correlated Gaussians. So the period shifts the mean width
and narrows its scatter, as an extra input of a lithium model does.
"""

from dataclasses import replace

import numpy as np

from starclock.clocks.lithium.model import LithiumModel
from starclock.clocks.rotation.likelihood import RotationLikelihood
from starclock.clocks.rotation.stars import Rotators, from_days
from starclock.learning.extras import Extra

INPUT = "log_period"
"""By `from_days`."""
_CORRELATION = -0.55
_BY_TEFF = (3400, 4000, 5400, 5900), (0, 1, 1, 0)
_BY_LOG_AGE = (8.5, 9.0), (1, 0)
"""The share of it by Teff and by age, as among the members of nine groups of 4 to 635 Myr."""
_KNOTS_DAYS = (0.4, 1.5, 4.0, 8.0, 14.0)
_FARTHEST = 2.0
"""Sigmas. A period beyond this says more about the age than about the lithium."""
_EVERY = 5


def given_period(lithium: LithiumModel, rotation: RotationLikelihood) -> LithiumModel:
    """`lithium` with `INPUT` as its last extra input."""
    teff, log_age = lithium.teff[:, None], lithium.log_age[::_EVERY]
    ranks = [rotation.residuals(Rotators.of(teff, days, 0), log_age)[0] for days in _KNOTS_DAYS]
    rank = np.clip(ranks, -_FARTHEST, _FARTHEST).repeat(_EVERY, 2)[..., : len(lithium.log_age)]
    rho = _CORRELATION * np.interp(teff, *_BY_TEFF) * np.interp(lithium.log_age, *_BY_LOG_AGE)
    effect = rho * rank * lithium.scatter, np.log1p(-(rho**2)) / 2
    return replace(lithium, extras=(*lithium.extras, Extra(INPUT, from_days(_KNOTS_DAYS), *effect)))
