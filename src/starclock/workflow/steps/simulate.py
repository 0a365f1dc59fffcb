"""The step that simulates a table."""

import logging
from pathlib import Path
from typing import Any

from starclock.catalogues.parquet import write_parquet
from starclock.config import parse_simulation
from starclock.pipeline.simulation import simulate


def table(table: Path, settings: dict[str, Any]) -> None:
    """Write a simulated table."""
    batches = simulate(parse_simulation(settings, "job"))
    rows = write_parquet(table, batches, {"simulated": settings})
    logging.getLogger("starclock").info("%s: %s simulated stars", table, f"{rows:,}")
