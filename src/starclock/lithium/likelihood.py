"""The likelihood of a star's equivalent width at each age: Eq. 1 of Weaver et al. (2024)."""

from collections.abc import Iterator
from functools import partial, reduce
from operator import add
from typing import NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.nn import logsumexp

from starclock.lithium import normal
from starclock.lithium.batches import compiled
from starclock.lithium.model import KNOTS, LithiumModel, is_usable
from starclock.lithium.stars import Stars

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


def log_density(residual: Array, variance: Array, is_limit: Array | bool) -> Array:
    """The logarithm of `density`, finite however large the residual."""
    per_sigma = lax.rsqrt(variance)
    z = residual * per_sigma
    # One logarithm serves all: that of a detection's or a far limit's factor before the Gaussian.
    is_near = is_limit & (z > -3)
    factor = jnp.where(is_limit, normal.tail_ratio(z), per_sigma)
    return jnp.log(jnp.where(is_near, normal.cdf(z, normal.pdf(z)), factor)) - jnp.where(
        is_near, 0, 0.5 * (z * z + np.log(2 * np.pi))
    )


class Case(NamedTuple):
    """What the stars of a batch have in common. Each case compiles to its own code."""

    has_teff_err: bool
    is_limit: bool | None = None
    """None for a mix, which is cheaper than sorting the stars unless they have Teff errors."""


def by_case(stars: Stars, where: np.ndarray | None = None) -> Iterator[tuple[Case, np.ndarray]]:
    """Each case that occurs among `stars`, or among those `where` is true, with its rows."""
    has_teff_err = stars.teff_err > 0
    cases = {
        Case(False): ~has_teff_err,
        Case(True, False): has_teff_err & ~stars.is_limit,
        Case(True, True): has_teff_err & stars.is_limit,
    }
    for case, chosen in cases.items():
        rows = np.flatnonzero(chosen if where is None else chosen & where)
        if rows.size:
            yield case, rows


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
    def of(cls, model: LithiumModel, log_age: np.ndarray) -> "Tables":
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
            extras.append(
                _ExtraTables(*map(to_device, (extra.knots, shift, np.exp(2 * log_factor))))
            )
        return cls._make([*map(to_device, arrays), tuple(extras)])

    def locate(self, teff: Array) -> tuple[Array, Array]:
        """The row below each temperature and the share of the way to the next; ends are held."""
        kelvin = jnp.clip(teff - self.coolest, 0, len(self.row_by_kelvin) - 1.001)
        whole = kelvin.astype(jnp.int32)
        below, above = pick(self.row_by_kelvin, whole), pick(self.row_by_kelvin, whole + 1)
        position = below + (kelvin - whole) * (above - below)
        row = position.astype(jnp.int32)
        return row, position - row


def to_device(array: np.ndarray) -> Array:
    """`array` in single precision on JAX's device, without compiling a conversion."""
    return jax.device_put(np.asarray(array, np.float32))


def pick(table: Array, index: Array) -> Array:
    """`table[index]` without the bounds checks, which stop XLA from vectorising."""
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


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


def likelihood(tables: Tables, stars: Stars, case: Case, weights: Array | float = 1.0) -> Array:
    """Each star's likelihood at each age, integrated over its own Teff error; (stars, ages).

    It is multiplied by `weights`, such as a prior.
    """
    return cast(Array, _likelihood(tables, stars, _rows(tables, stars, case), weights, case))


def log_likelihood(tables: Tables, stars: Stars, case: Case) -> Array:
    """The logarithm of `likelihood`, finite however far a star is from the model."""
    return cast(Array, _log_likelihood(tables, stars, _rows(tables, stars, case), case))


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
    each = log_density(*_residuals_at(tables, stars, *rows), _limits(stars, case))
    if not case.has_teff_err:
        return each[:, 0]
    return logsumexp(each + np.log(_TEFF_WEIGHTS)[:, None], axis=1)
