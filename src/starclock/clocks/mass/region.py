"""Where a model's training stars lie, in the joint space of their features.

They are described by a mixture of Gaussians. Each Gaussian is cut at the ellipsoid beyond which it
expects one of its stars, and all are cut just past the stars' ranges, since a sample may end
sharply. A star in none of the ellipsoids is outside.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from starclock.clocks.mass.special import chi2_beyond


class Region(NamedTuple):
    """A union of ellipsoids within a box. The commonest kind of star comes first."""

    box: np.ndarray
    """(2, columns): the least and the greatest values."""
    counts: np.ndarray
    """(ellipsoids,): the stars of each."""
    centres: np.ndarray
    covariances: np.ndarray

    def holds(self, stars: np.ndarray) -> np.ndarray:
        """Which of (stars, columns) are inside. Each is judged by the values that it has."""
        is_inside = np.zeros(len(stars), bool)
        in_box = ~((stars < self.box[0]) | (stars > self.box[1])).any(1)
        for rows, known in _by_pattern(~np.isnan(stars), np.flatnonzero(in_box)):
            seen = self._replace(
                centres=self.centres[:, known], covariances=self.covariances[:, known][..., known]
            )
            for ellipsoid in range(len(self.counts)):
                is_inside[rows] = seen.reach(stars[rows][:, known], ellipsoid) <= 1
                rows = rows[~is_inside[rows]]
        return is_inside

    def reach(self, stars: np.ndarray, ellipsoid: int) -> np.ndarray:
        """The squared Mahalanobis distance, over that of the ellipsoid's surface."""
        whiten = np.linalg.inv(np.linalg.cholesky(self.covariances[ellipsoid]))
        # Unlike a matrix product, einsum rounds a star alike in any batch.
        sigmas = np.einsum("ij,sj->si", whiten, stars - self.centres[ellipsoid])
        surface = chi2_beyond(stars.shape[1], 1 / float(self.counts[ellipsoid]))
        return np.asarray((sigmas**2).sum(1) / surface)


def _by_pattern(known: np.ndarray, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Those of `rows` that have the same `known` columns, and those columns."""
    while rows.size:
        pattern = known[rows[0]]
        is_alike = (known[rows] == pattern).all(1)
        yield rows[is_alike], pattern
        rows = rows[~is_alike]
