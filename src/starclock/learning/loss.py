"""The loss: the likelihood of stars under the network (Weaver et al. 2024, section 2.3)."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.inference.normal import log_density
from starclock.learning.examples import Examples
from starclock.learning.network import Network, Weights

_EFFECT_PENALTY = 0.01
"""Pulls an extra input's effect to zero wherever no star has that input."""


def negative_log_likelihood(
    network: Network, weights: Weights, batch: Examples, key: Any, has_cuts: bool
) -> Array:
    """The weighted sum over a batch, with measurement errors, and upper limits censored.

    A star of uncertain age is summed over its ages. One that had to be detected to be in its table
    is divided by the chance of that. Arrays are (stars, ages).
    """
    stars, ages = batch.age_steps.shape
    points = batch.inputs[:, None] + batch.age_steps[..., None] * np.array([0, 1], "f4")
    found = network.predict(weights, jnp.reshape(points, (-1, 2)), key)
    mean, scatter, shifts, log_factors, tail = (a.reshape(stars, ages, *a.shape[1:]) for a in found)
    in_sigmas = shifts / jax.lax.stop_gradient(scatter)[..., None, None]
    penalty = ((in_sigmas**2).mean(3) + log_factors**2).sum(2).mean(1)
    known = jnp.asarray(batch.knot_weights)[:, None]
    if key is not None and network.extras:
        # Hiding inputs at random teaches the network every combination of them.
        known *= jax.random.bernoulli(key, 0.5, (*known.shape[:3], 1))
    mean += (known * shifts).sum((2, 3))
    scatter *= jnp.exp((known.sum(3) * log_factors).sum(2))
    error = jnp.asarray(batch.error)[:, None]

    def log_likelihood(residual: Array, is_limit: Any, side: int = 1) -> Array:
        # A floor of one unit keeps the loss bounded where a table's errors are zero.
        each = log_density(side * residual, scatter**2 + jnp.maximum(error, 1) ** 2, is_limit)
        if network.has_tail:
            share, drop, width = jnp.moveaxis(tail, 2, 0)
            of_tail = log_density(side * (residual + drop), width**2 + error**2, is_limit)
            each = jnp.logaddexp(each + jnp.log(1.0001 - share), of_tail + jnp.log(share + 1e-6))
        return each[:, 0] if ages == 1 else jax.nn.logsumexp(each, axis=1) - np.log(ages)

    log_like = log_likelihood(batch.value[:, None] - mean, jnp.asarray(batch.is_limit)[:, None])
    if has_cuts:
        is_cut = ~jnp.isnan(batch.detection_limit)
        margin = jnp.where(is_cut, batch.detection_limit, 0)[:, None] - mean
        log_like -= jnp.where(is_cut, log_likelihood(margin, True, -1), 0)
    log_like = jnp.logaddexp(
        log_like + jnp.log1p(-batch.non_member), jnp.log(batch.non_member * batch.background)
    )
    return (batch.weight * (_EFFECT_PENALTY * penalty - log_like)).sum()
