"""A tabulated model's likelihood at each age, over a star's extra inputs and its Teff error.

`stars` have `teff`, `teff_err`, `extras` and `is_limit`, and a pair `measured`: value and error.
"""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from operator import add
from typing import Any, ClassVar, NamedTuple, Self, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn import logsumexp

from starclock.clocks.tabulated.model import GridModel
from starclock.inference import normal
from starclock.inference.kernels import compiled, pick, stage, to_device
from starclock.inference.likelihood import Likelihood
from starclock.learning.extras import KNOTS, is_usable

_FEW, _MANY = 7, 15
"""Temperatures at which a Teff error is sampled."""
_SMALL_ERROR, _NEAR = 100.0, 250
"""K. Few serve up to this error, unless a star's model moves by a sigma within it, that near."""


class Case(NamedTuple):
    """What the stars of a batch have in common. Each case compiles to its own code."""

    temperatures: int
    """At which each is evaluated: 1 if it has no Teff error."""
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
    span: Array
    """K, to the hottest."""
    row_by_kelvin: Array | None
    """The fractional row of each whole kelvin from `coolest` up, unless rows are evenly spaced."""
    mean: Array
    mean_step: Array
    variance: Array
    variance_step: Array
    extras: tuple[_ExtraTables, ...]
    tail: tuple[tuple[Array, ...], ...]

    @classmethod
    def of(cls, model: GridModel, log_age: np.ndarray) -> Self:
        """The tables of `model` at `log_age`."""
        kelvins = np.arange(model.teff[0], model.teff[-1] + 1)
        rows = np.interp(kelvins, model.teff, np.arange(len(model.teff)))
        is_even = not np.diff(model.teff, 2).any()
        arrays = [kelvins[0], np.ptp(model.teff if is_even else kelvins), None if is_even else rows]
        for surface in model.at_ages(log_age):
            arrays += _with_step(surface)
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
        tail = tuple(
            tuple(map(to_device, _with_step(model.resample(s, log_age)))) for s in model.tail
        )
        return cls._make([*jax.tree.map(to_device, arrays), tuple(extras), tail])

    def locate(self, teff: Array) -> tuple[Array, Array]:
        """The row below each temperature and the share of the way to the next; ends are held."""
        kelvin = jnp.clip(teff - self.coolest, 0, self.span - 0.001)
        if self.row_by_kelvin is None:
            position = kelvin * ((len(self.mean) - 1) / self.span)
        else:
            whole = kelvin.astype(jnp.int32)
            below, above = pick(self.row_by_kelvin, whole), pick(self.row_by_kelvin, whole + 1)
            position = below + (kelvin - whole) * (above - below)
        row = position.astype(jnp.int32)
        return row, position - row


def _with_step(surface: np.ndarray) -> list[np.ndarray]:
    return [surface, np.diff(surface, axis=0, append=surface[-1:])]


class Rows(NamedTuple):
    """Where stars fall in a model's tables: the row below, and the share of the way to the next."""

    row: Array
    share: Array


@stage
def _rows(tables: Tables, stars: Any, case: Case) -> Rows:
    """(stars, offsets), for each of the case's temperatures."""
    offsets, _ = normal.samples(case.temperatures)
    return Rows(*tables.locate(stars.teff[:, None] + offsets * stars.teff_err[:, None]))


class Misfit(NamedTuple):
    """Stars against a model, in arrays that broadcast to (stars, offsets, ages)."""

    residual: Array
    """The measured minus the predicted value."""
    variance: Array
    """The model's and the measurement's."""
    is_limit: Array | bool
    tail: tuple[Array, ...]


def _misfit(tables: Tables, stars: Any, row: Array, share: Array, case: Case) -> Misfit:
    mean = pick(tables.mean, row) + share[..., None] * pick(tables.mean_step, row)
    variance = pick(tables.variance, row) + share[..., None] * pick(tables.variance_step, row)
    nearest = row + (share > 0.5)  # which serves for what changes slowly with temperature
    for extra, values in zip(tables.extras, stars.extras.T, strict=False):
        steps = jnp.clip((values[:, None] - extra.knots[:-1]) / jnp.diff(extra.knots), 0, 1)
        position = jnp.where(is_usable(values, extra.knots), steps.sum(1), KNOTS)[:, None]
        knot = position.astype(jnp.int32)
        index, beyond = nearest * (KNOTS + 2) + knot, (position - knot)[..., None]
        mean += (1 - beyond) * pick(extra.shift, index) + beyond * pick(extra.shift, index + 1)
        variance *= pick(extra.variance_factor, index)
    value, error, is_limit = (each[:, None, None] for each in (*stars.measured, stars.is_limit))
    is_limit = is_limit if case.is_limit is None else case.is_limit
    tail = tuple(pick(at, row) + share[..., None] * pick(step, row) for at, step in tables.tail)
    return Misfit(value - mean, variance + error**2, is_limit, tail)


