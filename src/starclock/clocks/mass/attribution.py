"""Exact SHAP values, from one model for each subset of the features."""

from collections.abc import Mapping, Sequence
from math import comb

import numpy as np

from starclock.clocks.mass.forest import columns_of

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


def shap_weights(subsets: Sequence[int], features: int) -> np.ndarray:
    """(features, subsets): the weight of each subset's prediction in each feature's SHAP value.

    `subsets` are the bit masks of every subset of a star's features, the empty one included. A
    feature's value is the change that adding it makes, averaged over all orders of adding them. It
    is NaN for a feature that the star lacks.
    """
    present = max(subsets)
    count, weights = present.bit_count(), np.full((features, len(subsets)), np.nan)
    for feature in columns_of(present):
        for place, subset in enumerate(subsets):
            has = subset >> feature & 1
            others = subset.bit_count() - has
            weights[feature, place] = (2 * has - 1) / (count * comb(count - 1, others))
    return weights


def normalised(values: np.ndarray) -> np.ndarray:
    """SHAP values over the sum of their sizes: from -1 to 1."""
    return np.asarray(values / np.maximum(np.nansum(np.abs(values), axis=1, keepdims=True), 1e-30))
