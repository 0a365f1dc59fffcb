"""The dropout network of Weaver et al. (2024, section 2.2), in physical units."""

from itertools import pairwise
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
from flax import linen
from jax import Array

from starclock.learning.extras import KNOTS

type Weights = dict[str, dict[str, Any]]
"""The `kernel` and `bias` of each layer, by its depth."""

_ACTIVATIONS: dict[str, Any] = {"leaky_relu": linen.leaky_relu, "gelu": linen.gelu}
_INPUT_GAIN, _MEAN_GAIN, _SCATTER_GAIN, _TAIL_GAIN = 4.0, 0.25, 0.05, 0.07
"""Fixed factors that bring the scaled inputs and outputs to the size of a fresh network's."""
_SOFTNESS = 0.1
"""Over this much of its output, a mean that is kept positive bends toward zero."""


class Scaling(NamedTuple):
    """Ranges of the training data, for min-max scaling.

    The output keeps its zero, so that dropout adds no noise where the measurement is zero.
    """

    input_min: tuple[float, ...]
    input_span: tuple[float, ...]
    output_span: float


class Prediction(NamedTuple):
    """The network's outputs, in the measurement's unit, with points on the first axis."""

    mean: Array
    scatter: Array
    shifts: Array
    """(points, extra inputs, KNOTS): what an extra input adds to the mean at each knot."""
    log_factors: Array
    """(points, extra inputs): by how much knowing it changes the logarithm of the scatter."""
    tail: Array
    """(points, 0), or (points, 3): a second Gaussian's share, drop below the mean, and width."""


class Network(linen.Module):
    """Maps (Teff, log age) to the mean and intrinsic scatter of a measurement.

    For each extra input it also gives that input's effect there. So a star that lacks one needs no
    stand-in value, and the grid stays two-dimensional.
    """

    hidden: tuple[int, ...]
    dropout: float
    scaling: Scaling
    extras: int
    activation: str = "leaky_relu"
    has_tail: bool = False
    is_positive: bool = False
    """Whether the mean is kept above zero."""

    @property
    def outputs(self) -> int:
        """The number of them."""
        return 2 + self.extras * (KNOTS + 1) + 3 * self.has_tail

    def fresh_weights(self, seed: int) -> Weights:
        """Glorot's uniform kernels, and biases of zero."""
        sizes = (len(self.scaling.input_min), *self.hidden, self.outputs)
        glorot, key = linen.initializers.glorot_uniform(), jax.random.key(seed)
        return {
            str(depth): {
                "kernel": glorot(jax.random.fold_in(key, 2 * depth), shape, jnp.float32),
                "bias": jnp.zeros(shape[1], jnp.float32),
            }
            for depth, shape in enumerate(pairwise(sizes))
        }

    def predict(self, weights: Weights, *arguments: Any, **options: Any) -> Prediction:
        """Call the network with these `weights`."""
        return cast(Prediction, self.apply({"params": weights}, *arguments, **options))

    @linen.compact
    def __call__(self, inputs: Array, key: Any = None, *, shared_mask: bool = False) -> Prediction:
        """The prediction for `inputs` of shape (points, 2): Teff (K) and log10(age/yr).

        Dropout is on when there is a `key`; with `shared_mask` all points lose the same units.
        """
        input_min, input_span, span = self.scaling
        x = _INPUT_GAIN * ((inputs - jnp.array(input_min)) / jnp.array(input_span) - 0.5)
        for depth, units in enumerate(self.hidden):
            x = _ACTIVATIONS[self.activation](linen.Dense(units, name=str(depth))(x))
            if key is not None and self.dropout:
                shape = x.shape[-1:] if shared_mask else x.shape
                kept = jax.random.bernoulli(jax.random.fold_in(key, depth), 1 - self.dropout, shape)
                x *= kept / (1 - self.dropout)
        y = linen.Dense(self.outputs, name=str(len(self.hidden)))(x)
        y, tail = jnp.split(y, [self.outputs - 3 * self.has_tail], axis=1)
        if self.has_tail:
            sizes = span * _TAIL_GAIN * (linen.softplus(tail[:, 1:] + 1) + jnp.array([0, 0.5]))
            tail = jnp.column_stack([linen.sigmoid(tail[:, 0] - 1), sizes])
        effects = y[:, 2:].reshape(len(y), self.extras, KNOTS + 1)
        mean = linen.softplus(y[:, 0] / _SOFTNESS) * _SOFTNESS if self.is_positive else y[:, 0]
        return Prediction(
            span * _MEAN_GAIN * mean,
            # The paper's ReLU on the scatter can die at zero; a softplus cannot.
            span * _SCATTER_GAIN * linen.softplus(2 * y[:, 1] + 0.5),
            span * _SCATTER_GAIN * effects[..., :KNOTS],
            0.5 * effects[..., KNOTS],
            tail,
        )


class Ensemble(NamedTuple):
    """One network's weights from several trainings, and the knots of each extra input by name."""

    network: Network
    weights: list[Weights]
    knots: dict[str, list[float]]
    reach: Any = None
    """What a clock notes of the ages and temperatures that they were trained on."""
