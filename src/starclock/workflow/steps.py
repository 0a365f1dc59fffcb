"""The steps that date a catalogue. Only those that need JAX import it, as jobs are short."""

import json
import logging
import os
import shutil
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa

from starclock.catalogues.canonical import Layout
from starclock.catalogues.parquet import read_origin, read_parquet, read_provenance, write_parquet
from starclock.catalogues.settings import ReadSettings, Wanted
from starclock.catalogues.sources.base import Span
from starclock.config import AnySimulation
from starclock.errors import StarclockError
from starclock.files import atomic
from starclock.lithium.settings import GroupSettings, StarSettings
from starclock.workflow.seals import MANIFEST, require_intact, seal
from starclock.workflow.shards import Piece

log = logging.getLogger("starclock")


def simulate(table: Path, settings: AnySimulation) -> None:
    """Write a simulated table."""
    from starclock import simulation

    rows = write_parquet(table, simulation.simulate(settings), {"simulated": asdict(settings)})
    log.info("%s: %s simulated stars", table, f"{rows:,}")


def ingest(
    stars: Path, pieces: list[Piece], read: ReadSettings, wanted: Wanted, layout: Layout
) -> None:
    """Write one shard of canonical stars."""
    from starclock.catalogues.reader import Reader

    readers = (Reader(Path(piece.path), read, wanted, name=piece.name) for piece in pieces)
    batches = (
        batch
        for reader, piece in zip(readers, pieces, strict=True)
        for batch in reader.batches(Span(*piece.span), layout)
    )
    about = {"read": asdict(read), "input_files": list(dict.fromkeys(p.name for p in pieces))}
    rows, expected = write_parquet(stars, batches, about), sum(piece.rows for piece in pieces)
    if rows != expected:
        stars.unlink()
        raise StarclockError(
            f"{pieces[0].path} changed during the run: {rows} rows, not {expected}"
        )
    seal(stars)


def merge(stars: Path, everything: list[Path], merged: Path, rule: str, first_row: int) -> None:
    """Apply the rule for repeated stars to one shard."""
    from starclock.catalogues.repeats import COLUMNS, merge_repeats

    require_intact(*everything)
    batches = merge_repeats(
        read_parquet(stars), lambda: _read_all(everything, COLUMNS), rule, first_row
    )
    about = read_origin([stars])
    about["read"]["repeats"] = rule
    write_parquet(merged, batches, about)
    seal(merged)


def _read_all(paths: list[Path], columns: list[str] | None = None) -> Iterator[pa.Table]:
    return (batch for path in paths for batch in read_parquet(path, columns))


def groups(
    stars: list[Path],
    groups: Path,
    p_coeval: Path,
    model: str,
    settings: GroupSettings,
    trained: Path | None = None,
) -> None:
    """Date a catalogue's groups from all its shards. `trained` is as for `ages`."""
    from starclock.grouping import date_groups
    from starclock.lithium.groups import GroupClock
    from starclock.lithium.model import load_model

    require_intact(*stars)
    clock = GroupClock(load_model(trained or model), settings)
    about = settings.provenance(model, clock.model.digest) | read_origin(stars)
    with atomic(p_coeval) as partial:
        rows = write_parquet(groups, date_groups(_read_all(stars), clock, partial), about)
    log.info("%s: %s groups", groups, f"{rows:,}")


def ages(
    stars: Path,
    ages: Path,
    model: str,
    settings: StarSettings,
    trained: Path | None = None,
    p_coeval: Path | None = None,
    first_row: int = 0,
) -> None:
    """Date one shard. `trained` is the model's file, if this run made it."""
    from starclock.dating import date_stars
    from starclock.lithium.model import load_model
    from starclock.lithium.posterior import StarClock

    require_intact(stars)
    clock = StarClock(load_model(trained or model), settings)
    about = settings.provenance(model, clock.model.digest) | read_origin([stars])
    dated = date_stars(read_parquet(stars), clock, p_coeval, first_row)
    write_parquet(ages, dated, about)
    seal(ages)


def gather(shards: list[Path], dataset: Path, summary: Path, rows: list[int]) -> None:
    """Link the shards into one dataset if their rows match the plan's, and count statuses."""
    from starclock.catalogues.counts import counting, describe_counts

    require_intact(*shards)
    counts: Counter[str] = Counter()
    with atomic(dataset) as partial:
        partial.mkdir()
        for number, (shard, expected) in enumerate(zip(shards, rows, strict=True)):
            found = sum(map(len, counting(read_parquet(shard, ["status"]), counts)))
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
    with atomic(summary) as partial:
        partial.write_text(
            json.dumps({"rows": counts.total(), "status": counts, **read_origin(shards)}, indent=2)
            + "\n"
        )
    log.info("%s: %s", dataset, describe_counts(counts))
    _remove_other_shards(shards)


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
    deque(figures.watch_stars(_read_all(sorted(dataset.glob("part-*.parquet")))), maxlen=0)
    with atomic(plots) as partial:
        figures.save(partial, suffix)


def export(table: Path, exported: Path) -> None:
    """Write a dataset of stars, or a file of groups, as one file in another format."""
    from starclock.catalogues.export import write_table

    parts = sorted(table.glob("part-*.parquet")) if table.is_dir() else [table]
    write_table(exported, _read_all(parts), read_provenance(parts[0]) | read_origin(parts))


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


def _remove_other_shards(shards: list[Path]) -> None:
    """Delete the work of shards that an earlier plan had and this one has not."""
    current = {shard.parent for shard in shards}
    for folder in set(shards[0].parent.parent.iterdir()) - current:
        shutil.rmtree(folder, ignore_errors=True)  # the other clock may be doing the same
