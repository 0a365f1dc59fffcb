"""Training the network on stars of known age (Weaver et al. 2024, section 2.3)."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from tqdm import tqdm

from starclock.errors import StarclockError
from starclock.inference.batches import single_precision
from starclock.inference.normal import log_density
from starclock.learning.checkpoint import Checkpoint
from starclock.learning.examples import Examples
from starclock.learning.network import Ensemble, Network, Scaling, Weights
from starclock.learning.settings import TrainSettings

_AVERAGING = 0.01
"""Share of each step's weights in their running mean, which is what is validated and kept."""
_WARM_UP_EPOCHS = 5
"""Epochs before any star may count as a non-member, which at first would be every star."""
_EFFECT_PENALTY = 0.01
"""Pulls an extra input's effect to zero wherever no star has that input."""


class Epoch(NamedTuple):
    """One line of the history."""

    network: int
    epoch: int
    training_loss: float
    validation_loss: float


class _Parameters(NamedTuple):
    weights: Weights
    offsets: Array
    """(groups, 2): how far each one's true Teff and age are from the given ones, in sigmas."""


def negative_log_likelihood(network: Network, weights: Weights, batch: Examples, key: Any) -> Array:
    """The weighted sum over a batch, with measurement errors, and upper limits censored."""
    found = network.predict(weights, jnp.asarray(batch.inputs), key)
    mean, scatter, shifts, log_factors, tail = found
    in_sigmas = shifts / jax.lax.stop_gradient(scatter)[:, None, None]
    penalty = (in_sigmas**2).mean(2) + log_factors**2
    known = jnp.asarray(batch.knot_weights)
    if key is not None and network.extras:
        # Hiding inputs at random teaches the network every combination of them.
        known *= jax.random.bernoulli(key, 0.5, (*known.shape[:2], 1))
    mean += (known * shifts).sum((1, 2))
    scatter *= jnp.exp((known.sum(2) * log_factors).sum(1))

    # A floor of one unit keeps the loss bounded where a table's errors are zero.
    residual, variance = batch.value - mean, scatter**2 + jnp.maximum(batch.error, 1) ** 2
    log_like = log_density(residual, variance, jnp.asarray(batch.is_limit))
    if network.has_tail:
        share, drop, width = tail.T
        of_tail = log_density(
            residual + drop, width**2 + batch.error**2, jnp.asarray(batch.is_limit)
        )
        log_like = jnp.logaddexp(
            log_like + jnp.log(1.0001 - share), of_tail + jnp.log(share + 1e-6)
        )
    log_like = jnp.logaddexp(
        log_like + jnp.log1p(-batch.non_member), jnp.log(batch.non_member * batch.background)
    )
    return (batch.weight * (_EFFECT_PENALTY * penalty.sum(1) - log_like)).sum()


def has_stalled(losses: list[float], patience: int) -> bool:
    """Whether the mean of the last `patience` losses is no better than that of those before."""
    if len(losses) < 2 * patience:
        return False
    return bool(np.mean(losses[-patience:]) >= np.mean(losses[-2 * patience : -patience]))


@partial(jax.jit, static_argnames=("network", "batch_size"))
def _run_epoch(
    state: Any, examples: tuple, key: Array, rates: tuple, network: Network, batch_size: int
) -> tuple[Any, Array, Array]:
    (fitted, validation), (learning_rate, errors) = examples, rates
    shuffle, dropout = jax.random.split(key)
    order = jax.random.permutation(shuffle, len(fitted.value))
    batches = fitted.take(order.reshape(-1, batch_size))
    steps = len(batches.value)

    def loss(parameters: _Parameters, batch: Examples, key: Array | None) -> Array:
        shift = errors * parameters.offsets[batch.group] * (batch.group[:, None] > 0)
        batch = batch._replace(inputs=batch.inputs + shift)
        return negative_log_likelihood(network, parameters.weights, batch, key)

    def step(state: Any, batch_and_key: tuple[Examples, Array]) -> tuple[Any, Array]:
        parameters, moments, average = state
        value, gradient = jax.value_and_grad(loss)(parameters, *batch_and_key)
        gradient = gradient._replace(offsets=gradient.offsets + parameters.offsets / steps)
        updates, moments = optax.adam(learning_rate).update(gradient, moments)
        parameters = optax.apply_updates(parameters, updates)
        average = optax.incremental_update(parameters, average, _AVERAGING)
        return (parameters, moments, average), value

    state, values = jax.lax.scan(step, state, (batches, jax.random.split(dropout, steps)))
    held_out = loss(state[2], validation, None) / validation.weight.sum()
    return state, values.sum() / fitted.weight.sum(), held_out


