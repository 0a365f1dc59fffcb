"""The settings that the bundled networks are trained with."""

from pathlib import Path

import yaml

from starclock.config import Model

CONFIGS = {"lithium": "bundled-model.yaml", "rotation": "bundled-rotation-model.yaml"}


def bundled_model(kind: str, data: Path, **changes: object) -> Model:
    """With its tables in the folder `data`, and the first value of each searched key."""
    text = (Path(__file__).parents[1] / "config" / CONFIGS[kind]).read_text("utf-8")
    keys, *_ = yaml.safe_load(text.replace(" data/", f" {data}/"))["models"].values()
    searched = {name: values[0] for name, values in keys.pop("search", {}).items()}
    return Model.parse(keys | searched | changes)
