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
from starclock.inference.kernels import single_precision
from starclock.learning.checkpoint import Checkpoint
from starclock.learning.examples import Examples
from starclock.learning.loss import negative_log_likelihood
from starclock.learning.network import Ensemble, Network, Scaling, Weights
from starclock.learning.settings import TrainSettings

_AVERAGING = 0.01
"""Share of each step's weights in their running mean, which is what is validated and kept."""
_WARM_UP_EPOCHS = 5
"""Epochs before any star may count as a non-member, which at first would be every star."""
_UNCERTAIN_PER_BATCH = 8
"""A step takes one star of uncertain age, which costs that many networks, for so many others."""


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
    zero_points: Array
    """Of each source, in sigmas."""


def has_stalled(losses: list[float], patience: int) -> bool:
    """Whether the mean of the last `patience` losses is no better than that of those before."""
    if len(losses) < 2 * patience:
        return False
    return bool(np.mean(losses[-patience:]) >= np.mean(losses[-2 * patience : -patience]))


@partial(jax.jit, static_argnames=("network", "batch_size", "has_cuts"))
def _run_epoch(
    state: Any,
    examples: tuple,
    key: Array,
    rates: tuple,
    network: Network,
    batch_size: int,
    has_cuts: bool,
) -> tuple[Any, Array, Array]:
    ((exact, uncertain), validation), (learning_rate, teff_error, zero_error) = examples, rates
    shuffle, dropout = jax.random.split(key)
    order = jax.random.permutation(shuffle, len(exact.value))
    batches = [exact.take(order.reshape(-1, batch_size))]
    steps = len(order) // batch_size
    if uncertain:
        shape = steps, max(batch_size // _UNCERTAIN_PER_BATCH, 1)
        batches.append(_drawn(uncertain, jax.random.fold_in(shuffle, 1), shape))

    def loss(parameters: _Parameters, parts: list[Examples], key: Array | None) -> Array:
        total = jnp.zeros(())
        for batch in filter(None, parts):
            errors = jnp.column_stack([0 * batch.age_error + teff_error, batch.age_error])
            shift = errors * parameters.offsets[batch.group] * (batch.group[:, None] > 0)
            zero = zero_error * parameters.zero_points[batch.source] * (batch.source > 0)
            moved = {"value": batch.value - zero, "detection_limit": batch.detection_limit - zero}
            batch = batch._replace(inputs=batch.inputs + shift, **moved)
            total += negative_log_likelihood(network, parameters.weights, batch, key, has_cuts)
        return total

    def step(state: Any, batch_and_key: tuple[list[Examples], Array]) -> tuple[Any, Array]:
        parameters, moments, average = state
        value, gradient = jax.value_and_grad(loss)(parameters, *batch_and_key)
        priors = (g + p / steps for g, p in zip(gradient[1:], parameters[1:], strict=True))
        gradient = _Parameters(gradient.weights, *priors)
        updates, moments = optax.adam(learning_rate).update(gradient, moments)
        parameters = optax.apply_updates(parameters, updates)
        average = optax.incremental_update(parameters, average, _AVERAGING)
        return (parameters, moments, average), value

    state, values = jax.lax.scan(step, state, (batches, jax.random.split(dropout, steps)))
    held_out = loss(state[2], validation, None) / _weight_of(validation)
    return state, values.sum() / _weight_of(batches), held_out


def _drawn(examples: Examples, key: Array, shape: tuple[int, int]) -> Examples:
    """Rows chosen by their weights, which together weigh as much as all the `examples`."""
    total = examples.weight.sum()
    rows = jax.random.choice(key, len(examples.value), shape, p=examples.weight / total)
    weight: Any = jnp.full(shape, total / np.prod(shape))
    return examples.take(rows)._replace(weight=weight)


def _weight_of(parts: list[Examples]) -> Any:
    return sum(part.weight.sum() for part in parts if part)


def _by_age(examples: Examples, multiple: int) -> list[Examples | None]:
    """Those of exact age, with room for as many steps as the others need; and any others."""
    exact, uncertain = examples.by_age()
    count = len(uncertain.value)
    return [exact.padded(multiple, count), uncertain.padded(multiple) if count else None]


@single_precision
def fit_networks(
    real: Examples,
    stand_ins: Examples,
    knots: dict[str, list[float]],
    settings: TrainSettings,
    *,
    has_tail: bool = False,
    is_positive: bool = False,
    progress: bool = False,
    checkpoints: Path | None = None,
) -> tuple[Ensemble, list[Epoch]]:
    """Train on `real` stars, some of which are held out, and on `stand_ins`, on JAX's device.

    Progress is saved in the folder `checkpoints`. The same call resumes there, to the same result.
    """
    scaling = _scaling(real.followed_by(stand_ins))
    shape = settings.hidden, settings.dropout, scaling, len(knots)
    ensemble = Ensemble(Network(*shape, settings.activation, has_tail, is_positive), [], knots)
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
    warm_up = fitted._replace(non_member=np.zeros_like(fitted.non_member))
    parts = [_by_age(each, 4 * settings.batch_size) for each in (warm_up, fitted)]
    validation = _by_age(real.take(order[:held_out]), 512)
    warm_up, fitted, validation = jax.device_put((*parts, validation))

    weights = network.fresh_weights(seed)
    groups, sources = (-(-(each.max() + 1) // 128) * 128 for each in (real.group, real.source))
    start = _Parameters(weights, jnp.zeros((groups, 2)), jnp.zeros(sources))
    state = (start, optax.adam(1.0).init(start), start)
    rates = settings.learning_rate, settings.group_teff_error, settings.zero_point_error
    constants = rates, network, settings.batch_size, not np.isnan(real.detection_limit).all()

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
