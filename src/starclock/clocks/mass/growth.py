"""Growing a probabilistic random forest: every tree sees a noisy bootstrap."""

__lazy_modules__ = ["sklearn", "sklearn.tree"]

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from starclock.clocks.mass.forest import Features, Forest

_MAX_DEPTH = 24
_MANY_STARS = 20_000


def grow(
    stars: Features, mass: np.ndarray, mass_err: np.ndarray, trees: int, leaf_size: int, rng: Any
) -> Forest:
    """Grow a forest on log mass, with each star weighted by the inverse variance of that.

    Seismic errors are a share of the mass, so weights in plain mass would favour light stars.
    """
    # Among many stars random splits do as well as the best ones, in a third of the time.
    splits = {"splitter": "random"} if len(mass) > _MANY_STARS else {"max_features": 0.6}
    log_mass, mass_err = np.log(mass), mass_err / mass
    # A floor keeps a few tiny errors from outweighing the rest; with no errors, all weigh the same.
    floor = np.quantile(mass_err[mass_err > 0], 0.05) if mass_err.any() else 1
    weight = (floor / np.maximum(mass_err, floor)) ** 2
    shape, parts = {"max_depth": _MAX_DEPTH, "min_samples_leaf": leaf_size}, []
    for _ in range(trees):
        times = np.bincount(rng.integers(len(mass), size=len(mass)), minlength=len(mass))
        rows = np.flatnonzero(times)
        values, errors = stars.take(rows)
        noisy = (values + errors * rng.standard_normal(values.shape, np.float32)).astype(np.float32)
        grower = DecisionTreeRegressor(**shape, **splits, random_state=rng.integers(2**31))
        # scikit-learn's checks take a tenth of the time, so they run only if they would object.
        is_sound = np.isfinite(noisy).all() and np.isfinite(log_mass).all()
        with config_context(skip_parameter_validation=True):
            grower.fit(noisy, log_mass[rows], (times * weight)[rows], check_input=not is_sound)
        parts.append(_flatten(grower.tree_))
    feature, number, child = map(np.concatenate, zip(*parts, strict=True))
    starts = np.cumsum([0, *(len(part[0]) for part in parts)])
    noise = rng.standard_normal((trees, stars.values.shape[1]), np.float32)
    return Forest(starts, feature, number, child, noise)


def _flatten(tree: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A scikit-learn tree's `feature`, `number` and `child`, in breadth-first order."""
    left, right = tree.children_left, tree.children_right
    levels = [np.zeros(1, int)]
    while (splits := levels[-1][left[levels[-1]] >= 0]).size:
        levels.append(np.column_stack([left[splits], right[splits]]).ravel())
    order = np.concatenate(levels)
    is_split = left[order] >= 0
    return (
        np.where(is_split, tree.feature[order], 0).astype(np.uint8),
        np.where(is_split, tree.threshold[order], tree.value[order, 0, 0]).astype(np.float32),
        np.where(is_split, 2 * np.cumsum(is_split) - 1, np.arange(len(order))).astype(np.int32),
    )
