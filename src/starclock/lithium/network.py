"""The dropout network of Weaver et al. (2024, section 2.2), in physical units."""

from dataclasses import dataclass
from itertools import pairwise

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array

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


class Network(nnx.Module):
    """Maps (Teff, log age) to the mean and intrinsic scatter of the equivalent width."""

    def __init__(
        self, hidden: tuple[int, ...], dropout: float, scaling: Scaling, rngs: nnx.Rngs
    ) -> None:
        self.dropout = float(dropout)
        self.scaling = scaling
        sizes = (len(scaling.input_min), *hidden, 2)
        glorot = nnx.initializers.glorot_uniform()
        self.layers = nnx.List(
            [nnx.Linear(m, n, kernel_init=glorot, rngs=rngs) for m, n in pairwise(sizes)]
        )

    def __call__(
        self, inputs: Array, key: Array | None = None, *, shared_mask: bool = False
    ) -> tuple[Array, Array]:
        """Mean and scatter (mÅ) for `inputs` of shape (points, 2): Teff (K) and log10(age/yr).

        Dropout is on when there is a `key`; with `shared_mask` all points lose the same units.
        """
        scaling = self.scaling
        x = (inputs - jnp.array(scaling.input_min)) / jnp.array(scaling.input_span)
        x = _INPUT_GAIN * (x - 0.5)
        *hidden, output = self.layers
        for depth, layer in enumerate(hidden):
            x = nnx.leaky_relu(layer(x), _LEAK)
            if key is not None:
                shape = x.shape[-1:] if shared_mask else x.shape
                kept = jax.random.bernoulli(jax.random.fold_in(key, depth), 1 - self.dropout, shape)
                x *= kept / (1 - self.dropout)
        mean, scatter = output(x).T
        # The paper's ReLU on the scatter can die at zero; a softplus cannot.
        scatter = _SCATTER_GAIN * nnx.softplus(2 * scatter + 0.5)
        return scaling.liew_span * _MEAN_GAIN * mean, scaling.liew_span * scatter
