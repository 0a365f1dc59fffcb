"""Correcting a forest's samples on a validation split: a linear bias, then the width by the PIT."""

from typing import NamedTuple

import numpy as np

from starclock.clocks.mass.levels import even_levels, share_below

_SCALES = np.geomspace(0.3, 20, 90)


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
        """From validation stars' (stars, trees) `samples`, features `values` and known `mass`."""
        design = np.column_stack([values, samples.mean(1, float), np.ones(len(values))])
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

    def offset(self, values: np.ndarray) -> np.ndarray:
        """What (stars, features) `values` add to `gain` times the forest's mean, to unbias it.

        It is summed in double precision, as a feature may lie many times its spread from zero.
        """
        terms = (slope * column for slope, column in zip(self.bias[:-2], values.T, strict=True))
        return np.asarray(sum(terms, self.bias[-1]), np.float32)

    @property
    def gain(self) -> float:
        """The factor on the forest's mean."""
        return float(1 + self.bias[-2])
