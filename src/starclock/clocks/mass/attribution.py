"""Exact SHAP values, from one model for each subset of the features."""

from collections.abc import Mapping
from math import comb

import numpy as np

SOURCES = {
    "stellar physics": ("teff", "logg", "logg_seis", "c_n", "c_fe", "n_fe", "numax", "dnu"),
    "metallicity, which is both": ("feh", "fe_h", "m_h"),
}
CHEMISTRY = "Galactic chemistry"


def source_of(feature: str) -> str:
    """Where a feature's knowledge of age comes from. Other abundances trace the birth gas."""
    name = feature.casefold()
    known = (source for source, names in SOURCES.items() if name in names)
    return next(known, CHEMISTRY if name.endswith(("_fe", "_h", "_m")) else "other features")


def by_source(shares: Mapping[str, float]) -> dict[str, float]:
    """Features' shares of a prediction, summed by `source_of`."""
    sources = dict.fromkeys(map(source_of, shares))
    return {s: round(sum(v for n, v in shares.items() if source_of(n) == s), 4) for s in sources}


def shap_values(predictions: Mapping[int, np.ndarray], present: int, features: int) -> np.ndarray:
    """(stars, features), NaN for a feature that is not in the bit mask `present`.

    `predictions` has the stars' masses from every subset of `present`, the empty one included. A
    feature's value is the change that adding it makes, averaged over all orders of adding them.
    """
    count = present.bit_count()
    values = np.full((len(predictions[0]), features), np.nan)
    for feature in range(features):
        if present >> feature & 1:
            values[:, feature] = sum(
                (predictions[subset | 1 << feature] - without)
                / (count * comb(count - 1, subset.bit_count()))
                for subset, without in predictions.items()
                if not subset >> feature & 1
            )
    return values


def normalised(values: np.ndarray) -> np.ndarray:
    """SHAP values over the sum of their sizes: from -1 to 1."""
    return np.asarray(values / np.maximum(np.nansum(np.abs(values), axis=1, keepdims=True), 1e-30))
