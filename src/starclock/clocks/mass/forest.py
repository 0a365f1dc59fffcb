"""The probabilistic random forest: every tree sees a noisy bootstrap, and gives one sample."""

__lazy_modules__ = ["sklearn.tree"]

from typing import Any, NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeRegressor

_MAX_DEPTH = 24
_MANY_STARS = 20_000


def columns_of(subset: int) -> list[int]:
    """The features in a bit mask, by their places."""
    return [i for i in range(subset.bit_length()) if subset >> i & 1]


class Features(NamedTuple):
    """Measurements and their errors, each of shape (stars, features)."""

    values: np.ndarray
    errors: np.ndarray

    @classmethod
    def from_fields(cls, fields: Any, names: tuple[str, ...]) -> "Features":
        """From a mapping of columns, where `x` has the error `e_x`."""
        return cls(*(np.column_stack([fields[e + name] for name in names]) for e in ("", "e_")))

    def take(self, rows: np.ndarray | slice) -> "Features":
        """The stars at `rows`."""
        return Features(self.values[rows], self.errors[rows])

    def only(self, subset: int) -> "Features":
        """The features in a bit mask."""
        columns = columns_of(subset)
        return Features(self.values[:, columns], self.errors[:, columns])


class Forest(NamedTuple):
    """All trees' nodes end to end. A node's children are adjacent, and a leaf is its own child."""

    starts: np.ndarray
    """(trees + 1,): where each tree's nodes begin."""
    feature: np.ndarray
    number: np.ndarray
    """A split's threshold, or a leaf's log mass."""
    child: np.ndarray
    """The left child, counted from the tree's start."""
    noise: np.ndarray
    """(trees, features): the errors, in sigmas, that each tree adds to every star it is given.

    Sharing them between stars leaves each star's samples as they would be, and makes them the same
    in whichever shard the star falls.
    """

    def samples(self, stars: Features) -> np.ndarray:
        """(stars, trees). Fastest for a few thousand stars, which stay in cache with a tree."""
        values, errors = (np.ascontiguousarray(array.T, np.float32) for array in stars)
        count = values.shape[1]
        samples = np.empty((len(self.noise), count), np.float32)
        for tree, noise in enumerate(self.noise):
            nodes = slice(self.starts[tree], self.starts[tree + 1])
            child, number = self.child[nodes].astype(np.intp), self.number[nodes]
            is_split = child != np.arange(len(child))
            threshold = np.where(is_split, number, np.inf)
            offset = self.feature[nodes].astype(np.intp) * count
            noisy = (values + noise[:, None] * errors).ravel()
            # Most stars reach a leaf at about the depth of a balanced tree, and then drop out.
            star, node = np.arange(count), np.zeros(count, np.intp)
            levels = len(child).bit_length() + 1
            while star.size:
                for _ in range(levels):
                    index = offset.take(node, mode="wrap")
                    index += star
                    is_right = noisy.take(index, mode="wrap") > threshold.take(node, mode="wrap")
                    node = child.take(node, mode="wrap")
                    node += is_right.astype(np.intp)
                samples[tree][star] = number.take(node, mode="wrap")
                (going,) = is_split.take(node, mode="wrap").nonzero()
                star, node, levels = star.take(going), node.take(going), 3
        return np.exp(samples.T, order="C")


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
        parts.append(_flatten(grower.fit(noisy, log_mass[rows], (times * weight)[rows]).tree_))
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
