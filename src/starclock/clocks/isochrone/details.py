"""What `isochrone_details` adds: a star's mass and radius, and both ages if it has two."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.ndimage import gaussian_filter1d

from starclock.clocks.isochrone.kernel import Shelves, Terms, at_slot, weigh
from starclock.clocks.isochrone.likelihood import Case, IsochroneLikelihood, terms_of
from starclock.clocks.isochrone.stars import SOLAR_LOGG, Stars
from starclock.clocks.isochrone.tables import BAND, BANDS, LOG_AGES, SLOTS
from starclock.inference.age_grid import Distribution, cell_centres, prior_density
from starclock.inference.batches import take
from starclock.inference.kernels import compiled, single_precision
from starclock.inference.settings import StarSettings
from starclock.inference.stars import StarPosteriors
from starclock.inference.two_ages import part
from starclock.support.intake import Arrays

_STARS_AT_ONCE = 1000
_LOG_EDGES = -1.2 + 0.004 * np.arange(1101)
"""Of the histograms of mass and radius, in solar units."""
_SMOOTHING = 1.2
"""Bins. It hides the spacing of the points, and adds an error of 1%."""


@single_precision
def details(posteriors: StarPosteriors, stars: Stars, dated: np.ndarray) -> Arrays:
    """The columns of `clock.DETAILS`, NaN where they do not apply."""
    likelihood, ages, prior = posteriors.likelihood, posteriors.settings, posteriors.prior
    assert isinstance(likelihood, IsochroneLikelihood)
    sizes, two = (np.full((*shape, len(dated)), np.nan, "f4") for shape in ((2, 3), (2, 2)))
    for case, all_rows in likelihood.by_case(stars, dated):
        for rows in np.split(all_rows, range(_STARS_AT_ONCE, len(all_rows), _STARS_AT_ONCE)):
            sizes[..., rows] = _sizes(likelihood, take(stars, rows), case, ages, prior)
            two[..., rows] = _two_ages(posteriors.densities(take(stars, rows)), ages, prior)
    names = [f"{size}_p{p}" for size in ("mass", "radius") for p in (16, 50, 84)]
    names += [f"{what}_{side}" for what in ("age_myr", "p") for side in ("young", "old")]
    return dict(zip(names, [*sizes.reshape(6, -1), *two.reshape(4, -1)], strict=True))


@compiled
def _points(shelves: Shelves, sized: Shelves, terms: Terms, block: Array) -> tuple[Array, Array]:
    """Each point's likelihood, (pairs, SLOTS, BAND), and its two bins; `sized` has the sizes."""
    weights, bins = [], []
    for slot in range(SLOTS):
        weight, offset, width = weigh(terms, *at_slot(shelves, block, slot))
        # Neighbouring ages are alike, so they can take the two sides of the error in [Fe/H].
        offset += width * (-1.0) ** np.arange(BAND)
        mass, logg = (value + slope * offset for value, slope in at_slot(sized, block, slot)[1][1:])
        log_mass = jnp.log10(jnp.maximum(mass, 0.07))
        logs = jnp.stack([log_mass, (log_mass + SOLAR_LOGG - logg) / 2])
        bins.append(((logs - _LOG_EDGES[0]) / np.diff(_LOG_EDGES)[0]).astype(jnp.int32))
        weights.append(weight)
    return jnp.stack(weights, 1), jnp.stack(bins, 2).clip(0, len(_LOG_EDGES) - 2)


def _sizes(
    likelihood: IsochroneLikelihood,
    stars: Stars,
    case: Case,
    ages: StarSettings,
    prior: str | Distribution,
) -> np.ndarray:
    """(2, 3, stars): the percentiles of mass and of radius."""
    kernel, sized = likelihood.kernel(case), likelihood.kernel(("teff", "mass", "logg")).shelves
    by_age = prior_density(prior, LOG_AGES) * np.gradient(LOG_AGES) * likelihood.spans(ages)
    counts = np.zeros((2, len(stars.teff) + 1, len(_LOG_EDGES) - 1))
    for terms, block, row in kernel.batches(terms_of(stars, case, kernel.tables.feh)):
        weight, bins = map(np.asarray, _points(kernel.shelves, sized, terms, block))
        weight = weight * by_age.reshape(BANDS, 1, BAND)[row % BANDS]
        first = np.minimum(row // BANDS, len(stars.teff))[:, None, None] * counts.shape[2]
        for histograms, each in zip(counts.reshape(2, -1), bins, strict=True):
            np.add.at(histograms, (first + each).ravel(), weight.ravel())
    smooth = gaussian_filter1d(counts[:, :-1], _SMOOTHING)
    return np.asarray(10 ** _quantiles(smooth, _LOG_EDGES, (0.16, 0.5, 0.84)).swapaxes(0, 1))


def _two_ages(posterior: np.ndarray, ages: StarSettings, prior: str | Distribution) -> np.ndarray:
    """(2, 2, stars): the two ages and their weights.

    A prior flat in age hides a young mode, and one flat in log age may hide an old one. So the
    valley is looked for under both, and between them.
    """
    log_age, found = cell_centres(ages), np.full((2, 2, len(posterior)), np.nan)
    edges = np.linspace(ages.log_age_min, ages.log_age_max, len(log_age) + 1)
    for slope in (0, 0.5, 1):
        tilt = prior_density("age", log_age) ** slope / prior_density(
            prior, log_age, edges[1] - edges[0]
        )
        rows, parts = part(np.pad(posterior * tilt, ((0, 0), (1, 2))).astype("f4"))
        parts = parts[..., 1:-2] / tilt
        found[0][:, rows] = 10 ** (_quantiles(parts, edges, (0.5,))[0] - 6)
        found[1][:, rows] = parts.sum(2) / parts.sum((0, 2))
    return found


def _quantiles(counts: np.ndarray, edges: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    """(levels, ...) of histograms with equal bins on the last axis."""
    below = counts.cumsum(-1)
    passed = (((level * below[..., -1:] - below) / (counts + 1e-300) + 1) for level in levels)
    return edges[0] + (edges[1] - edges[0]) * np.array([p.clip(0, 1).sum(-1) for p in passed])
