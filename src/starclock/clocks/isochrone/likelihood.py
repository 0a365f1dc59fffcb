"""The likelihood of a star's place among the isochrones, at each age.

It is the density of the measurements among all the stars born at one age, by Kroupa's IMF: per
10,000 K, and per magnitude, dex or solar mass of the others. The prior of [Fe/H] is flat, one per
dex, and so is that of the distance modulus. Stars that have died count for nothing.
"""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, cast

import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.clocks.isochrone import selection, settings
from starclock.clocks.isochrone.kernel import Kernel, Terms
from starclock.clocks.isochrone.kinds import Kinds
from starclock.clocks.isochrone.stars import PER_MAGNITUDE, Stars, teff_floor
from starclock.clocks.isochrone.tables import BAND, BANDS, FEH_STEP, LOG_AGES, RESOLUTIONS, Tables
from starclock.inference import normal
from starclock.inference.batches import map_batches, take
from starclock.inference.kernels import compiled, times, to_device
from starclock.inference.likelihood import Likelihood
from starclock.inference.settings import AgeRange

type Case = tuple[str, ...]
"""The `tables.QUANTITIES` that some stars have."""

SYSTEMATIC = ((6.7, 0.45), (7.4, 0.2), (8.7, 0.15), (9.2, 0.1))
"""About the scatter of real clusters' ages."""
_WIDEST_ON_ONE_SHELF = 0.15
"""A greater error in [Fe/H] is shared out among several, by Gaussians of `_PATCH`."""
_PATCH = 0.07
_ROOT_TWO_PI = math.sqrt(2 * math.pi)
_CHECKED_AT_ONCE = {True: 4096, False: 512}
"""Stars, by whether they are checked quickly. Few are left for the full sums."""


def outlier_density(stars: Stars, case: Case) -> np.ndarray:
    """The term that is the same at every age.

    It falls about as a field's stars do, toward high Teff and toward giants. Otherwise it would
    outweigh the models of every rare kind of star.
    """
    by_teff = 0.25 * (np.maximum(stars.teff, 3600) / 5800) ** -8
    dimmest = np.maximum(stars.dimness, 0) + 2 * stars.dimness_err
    by_size = np.fmin((dimmest / 4) ** 1.5, 10 ** (0.7 * (stars.logg - 4)))
    span = math.prod(settings.OUTLIER_SPANS[name] for name in case[1:])
    return np.asarray(settings.OUTLIER_SHARE / span * by_teff * np.fmin(by_size, 1).clip(1e-4))


def terms_of(stars: Stars, case: Case, feh: np.ndarray, *, plainly: bool = False) -> Terms:
    """Those of `stars`, for tables with shelves at `feh`; `plainly` leaves out binaries."""
    star, share = np.arange(len(stars.teff), dtype=np.int32), np.ones_like(stars.teff)
    if case[1] in ("kmag", "gmag") and not plainly:
        stars = Stars._make(map(np.concatenate, zip(stars, _as_primary(stars), strict=True)))
        star, pairs = np.tile(star, 2), settings.BINARY_SHARE * share
        share = np.append(share - pairs, pairs)

    means = [stars.feh, stars.teff]
    errors = [stars.feh_err, np.sqrt(teff_floor(stars.teff) ** 2 + stars.teff_err**2)]
    height, is_coarse = share * 1e4 / (_ROOT_TWO_PI * errors[0] * errors[1]), share > 0
    for name in case[1:]:
        field = name if name in Stars._fields else "dimness"
        means.append(mean := getattr(stars, field))
        errors.append(width := getattr(stars, f"{field}_err"))
        if field == "dimness":  # a useless parallax gives what an outlier's does
            useless = width * (_ROOT_TWO_PI / PER_MAGNITUDE / settings.OUTLIER_SPANS[name])
            width = width / (PER_MAGNITUDE * np.sqrt(np.maximum(mean, 0) ** 2 + useless**2))
        height /= _ROOT_TWO_PI * width
        is_coarse &= width >= RESOLUTIONS[1][name] * (mean if name == "mass" else 1)
    precision = np.stack(errors, 1) ** -2
    terms = Terms(
        star, is_coarse * np.int32(len(feh)), np.log(height), np.stack(means, 1), precision
    )
    return _on_shelves(terms, feh.astype("f4"))


def _as_primary(stars: Stars) -> Stars:
    """The measurements if some of the light is a companion's."""
    factor = 10 ** (0.2 * settings.BINARY_EXCESS)
    variance = stars.dimness_err**2 + (PER_MAGNITUDE * settings.BINARY_SCATTER * stars.dimness) ** 2
    return stars._replace(dimness=factor * stars.dimness, dimness_err=factor * np.sqrt(variance))


