"""The likelihood of a star's equivalent width at each age: Eq. 1 of Weaver et al. (2024)."""

from collections.abc import Callable

import numpy as np
from jax import Array

from starclock.clocks.lithium.depletion import Depletion
from starclock.clocks.lithium.envelope import Envelope
from starclock.clocks.lithium.model import LithiumModel
from starclock.clocks.lithium.stars import Stars
from starclock.clocks.tabulated.likelihood import GridLikelihood, Misfit
from starclock.inference import normal
from starclock.inference.settings import AgeRange


def density(misfit: Misfit, _: Stars) -> Array:
    """Eq. 1, per mÅ; for an upper limit, the probability of a measurement below it.

    The residual is the measured minus the predicted equivalent width (mÅ), and the variance the sum
    of the squares of the model's scatter and the measurement's error (mÅ²).
    """
    return normal.density(misfit.residual, misfit.variance, misfit.is_limit)


def log_density(misfit: Misfit, _: Stars) -> Array:
    """Its logarithm, which does not underflow."""
    return normal.log_density(misfit.residual, misfit.variance, misfit.is_limit)


class LithiumLikelihood(GridLikelihood[LithiumModel]):
    """That of one model, integrated over each star's own Teff error."""

    form, log_form, typical_error = density, log_density, 10.0

    def __init__(self, model: LithiumModel) -> None:
        super().__init__(model)
        self._depletion = Depletion(model)

    def prepare(self, stars: Stars) -> Stars:
        return self._depletion.censor(stars)

    def outliers(self, ages: AgeRange) -> Callable[[Stars, np.ndarray], np.ndarray]:
        return Envelope(self.model, ages).excludes
