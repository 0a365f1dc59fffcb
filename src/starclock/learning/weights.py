"""Trained networks on disk: their weights, and what is needed to rebuild them."""

from pathlib import Path
from typing import Any

from starclock.learning.network import Ensemble, Network, Scaling
from starclock.support.archive import load_arrays, save_arrays


def save_networks(path: Path, clock: str, ensemble: Ensemble, provenance: dict[str, Any]) -> None:
    """Write the `ensemble` of a clock as a NumPy archive."""
    network = ensemble.network
    header: dict[str, Any] = {"hidden": network.hidden, "dropout": network.dropout}
    header |= {"activation": network.activation, "has_tail": network.has_tail}
    header["is_positive"] = network.is_positive
    header["reach"] = ensemble.reach
    header["scaling"] = network.scaling._asdict()
    header |= {"networks": len(ensemble.weights), "knots": ensemble.knots, "provenance": provenance}
    arrays = {
        f"{part}_{number}_{depth}": array
        for number, weights in enumerate(ensemble.weights)
        for depth, layer in weights.items()
        for part, array in layer.items()
    }
    save_arrays(path, f"{clock}-network", header, arrays)


def load_networks(path: Path, clock: str) -> tuple[Ensemble, dict[str, Any]]:
    """The networks in a file, and their provenance."""
    header, arrays = load_arrays(path, f"{clock}-network")
    lowest, spans, output_span = header["scaling"].values()
    scaling = Scaling(tuple(lowest), tuple(spans), output_span)
    shape = tuple(header["hidden"]), header["dropout"], scaling, len(header["knots"])
    form = {key: header[key] for key in ("activation", "has_tail", "is_positive") if key in header}
    network = Network(*shape, **form)
    weights: list[dict] = [{} for _ in range(header["networks"])]
    for name, array in arrays.items():
        part, number, depth = name.split("_")
        weights[int(number)].setdefault(depth, {})[part] = array
    return Ensemble(network, weights, header["knots"], header.get("reach")), header["provenance"]