def _on_shelves(terms: Terms, feh: np.ndarray) -> Terms:
    """Give each term the shelf of its [Fe/H], or several if its error spans them."""
    node = np.rint((terms.mean[:, 0] - feh[0]) / FEH_STEP).clip(0, len(feh) - 1).astype(np.int32)
    is_wide = (terms.precision[:, 0] < _WIDEST_ON_ONE_SHELF**-2) & (len(feh) > 2)
    narrow = terms._replace(shelf=terms.shelf + node, mean=terms.mean.copy())
    narrow.mean[:, 0] -= feh[node]
    if not is_wide.any():
        return narrow
    wide = take(terms, is_wide)
    offset, variance = wide.mean[:, :1] - feh, 1 / wide.precision[:, :1] + _PATCH**2
    row, node = np.nonzero(offset**2 < 3.5**2 * variance)
    wide, offset, variance = take(wide, row), offset[row, node], variance[row, 0]
    wide.shelf[:] += node
    wide.log_height[:] += np.log(FEH_STEP / (_ROOT_TWO_PI * _PATCH)) - 0.5 * offset**2 / variance
    wide.mean[:, 0] = offset * _PATCH**2 / variance
    wide.precision[:, 0] += _PATCH**-2
    return Terms._make(map(np.concatenate, zip(take(narrow, ~is_wide), wide, strict=True)))


@compiled
def _logarithm(sums: Array, outliers: Array, scales: Array | float) -> Array:
    return normal.log(sums.reshape(-1, BANDS * BAND) * scales + outliers[:, None])


_weighted = compiled(lambda log_like, weights: jnp.exp(log_like) * weights)


class IsochroneLikelihood(Likelihood):
    """It is summed at `LOG_AGES`, and its logarithm is interpolated to any others."""

    systematic, has_branches = SYSTEMATIC, True

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._kernels: dict[Case, Kernel] = {}
        self._on_device: dict[str, Any] = {}

    def kernel(self, case: Case) -> Kernel:
        """That of one case."""
        if case not in self._kernels:
            self._kernels[case] = Kernel(self._tables, self._on_device, case)
        return self._kernels[case]

    def log_density(self, tables: Array, stars: Stars, case: Case) -> Array:
        stars = Stars._make(map(np.asarray, stars))
        sums = self.kernel(case).sums(terms_of(stars, case, self._tables.feh), len(stars.teff))
        scales = selection.scales(stars, self._tables)
        log_like = _logarithm(sums, outlier_density(stars, case), scales)
        return cast(Array, times(log_like, tables))

    def density(self, tables: Array, stars: Stars, case: Case, weights: Any = 1.0) -> Array:
        return cast(Array, _weighted(self.log_density(tables, stars, case), weights))

    def tabulate(self, log_age: np.ndarray) -> Array:
        """(LOG_AGES, ages): the weights of a cubic through the four nearest. The ends are held."""
        at = np.clip(log_age, LOG_AGES[0], LOG_AGES[-1])
        near = np.searchsorted(LOG_AGES, at).clip(2, len(LOG_AGES) - 2) + np.arange(-2, 2)[:, None]
        weights = np.zeros((len(LOG_AGES), len(at)))
        for i, node in enumerate(near):
            others = LOG_AGES[np.delete(near, i, axis=0)]
            weights[node, np.arange(len(at))] = ((at - others) / (LOG_AGES[node] - others)).prod(0)
        return to_device(weights)

    def cases(self, stars: Stars) -> dict[Case, np.ndarray]:
        has_light = ~np.isnan(stars.dimness)
        has = {"kmag": has_light & ~stars.is_g, "gmag": has_light & stars.is_g}
        has |= {"logg": ~np.isnan(stars.logg), "mass": ~np.isnan(stars.mass)}
        code: Any = sum(where * np.uint8(1 << bit) for bit, where in enumerate(has.values()))
        return {
            ("teff", *(name for bit, name in enumerate(has) if each >> bit & 1)): code == each
            for each in np.flatnonzero(np.bincount(code))
            if each
        }

    def pace(self, log_age: np.ndarray, *, with_errors: bool) -> np.ndarray:
        """A typical star's. The sharpest likelihoods are still wider than half a coarse cell."""
        return np.asarray(np.diff(log_age) / np.interp(log_age[1:], (8.5, 9.1), (0.3, 0.04)))

    def selection(self, log_age: np.ndarray, stars: Stars) -> np.ndarray:
        return self._kinds.shares(log_age, stars)

    @cached_property
    def _kinds(self) -> Kinds:
        return Kinds(self._tables)

    def shared_error(self, stars: Stars) -> np.ndarray:
        return stars.shared_err

    def spans(self, ages: AgeRange) -> np.ndarray:
        """Which of `LOG_AGES` are within a range."""
        beyond = np.abs(LOG_AGES - LOG_AGES.clip(ages.log_age_min, ages.log_age_max))
        return np.asarray(beyond <= np.gradient(LOG_AGES) / 2)

    def outliers(self, ages: AgeRange) -> Callable[[Stars, np.ndarray], np.ndarray]:
        in_range = self.spans(ages)

        def fits_none(case: Case, quickly: bool, stars: Stars) -> np.ndarray:
            terms = terms_of(stars, case, self._tables.feh, plainly=quickly)
            sums = self.kernel(case).sums(terms, len(stars.teff), quickly)
            return np.asarray(_highest(sums, in_range)) < outlier_density(stars, case)

        def check(stars: Stars, where: np.ndarray) -> np.ndarray:
            left = where.copy()
            for quickly, size in _CHECKED_AT_ONCE.items():
                for case, rows in self.by_case(stars, left):
                    function = partial(fits_none, case, quickly)
                    left[rows] = map_batches(function, take(stars, rows), size)
            return left

        return check


@compiled
def _highest(sums: Array, in_range: Array) -> Array:
    return (sums.reshape(-1, BANDS * BAND) * in_range).max(1)
