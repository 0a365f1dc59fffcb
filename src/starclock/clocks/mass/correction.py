"""Correcting a forest's samples on a validation split: a linear bias, then the width by the PIT."""

from typing import NamedTuple

import numpy as np

from starclock.clocks.mass.samples import even_levels, quantiles, share_below

_SCALES = np.geomspace(0.3, 20, 90)
_LEAST_MASS = 0.05


class Correction(NamedTuple):
    """Turns a forest's samples into a calibrated posterior."""

    bias: np.ndarray
    """Coefficients of the features, of the forest's mean, and of a constant."""
    scale: np.ndarray
    """The factor that brings the PIT closest to uniform."""
    levels: np.ndarray
    """For each final sample, its level among the scaled ones. This fixes the shape of the tails."""

    @classmethod
    def fit(cls, samples: np.ndarray, values: np.ndarray, mass: np.ndarray) -> "Correction":
        """From the `samples` of validation stars with features `values` and known `mass`."""
        design = _design(samples, values)
        centre, spread = design[:, :-1].mean(0), design[:, :-1].std(0) + 1e-12
        residual = mass - design[:, -2]
        slopes = np.linalg.lstsq((design[:, :-1] - centre) / spread, residual, 1e-3)[0] / spread
        bias = np.append(slopes, residual.mean() - slopes @ centre)

        deviations = samples - samples.mean(1, keepdims=True)
        error, uniform = residual - design @ bias, even_levels(len(mass))
        pits = [np.sort(share_below(deviations, (error / s).astype(np.float32))) for s in _SCALES]
        # Weighted as by Anderson and Darling, since values outside the samples cannot be mended.
        best = np.argmin([((pit - uniform) ** 2 / (uniform * (1 - uniform))).sum() for pit in pits])
        levels = np.quantile(pits[best], even_levels(samples.shape[1]))
        return cls(bias, np.asarray(_SCALES[best]), levels)

    def mean(self, samples: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The forest's mean, less its bias."""
        design = _design(samples, values)
        return np.asarray(design[:, -2] + (design * self.bias).sum(1))

    def apply(self, samples: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Sorted, calibrated samples."""
        deviations = quantiles(np.sort(samples - samples.mean(1, keepdims=True)), self.levels)
        mean = self.mean(samples, values).astype(np.float32)
        return np.maximum(mean[:, None] + np.float32(self.scale) * deviations, _LEAST_MASS)


def _design(samples: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.column_stack([values, samples.mean(1, float), np.ones(len(values))])
