"""The steps that work on shards. Only those that need JAX import it, as jobs are short."""

import logging
from dataclasses import asdict
from pathlib import Path

from starclock.catalogues.parquet import read_all, read_origin, write_parquet
from starclock.config import AnySimulation
from starclock.files import atomic
from starclock.lithium.settings import GroupSettings, StarSettings
from starclock.tally import write_tallied
from starclock.workflow.inputs import Rows, open_stars
from starclock.workflow.seals import require_intact, seal

log = logging.getLogger("starclock")


def simulate(table: Path, settings: AnySimulation) -> None:
    """Write a simulated table."""
    from starclock import simulation

    rows = write_parquet(table, simulation.simulate(settings), {"simulated": asdict(settings)})
    log.info("%s: %s simulated stars", table, f"{rows:,}")


def ingest(stars: Rows, canonical: Path) -> None:
    """Write one shard of canonical stars."""
    write_parquet(canonical, *open_stars(stars))
    seal(canonical)


def merge(stars: Path, everything: list[Path], merged: Path, rule: str, first_row: int) -> None:
    """Apply the rule for repeated stars to one shard."""
    from starclock.catalogues.repeats import COLUMNS, merge_repeats

    require_intact(*everything)
    batches, about = open_stars(stars)
    about["read"]["repeats"] = rule
    write_parquet(
        merged,
        merge_repeats(batches, lambda: read_all(everything, COLUMNS), rule, first_row),
        about,
    )
    seal(merged)


def groups(
    stars: list[Path],
    groups: Path,
    chances: Path,
    model: str,
    settings: GroupSettings,
    part: tuple[int, int],
    trained: Path | None = None,
) -> None:
    """Date one `part` (its number, of how many) of the groups, from all the shards."""
    from starclock import members
    from starclock.grouping import date_groups
    from starclock.lithium.groups import GroupClock
    from starclock.lithium.model import load_model

    require_intact(*stars)
    share = members.share_of_groups(read_all(stars, members.Census.COLUMNS), *part)
    clock = GroupClock(load_model(trained or model), settings)
    about = settings.provenance(model, clock.model.digest) | read_origin(stars)
    batches = read_all(stars, members.columns_used(clock.model.inputs))
    with atomic(chances) as partial:
        write_parquet(groups, date_groups(batches, clock, partial, share), about)
    seal(groups)
    seal(chances)


def ages(
    stars: Path | Rows,
    ages: Path,
    model: str,
    settings: StarSettings,
    first_row: int,
    chances: list[Path] | None = None,
    trained: Path | None = None,
) -> None:
    """Date one shard. `trained` is the model's file, if this run made it."""
    from starclock.chances import with_chances
    from starclock.dating import date_stars
    from starclock.lithium.model import load_model
    from starclock.lithium.posterior import StarClock

    batches, origin = open_stars(stars)
    if chances:
        require_intact(*chances)
        batches = with_chances(batches, chances, first_row)
    clock = StarClock(load_model(trained or model), settings)
    about = settings.provenance(model, clock.model.digest) | origin
    write_tallied(ages, date_stars(batches, clock), about)
    seal(ages)
