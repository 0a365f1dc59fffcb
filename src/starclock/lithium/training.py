"""Training the network on stars of known age (Weaver et al. 2024, section 2.3)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax import Array
from tqdm import tqdm

from starclock.errors import StarclockError
from starclock.lithium import analytic
from starclock.lithium.likelihood import log_density
from starclock.lithium.network import Network, Scaling
from starclock.lithium.settings import GRID_TEFF_RANGE, LOG_AGE_RANGE, TrainSettings
from starclock.lithium.stars import Stars

_ANCHOR_STEP = np.array([200.0, 0.2])
"""Spacing of the anchor points, in K and dex."""
_ANCHOR_REACH = np.array([250.0, 0.25])
"""How far a real star's presence is felt, in K and dex."""


class Examples(NamedTuple):
    """Rows to fit."""

    inputs: np.ndarray
    """(rows, 2): Teff (K) and log10(age/yr)."""
    liew: np.ndarray
    liew_err: np.ndarray
    is_limit: np.ndarray
    weight: np.ndarray

    def take(self, rows: Any) -> "Examples":
        """The examples at `rows`."""
        return Examples(*(column[rows] for column in self))


@dataclass(frozen=True)
class Trained:
    """A network and its losses, one value an epoch."""

    network: Network
    training_loss: list[float]
    validation_loss: list[float]


def anchors(inputs: np.ndarray, strength: float) -> Examples:
    """Stand-in stars from the analytic model, whose weight fades wherever there are real ones.

    A pair at the mean plus and minus the scatter has the loss that a sample from the model would.
    """
    axes = (
        np.arange(low, high + step / 2 + 1e-9, step)
        for (low, high), step in zip((GRID_TEFF_RANGE, LOG_AGE_RANGE), _ANCHOR_STEP, strict=True)
    )
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    nearby = np.array(
        [np.exp(-0.5 * (((inputs - p) / _ANCHOR_REACH) ** 2).sum(1)).sum() for p in points]
    )
    weight = strength * np.exp(-nearby / 3)
    points, weight = points[weight > 0.01], weight[weight > 0.01]
    mean, scatter = analytic.mean_and_scatter(*points.T)
    return Examples(
        np.tile(points, (2, 1)),
        np.concatenate([mean - scatter, mean + scatter]),
        np.zeros(2 * len(points)),
        np.zeros(2 * len(points), bool),
        np.tile(weight / 2, 2),
    )


def negative_log_likelihood(network: Network, batch: Examples, key: Array | None) -> Array:
    """The weighted sum over a batch, with measurement errors, and upper limits censored."""
    mean, scatter = network(jnp.asarray(batch.inputs), key)
    # The 1 mÅ floor keeps the loss bounded where a table's errors are zero.
    residual, variance = batch.liew - mean, scatter**2 + jnp.maximum(batch.liew_err, 1) ** 2
    log_like = jnp.where(
        batch.is_limit,
        log_density(residual, variance, is_limit=True),
        log_density(residual, variance, is_limit=False),
    )
    return -(batch.weight * log_like).sum()


def has_stalled(losses: list[float], patience: int) -> bool:
    """Whether the mean of the last `patience` losses is no better than that of those before."""
    if len(losses) < 2 * patience:
        return False
    return bool(np.mean(losses[-patience:]) >= np.mean(losses[-2 * patience : -patience]))


def train(
    stars: Stars, log_age: np.ndarray, settings: TrainSettings, *, progress: bool = False
) -> Trained:
    """Fit a network to `stars` of known log10(age/yr), on whichever device JAX has."""
    inputs = np.stack([stars.teff, log_age], axis=1)
    real = Examples(inputs, stars.liew, stars.liew_err, stars.is_limit, np.ones(len(inputs)))
    order = np.random.default_rng(settings.seed).permutation(len(inputs))
    held_out = max(1, round(settings.validation_fraction * len(order)))
    validation, fitted = real.take(order[:held_out]), real.take(order[held_out:])
    fitted = Examples(
        *map(np.concatenate, zip(fitted, anchors(inputs, settings.anchor), strict=True))
    )

    network = Network(settings.hidden, settings.dropout, _scaling(fitted), nnx.Rngs(settings.seed))
    graph, weights = nnx.split(network)
    optimiser = optax.adam(settings.learning_rate)

    def loss(weights: nnx.State, batch: Examples, key: Array | None) -> Array:
        return negative_log_likelihood(nnx.merge(graph, weights), batch, key)

    def step(state: Any, batch_and_key: tuple[Examples, Array]) -> tuple[Any, Array]:
        weights, moments = state
        value, gradient = jax.value_and_grad(loss)(weights, *batch_and_key)
        updates, moments = optimiser.update(gradient, moments)
        return (optax.apply_updates(weights, updates), moments), value

    @jax.jit
    def epoch(state: Any, fitted: Examples, validation: Examples, key: Array) -> tuple[Any, ...]:
        shuffle, dropout = jax.random.split(key)
        batches = _shuffled_batches(fitted, settings.batch_size, shuffle)
        keys = jax.random.split(dropout, len(batches.liew))
        state, values = jax.lax.scan(step, state, (batches, keys))
        held_out_loss = loss(state[0], validation, None) / validation.weight.sum()
        return state, values.sum() / fitted.weight.sum(), held_out_loss

    state = (weights, optimiser.init(weights))
    data = jax.device_put((fitted, validation))
    training_loss: list[float] = []
    validation_loss: list[float] = []
    with tqdm(
        range(settings.epochs), "training", unit="epoch", disable=not progress, mininterval=1
    ) as bar:
        for number in bar:
            key = jax.random.fold_in(jax.random.key(settings.seed), number)
            state, fit, held = epoch(state, *data, key)
            if not np.isfinite(fit):
                raise StarclockError(f"training diverged in epoch {number}; lower learning_rate")
            training_loss.append(float(fit))
            validation_loss.append(float(held))
            bar.set_postfix(validation_loss=f"{held:.3f}", refresh=False)
            if has_stalled(validation_loss, settings.patience):
                break
    return Trained(nnx.merge(graph, state[0]), training_loss, validation_loss)


def _scaling(examples: Examples) -> Scaling:
    values = np.column_stack([examples.inputs, examples.liew])
    *input_min, _ = values.min(0).tolist()
    *input_span, liew_span = np.maximum(np.ptp(values, axis=0), 1e-3).tolist()
    return Scaling(tuple(input_min), tuple(input_span), liew_span)


def _shuffled_batches(examples: Examples, size: int, key: Array) -> Examples:
    """Arrays of shape (batches, size, ...); the last batch is filled with rows of no weight."""
    rows = len(examples.liew)
    slots = jax.random.permutation(key, -(-rows // size) * size).reshape(-1, size)
    batches = examples.take(slots % rows)
    return batches._replace(weight=batches.weight * (slots < rows))
