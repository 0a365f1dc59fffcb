"""The likelihood of a star's rotation period at each age."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import ndtr, ndtri

from starclock.clocks.rotation.model import LONGEST, OUTLIERS, SHORTEST, RotationModel
from starclock.clocks.rotation.stars import Rotators
from starclock.clocks.tabulated.likelihood import GridLikelihood, Misfit
from starclock.inference import normal


def density(misfit: Misfit, stars: Rotators) -> Array:
    """Per unit of `from_days`; for a limit, the probability of a period beyond it.

    A star is on the slow sequence, in the fast tail, or an outlier.
    """
    residual, variance, is_limit, (share, drop, width) = misfit
    value, error, side = (each[:, None, None] for each in (*stars.measured, stars.side))
    slow = normal.density(side * residual, variance, is_limit)
    fast = normal.density(side * (residual + drop), width**2 + error**2, is_limit)
    beyond = jnp.where(side > 0, value - SHORTEST, LONGEST - value)
    outlier = jnp.where(is_limit, jnp.maximum(beyond, 1), 1) / (LONGEST - SHORTEST)
    return (1 - OUTLIERS) * (slow + share * (fast - slow)) + OUTLIERS * outlier


def log_density(misfit: Misfit, stars: Rotators) -> Array:
    """Its logarithm, which the outliers keep finite."""
    return jnp.log(density(misfit, stars))


class RotationLikelihood(GridLikelihood[RotationModel]):
    """That of one model, integrated over each star's own Teff error."""

    form, log_form, typical_error = density, log_density, 3.0
    wrong = 0.01  # mostly binaries that tides have locked

    def __init__(self, model: RotationModel) -> None:
        super().__init__(model)
        self._slowest = np.interp(np.arange(model.teff[-1] + 1), model.teff, model.mean[:, -1])

    def prepare(self, stars: Rotators) -> Rotators:
        """A star that is slower than the oldest sequence says only that.

        Old stars may stop braking or go on, so its period becomes a lower limit at that sequence.
        """
        with np.errstate(invalid="ignore"):
            slowest = self._slowest.take(stars.teff.astype(np.intp), mode="clip").astype("f4")
        is_beyond = stars.value > slowest
        is_upper = stars.is_limit & (stars.side > 0)
        return stars._replace(
            value=np.where(is_beyond, np.where(is_upper, LONGEST, slowest), stars.value),
            is_limit=stars.is_limit | is_beyond,
            side=np.where(is_beyond & ~is_upper, -1, stars.side),
        )

    def residuals(self, stars: Rotators, log_age: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of a Gaussian with as much probability below the star."""
        slow, sigma = super().residuals(stars, log_age)
        share, drop, width = map(self.model.interpolator(stars.teff, log_age), self.model.tail)
        fast = (slow * sigma + drop) / np.hypot(width, stars.error)
        below = (1 - share) * ndtr(slow) + share * ndtr(fast)
        return ndtri(np.clip(below, OUTLIERS / 2, 1 - OUTLIERS / 2)), sigma
