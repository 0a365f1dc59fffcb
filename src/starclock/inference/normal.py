"""The standard normal distribution, the logarithm and the inverse root, to 3 parts in 100,000.

docs/performance.md compares them with JAX's own.
"""

import math
from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.polynomial import Chebyshev, Polynomial

from starclock.inference.kernels import stored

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


def _fit(function: Callable, degree: int, between: tuple[float, float]) -> list[float]:
    """The terms, from the highest power down, of a polynomial that is close to `function`."""
    found = Chebyshev.interpolate(function, degree, between).convert(kind=Polynomial)
    return list(map(float, found.coef[::-1]))


def _evaluate(terms: list[float], x: Array) -> Array:
    total = terms[0] * x
    for term in terms[1:-1]:
        total = (total + term) * x
    return total + terms[-1]


_HALVING = _fit(lambda x: 2**-x / np.sqrt(2 * np.pi), 4, (0, 1))
_MILLS = _fit(lambda u: _exact_mills((1 - 1 / u) / _SQUEEZE) / u, 5, (0.2, 1))
_INVERSE_ROOT = _fit(lambda x: x**-0.5, 3, (1, 32 / 27))
_LOG_ONE_PLUS = _fit(np.log1p, 5, (0, 1))


def split(x: Array) -> tuple[Array, Array]:
    """The mantissa, from 1 to 2, and the binary exponent of a positive `x`."""
    bits = lax.bitcast_convert_type(x, jnp.int32)
    return lax.bitcast_convert_type(bits & 0x7FFFFF | 0x3F800000, jnp.float32), (bits >> 23) - 127


def log(x: Array) -> Array:
    """To 2e-5, from the exponent and a polynomial in the mantissa. It is finite at 0."""
    mantissa, exponent = split(x)
    return exponent * math.log(2) + _evaluate(_LOG_ONE_PLUS, mantissa - 1)


def inverse_root(x: Array) -> Array:
    """To 3e-6: a guess from the exponent, and a polynomial in its error. `x` must be positive."""
    bits = lax.bitcast_convert_type(x, jnp.int32)
    guess = lax.bitcast_convert_type(0x5F400000 - (bits >> 1), jnp.float32)
    return guess * _evaluate(_INVERSE_ROOT, x * guess * guess)


def pdf(z: Array) -> Array:
    """The density at `z`. It stops falling at 12 sigma, short of underflow."""
    halvings = z * z * (0.5 / math.log(2))
    halvings = jnp.where(halvings < 110, halvings, 110)
    whole = lax.floor(halvings)
    # Adding 2**23 puts a whole number in the lowest bits, without the range checks of a cast.
    count = lax.bitcast_convert_type(whole + 2.0**23, jnp.int32)
    power = lax.bitcast_convert_type((127 - count) << 23, jnp.float32)
    return power * _evaluate(_HALVING, halvings - whole)


def tail_ratio(z: Array) -> Array:
    """The probability beyond `z`, away from the mean, over the density there."""
    u = 1 / (1 + _SQUEEZE * jnp.abs(z))
    return u * _evaluate(_MILLS, u)


def cdf(z: Array, height: Array) -> Array:
    """The probability below `z`, given the `height` of the density there."""
    tail = height * tail_ratio(z)
    return jnp.where(z < 0, tail, 1 - tail)


def density(residual: Array, variance: Array, is_limit: Array | bool) -> Array:
    """A Gaussian's density or, for a limit, its probability below `residual`."""
    per_sigma = stored(inverse_root(variance))  # two short chains overlap better than a long one
    z = residual * per_sigma
    height = pdf(z)
    return jnp.where(is_limit, cdf(z, height), height * per_sigma)


def log_density(residual: Array, variance: Array, is_limit: Array | bool) -> Array:
    """The logarithm of the density or, for a limit, of the probability below; always finite."""
    per_sigma = lax.rsqrt(variance)  # since training needs its exact slope
    z = residual * per_sigma
    # One logarithm serves all: that of a detection's or a far limit's factor before the Gaussian.
    is_near = is_limit & (z > -3)
    factor = jnp.where(is_limit, tail_ratio(z), per_sigma)
    return jnp.log(jnp.where(is_near, cdf(z, pdf(z)), factor)) - jnp.where(
        is_near, 0, 0.5 * (z * z + np.log(2 * np.pi))
    )


def samples(count: int) -> tuple[np.ndarray, np.ndarray]:
    """`count` evenly spaced sigmas that stand for the whole distribution, and their weights."""
    reach = 3.0 if count > 7 else 2.7 * (count > 1)
    offsets = np.linspace(-reach, reach, count, dtype=np.float32)
    return offsets, np.exp(-0.5 * offsets**2) / np.exp(-0.5 * offsets**2).sum()
