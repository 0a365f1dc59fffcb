"""The dropout network of Weaver et al. (2024, section 2.2), in physical units."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array

from starclock.lithium.model import KNOTS

_LEAK = 0.01
_INPUT_GAIN, _MEAN_GAIN, _SCATTER_GAIN = 4.0, 0.25, 0.05
"""Fixed factors that bring the scaled inputs and outputs to the size of a fresh network's."""


@dataclass(frozen=True)
class Scaling:
    """Ranges of the training data, for min-max scaling.

    The output keeps its zero, so that dropout adds no noise where there is no lithium.
    """

    input_min: tuple[float, ...]
    input_span: tuple[float, ...]
    liew_span: float


class Prediction(NamedTuple):
    """The network's outputs, with points on the first axis."""

    mean: Array
    """mÅ."""
    scatter: Array
    """mÅ."""
    shifts: Array
    """(points, extra inputs, KNOTS): the mÅ that an extra input adds to the mean at each knot."""
    log_factors: Array
    """(points, extra inputs): by how much knowing it changes the logarithm of the scatter."""


class Network(nnx.Module):
    """Maps (Teff, log age) to the mean and intrinsic scatter of the equivalent width.

    For each extra input it also gives that input's effect there. So a star that lacks one needs no
    stand-in value, and the grid stays two-dimensional.
    """

    def __init__(
        self, hidden: tuple[int, ...], dropout: float, scaling: Scaling, extras: int, seed: int
    ) -> None:
        self.dropout, self.scaling, self.extras = float(dropout), scaling, extras
        sizes = (len(scaling.input_min), *hidden, 2 + extras * (KNOTS + 1))
        glorot, rngs = nnx.initializers.glorot_uniform(), nnx.Rngs(seed)
        self.layers = nnx.List(
            [nnx.Linear(m, n, kernel_init=glorot, rngs=rngs) for m, n in pairwise(sizes)]
        )

    def __call__(
        self, inputs: Array, key: Array | None = None, *, shared_mask: bool = False
    ) -> Prediction:
        """The prediction for `inputs` of shape (points, 2): Teff (K) and log10(age/yr).

        Dropout is on when there is a `key`; with `shared_mask` all points lose the same units.
        """
        scaling = self.scaling
        x = (inputs - jnp.array(scaling.input_min)) / jnp.array(scaling.input_span)
        x = _INPUT_GAIN * (x - 0.5)
        *hidden, output = self.layers
        for depth, layer in enumerate(hidden):
            x = nnx.leaky_relu(layer(x), _LEAK)
            if key is not None and self.dropout:
                shape = x.shape[-1:] if shared_mask else x.shape
                kept = jax.random.bernoulli(jax.random.fold_in(key, depth), 1 - self.dropout, shape)
                x *= kept / (1 - self.dropout)
        y = output(x)
        effects = y[:, 2:].reshape(len(y), self.extras, KNOTS + 1)
        return Prediction(
            scaling.liew_span * _MEAN_GAIN * y[:, 0],
            # The paper's ReLU on the scatter can die at zero; a softplus cannot.
            scaling.liew_span * _SCATTER_GAIN * nnx.softplus(2 * y[:, 1] + 0.5),
            scaling.liew_span * _SCATTER_GAIN * effects[..., :KNOTS],
            0.5 * effects[..., KNOTS],
        )


@dataclass(frozen=True)
class Ensemble:
    """Networks trained on the same stars, and the knots of each extra input, by its name."""

    networks: list[Network]
    knots: dict[str, list[float]]
