"""Short polynomials in place of JAX's functions, where their last digits are not needed."""

from collections.abc import Callable

import numpy as np
from jax import Array
from numpy.polynomial import Chebyshev, Polynomial


def fit(
    function: Callable[[np.ndarray], np.ndarray], degree: int, between: tuple[float, float]
) -> list[float]:
    """The terms, from the constant up, of a polynomial that is close to `function`."""
    found = Chebyshev.interpolate(function, degree, between).convert(kind=Polynomial)
    return list(map(float, found.coef))


def evaluate(terms: list[float], x: Array) -> Array:
    """The polynomial at `x`."""
    total = terms[-1] * x
    for term in terms[-2:0:-1]:
        total = (total + term) * x
    return total + terms[0]
