"""Fitting a `Region` to stars, as a mixture of Gaussians."""

__lazy_modules__ = ["sklearn.exceptions", "sklearn.mixture"]

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from starclock.clocks.mass.region import Region

_BLUR = 0.1
"""Of a column's standard deviation. No Gaussian is thinner, and ranges are widened by twice it."""
_COMPONENTS, _MOST_STARS = (1, 2, 4, 8, 16), 20_000
_STARS_A_COLUMN = 10
"""The fewest that the average Gaussian is fitted to."""
_HELD = 0.99


def region_around(stars: np.ndarray, checks: np.ndarray, ranges: np.ndarray) -> Region:
    """That of (stars, columns) with these (2, columns) `ranges`.

    If need be, the ellipsoids grow to hold 99% of `checks`, which are other stars of the kind.
    """
    stars = stars[:: -(-len(stars) // _MOST_STARS)]
    # A column that never varies is given a spread that forgives only rounding.
    centre = stars.mean(0)
    spread = np.maximum(stars.std(0), 1e-5 * np.abs(centre) + 1e-12)
    mixture = _best_mixture((stars - centre) / spread)
    counts = mixture.weights_ * len(stars)
    kept = np.argsort(-counts)[: (counts > 1.5).sum()]  # a lone star makes no region
    region = Region(
        ranges + np.outer([-2, 2], _BLUR * spread),
        counts[kept],
        centre + mixture.means_[kept] * spread,
        mixture.covariances_[kept] * np.outer(spread, spread),
    )
    reach = np.min([region.reach(checks, i) for i in range(len(kept))], axis=0)
    growth = np.quantile(np.append(reach, 1), _HELD)
    return region._replace(covariances=region.covariances * max(growth, 1))


def _best_mixture(stars: np.ndarray) -> GaussianMixture:
    """Of those with `_COMPONENTS`, the best by the Bayesian information criterion."""
    options = {"reg_covar": _BLUR**2, "init_params": "k-means++", "random_state": 0}
    most = max(len(stars) // (_STARS_A_COLUMN * stars.shape[1]), 1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixtures = [GaussianMixture(n, **options).fit(stars) for n in _COMPONENTS if n <= most]
    return min(mixtures, key=lambda mixture: mixture.bic(stars))
