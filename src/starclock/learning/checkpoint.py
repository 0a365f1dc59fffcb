"""Saving a training's state now and then, so that it can go on after a kill."""

import logging
import time
from pathlib import Path
from typing import Any

import jax

from starclock.support.archive import load_arrays, save_arrays

INTERVAL_SECONDS = 5.0


class Checkpoint:
    """The state of one network's training. With no `path`, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._saved_at = path, time.monotonic()

    def restore(self, fresh: Any) -> tuple[Any, list[Any]]:
        """The saved state, a tree like `fresh`, and its history; or `fresh` and no history."""
        if not (self._path and self._path.exists()):
            return fresh, []
        header, arrays = load_arrays(self._path, "checkpoint")
        logging.getLogger("starclock").info("resuming after epoch %d", len(header["history"]))
        return jax.tree.unflatten(jax.tree.structure(fresh), arrays.values()), header["history"]

    def save(self, state: Any, history: list[Any]) -> None:
        """Write the state, if the last one is old enough."""
        if self._path and time.monotonic() - self._saved_at >= INTERVAL_SECONDS:
            leaves = {f"leaf_{number}": leaf for number, leaf in enumerate(jax.tree.leaves(state))}
            save_arrays(self._path, "checkpoint", {"history": history}, leaves)
            self._saved_at = time.monotonic()
