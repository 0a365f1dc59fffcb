"""The steps that date a catalogue. Each imports only what it needs, as jobs are short."""

import json
import logging
import os
import shutil
from collections import Counter, deque
from dataclasses import asdict
from pathlib import Path

from starclock.catalogues.settings import ReadSettings
from starclock.config import Simulation
from starclock.errors import StarclockError
from starclock.files import atomic
from starclock.lithium.settings import GroupSettings, StarSettings
from starclock.workflow.shards import Piece

log = logging.getLogger("starclock")


def simulate(table: Path, settings: Simulation) -> None:
    """Write a simulated table."""
    from starclock import simulation
    from starclock.catalogues.parquet import write_parquet

    rows = write_parquet(table, simulation.simulate(settings), {"simulated": asdict(settings)})
    log.info("%s: %s simulated stars", table, f"{rows:,}")


def ingest(
    stars: Path,
    pieces: list[Piece],
    read: ReadSettings,
    optional: list[str],
    inputs: tuple[str, ...],
) -> None:
    """Write one shard of canonical stars."""
    from starclock.catalogues.canonical import Reader
    from starclock.catalogues.parquet import write_parquet
    from starclock.catalogues.sources.base import Span

    batches = (
        batch
        for piece in pieces
        for batch in Reader(Path(piece.path), read, name=piece.name, inputs=inputs).batches(
            Span(*piece.span), optional
        )
    )
    rows, expected = (
        write_parquet(stars, batches, {"read": asdict(read)}),
        sum(p.rows for p in pieces),
    )
    if rows != expected:
        stars.unlink()
        raise StarclockError(
            f"{pieces[0].path} changed during the run: {rows} rows, not {expected}"
        )
    log.debug("%s rows", rows)


def groups(
    stars: list[Path],
    groups: Path,
    p_coeval: Path,
    model: str,
    settings: GroupSettings,
    trained: Path | None = None,
) -> None:
    """Date a catalogue's groups from all its shards. `trained` is as for `ages`."""
    from starclock.catalogues.parquet import read_parquet, read_provenance, write_parquet
    from starclock.grouping import date_groups
    from starclock.lithium.groups import GroupClock
    from starclock.lithium.model import load_model

    clock = GroupClock(load_model(trained or model), settings)
    about = settings.provenance(model, clock.model.digest, read_provenance(stars[0])["read"])
    with atomic(p_coeval) as partial:
        batches = (batch for shard in stars for batch in read_parquet(shard))
        rows = write_parquet(groups, date_groups(batches, clock, partial), about)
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
    from starclock.catalogues.parquet import read_parquet, read_provenance, write_parquet
    from starclock.dating import date_stars
    from starclock.lithium.model import load_model
    from starclock.lithium.posterior import StarClock

    clock = StarClock(load_model(trained or model), settings)
    about = settings.provenance(model, clock.model.digest, read_provenance(stars)["read"])
    dated = date_stars(read_parquet(stars), clock, p_coeval, first_row)
    log.debug("%s rows", write_parquet(ages, dated, about))


def gather(shards: list[Path], dataset: Path, summary: Path, name: str, rows: list[int]) -> None:
    """Link the shards into one dataset if their rows match the plan's, and count statuses."""
    from starclock.catalogues.counts import counting, describe_counts
    from starclock.catalogues.parquet import read_parquet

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
    with atomic(summary) as partial:
        partial.write_text(json.dumps({"rows": counts.total(), "status": counts}, indent=2) + "\n")
    log.info("%s: %s", name, describe_counts(counts))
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
    from starclock.catalogues.parquet import read_parquet
    from starclock.catalogues.schema import GROUPS
    from starclock.lithium.model import load_model
    from starclock.plots.results import ResultPlots

    figures = ResultPlots(load_model(trained or model), settings)
    if groups:
        deque(figures.watch_groups(read_parquet(groups, known=GROUPS)), maxlen=0)
    for part in sorted(dataset.glob("part-*.parquet")):
        deque(figures.watch_stars(read_parquet(part)), maxlen=0)
    with atomic(plots) as partial:
        figures.save(partial, suffix)


def _remove_other_shards(shards: list[Path]) -> None:
    """Delete the work of shards that an earlier plan had and this one has not."""
    current = {shard.parent for shard in shards}
    for folder in set(shards[0].parent.parent.iterdir()) - current:
        shutil.rmtree(folder)