@single_precision
def fit_networks(
    real: Examples,
    stand_ins: Examples,
    knots: dict[str, list[float]],
    settings: TrainSettings,
    *,
    has_tail: bool = False,
    progress: bool = False,
    checkpoints: Path | None = None,
) -> tuple[Ensemble, list[Epoch]]:
    """Train on `real` stars, some of which are held out, and on `stand_ins`, on JAX's device.

    Progress is saved in the folder `checkpoints`. The same call resumes there, to the same result.
    """
    scaling = _scaling(real.followed_by(stand_ins))
    shape = settings.hidden, settings.dropout, scaling, len(knots)
    ensemble = Ensemble(Network(*shape, settings.activation, has_tail), [], knots)
    history = []
    for number in range(settings.ensemble):
        checkpoint = Checkpoint(checkpoints and checkpoints / f"{number}.npz")
        weights, epochs = _train_one(
            ensemble.network, (real, stand_ins), settings, number, progress, checkpoint
        )
        ensemble.weights.append(weights)
        history += epochs
    return ensemble, history


def _train_one(
    network: Network,
    examples: tuple,
    settings: TrainSettings,
    number: int,
    progress: bool,
    checkpoint: Checkpoint,
) -> tuple[Weights, list[Epoch]]:
    real, stand_ins = examples
    rng = np.random.default_rng([settings.seed, number])
    order, seed = rng.permutation(len(real.value)), int(rng.integers(2**31))
    held_out = np.clip(round(settings.validation_fraction * len(order)), 1, len(order) - 1)
    fitted = real.take(order[held_out:]).followed_by(stand_ins)
    fitted = fitted.padded(4 * settings.batch_size)
    warm_up = fitted._replace(non_member=np.zeros_like(fitted.non_member))
    validation = real.take(order[:held_out]).padded(512)
    warm_up, fitted, validation = jax.device_put((warm_up, fitted, validation))

    weights = network.fresh_weights(seed)
    start = _Parameters(weights, jnp.zeros((-(-(real.group.max() + 1) // 128) * 128, 2)))
    state = (start, optax.adam(1.0).init(start), start)
    errors = jnp.array([settings.group_teff_error, settings.age_error])
    constants = (settings.learning_rate, errors), network, settings.batch_size

    state, saved = checkpoint.restore(state)
    history = [Epoch(*line) for line in saved]
    epochs = range(len(history) + 1, settings.epochs + 1)
    shown = {"initial": len(history), "unit": "epoch", "disable": not progress, "mininterval": 1}
    with tqdm(epochs, "training", settings.epochs, **shown) as bar:
        for epoch in bar:
            if has_stalled([line.validation_loss for line in history], settings.patience):
                break
            key = jax.random.fold_in(jax.random.key(seed), epoch)
            rows = warm_up if epoch <= _WARM_UP_EPOCHS else fitted
            state, fit, held = _run_epoch(state, (rows, validation), key, *constants)
            if not np.isfinite(fit):
                raise StarclockError(f"training diverged in epoch {epoch}; lower learning_rate")
            history.append(Epoch(number, epoch, float(fit), float(held)))
            bar.set_postfix(validation_loss=f"{history[-1].validation_loss:.3f}", refresh=False)
            checkpoint.save(state, history)
    return state[2].weights, history


def _scaling(examples: Examples) -> Scaling:
    """The ranges, rounded outward so that the folds of a table share compiled code."""
    values, unit = np.column_stack([examples.inputs, examples.value]), np.array([100, 0.5, 100])
    low, high = np.floor(values.min(0) / unit) * unit, (np.floor(values.max(0) / unit) + 1) * unit
    *input_span, output_span = (high - low).tolist()
    return Scaling(tuple(low[:2].tolist()), tuple(input_span), output_span)
