"""A trained network on disk: its weights, and what is needed to rebuild it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
from flax import nnx

from starclock.lithium.model import FORMAT_VERSION, load_arrays, save_arrays
from starclock.lithium.network import Network, Scaling


def save_network(path: Path, network: Network, provenance: dict[str, Any]) -> None:
    """Write `network` as a NumPy archive."""
    header = {
        "format_version": FORMAT_VERSION,
        "kind": "lithium-network",
        "hidden": [layer.out_features for layer in network.layers][:-1],
        "dropout": network.dropout,
        "scaling": asdict(network.scaling),
        "provenance": provenance,
    }
    arrays = {name: np.asarray(weight[...]) for name, weight in _weights(network).items()}
    save_arrays(path, header, arrays)


def load_network(path: Path) -> tuple[Network, dict[str, Any]]:
    """The network in a file, and its provenance."""
    header, arrays = load_arrays(path)
    scaling = {k: tuple(v) if isinstance(v, list) else v for k, v in header["scaling"].items()}
    network = Network(tuple(header["hidden"]), header["dropout"], Scaling(**scaling), nnx.Rngs(0))  # type: ignore[arg-type]
    for name, weight in _weights(network).items():
        weight[...] = jnp.asarray(arrays[name])
    return network, header["provenance"]


def _weights(network: Network) -> dict[str, Any]:
    return {
        f"{part}_{depth}": getattr(layer, part)
        for depth, layer in enumerate(network.layers)
        for part in ("kernel", "bias")
    }
