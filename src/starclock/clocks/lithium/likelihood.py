"""The likelihood of a star's equivalent width at each age: Eq. 1 of Weaver et al. (2024)."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple, Self, cast

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.nn import logsumexp

from starclock.clocks.lithium.depletion import Depletion
from starclock.clocks.lithium.envelope import Envelope
from starclock.clocks.lithium.model import LithiumModel
from starclock.clocks.lithium.stars import Stars
from starclock.inference import normal
from starclock.inference.batches import compiled, pick, to_device
from starclock.inference.likelihood import Likelihood
from starclock.inference.settings import AgeRange
from starclock.learning.extras import KNOTS, is_usable

_TYPICAL_ERROR = 10.0
"""mÅ."""
TEFF_OFFSETS = np.linspace(-3, 3, 15)
"""Where a Teff error is sampled, in standard deviations."""
_TEFF_WEIGHTS = np.exp(-0.5 * TEFF_OFFSETS**2) / np.exp(-0.5 * TEFF_OFFSETS**2).sum()


def density(residual: Array, variance: Array, is_limit: Array | bool) -> Array:
    """Eq. 1, per mÅ; for an upper limit, the probability of a measurement below it.

    `residual` is the measured minus the predicted equivalent width (mÅ), and `variance` the sum of
    the squares of the model's scatter and the measurement's error (mÅ²).
    """
    per_sigma = lax.rsqrt(variance)
    z = residual * per_sigma
    height = normal.pdf(z)
    return jnp.where(is_limit, normal.cdf(z, height), height * per_sigma)


class Case(NamedTuple):
    """What the stars of a batch have in common. Each case compiles to its own code."""

    has_teff_err: bool
    is_limit: bool | None = None
    """None for a mix, which is cheaper than sorting the stars unless they have Teff errors."""


class _ExtraTables(NamedTuple):
    """An extra input's effect. Rows run over its knots, then two of no effect, at each Teff."""

    knots: Array
    shift: Array
    variance_factor: Array


class Tables(NamedTuple):
    """A model at chosen ages, laid out for interpolation in temperature.

    Each surface, of shape (temperatures, ages), comes with its step to the next temperature.
    """

    coolest: Array
    row_by_kelvin: Array
    """The fractional row of each whole kelvin from `coolest` up."""
    mean: Array
    mean_step: Array
    variance: Array
    variance_step: Array
    extras: tuple[_ExtraTables, ...]

    @classmethod
    def of(cls, model: LithiumModel, log_age: np.ndarray) -> Self:
        """The tables of `model` at `log_age`."""
        kelvins = np.arange(model.teff[0], model.teff[-1] + 1)
        arrays = [kelvins[0], np.interp(kelvins, model.teff, np.arange(len(model.teff)))]
        for surface in model.at_ages(log_age):
            arrays += [surface, np.diff(surface, axis=0, append=surface[-1:])]
        extras = []
        for extra in model.extras:
            shift = model.resample(extra.shifts, log_age)
            log_factor = np.broadcast_to(model.resample(extra.log_factor, log_age), shift.shape)
            shift, log_factor = (
                np.pad(table, ((0, 2), (0, 0), (0, 0))).swapaxes(0, 1).reshape(-1, len(log_age))
                for table in (shift, log_factor)
            )
            factor = np.exp(2 * log_factor)
            extras.append(_ExtraTables(*map(to_device, (extra.knots, shift, factor))))
        return cls._make([*map(to_device, arrays), tuple(extras)])

    def locate(self, teff: Array) -> tuple[Array, Array]:
        """The row below each temperature and the share of the way to the next; ends are held."""
        kelvin = jnp.clip(teff - self.coolest, 0, len(self.row_by_kelvin) - 1.001)
        whole = kelvin.astype(jnp.int32)
        below, above = pick(self.row_by_kelvin, whole), pick(self.row_by_kelvin, whole + 1)
        position = below + (kelvin - whole) * (above - below)
        row = position.astype(jnp.int32)
        return row, position - row


class Rows(NamedTuple):
    """Where stars fall in a model's tables: the row below, and the share of the way to the next."""

    row: Array
    share: Array


@partial(compiled, static_argnames="case")
def _rows(tables: Tables, stars: Stars, case: Case) -> Rows:
    """(stars, offsets), for each of `TEFF_OFFSETS` or for none."""
    offsets = TEFF_OFFSETS if case.has_teff_err else np.zeros(1)
    return Rows(*tables.locate(stars.teff[:, None] + offsets * stars.teff_err[:, None]))


