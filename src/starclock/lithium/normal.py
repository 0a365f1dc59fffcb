"""The standard normal distribution, to 3 parts in 100,000, in half the operations of JAX's own."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from starclock.lithium.polynomials import evaluate, fit

_SQUEEZE = 0.3
"""The Mills ratio is nearly linear in 1 / (1 + _SQUEEZE |z|)."""


def mills(z: np.ndarray) -> np.ndarray:
    """The probability below `z` over the density there, for `z` from -30 to 6."""
    # A table, since importing SciPy for this would take a tenth of a short run.
    nodes = np.linspace(-30, 6, 1801)
    return np.interp(z, nodes, _exact_mills(nodes))


def _exact_mills(z: np.ndarray) -> np.ndarray:
    tail = np.array([math.erfc(-x / math.sqrt(2)) for x in z])
    return np.asarray(np.sqrt(np.pi / 2) * tail * np.exp(z**2 / 2))


_HALVING = fit(lambda x: 2**-x / np.sqrt(2 * np.pi), 4, (0, 1))
_MILLS = fit(lambda u: _exact_mills((1 - 1 / u) / _SQUEEZE) / u, 5, (0.2, 1))


def pdf(z: Array) -> Array:
    """The density at `z`. It stops falling at 12 sigma, short of underflow."""
    halvings = z * z * (0.5 / math.log(2))
    halvings = jnp.where(halvings < 110, halvings, 110)
    whole = lax.floor(halvings)
    power = lax.bitcast_convert_type((127 - whole.astype(jnp.int32)) << 23, jnp.float32)
    return power * evaluate(_HALVING, halvings - whole)


def tail_ratio(z: Array) -> Array:
    """The probability beyond `z`, away from the mean, over the density there."""
    u = 1 / (1 + _SQUEEZE * jnp.abs(z))
    return u * evaluate(_MILLS, u)


def cdf(z: Array, density: Array) -> Array:
    """The probability below `z`, given the `density` there."""
    tail = density * tail_ratio(z)
    return jnp.where(z < 0, tail, 1 - tail)
