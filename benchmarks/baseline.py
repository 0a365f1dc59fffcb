"""A plain vectorised NumPy version of the single-star posterior: the yardstick for speed."""

import numpy as np

from starclock.clocks.lithium.model import GRID_TEFF, LithiumModel
from starclock.clocks.lithium.stars import Stars
from starclock.clocks.tabulated.model import GRID_LOG_AGE

_CHUNK = 64
"""The fastest of the powers of two on the machines tried."""


class NumpyClock:
    """Quantiles and mode at the 821 grid ages, for detections and a prior flat in log age."""

    def __init__(self, model: LithiumModel) -> None:
        self.mean, scatter = model.predict(GRID_TEFF[:, None], GRID_LOG_AGE)
        self.variance = scatter**2
        self.mean_step, self.variance_step = np.diff([self.mean, self.variance], axis=1)

    def date(self, stars: Stars) -> np.ndarray:
        """(6, stars): log age at 5, 16, 50, 84 and 95%, and at the mode."""
        nodes = np.empty((6, len(stars.teff)), int)
        for start in range(0, len(stars.teff), _CHUNK):
            part = slice(start, start + _CHUNK)
            share, row = np.modf((stars.teff[part].astype(float) - GRID_TEFF[0]) / 10)
            share, row = share[:, None], row.astype(int)
            variance = self.variance[row] + share * self.variance_step[row]
            variance += stars.liew_err[part, None].astype(float) ** 2
            residual = stars.liew[part, None] - self.mean[row] - share * self.mean_step[row]
            cost = residual**2 / variance + np.log(variance)
            posterior = np.exp(-0.5 * (cost - cost.min(axis=1, keepdims=True)))
            below = np.cumsum(posterior, axis=1)
            for index, quantile in enumerate((0.05, 0.16, 0.5, 0.84, 0.95)):
                nodes[index, part] = np.argmax(below > quantile * below[:, -1:], axis=1)
            nodes[5, part] = posterior.argmax(axis=1)
        return GRID_LOG_AGE[nodes]