def _residuals_at(tables: Tables, stars: Stars, row: Array, share: Array) -> tuple[Array, Array]:
    """Residual (mÅ) and variance (mÅ²), of shape (stars, offsets, ages)."""
    mean = pick(tables.mean, row) + share[..., None] * pick(tables.mean_step, row)
    variance = pick(tables.variance, row) + share[..., None] * pick(tables.variance_step, row)
    for extra, values in zip(tables.extras, stars.extras.T, strict=False):
        # Effects change slowly with temperature, so the nearest row serves.
        steps = jnp.clip((values[:, None] - extra.knots[:-1]) / jnp.diff(extra.knots), 0, 1)
        position = jnp.where(is_usable(values, extra.knots), steps.sum(1), KNOTS)[:, None]
        knot = position.astype(jnp.int32)
        index, beyond = (row + (share > 0.5)) * (KNOTS + 2) + knot, (position - knot)[..., None]
        mean += (1 - beyond) * pick(extra.shift, index) + beyond * pick(extra.shift, index + 1)
        variance *= pick(extra.variance_factor, index)
    return stars.liew[:, None, None] - mean, variance + stars.liew_err[:, None, None] ** 2


def _limits(stars: Stars, case: Case) -> Array | bool:
    return jnp.asarray(stars.is_limit)[:, None, None] if case.is_limit is None else case.is_limit


@partial(compiled, static_argnames="case")
def _likelihood(tables: Tables, stars: Stars, rows: Rows, weights: Array, case: Case) -> Array:
    def at(offset: int) -> Array:
        row, share = (column[:, offset : offset + 1] for column in rows)
        return density(*_residuals_at(tables, stars, row, share), _limits(stars, case))[:, 0]

    if not case.has_teff_err:
        return at(0) * weights
    # Unrolled, this is one vectorised loop; as a reduction it is eight times slower.
    return reduce(add, (w * at(offset) for offset, w in enumerate(_TEFF_WEIGHTS))) * weights


@partial(compiled, static_argnames="case")
def _log_likelihood(tables: Tables, stars: Stars, rows: Rows, case: Case) -> Array:
    each = normal.log_density(*_residuals_at(tables, stars, *rows), _limits(stars, case))
    if not case.has_teff_err:
        return each[:, 0]
    return logsumexp(each + np.log(_TEFF_WEIGHTS)[:, None], axis=1)


class LithiumLikelihood(Likelihood):
    """That of one model, integrated over each star's own Teff error."""

    def __init__(self, model: LithiumModel) -> None:
        self._model, self._depletion = model, Depletion(model)
        self.plateau_log_age, self.systematic = model.plateau_log_age, model.systematic

    def log_density(self, tables: Tables, stars: Stars, case: Case) -> Array:
        return cast(Array, _log_likelihood(tables, stars, _rows(tables, stars, case), case))

    def density(self, tables: Tables, stars: Stars, case: Case, weights: Any = 1.0) -> Array:
        return cast(Array, _likelihood(tables, stars, _rows(tables, stars, case), weights, case))

    def tabulate(self, log_age: np.ndarray) -> Tables:
        return Tables.of(self._model, log_age)

    def prepare(self, stars: Stars) -> Stars:
        return self._depletion.censor(stars)

    def cases(self, stars: Stars) -> dict[Case, np.ndarray]:
        has_teff_err = stars.teff_err > 0
        by_limit = {Case(True, k): has_teff_err & (stars.is_limit == k) for k in (False, True)}
        return {Case(False): ~has_teff_err, **by_limit}

    def pace(self, log_age: np.ndarray, *, with_errors: bool) -> np.ndarray:
        mean, variance = self._model.at_ages(log_age)
        variance = variance[:, 1:] + with_errors * _TYPICAL_ERROR**2
        return np.sqrt((np.diff(mean) ** 2 / variance).max(0))

    def outliers(self, ages: AgeRange) -> Callable[[Stars, np.ndarray], np.ndarray]:
        return Envelope(self._model, ages).excludes

    def squared_residuals(self, stars: Stars, log_age: np.ndarray) -> np.ndarray:
        mean, scatter = self._model.predict(stars.teff, log_age, stars.extras)
        squares = (stars.liew - mean) ** 2 / (scatter**2 + stars.liew_err**2)
        return np.where(stars.is_limit, np.nan, squares)