@partial(compiled, static_argnames=("case", "form"))
def _likelihood(tables: Tables, stars: Any, weights: Array, case: Case, form: Callable) -> Array:
    rows = _rows(tables, stars, case)

    def at(offset: int) -> Array:
        row, share = (column[:, offset : offset + 1] for column in rows)
        return cast(Array, form(_misfit(tables, stars, row, share, case), stars)[:, 0])

    if case.temperatures == 1:
        return at(0) * weights
    # Unrolled, this is one vectorised loop; as a reduction it is eight times slower.
    _, shares = normal.samples(case.temperatures)
    return reduce(add, (share * at(offset) for offset, share in enumerate(shares))) * weights


@partial(compiled, static_argnames=("case", "form"))
def _log_likelihood(tables: Tables, stars: Any, case: Case, form: Callable) -> Array:
    each: Array = form(_misfit(tables, stars, *_rows(tables, stars, case), case), stars)
    if case.temperatures == 1:
        return each[:, 0]
    return logsumexp(each + np.log(normal.samples(case.temperatures)[1])[:, None], axis=1)


class GridLikelihood[M: GridModel](Likelihood):
    """That of one model. A subclass gives its form, as functions of a `Misfit` and the stars."""

    form: ClassVar[Callable]
    log_form: ClassVar[Callable]
    typical_error: ClassVar[float]

    def __init__(self, model: M) -> None:
        self.model = model
        self.plateau_log_age, self.systematic = model.plateau_log_age, model.systematic

    def log_density(self, tables: Tables, stars: Any, case: Case) -> Array:
        return cast(Array, _log_likelihood(tables, stars, case, type(self).log_form))

    @classmethod
    def density(cls, tables: Tables, stars: Any, case: Case, weights: Any = 1.0) -> Array:
        return cast(Array, _likelihood(tables, stars, weights, case, cls.form))

    def is_light(self, case: Case) -> bool:
        return case.temperatures == 1 and not self.model.extras

    def tabulate(self, log_age: np.ndarray) -> Tables:
        return Tables.of(self.model, log_age)

    def cases(self, stars: Any) -> dict[Case, np.ndarray]:
        if not (has_error := stars.teff_err > 0).any():
            return {Case(1): ~has_error}
        with np.errstate(invalid="ignore"):
            is_small = stars.teff_err <= self._small_error.take(stars.teff.astype(int), mode="clip")
        return {Case(1): ~has_error} | {
            Case(count, is_limit): has_error & where & (stars.is_limit == is_limit)
            for count, where in ((_FEW, is_small), (_MANY, ~is_small))
            for is_limit in (False, True)
        }

    @cached_property
    def _small_error(self) -> np.ndarray:
        """By kelvin, the largest Teff error that `_FEW` temperatures resolve."""
        if not self.model.is_smooth:
            return np.zeros(1)
        teff, (mean, variance) = self.model.teff, self.model.at_ages(self.model.log_age[::10])
        sigma = np.sqrt(variance + self.typical_error**2)
        change = np.hypot(np.diff(mean, axis=0), np.diff(sigma, axis=0)) / sigma[1:]
        is_near = np.abs(teff[:, None] - teff[1:]) <= _NEAR
        steepest = (is_near * change.max(1) / np.diff(teff)).max(1)
        return np.interp(np.arange(teff[-1] + 1), teff, 1 / np.maximum(steepest, 1 / _SMALL_ERROR))

    def pace(self, log_age: np.ndarray, *, with_errors: bool) -> np.ndarray:
        mean, variance = self.model.at_ages(log_age)
        variance = variance[:, 1:] + with_errors * self.typical_error**2
        return np.sqrt((np.diff(mean) ** 2 / variance).max(0))

    def residuals(self, stars: Any, log_age: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each star's at its own `log_age` in sigmas, and the size of those."""
        mean, scatter = self.model.predict(stars.teff, log_age, stars.extras)
        value, error = stars.measured
        return (value - mean) / (sigma := np.hypot(scatter, error)), sigma

    def squared_residuals(self, stars: Any, log_age: np.ndarray) -> np.ndarray:
        return np.where(stars.is_limit, np.nan, self.residuals(stars, log_age)[0] ** 2)
