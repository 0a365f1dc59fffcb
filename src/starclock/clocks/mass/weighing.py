"""From the trees' masses to a calibrated posterior and SHAP values, by batch, in JAX."""

from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.clocks.mass.forest import Features
from starclock.clocks.mass.model import Predictor
from starclock.clocks.mass.samples import LEVELS, mode, quantiles, widened
from starclock.clocks.mass.sorting import sort
from starclock.clocks.mass.walk import Trees
from starclock.inference.kernels import compiled, larger, single_precision, to_device

_LEAST_MASS = 0.05


class Weighed(NamedTuple):
    """A batch's masses, with stars on the last axis."""

    log_samples: Array
    """Natural logarithms, sorted and calibrated."""
    mode: Array
    mean: Array
    quantiles: Array


class Weigher:
    """A `Predictor` on JAX's device. It takes stars that have just its features."""

    def __init__(self, predictor: Predictor, systematic_error: float = 0.0) -> None:
        self._trees, self._correction = Trees(predictor.forest), predictor.correction
        numbers = self._correction.gain, self._correction.scale, self._correction.levels
        self._gain, self._scale, self._levels = (to_device(np.asarray(n)) for n in numbers)
        self._error = to_device(np.asarray(systematic_error)) if systematic_error else None

    @single_precision
    def mean(self, stars: Features) -> Array:
        """The forest's mean, less its bias: the mass that SHAP values explain."""
        offset = self._correction.offset(stars.values)
        return _mean(self._trees.samples(stars), offset, self._gain)

    @single_precision
    def posterior(self, stars: Features) -> Weighed:
        """The samples and their summaries."""
        raw, offset = self._trees.samples(stars), self._correction.offset(stars.values)
        return _posterior(raw, offset, self._gain, self._scale, self._levels, self._error)


def _unbiased(raw: Array, offset: Array, gain: Array) -> tuple[Array, Array]:
    centre = raw.mean(0)
    return centre, offset + gain * centre


@compiled
def _mean(raw: Array, offset: Array, gain: Array) -> Array:
    return _unbiased(raw, offset, gain)[1]


@partial(compiled, donate_argnames="raw")
def _posterior(
    raw: Array, offset: Array, gain: Array, scale: Array, levels: Array, error: Array | None
) -> Weighed:
    centre, mean = _unbiased(raw, offset, gain)
    samples = mean + scale * (quantiles(sort(raw), levels) - centre)
    samples = larger(samples, jnp.float32(_LEAST_MASS))
    logs = jnp.log(samples)
    if error is not None:
        logs = widened(logs, jnp.log(quantiles(samples, np.array([0.5]))), error)
        samples = jnp.exp(logs)
    return Weighed(logs, mode(samples), mean, quantiles(samples, LEVELS))


@single_precision
@compiled
def shap_values(weights: Array, baseline: float, means: list[Array]) -> Array:
    """(features, stars), from `attribution.shap_weights` and the subsets' `means`.

    The empty subset is left out of both, as masses are counted from its prediction, `baseline`.
    """
    return (weights.T[..., None] * (jnp.stack(means) - baseline)[:, None]).sum(0)
