"""The likelihood of a star's equivalent width at each age: Eq. 1 of Weaver et al. (2024)."""

from collections.abc import Iterator
from functools import reduce
from operator import add
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import log_ndtr, logsumexp

from starclock.lithium.model import KNOTS, LithiumModel, is_usable
from starclock.lithium.stars import Stars

TEFF_OFFSETS = np.linspace(-3, 3, 15)
"""Where a Teff error is sampled, in standard deviations."""
_TEFF_WEIGHTS = np.exp(-0.5 * TEFF_OFFSETS**2) / np.exp(-0.5 * TEFF_OFFSETS**2).sum()


def density(residual: Array, variance: Array, is_limit: bool) -> Array:
    """Eq. 1, per mÅ; for an upper limit, the probability of a measurement below it.

    `residual` is the measured minus the predicted equivalent width (mÅ), and `variance` the sum of
    the squares of the model's scatter and the measurement's error (mÅ²).
    """
    if is_limit:
        return 0.5 * lax.erfc(-residual * lax.rsqrt(2 * variance))
    return jnp.exp(-0.5 * residual**2 / variance) * lax.rsqrt(2 * jnp.pi * variance)


def log_density(residual: Array, variance: Array, is_limit: bool) -> Array:
    """The logarithm of `density`, finite however large the residual."""
    if is_limit:
        return log_ndtr(residual * lax.rsqrt(variance))
    return -0.5 * (residual**2 / variance + jnp.log(2 * jnp.pi * variance))


class Case(NamedTuple):
    """What the stars of a batch have in common. Each case compiles to its own code."""

    is_limit: bool
    has_teff_err: bool


def by_case(stars: Stars, where: np.ndarray | None = None) -> Iterator[tuple[Case, np.ndarray]]:
    """Each case that occurs among `stars`, or among those `where` is true, with its rows."""
    has_teff_err = stars.teff_err > 0
    for case in (Case(False, False), Case(True, False), Case(False, True), Case(True, True)):
        chosen = (stars.is_limit == case.is_limit) & (has_teff_err == case.has_teff_err)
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


def _residuals_at(tables: Tables, stars: Stars, offsets: Array | float) -> tuple[Array, Array]:
    """Residual (mÅ) and variance (mÅ²) at Teff plus `offsets` errors: (stars, offsets, ages)."""
    teff = stars.teff[:, None] + offsets * stars.teff_err[:, None]
    row, share = tables.locate(jnp.asarray(teff))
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


def likelihood(tables: Tables, stars: Stars, case: Case) -> Array:
    """Each star's likelihood at each age, integrated over its own Teff error; (stars, ages)."""

    def at(offset: float) -> Array:
        return density(*_residuals_at(tables, stars, offset), case.is_limit)[:, 0]

    if not case.has_teff_err:
        return at(0.0)
    # Unrolled, this is one vectorised loop; as a reduction it is eight times slower.
    return reduce(add, (w * at(x) for x, w in zip(TEFF_OFFSETS, _TEFF_WEIGHTS, strict=True)))


def log_likelihood(tables: Tables, stars: Stars, case: Case) -> Array:
    """The logarithm of `likelihood`, finite however far a star is from the model."""
    offsets = jnp.asarray(TEFF_OFFSETS) if case.has_teff_err else 0.0
    each = log_density(*_residuals_at(tables, stars, offsets), case.is_limit)
    if not case.has_teff_err:
        return each[:, 0]
    return logsumexp(each + np.log(_TEFF_WEIGHTS)[:, None], axis=1)
