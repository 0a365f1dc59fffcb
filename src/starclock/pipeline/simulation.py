"""Simulated tables for the demo, the benchmarks and the mass experiment."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.clocks.lithium.simulation import draw_log_ages
from starclock.clocks.mass.disk import draw_disk
from starclock.config import DiskSimulation, Simulation
from starclock.stellar_models.mist import load_isochrones

_BATCH_ROWS = 250_000
_CLUSTER_LOG_AGES = np.linspace(6.2, 9.9, 50)
_YOUNG_SHARE = 0.3
"""This share of a survey is flat in log age, as in cluster fields; the rest is flat in age."""


def simulate(settings: Simulation | DiskSimulation) -> Iterator[pa.Table]:
    """Batches of input rows, with their true age."""
    for start in range(0, settings.rows, _BATCH_ROWS):
        rng = np.random.default_rng([settings.seed, start])
        count = min(_BATCH_ROWS, settings.rows - start)
        ids = _named("simulated", np.arange(start, start + count))
        if isinstance(settings, DiskSimulation):
            yield pa.table({"id": ids, **draw_disk(count, settings, load_isochrones(), rng)})
            continue
        if settings.kind == "calibration":
            cluster = rng.integers(len(_CLUSTER_LOG_AGES), size=count)
            log_age = _CLUSTER_LOG_AGES[cluster]
            truth = {"age_myr": 10 ** (log_age - 6), "group": _named("simulated-cluster", cluster)}
        else:
            young = rng.random(count) < _YOUNG_SHARE
            log_age = np.where(young, *(draw_log_ages(p, count, rng) for p in ("log-age", "age")))
            truth = {"true_age_myr": 10 ** (log_age - 6)}
        columns: dict[str, np.ndarray] = {}
        for clock in settings.chosen():
            columns = clock.draw({"log_age": log_age, **columns}, rng) | columns
        yield pa.table({"id": ids, **columns, **truth})


def _named(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "-")
