"""Where a model's training stars lie, in the joint space of their features.

They are described by a mixture of Gaussians. Each Gaussian is cut at the ellipsoid beyond which it
expects one of its stars, and all are cut just past the stars' ranges, since a sample may end
sharply. A star in none of the ellipsoids is outside.
"""

__lazy_modules__ = ["sklearn.exceptions", "sklearn.mixture"]

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

_BLUR = 0.1
"""Of a column's standard deviation. No Gaussian is thinner, and ranges are widened by twice it."""
_COMPONENTS, _MOST_STARS = (1, 2, 4, 8, 16), 20_000
_STARS_A_COLUMN = 10
"""The fewest that the average Gaussian is fitted to."""
_HELD = 0.99


class Region(NamedTuple):
    """A union of ellipsoids within a box. The commonest kind of star comes first."""

    box: np.ndarray
    """(2, columns): the least and the greatest values."""
    counts: np.ndarray
    """(ellipsoids,): the stars of each."""
    centres: np.ndarray
    covariances: np.ndarray

    @classmethod
    def fit(cls, stars: np.ndarray, checks: np.ndarray, ranges: np.ndarray) -> "Region":
        """From (stars, columns) with these (2, columns) `ranges`.

        If need be, the ellipsoids grow to hold 99% of `checks`, which are other stars of the kind.
        """
        stars = stars[:: -(-len(stars) // _MOST_STARS)]
        # A column that never varies is given a spread that forgives only rounding.
        centre = stars.mean(0)
        spread = np.maximum(stars.std(0), 1e-5 * np.abs(centre) + 1e-12)
        mixture = _best_mixture((stars - centre) / spread)
        counts = mixture.weights_ * len(stars)
        kept = np.argsort(-counts)[: (counts > 1.5).sum()]  # a lone star makes no region
        region = cls(
            ranges + np.outer([-2, 2], _BLUR * spread),
            counts[kept],
            centre + mixture.means_[kept] * spread,
            mixture.covariances_[kept] * np.outer(spread, spread),
        )
        reach = np.min([region._reach(checks, i) for i in range(len(kept))], axis=0)
        growth = np.quantile(np.append(reach, 1), _HELD)
        return region._replace(covariances=region.covariances * max(growth, 1))

    def holds(self, stars: np.ndarray) -> np.ndarray:
        """Which of (stars, columns) are inside. Each is judged by the values that it has."""
        is_inside = np.zeros(len(stars), bool)
        in_box = ~((stars < self.box[0]) | (stars > self.box[1])).any(1)
        for rows, known in _by_pattern(~np.isnan(stars), np.flatnonzero(in_box)):
            seen = self._replace(
                centres=self.centres[:, known], covariances=self.covariances[:, known][..., known]
            )
            for ellipsoid in range(len(self.counts)):
                is_inside[rows] = seen._reach(stars[rows][:, known], ellipsoid) <= 1
                rows = rows[~is_inside[rows]]
        return is_inside

    def _reach(self, stars: np.ndarray, ellipsoid: int) -> np.ndarray:
        """The squared Mahalanobis distance, over that of the ellipsoid's surface."""
        whiten = np.linalg.inv(np.linalg.cholesky(self.covariances[ellipsoid]))
        # Unlike a matrix product, einsum rounds a star alike in any batch.
        sigmas = np.einsum("ij,sj->si", whiten, stars - self.centres[ellipsoid])
        return np.asarray((sigmas**2).sum(1) / chdtri(stars.shape[1], 1 / self.counts[ellipsoid]))


def _best_mixture(stars: np.ndarray) -> GaussianMixture:
    """Of those with `_COMPONENTS`, the best by the Bayesian information criterion."""
    options = {"reg_covar": _BLUR**2, "init_params": "k-means++", "random_state": 0}
    most = max(len(stars) // (_STARS_A_COLUMN * stars.shape[1]), 1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixtures = [GaussianMixture(n, **options).fit(stars) for n in _COMPONENTS if n <= most]
    return min(mixtures, key=lambda mixture: mixture.bic(stars))


def _by_pattern(known: np.ndarray, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Those of `rows` that have the same `known` columns, and those columns."""
    while rows.size:
        pattern = known[rows[0]]
        is_alike = (known[rows] == pattern).all(1)
        yield rows[is_alike], pattern
        rows = rows[~is_alike]
