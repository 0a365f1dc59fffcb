"""From mass to age.

At a given EEP and [Fe/H], mass fixes age. The EEP comes from the star's Teff, log g and [Fe/H]
alone: each mass sample is paired with one draw from the EEPs that the isochrones have there.
"""

from functools import cache, cached_property
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.clocks.mass.levels import even_levels
from starclock.clocks.mass.rows import STARS_PER_BATCH, map_rows, power_of_two
from starclock.clocks.mass.samples import LEVELS, mode, quantiles
from starclock.clocks.mass.settings import MassKind
from starclock.clocks.mass.sorting import sort
from starclock.clocks.mass.tracks import LOG_MASS, MAX_LOG_AGE, STAGES, Place, Tracks
from starclock.inference.batches import map_batches
from starclock.inference.kernels import compiled, pick, single_precision, stored, to_device
from starclock.stellar_models.mist import EEPS, TURN_OFF, load_isochrones

_ROW = len(EEPS) * len(LOG_MASS)
"""The step in the flat table of ages from one [Fe/H] to the next."""


class Ages[T](NamedTuple):
    """As `inference.summary.Summary`, with stars on the last axis."""

    quantiles: T
    ages_myr: T
    kind: T


def log_ages(table: Array, ln_masses: Array, place: Place) -> Array:
    """Sorted samples of log10(age/yr), from (samples, stars) `ln_masses` and a flat `table`."""
    tracks = stored(place.row * _ROW + place.stages.T.astype(np.int32) * len(LOG_MASS))
    position = (ln_masses / np.log(10) - LOG_MASS[0]) / (LOG_MASS[1] - LOG_MASS[0])
    position = jnp.clip(position, 0, len(LOG_MASS) - 1.01)
    left = jnp.floor(position)
    # Stepping by 7 through 25 stages pairs every stage with low and high masses alike.
    index = pick(tracks, 7 * jnp.arange(len(ln_masses)) % STAGES) + left.astype(jnp.int32)

    def interpolate(sample: tuple[Array, Array]) -> Array:
        index, share = sample
        index &= len(table) - _ROW - 2
        light, heavy = ([pick(table, index + row + step) for row in (0, _ROW)] for step in (0, 1))
        poor, rich = (a + share * (b - a) for a, b in zip(light, heavy, strict=True))
        return poor + place.share * (rich - poor)

    # Over all rows at once, XLA works out the index anew for each read, and does not vectorise.
    return sort(map_rows(interpolate, (index.astype(jnp.uint32), position - left)))


@compiled
def date(table: Array, ln_masses: Array, place: Place) -> Ages[Array]:
    """The summaries of `log_ages`, for sorted `ln_masses`."""
    samples, count = log_ages(table, ln_masses, place), len(ln_masses)
    # Shares are compared as whole numbers, which cannot round to the wrong side.
    possible = (samples <= MAX_LOG_AGE).sum(0, jnp.float32)
    percent = 100 * possible
    samples = quantiles(samples, possible / count * even_levels(100)[:, None])
    samples = jnp.minimum(samples, MAX_LOG_AGE)
    peak = mode(samples)
    below = (samples < peak).sum(0, jnp.float32) / len(samples)
    low, high = quantiles(samples, 0.32 * below + np.array([[0], [0.68]]))
    p05, p95 = quantiles(samples, np.array([0.05, 0.95]))

    # A dwarf's mass says only that it is younger than its lifetime.
    is_dwarf = place.stages[:, STAGES // 2] < np.searchsorted(EEPS, TURN_OFF)
    is_short_lived = (percent > 95 * count) & (p95 < 10)
    is_too_light, is_impossible = percent < 50 * count, percent < 5 * count
    kind = jnp.where(is_dwarf | is_impossible, 3, jnp.where(is_too_light, 2, 0))
    kind = jnp.where(is_dwarf & is_short_lived, 1, kind)
    ages = [
        jnp.where(kind == 0, peak, jnp.nan),
        jnp.where(kind == 0, jnp.minimum(low, peak), jnp.where(kind == 2, p05, jnp.nan)),
        jnp.where(kind == 0, jnp.maximum(high, peak), jnp.where(kind == 1, p95, jnp.nan)),
    ]
    found = jnp.where(is_impossible, jnp.nan, quantiles(samples, LEVELS))
    return Ages(found, 10 ** (jnp.stack(ages) - 6), kind.astype(jnp.int8))


@compiled
def _median_log_age(table: Array, ln_mass: Array, place: Place) -> Array:
    return log_ages(table, jnp.broadcast_to(ln_mass, (STAGES, len(ln_mass))), place)[STAGES // 2]


class MassToAge:
    """Dates masses on one set of `tracks`."""

    def __init__(self, tracks: Tracks) -> None:
        self.tracks = tracks

    @cached_property
    def _table(self) -> Array:
        """`Tracks.log_age`, flat. Its length is a power of two, and the reach of one cell more."""
        flat = self.tracks.log_age().ravel()
        return to_device(np.pad(flat, (0, power_of_two(len(flat)) + _ROW + 1 - len(flat))))

    @single_precision
    def date(self, ln_masses: Array, place: Place) -> Ages[Array]:
        """One batch, from its sorted (samples, stars) `ln_masses`."""
        return date(self._table, ln_masses, place)

    @single_precision
    def median_log_age(
        self, mass: np.ndarray, teff: np.ndarray, logg: np.ndarray, feh: np.ndarray
    ) -> np.ndarray:
        """Of any number of stars whose mass is known, over their stages."""
        stars = np.log(mass).astype(np.float32), self.tracks.place(teff, logg, feh)
        return map_batches(lambda b: _median_log_age(self._table, *b), stars, STARS_PER_BATCH)


@cache
def mass_to_age(pattern: str | None, kind: MassKind) -> MassToAge:
    """For the bundled isochrones, or for the files that match `pattern`."""
    return MassToAge(Tracks(load_isochrones(pattern), kind))
