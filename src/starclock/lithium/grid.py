"""The MC-dropout grid of a trained network (Weaver et al. 2024, section 2.4).

Each draw uses one dropout mask for all nodes. A node's distribution is the same as with a mask of
its own, but every draw is then a smooth surface, so the network is run on a sparse lattice and a
spline fills in the rest.
"""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array
from scipy.interpolate import RectBivariateSpline
from tqdm import tqdm

from starclock.lithium.batches import batch_size
from starclock.lithium.model import GRID_LOG_AGE, GRID_TEFF, LithiumModel
from starclock.lithium.network import Network

_LATTICE = (63, 83)
_POINTS_PER_CALL = 63
_DRAWS_PER_CALL = 20
_RESOLUTION = 1 / 128
"""Surfaces are rounded to this many mÅ, far below their noise, so that they compress."""


def dropout_moments(
    network: Network, points: np.ndarray, draws: int, seed: int, *, progress: bool = False
) -> np.ndarray:
    """The four `model.SURFACES` at `points` of shape (n, inputs), as an array (4, n)."""
    graph, weights = nnx.split(network)
    at_once = min(draws, batch_size(_DRAWS_PER_CALL))
    numbers = np.arange(-(-draws // at_once) * at_once).reshape(-1, at_once)

    @jax.jit
    def run(weights: nnx.State, points: Array, numbers: Array) -> Array:
        def draw(number: Array) -> Array:
            key = jax.random.fold_in(jax.random.key(seed), number)
            return jnp.stack(nnx.merge(graph, weights)(points, key, shared_mask=True))

        return jax.vmap(draw)(numbers)

    padded = np.resize(
        points, (-(-len(points) // _POINTS_PER_CALL), _POINTS_PER_CALL, points.shape[1])
    )
    moments = []
    for part in tqdm(padded.astype(np.float32), "grid", disable=not progress, mininterval=1):
        samples = np.concatenate([run(weights, part, some) for some in numbers])[:draws]
        moments.append(np.concatenate([samples.mean(0, float), samples.std(0, float)]))
    return np.concatenate(moments, axis=1)[:, : len(points)]


def build_grid(network: Network, draws: int, seed: int, *, progress: bool = False) -> LithiumModel:
    """The model that `draws` dropout draws of `network` give on the standard grid."""
    teff, log_age = (
        np.linspace(axis[0], axis[-1], count)
        for axis, count in zip((GRID_TEFF, GRID_LOG_AGE), _LATTICE, strict=True)
    )
    points = np.stack(np.meshgrid(teff, log_age, indexing="ij"), axis=-1).reshape(-1, 2)
    moments = dropout_moments(network, points, draws, seed, progress=progress)
    surfaces = np.stack(
        [
            RectBivariateSpline(teff, log_age, moment.reshape(_LATTICE))(GRID_TEFF, GRID_LOG_AGE)
            for moment in moments
        ]
    )
    surfaces[1:] = np.maximum(surfaces[1:], _RESOLUTION)
    rounded = (np.round(surfaces / _RESOLUTION) * _RESOLUTION).astype(np.float32)
    return LithiumModel(GRID_TEFF, GRID_LOG_AGE, *rounded)
