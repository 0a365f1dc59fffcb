"""Training the network on stars of known age (Weaver et al. 2024, section 2.3)."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax import Array
from tqdm import tqdm

from starclock.errors import StarclockError
from starclock.lithium.checkpoint import Checkpoint
from starclock.lithium.examples import Calibration, Examples, anchors, find_knots, real_examples
from starclock.lithium.likelihood import log_density
from starclock.lithium.network import Ensemble, Network, Scaling
from starclock.lithium.settings import TrainSettings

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
    weights: nnx.State
    age_errors: Array
    """How far each group's true age is from its given one, in units of `age_error`."""


def negative_log_likelihood(network: Network, batch: Examples, key: Array | None) -> Array:
    """The weighted sum over a batch, with measurement errors, and upper limits censored."""
    mean, scatter, shifts, log_factors = network(jnp.asarray(batch.inputs), key)
    penalty = ((shifts / jax.lax.stop_gradient(scatter)[:, None, None]) ** 2).mean(
        2
    ) + log_factors**2
    known = jnp.asarray(batch.knot_weights)
    if key is not None and network.extras:
        # Hiding inputs at random teaches the network every combination of them.
        known *= jax.random.bernoulli(key, 0.5, (*known.shape[:2], 1))
    mean += (known * shifts).sum((1, 2))
    scatter *= jnp.exp((known.sum(2) * log_factors).sum(1))

    # The 1 mÅ floor keeps the loss bounded where a table's errors are zero.
    residual, variance = batch.liew - mean, scatter**2 + jnp.maximum(batch.liew_err, 1) ** 2
    log_like = jnp.where(
        batch.is_limit,
        log_density(residual, variance, is_limit=True),
        log_density(residual, variance, is_limit=False),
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


@partial(jax.jit, static_argnames=("graph", "batch_size"))
def _run_epoch(
    state: Any,
    fitted: Examples,
    validation: Examples,
    key: Array,
    learning_rate: float,
    age_error: float,
    graph: nnx.GraphDef,
    batch_size: int,
) -> tuple[Any, Array, Array]:
    shuffle, dropout = jax.random.split(key)
    batches = fitted.take(jax.random.permutation(shuffle, len(fitted.liew)).reshape(-1, batch_size))
    steps = len(batches.liew)

    def loss(parameters: _Parameters, batch: Examples, key: Array | None) -> Array:
        shift = age_error * parameters.age_errors[batch.group] * (batch.group > 0)
        batch = batch._replace(inputs=batch.inputs + shift[:, None] * np.array([0, 1]))
        return negative_log_likelihood(nnx.merge(graph, parameters.weights), batch, key)

    def step(state: Any, batch_and_key: tuple[Examples, Array]) -> tuple[Any, Array]:
        parameters, moments, average = state
        value, gradient = jax.value_and_grad(loss)(parameters, *batch_and_key)
        with_prior = gradient.age_errors + parameters.age_errors / steps
        updates, moments = optax.adam(learning_rate).update(
            gradient._replace(age_errors=with_prior), moments
        )
        parameters = optax.apply_updates(parameters, updates)
        return (
            parameters,
            moments,
            optax.incremental_update(parameters, average, _AVERAGING),
        ), value

    state, values = jax.lax.scan(step, state, (batches, jax.random.split(dropout, steps)))
    held_out = loss(state[2], validation, None) / validation.weight.sum()
    return state, values.sum() / fitted.weight.sum(), held_out


def train(
    known: Calibration,
    settings: TrainSettings,
    *,
    progress: bool = False,
    checkpoints: Path | None = None,
) -> tuple[Ensemble, list[Epoch]]:
    """Fit networks to stars of known age, on whichever device JAX has.

    Progress is saved in the folder `checkpoints`. The same call resumes there, to the same result.
    """
    known = known.take(known.weight > 0)
    knots = {name: find_knots(known.stars.extras[:, i]) for i, name in enumerate(settings.inputs)}
    real = real_examples(known, list(knots.values()), settings)
    stand_ins = anchors(real, settings)
    networks, history = [], []
    for number in range(settings.ensemble):
        checkpoint = Checkpoint(checkpoints and checkpoints / f"{number}.npz")
        network, epochs = _train_one(real, stand_ins, settings, number, progress, checkpoint)
        networks.append(network)
        history += epochs
    return Ensemble(networks, knots), history


def _train_one(
    real: Examples,
    stand_ins: Examples,
    settings: TrainSettings,
    number: int,
    progress: bool,
    checkpoint: Checkpoint,
) -> tuple[Network, list[Epoch]]:
    rng = np.random.default_rng([settings.seed, number])
    order, seed = rng.permutation(len(real.liew)), int(rng.integers(2**31))
    held_out = np.clip(round(settings.validation_fraction * len(order)), 1, len(order) - 1)
    fitted = Examples(
        *map(np.concatenate, zip(real.take(order[held_out:]), stand_ins, strict=True))
    )
    fitted = fitted.padded(4 * settings.batch_size)
    warm_up = fitted._replace(non_member=np.zeros_like(fitted.non_member))
    warm_up, fitted, validation = jax.device_put(
        (warm_up, fitted, real.take(order[:held_out]).padded(512))
    )

    scaling = _scaling(Examples(*map(np.concatenate, zip(real, stand_ins, strict=True))))
    graph, weights = nnx.split(
        Network(settings.hidden, settings.dropout, scaling, len(settings.inputs), seed)
    )
    start = _Parameters(weights, jnp.zeros(-(-(real.group.max() + 1) // 128) * 128))
    state = (start, optax.adam(1.0).init(start), start)
    constants = settings.learning_rate, settings.age_error, graph, settings.batch_size

    state, saved = checkpoint.restore(state)
    history = [Epoch(*line) for line in saved]
    epochs = range(len(history) + 1, settings.epochs + 1)
    with tqdm(
        epochs,
        "training",
        settings.epochs,
        initial=len(history),
        unit="epoch",
        disable=not progress,
        mininterval=1,
    ) as bar:
        for epoch in bar:
            if has_stalled([line.validation_loss for line in history], settings.patience):
                break
            key = jax.random.fold_in(jax.random.key(seed), epoch)
            examples = warm_up if epoch <= _WARM_UP_EPOCHS else fitted
            state, fit, held = _run_epoch(state, examples, validation, key, *constants)
            if not np.isfinite(fit):
                raise StarclockError(f"training diverged in epoch {epoch}; lower learning_rate")
            history.append(Epoch(number, epoch, float(fit), float(held)))
            bar.set_postfix(validation_loss=f"{history[-1].validation_loss:.3f}", refresh=False)
            checkpoint.save(state, history)
    return nnx.merge(graph, state[2].weights), history


def _scaling(examples: Examples) -> Scaling:
    """The ranges, rounded outward so that the folds of a table share compiled code."""
    values, unit = np.column_stack([examples.inputs, examples.liew]), np.array([100, 0.5, 100])
    low, high = np.floor(values.min(0) / unit) * unit, (np.floor(values.max(0) / unit) + 1) * unit
    *input_span, liew_span = (high - low).tolist()
    return Scaling(tuple(low[:2].tolist()), tuple(input_span), liew_span)
