"""The steps that turn shards into a catalogue's tables."""

import json
import logging
import os
import shutil
from pathlib import Path

from starclock.catalogues import parquet
from starclock.catalogues.parquet import read_all, read_origin, read_provenance, write_parquet
from starclock.catalogues.statuses import describe_counts
from starclock.errors import StarclockError
from starclock.report.tally import StarTally
from starclock.support.files import atomic
from starclock.support.folders import refill
lazy from starclock.catalogues.export import write_table

log = logging.getLogger("starclock")


def gather(shards: list[Path], dataset: Path, summary: Path, rows: list[int]) -> None:
    """Link the shards into one dataset if their rows match the plan's. It reads only footers."""
    with refill(dataset) as fresh:
        for number, (shard, expected) in enumerate(zip(shards, rows, strict=True)):
            with parquet.verified(shard) as file:
                if (found := file.metadata.num_rows) != expected:
                    raise StarclockError(f"{shard} has {found} rows, not {expected}; delete it")
            part = fresh / f"part-{number:05}.parquet"
            try:
                os.link(shard, part)
            except OSError:  # a file system without hard links
                shutil.copyfile(shard, part)
    counts = StarTally.stored_in(shards).statuses
    with atomic(summary) as partial:
        about = {"rows": counts.total(), "status": counts, **read_origin(shards)}
        partial.write_text(json.dumps(about, indent=2) + "\n")
    log.info("%s: %s", dataset, describe_counts(counts))


def join_groups(parts: list[Path], groups: Path) -> None:
    """Write the parts of a catalogue's groups as one file."""
    rows = write_parquet(groups, read_all(parts), read_provenance(parts[0]))
    log.info("%s: %s groups", groups, f"{rows:,}")


def export(table: Path, exported: Path) -> None:
    """Write a dataset of stars, or a file of groups, as one file in another format."""
    parts = parquet.parts_of(table)
    write_table(exported, read_all(parts), read_provenance(parts[0]) | read_origin(parts))
