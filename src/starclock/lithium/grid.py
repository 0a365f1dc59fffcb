"""The MC-dropout grid of trained networks (Weaver et al. 2024, section 2.4).

Each draw uses one dropout mask for all nodes. A node's distribution is the same as with a mask of
its own, but every draw is then a smooth surface, so the network is run on a sparse lattice and a
spline fills in the rest.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array
from scipy.interpolate import make_interp_spline
from tqdm import tqdm

from starclock.lithium.batches import batch_size
from starclock.lithium.model import GRID_LOG_AGE, GRID_TEFF, KNOTS, Extra, LithiumModel
from starclock.lithium.network import Ensemble

_TEFF = np.linspace(GRID_TEFF[0], GRID_TEFF[-1], 63)
_LOG_AGE = np.linspace(GRID_LOG_AGE[0], GRID_LOG_AGE[-1], 83)
_DRAWS_PER_CALL = 20
_RESOLUTION = 1 / 128
"""Surfaces are rounded to this many mÅ, far below their noise, so that they compress."""


@partial(jax.jit, static_argnames="graph")
def _draw(
    graph: nnx.GraphDef, weights: nnx.State, points: Array, seed: int, numbers: Array
) -> Array:
    """(draws, points, outputs): the mean, the scatter, then each extra input's effects."""

    def one(number: Array) -> Array:
        key = jax.random.fold_in(jax.random.key(seed), number)
        mean, scatter, shifts, log_factors = nnx.merge(graph, weights)(
            points, key, shared_mask=True
        )
        effects = jnp.concatenate([shifts, log_factors[..., None]], axis=2).reshape(len(mean), -1)
        return jnp.column_stack([mean, scatter, effects])

    return jax.vmap(one)(numbers)


def build_grid(
    ensemble: Ensemble, draws: int, seed: int, *, progress: bool = False
) -> LithiumModel:
    """The model that `draws` dropout draws, shared between the networks, give on the grid."""
    parts = [nnx.split(network) for network in ensemble.networks]
    shares = np.array_split(np.arange(max(draws, len(parts))), len(parts))
    at_once = min(batch_size(_DRAWS_PER_CALL), len(shares[0]))
    means, spreads = [], []
    for log_age in tqdm(_LOG_AGE, "grid", disable=not progress, mininterval=1):
        points = np.column_stack([_TEFF, np.full_like(_TEFF, log_age)]).astype(np.float32)
        samples = []
        for (graph, weights), numbers in zip(parts, shares, strict=True):
            calls = np.resize(numbers, (-(-len(numbers) // at_once), at_once))
            drawn = [_draw(graph, weights, points, seed, some) for some in calls]
            samples.append(np.concatenate(drawn)[: len(numbers)])
        means.append(np.concatenate(samples).mean(0, float))
        spreads.append(np.concatenate(samples)[..., :2].std(0, float))

    lattice = np.concatenate([spreads, means], axis=2).T
    by_teff = make_interp_spline(_TEFF, lattice, axis=1)(GRID_TEFF)
    surfaces = make_interp_spline(_LOG_AGE, by_teff, axis=2)(GRID_LOG_AGE)
    surfaces = (np.round(surfaces / _RESOLUTION) * _RESOLUTION).astype(np.float32, order="C")
    mean_spread, scatter_spread, mean, scatter = surfaces[:4]
    effects = surfaces[4:].reshape(-1, KNOTS + 1, *mean.shape)
    return LithiumModel(
        GRID_TEFF,
        GRID_LOG_AGE,
        mean,
        np.maximum(scatter, _RESOLUTION),
        np.maximum(mean_spread, 0),
        np.maximum(scatter_spread, 0),
        extras=tuple(
            Extra(name, np.array(knots), effect[:KNOTS], effect[KNOTS])
            for (name, knots), effect in zip(ensemble.knots.items(), effects, strict=True)
        ),
    )
