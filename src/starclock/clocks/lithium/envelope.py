"""Finding the stars that lie far from every isochrone."""

import numpy as np

from starclock.clocks.lithium.model import LithiumModel
from starclock.clocks.lithium.stars import Stars
from starclock.inference.settings import AgeRange

SIGMAS_BELOW, SIGMAS_ABOVE = 4.0, 5.0
"""There is more room above, where real stars have a tail (fast rotators, Li-rich stars)."""

_AGES = 83
_TEFF_OFFSETS = np.linspace(-3, 3, 7)
_STARS_AT_ONCE = 1000


class Envelope:
    """The equivalent widths that a model allows at some age in a range."""

    def __init__(self, model: LithiumModel, ages: AgeRange) -> None:
        self._mean, self._variance = (
            surface.astype(np.float32)
            for surface in model.at_ages(np.linspace(ages.log_age_min, ages.log_age_max, _AGES))
        )
        rows = np.interp(np.arange(model.teff[-1] + 1), model.teff, np.arange(len(model.teff)))
        self._row_by_kelvin = np.round(rows).astype(np.intp)
        scatter = np.sqrt(self._variance)
        self._lowest = (self._mean - SIGMAS_BELOW * scatter).min(1)[self._row_by_kelvin]
        self._highest = (self._mean + SIGMAS_ABOVE * scatter).max(1)[self._row_by_kelvin]

    def excludes(self, stars: Stars, where: np.ndarray) -> np.ndarray:
        """Which of the stars `where` is true are inconsistent with the model."""
        with np.errstate(invalid="ignore"):
            kelvin = stars.teff.astype(np.intp)
        # Errors only widen the envelope, so few stars need the full test.
        outside = stars.liew > self._highest.take(kelvin, mode="clip")
        outside &= ~stars.is_limit
        outside |= stars.liew < self._lowest.take(kelvin, mode="clip")
        outside &= where
        rows = np.flatnonzero(outside)
        for part in np.split(rows, range(_STARS_AT_ONCE, len(rows), _STARS_AT_ONCE)):
            outside[part] = self._excludes(stars.take(part))
        return np.asarray(outside)

    def _excludes(self, stars: Stars) -> np.ndarray:
        offsets = _TEFF_OFFSETS if stars.teff_err.any() else np.zeros(1)
        kelvin = (stars.teff[:, None] + offsets * stars.teff_err[:, None]).astype(np.intp)
        row = self._row_by_kelvin.take(kelvin, mode="clip")
        variance = self._variance[row] + stars.liew_err[:, None, None] ** 2
        sigmas = (stars.liew[:, None, None] - self._mean[row]) / np.sqrt(variance)
        above = (sigmas.min((1, 2)) > SIGMAS_ABOVE) & ~stars.is_limit
        return np.asarray(above | (sigmas.max((1, 2)) < -SIGMAS_BELOW))
