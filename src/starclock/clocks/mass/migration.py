"""Models of format 1 hold no `Region`. Their trees still show roughly where the stars lay."""

from functools import cache

import numpy as np

from starclock.clocks.mass.forest import Forest, columns_of
from starclock.clocks.mass.mixture import region_around
from starclock.clocks.mass.model import MassModel
from starclock.clocks.mass.region import Region

_STARS, _FEW_THRESHOLDS = 5000, 20


@cache
def regions_from_trees(model: MassModel) -> dict[int, Region]:
    """What stands in for a model's `stored_regions`."""
    ranges = np.array([model.lowest, model.highest])
    return {
        subset: _region_from_trees(predictor.forest, ranges[:, columns_of(subset)])
        for subset, predictor in model.predictors.items()
        if model.settings.predicts_with(subset)
    }


def _region_from_trees(forest: Forest, ranges: np.ndarray) -> Region:
    """The region of stand-ins for the training stars, whose features have (2, features) `ranges`.

    Leaves hold about as many stars each, and a split falls among the stars that reach it. So each
    leaf has one stand-in, at the last threshold of each feature on the way to it.
    """
    rng = np.random.default_rng(0)
    trees = int((forest.starts[:-1] < 3 * _STARS).sum())
    stars, since = np.concatenate([_last_splits(forest, tree) for tree in range(trees)], axis=1)
    # Thresholds keep to the middle of the stars, the more so the fewer the leaves.
    jitter = (ranges[1] - ranges[0]) / 2 / np.sqrt(len(stars) / trees)
    # They say nothing of a feature that is discrete or hardly used, and little if made long before.
    is_placed = np.array([len(np.unique(values)) > _FEW_THRESHOLDS for values in stars.T])
    staleness = since[:, is_placed].max(1, initial=0)
    stars = rng.choice(stars[staleness <= np.quantile(staleness, 0.75)], _STARS)
    for values in stars.T:
        if (unknown := np.isnan(values)).any() and not unknown.all():
            values[unknown] = rng.choice(values[~unknown], unknown.sum())
    anywhere = rng.uniform(ranges[0], ranges[1], stars.shape)
    stars = np.where(is_placed, rng.normal(stars, jitter), anywhere)
    return region_around(stars, stars, ranges)


def _last_splits(forest: Forest, tree: int) -> np.ndarray:
    """(2, leaves, features): the last threshold on the way, or NaN, and the levels since it."""
    nodes = slice(forest.starts[tree], forest.starts[tree + 1])
    child, feature, number = forest.child[nodes], forest.feature[nodes], forest.number[nodes]
    is_split = child != np.arange(len(child))
    last, since = both = np.zeros((2, len(child), forest.noise.shape[1]))
    last[0], level = np.nan, np.zeros(1, int)
    while (level := level[is_split[level]]).size:
        last[level, feature[level]], since[level, feature[level]] = number[level], 0
        parents, level = np.tile(level, 2), np.concatenate([child[level], child[level] + 1])
        last[level], since[level] = last[parents], since[parents] + 1
    return both[:, ~is_split]
