"""Simulated tables for the demo, the benchmarks and the mass experiment."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.clocks.joint.simulation import draw_together
from starclock.clocks.lithium.simulation import draw_log_ages
from starclock.clocks.mass.disk import draw_disk
from starclock.config import DiskSimulation, Simulation
from starclock.stellar_models.mist import load_isochrones
from starclock.support.intake import Arrays

_BATCH_ROWS, _CLUSTER_STARS = 250_000, 100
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
        columns = _draw(settings, {"log_age": log_age}, rng)
        table = pa.table({"id": ids, **columns, **truth})
        if settings.kind == "survey" and settings.clusters:
            table = _with_clusters(table, settings, rng, is_first=not start)
        yield table


def _draw(settings: Simulation, truth: Arrays, rng: np.random.Generator) -> Arrays:
    clocks = settings.chosen()
    return draw_together(clocks, truth, rng) if len(clocks) > 1 else clocks[0].draw(truth, rng)


def _with_clusters(
    table: pa.Table, settings: Simulation, rng: np.random.Generator, *, is_first: bool
) -> pa.Table:
    """In the first batch, members of clusters take the place of up to half the stars."""
    count = is_first * min(_CLUSTER_STARS * settings.clusters, len(table) // 2)
    field = table[count:].append_column("group", [pa.nulls(len(table) - count, pa.string())])
    if not count:
        return field
    cluster = np.sort(np.arange(count) % settings.clusters)
    shared = {"log_age": np.linspace(7.4, 9.6, settings.clusters)}
    shared["feh"], shared["parallax"] = rng.uniform([-0.1, 1], [0.1, 5], (settings.clusters, 2)).T
    truth = {name: values[cluster] for name, values in shared.items()}
    named = {
        "true_age_myr": 10 ** (truth["log_age"] - 6),
        "group": _named("simulated-cluster", cluster),
    }
    members = pa.table({"id": table["id"][:count], **_draw(settings, truth, rng), **named})
    return pa.concat_tables([members, field])


def _named(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "-")
