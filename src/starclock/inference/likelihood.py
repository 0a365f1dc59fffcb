"""All that inference knows of a clock: the probability of a star's measurements at each age."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.inference.batches import count_of
from starclock.inference.kernels import to_device
from starclock.inference.settings import LOG_AGE_RANGE, AgeRange, Systematic


class Likelihood(ABC):
    """Only `log_density` is needed. The other methods serve speed and finer results.

    `stars` is any tree of arrays, such as a dict, with stars on the first axis.
    """

    plateau_log_age: float = LOG_AGE_RANGE[0]
    """The likelihood is constant below this age."""
    systematic: Systematic = ()
    has_branches: bool = False
    """Whether old stars also fit a brief young phase, which only the prior can rule out."""
    wrong: float = 0.005
    """Beside other clocks, the chance that this one is wrong about a star."""

    @abstractmethod
    def log_density(self, tables: Any, stars: Any, case: Any) -> Array:
        """(stars, ages), at the ages that `tables` was made for. All `stars` are of one `case`."""

    def density(self, tables: Any, stars: Any, case: Any, weights: Array | float = 1.0) -> Array:
        """The likelihood itself times `weights`, such as a prior. It may underflow."""
        return jnp.exp(self.log_density(tables, stars, case)) * weights

    def tabulate(self, log_age: np.ndarray) -> Any:
        """Whatever can be worked out for these ages before any star is seen."""
        return to_device(log_age)

    def prepare(self, stars: Any) -> Any:
        """The measurements as `log_density` takes them."""
        return stars

    def at_teff(self, stars: Any, shift: Any) -> Any:
        """`stars` if they were hotter by `shift` (K) and had no additional Teff error."""
        if not hasattr(stars, "teff_err"):
            return stars
        return stars._replace(teff=stars.teff + shift, teff_err=0 * stars.teff_err)

    def selection(self, log_age: np.ndarray, stars: Any) -> np.ndarray | None:
        """(stars, ages): the share of stars that are of each one's kind, as a survey selects them.

        None if the likelihood is already conditional on that, as one at a given Teff is.
        """
        return None

    def cases(self, stars: Any) -> dict[Any, np.ndarray]:
        """A mask for each kind of star that is best given its own compiled code."""
        return {None: np.ones(count_of(stars), bool)}

    def is_light(self, case: Any) -> bool:
        """Whether `density` is so quick that it is best compiled together with the summaries.

        It must then be a class method in pure JAX. Each such case takes some seconds to compile.
        """
        return False

    def pace(self, log_age: np.ndarray, *, with_errors: bool) -> np.ndarray:
        """The most sigmas that a star moves from each age to the next; grids follow it."""
        return np.zeros(len(log_age) - 1)

    def outliers(self, ages: AgeRange) -> Callable[[Any, np.ndarray], np.ndarray]:
        """A function of stars and a mask, which tells those that fit no age in the range."""
        return lambda _, where: np.zeros_like(where)

    def shared_error(self, stars: Any) -> np.ndarray:
        """For each star, the dex by which its whole group may be off, beyond `systematic`."""
        return np.zeros(count_of(stars))

    def squared_residuals(self, stars: Any, log_age: np.ndarray) -> np.ndarray:
        """In sigmas, of each star at its own `log_age`; NaN where that has no meaning."""
        return np.full(len(log_age), np.nan)

    def by_case(self, stars: Any, where: Any = None) -> Iterator[tuple[Any, np.ndarray]]:
        """Each case that occurs among `stars`, or among those `where` is true, with its rows."""
        for case, chosen in self.cases(stars).items():
            rows = np.flatnonzero(chosen if where is None else chosen & where)
            if rows.size:
                yield case, rows
