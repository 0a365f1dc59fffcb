"""Telling when a group's posterior has two likely ages, and what they are."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.inference.batches import GROUPS_PER_BATCH, map_batches
from starclock.inference.kernels import compiled
from starclock.inference.summary import Summary

LIKELY = 0.1
"""Two ages are likely if, for each, this much probability stands above the valley between."""
_BINS = 41


class TwoAges(NamedTuple):
    """The younger and then the older age, with groups on the last axis; NaN if there is but one."""

    ages_myr: np.ndarray
    """The median of each."""
    weights: np.ndarray


@compiled
def _deepest_valley(mass: Array) -> tuple[Array, Array]:
    """Of (groups, bins): the bin, and the lesser of the masses above its level on its two sides."""
    above = jnp.maximum(mass[:, None] - mass[..., None], 0)
    is_before = np.tri(_BINS, dtype=np.float32)
    lesser = jnp.minimum((above * is_before).sum(2), (above * is_before.T).sum(2))
    return lesser.argmax(1), lesser.max(1)


def part(posteriors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of `posteriors` at `age_grid.nodes`, the rows with two ages, and those ages' own posteriors.

    The latter are (2, rows, nodes).
    """
    width = (posteriors.shape[1] - 3) // _BINS
    mass = posteriors[:, 1:-2].reshape(-1, _BINS, width).sum(2)
    mass /= mass.sum(1, keepdims=True)
    valley, excess = map_batches(_deepest_valley, mass, GROUPS_PER_BATCH, axis=0)
    rows = np.flatnonzero(excess >= LIKELY)
    is_young = np.arange(posteriors.shape[1]) <= (valley[rows, None] + 0.5) * width
    is_young[:, -1] = True
    return rows, posteriors[rows] * np.array([is_young, ~is_young])


def spanning(young: Summary, old: Summary, is_young: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `ages_myr` and the `kind` that span two results. The peak is the likelier one's."""
    kind = young.kind & 1 | old.kind & 2
    p05, p95 = 10 ** (np.array([young.quantiles[0], old.quantiles[-1]]) - 6)
    ages = (
        np.select([kind != 0, is_young], [np.nan, young.ages_myr[0]], old.ages_myr[0]),
        np.select([kind == 0, kind == 2], [young.ages_myr[1], p05], np.nan),
        np.select([kind == 0, kind == 1], [old.ages_myr[2], p95], np.nan),
    )
    return np.array(ages), kind
