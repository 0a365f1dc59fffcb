"""Stars at the fully depleted level, where less lithium says nothing more.

Below that level a Gaussian favours whichever age has the widest scatter, which is a young one. So
with a trained model such a star counts as an upper limit at a threshold. That only coarsens the
measurement, which keeps the posterior calibrated, and it matches the many real M dwarfs that have
no lithium at an age when others still have most of theirs.
"""

import numpy as np

from starclock.clocks.lithium.model import LithiumModel
from starclock.clocks.lithium.stars import Stars
from starclock.inference.normal import mills

_MARGINS = np.linspace(0, 3, 25)
"""Thresholds tried, in standard deviations above the depleted level."""
_EVERY = 10


class Depletion:
    """The threshold of one model, by temperature."""

    def __init__(self, model: LithiumModel) -> None:
        self._applies = model.censors_depleted
        if not model.censors_depleted:
            return
        teff = model.teff[::_EVERY]
        mean, variance = (a[::_EVERY] for a in model.at_ages(model.log_age[::_EVERY]))
        level, old_variance = mean[:, -1], variance[:, -1]
        # The least margin at which a limit favours no age more than a detection there would.
        threshold = level[:, None] + _MARGINS * np.sqrt(old_variance)[:, None]
        scatter = np.sqrt(variance)[:, None]
        gain = scatter * mills((threshold[..., None] - mean[:, None]) / scatter)
        younger = gain[..., :-1].max(2) > 1.02 * gain[..., -1]
        younger[:, -1] = False
        margin = _MARGINS[younger.argmin(1)]

        kelvins = np.arange(teff[-1] + 1)
        self._by_kelvin = [
            np.interp(kelvins, teff, values).astype(np.float32)
            for values in (level, margin, old_variance)
        ]

    def censor(self, stars: Stars) -> Stars:
        """`stars`, with those below the threshold turned into upper limits at it."""
        if not self._applies:
            return stars
        with np.errstate(invalid="ignore"):
            kelvin = stars.teff.astype(np.intp)
        level, margin, variance = (table.take(kelvin, mode="clip") for table in self._by_kelvin)
        threshold = level + margin * np.sqrt(variance + stars.liew_err**2)
        return stars._replace(
            liew=np.maximum(stars.liew, threshold),
            is_limit=stars.is_limit | (stars.liew < threshold),
        )
