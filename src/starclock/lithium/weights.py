"""Trained networks on disk: their weights, and what is needed to rebuild them."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np

from starclock.archive import FORMAT_VERSION, load_arrays, save_arrays
from starclock.lithium.network import Ensemble, Network, Scaling


def save_networks(path: Path, ensemble: Ensemble, provenance: dict[str, Any]) -> None:
    """Write `ensemble` as a NumPy archive."""
    first = ensemble.networks[0]
    header = {
        "format_version": FORMAT_VERSION,
        "kind": "lithium-network",
        "networks": len(ensemble.networks),
        "hidden": [layer.out_features for layer in first.layers][:-1],
        "dropout": first.dropout,
        "scaling": asdict(first.scaling),
        "knots": ensemble.knots,
        "provenance": provenance,
    }
    arrays = {name: np.asarray(weight[...]) for name, weight in _weights(ensemble).items()}
    save_arrays(path, header, arrays)


def load_networks(path: Path) -> tuple[Ensemble, dict[str, Any]]:
    """The networks in a file, and their provenance."""
    header, arrays = load_arrays(path, "lithium-network")
    ranges = header["scaling"]
    scaling = Scaling(tuple(ranges["input_min"]), tuple(ranges["input_span"]), ranges["liew_span"])
    shape = tuple(header["hidden"]), header["dropout"], scaling, len(header["knots"])
    ensemble = Ensemble(
        [Network(*shape, seed=0) for _ in range(header["networks"])], header["knots"]
    )
    for name, weight in _weights(ensemble).items():
        weight[...] = jnp.asarray(arrays[name])
    return ensemble, header["provenance"]


def _weights(ensemble: Ensemble) -> dict[str, Any]:
    return {
        f"{part}_{number}_{depth}": getattr(layer, part)
        for number, network in enumerate(ensemble.networks)
        for depth, layer in enumerate(network.layers)
        for part in ("kernel", "bias")
    }
