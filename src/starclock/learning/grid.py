"""The MC-dropout grid of trained networks (Weaver et al. 2024, section 2.4).

Each draw uses one dropout mask for all nodes. A node's distribution is the same as with a mask of
its own, but every draw is then a smooth surface, so the network is run on a sparse lattice and a
spline fills in the rest.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.interpolate import make_interp_spline
from tqdm import tqdm

from starclock.inference.batches import batch_size
from starclock.inference.kernels import single_precision
from starclock.learning.extras import KNOTS, Extra
from starclock.learning.network import Ensemble, Network, Weights

_LATTICE = 63, 83
"""Temperatures and ages at which the network is run."""
_DRAWS_PER_CALL = 20
_RESOLUTION = 1 / 128
"""Surfaces are rounded to this, far below their noise, so that they compress."""


@partial(jax.jit, static_argnames="network")
def _draw(network: Network, weights: Weights, points: Array, seed: int, numbers: Array) -> Array:
    """(draws, points, outputs): the mean, the scatter, each extra input's effects, the tail."""

    def one(number: Array) -> Array:
        key = jax.random.fold_in(jax.random.key(seed), number)
        found = network.predict(weights, points, key, shared_mask=True)
        mean, scatter, shifts, log_factors, tail = found
        effects = jnp.concatenate([shifts, log_factors[..., None]], axis=2).reshape(len(mean), -1)
        return jnp.column_stack([mean, scatter, effects, tail])

    return jax.vmap(one)(numbers)


@single_precision
def build_grid(
    ensemble: Ensemble, axes: tuple[np.ndarray, ...], draws: int, seed: int, progress: bool = False
) -> tuple[list[np.ndarray], tuple[Extra, ...]]:
    """What `draws` dropout draws, shared between the networks, give on `axes` of Teff and log age.

    The surfaces are the mean, the scatter, and the standard deviation of each between draws; then
    those of any tail.
    """
    teff, log_ages = (np.linspace(a[0], a[-1], n) for a, n in zip(axes, _LATTICE, strict=True))
    members = jax.device_put(ensemble.weights)
    shares = np.array_split(np.arange(max(draws, len(members))), len(members))
    at_once = min(batch_size(_DRAWS_PER_CALL), len(shares[0]))
    means, spreads = [], []
    for log_age in tqdm(log_ages, "grid", disable=not progress, mininterval=1):
        points = np.column_stack([teff, np.full_like(teff, log_age)]).astype(np.float32)
        samples = []
        for weights, numbers in zip(members, shares, strict=True):
            calls = np.resize(numbers, (-(-len(numbers) // at_once), at_once))
            drawn = [_draw(ensemble.network, weights, points, seed, some) for some in calls]
            samples.append(np.concatenate(drawn)[: len(numbers)])
        means.append(np.concatenate(samples).mean(0, float))
        spreads.append(np.concatenate(samples)[..., :2].std(0, float))

    lattice = np.concatenate([spreads, means], axis=2).T
    by_teff = make_interp_spline(teff, lattice, axis=1)(axes[0])
    surfaces = make_interp_spline(log_ages, by_teff, axis=2)(axes[1])
    surfaces, tail = np.split(surfaces, [len(surfaces) - 3 * ensemble.network.has_tail])
    surfaces = _rounded(surfaces, _RESOLUTION)
    mean_spread, scatter_spread, mean, scatter = surfaces[:4]
    effects = surfaces[4:].reshape(-1, KNOTS + 1, *mean.shape)
    extras = tuple(
        Extra(name, np.array(knots), effect[:KNOTS], effect[KNOTS])
        for (name, knots), effect in zip(ensemble.knots.items(), effects, strict=True)
    )
    positive = np.maximum(scatter, _RESOLUTION), *np.maximum([mean_spread, scatter_spread], 0)
    share = _rounded(np.clip(tail[:1], 0, 1), _RESOLUTION**2)
    return [mean, *positive, *share, *_rounded(tail[1:], 0.25)], extras


def _rounded(values: np.ndarray, step: float) -> np.ndarray:
    return (np.round(values / step) * step).astype(np.float32, order="C")
