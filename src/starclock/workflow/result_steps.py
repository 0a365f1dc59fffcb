"""The steps that turn shards into a catalogue's results."""

import json
import logging
import os
import shutil
from collections import deque
from pathlib import Path

import pyarrow.parquet as pq

from starclock.catalogues.counts import describe_counts
from starclock.catalogues.parquet import (
    parts_of,
    read_all,
    read_origin,
    read_parquet,
    read_provenance,
    write_parquet,
)
from starclock.errors import StarclockError
from starclock.files import atomic
from starclock.lithium.settings import StarSettings
from starclock.tally import StarTally
from starclock.workflow.seals import MANIFEST, require_intact

log = logging.getLogger("starclock")


def gather(shards: list[Path], dataset: Path, summary: Path, rows: list[int]) -> None:
    """Link the shards into one dataset if their rows match the plan's. It reads only footers."""
    require_intact(*shards)
    with atomic(dataset) as partial:
        partial.mkdir()
        for number, (shard, expected) in enumerate(zip(shards, rows, strict=True)):
            found = pq.read_metadata(shard).num_rows
            if found != expected:
                shard.unlink()
                raise StarclockError(
                    f"{shard} had {found} rows, not {expected}; run again to redo it"
                )
            part = partial / f"part-{number:05}.parquet"
            try:
                os.link(shard, part)
            except OSError:  # a file system without hard links
                shutil.copyfile(shard, part)
        sizes = {part.name: part.stat().st_size for part in partial.iterdir()}
        (partial / MANIFEST).write_text(json.dumps(sizes, sort_keys=True))
    counts = StarTally.stored_in(shards).statuses
    with atomic(summary) as partial:
        about = {"rows": counts.total(), "status": counts, **read_origin(shards)}
        partial.write_text(json.dumps(about, indent=2) + "\n")
    log.info("%s: %s", dataset, describe_counts(counts))
    _remove_other_work(shards)


def join_groups(parts: list[Path], groups: Path) -> None:
    """Write the parts of a catalogue's groups as one file."""
    require_intact(*parts)
    rows = write_parquet(groups, read_all(parts), read_provenance(parts[0]))
    log.info("%s: %s groups", groups, f"{rows:,}")
    _remove_other_work(parts)


def plot(
    dataset: Path,
    plots: Path,
    model: str,
    settings: StarSettings,
    suffix: str,
    groups: Path | None = None,
    trained: Path | None = None,
) -> None:
    """Plot a catalogue's first groups, or its first stars."""
    from starclock.lithium.model import load_model
    from starclock.plots.results import ResultPlots

    figures = ResultPlots(load_model(trained or model), settings)
    if groups:
        deque(figures.watch_groups(read_parquet(groups)), maxlen=0)
    deque(figures.watch_stars(read_all(parts_of(dataset))), maxlen=0)
    with atomic(plots) as partial:
        figures.save(partial, suffix)


def export(table: Path, exported: Path) -> None:
    """Write a dataset of stars, or a file of groups, as one file in another format."""
    from starclock.catalogues.export import write_table

    parts = parts_of(table)
    write_table(exported, read_all(parts), read_provenance(parts[0]) | read_origin(parts))


def page(
    report: Path,
    catalogues: dict[str, tuple[dict[str, Path], dict[str, str]]],
    models: dict[str, tuple[str, str, Path | None]],
) -> None:
    """Write the report.

    A catalogue has its tables and its models by product; a model its product, place and validation.
    """
    from starclock.report import catalogue_section, model_section, write_report

    sections = [
        catalogue_section(name, tables, models[used["ages"]][1] if "ages" in used else None)
        for name, (tables, used) in catalogues.items()
    ]
    write_report(report, sections, [model_section(name, *about) for name, about in models.items()])


def _remove_other_work(files: list[Path]) -> None:
    """Delete the folders beside those of `files`, which only an earlier plan had."""
    for folder in set(files[0].parent.parent.iterdir()) - {file.parent for file in files}:
        shutil.rmtree(folder, ignore_errors=True)  # the other clock may be doing the same
