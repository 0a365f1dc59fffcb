"""Users' keys, which are flat, as settings that are nested by their purpose and their clock.

Importing this loads neither JAX nor a table library.
"""

import logging
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

from starclock.catalogues.settings import ReadSettings
from starclock.clocks.base import Clock, LikelihoodClock
from starclock.clocks.joint.clock import JointClock, joint_of
from starclock.clocks.mass.settings import DiskSettings
from starclock.clocks.registry import CLOCKS
from starclock.errors import StarclockError
from starclock.inference.settings import GroupSettings, StarSettings
from starclock.learning.settings import KnownAgeTable
from starclock.support.parsing import split, validate
from starclock.support.settings_base import Settings, required, setting

log = logging.getLogger("starclock")

SAMPLED_STARS = 1_000_000
"""The fewest that stand for a larger catalogue in its age distribution; the fit weighs 200,000."""


def _clock_names(asked: str | Iterable[str], offered: Collection[str], where: str) -> list[str]:
    """Those `asked` for in a list, or between commas or pluses; in the order `offered`."""
    words = re.split("[,+]", asked if isinstance(asked, str) else ",".join(asked))
    names = [word.strip().lower() for word in words if word.strip()]
    if not names or not {*offered, "all"} >= set(names):
        raise StarclockError(f"{where}: choose from {', '.join(offered)} and all, not {names}")
    return [name for name in (*offered, "all") if name in names]


class Choices(Settings):
    """What is done with a table's rows."""

    clocks: str | tuple[str, ...] = setting(
        (),
        "Any of `lithium`, `rotation`, `isochrone` and `mass`, or `all` that the table has columns "
        "for. By default `lithium` if it has a lithium column, and otherwise `all`.",
    )
    repeats: Literal["keep", "first", "best", "mean"] = setting(
        "keep",
        "Rows with the same id: `keep` dates each; `first`, `best` (smallest error) and `mean` "
        "(weighted) date one, and give the others the status `repeat`.",
    )


class CatalogueFiles(Settings):
    """What the workflow reads and writes for a survey."""

    path: str | tuple[str, ...] = required(
        "A file, a folder of Parquet, a glob, or a list of them."
    )
    exports: tuple[Literal["fits", "csv", "ecsv"], ...] = setting(
        (), "Also write the results as single files in these formats: `fits`, `csv`, `ecsv`."
    )
    plots: Literal["png", "pdf", "svg"] | None = setting(
        None, "Plot the first 50 groups, or stars, in this format: `png`, `pdf` or `svg`."
    )


class ModelKind(Settings):
    """Decides a model's other keys."""

    kind: str = setting("lithium", "The clock that the model is for.")


class Simulation(Settings):
    """A table of simulated stars, drawn from the clocks' bundled models."""

    rows: int = required("Number of stars.", ge=1)
    kind: Literal["survey", "calibration"] = setting(
        "survey", "A `survey` of mostly old stars, or `calibration` clusters of known age."
    )
    seed: int = setting(0, "Seed of the simulation.", ge=0)
    clocks: str | tuple[str, ...] = setting(("lithium",), "Whose measurements it has, or `all`.")
    clusters: int = setting(
        0, "Clusters of 100 stars in a survey, named under `group`.", ge=0, le=1000
    )

    def __post_init__(self) -> None:
        self.chosen()

    @property
    def has_groups(self) -> bool:
        """Whether it has the column `group`."""
        return self.kind == "calibration" or self.clusters > 0

    def chosen(self) -> list[type[LikelihoodClock]]:
        """The `clocks`, the last registered first, since that may choose the temperatures."""
        offered = {name: c for name, c in CLOCKS.items() if issubclass(c, LikelihoodClock)}
        names = _clock_names(self.clocks, offered, "clocks")
        return [clock for name, clock in reversed(offered.items()) if {name, "all"} & {*names}]


class DiskSimulation(DiskSettings):
    """A table of simulated disk stars with known masses."""

    kind: Literal["disk"] = required("`disk`.")
    rows: int = required("Number of stars.", ge=1)
    seed: int = setting(0, "Seed of the simulation.", ge=0)

    has_groups: ClassVar = False

    def chosen(self) -> list[type[Clock]]:
        """It has the features of a model of its own, and no bundled clock's."""
        return []


class TopLevel(Settings):
    """The keys of a config file."""

    catalogues: dict[str, Any] = setting({}, "Surveys to date, by name.")
    models: dict[str, Any] = setting({}, "Models to train, by name.")
    simulations: dict[str, Any] = setting(
        {}, "Tables to simulate, by name; each is written to `results/simulated/<name>.parquet`."
    )
    gpu: bool = setting(True, "Whether training and the grid ask for a GPU, and use it.")
    gpu_shards: bool = setting(False, "The same for the jobs that date shards.")
    slurm_account: str | None = setting(None, "The account of every job on SLURM.")
    slurm_partition: str | None = setting(None, "Their partition.")
    slurm_gpu_partition: str | None = setting(None, "That of the jobs that ask for a GPU.")
    shard_rows: int | None = setting(
        None, "Most rows in a job. By default a quarter of a file, from 250,000 to 2,500,000.", ge=1
    )

    def __post_init__(self) -> None:
        if not (self.catalogues or self.models or self.simulations):
            raise StarclockError("there is nothing to do; add an entry under catalogues")
        for name in (*self.catalogues, *self.models, *self.simulations):
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise StarclockError(f"the name {name!r} may hold only letters, digits and _ . + -")
        folders = {"models", "simulated", "logs", "report.html", "mass_experiment"}
        for name in folders & self.catalogues.keys():
            raise StarclockError(f"a catalogue cannot be named {name!r}; choose another")
        for name in self.models.keys() & {*clock.bundled_models for clock in CLOCKS.values()}:
            raise StarclockError(f"{name!r} is a bundled model; give yours another name")


RUN_KEYS = {field.name for field in fields(TopLevel)} - {"catalogues", "models", "simulations"}
"""The top-level keys that say how to run, and not what."""


def flat(*parts: Any) -> dict[str, Any]:
    """Some settings as users' keys."""
    return {**asdict(part) for part in parts}


class Reading(NamedTuple):
    """How a table is read."""

    table: ReadSettings
    by_clock: dict[str, Settings]

    @staticmethod
    def kinds() -> list[type]:
        """Of its settings."""
        return [ReadSettings, *(clock.intake.reading for clock in CLOCKS.values())]

    @classmethod
    def of(cls, parts: dict[type, Any]) -> Self:
        """From settings of each of `kinds`."""
        return cls(parts[ReadSettings], {n: parts[c.intake.reading] for n, c in CLOCKS.items()})

    def keys(self) -> dict[str, Any]:
        """As users give them."""
        return flat(self.table, *self.by_clock.values())


class Options(NamedTuple):
    """How one table is dated, in the workflow, the command and Python alike."""

    clocks: dict[str, type[Clock]]
    """Those that are asked for, by the table that each writes."""
    choice: str
    """`default` or `all` if the clock of `ages` is left to the table's columns; else empty."""
    repeats: str
    reading: Reading
    stars: StarSettings
    groups: GroupSettings
    by_clock: dict[str, Settings]
    files: Any
    """In the workflow, `CatalogueFiles`."""

    @staticmethod
    def kinds(clocks: Iterable[type[Clock]]) -> list[type]:
        """Of the settings that bear on these `clocks`."""
        kinds = [*Reading.kinds(), Choices]
        for clock in clocks:
            kinds += [StarSettings, GroupSettings] * issubclass(clock, LikelihoodClock)
            kinds.append(clock.options)
        return list(dict.fromkeys(kinds))

    @classmethod
    def parse(cls, values: Any, *place: str, product: str = "", files: bool = False) -> Self:
        """From users' keys, for the clocks of one `product` or for all. `place` says where."""
        offered = {clock.name: clock for clock in offered_for(product)}
        place = place or ("options",)
        parts = split([*cls.kinds(offered.values()), *[CatalogueFiles] * files], values, *place)
        where = f"{place[0]}: {'.'.join([*place[1:], 'clocks'])}"
        asked = parts[Choices].clocks if "clocks" in values else [next(iter(offered))]
        names = _clock_names(asked, offered, where)
        chosen = _by_product(names, product, is_joined="+" in "".join(asked))
        if product not in ("", *chosen):
            raise StarclockError(f"{where}: for that clock alone, use starclock masses")
        choice = "all" if "all" in names else "default" * ("clocks" not in values)
        choice *= "ages" in chosen
        stars, groups = (parts.get(kind, kind()) for kind in (StarSettings, GroupSettings))
        by_clock = {name: parts[clock.options] for name, clock in offered.items()}
        reading, repeats = Reading.of(parts), parts[Choices].repeats
        return cls(
            chosen, choice, repeats, reading, stars, groups, by_clock, parts.get(CatalogueFiles)
        )

    @property
    def is_grouped(self) -> bool:
        """Whether groups are dated too."""
        dates_groups = issubclass(self.clocks.get("ages", Clock), LikelihoodClock)
        return dates_groups and bool(self.reading.table.group_by)

    def clock(self, product: str, models: Mapping[str, Any] = {}) -> Any:
        """The clock that writes `product`, with any `models` by clock, and the rest loaded."""
        clock: Any = self.clocks[product]
        parts = [k(self.by_clock[k.name], self.stars, models.get(k.name)) for k in clock.kinds()]
        return clock(parts, self.stars) if issubclass(clock, JointClock) else parts[0]

    def files_used(self) -> list[Path]:
        """Those that results depend on, besides the table and its joins."""
        kinds = CLOCKS.values() if self.choice else (*c.kinds() for c in self.clocks.values())
        files = [*k.files(self.by_clock[k.name]) for k in kinds if k.name in self.by_clock]
        return [*files, *filter(None, [self.stars.prior_table])]

    def settled(self, usable: Collection[str], where: str) -> Self:
        """With its `choice` made among the `usable` clocks, of which there may be none."""
        default, chosen = self.clocks["ages"], [c for n, c in CLOCKS.items() if n in usable]
        if self.choice == "default" and default in chosen:
            if left_out := " and ".join(clock.name for clock in chosen if clock is not default):
                log.warning(
                    "%s also has columns for %s; to use them, set clocks: all", where, left_out
                )
            return self._replace(choice="")
        if not any(clock.product == "ages" for clock in chosen):
            return self._replace(choice="")  # the default clock says what is missing
        return self._replace(clocks=self.clocks | {"ages": joint_of(tuple(chosen))})


def offered_for(product: str) -> list[type[Clock]]:
    """The clocks that can have a part in one kind of table, or in any."""
    return [clock for clock in CLOCKS.values() if product in ("", "ages", clock.product)]


def _by_product(names: list[str], product: str, *, is_joined: bool) -> dict[str, type[Clock]]:
    """A clock of another `product` has its own table, and a part in `ages` if that is joint."""
    named = [CLOCKS[name] for name in names if name != "all"]
    chosen = {c.product: c for c in named if product in ("", c.product) and not is_joined}
    likelihoods = sum(clock.product == "ages" for clock in named)
    if "all" in names:
        first = offered_for(product)[0]
        return chosen | {first.product: first}
    if likelihoods > 1 or (likelihoods and (is_joined or (product and len(named) > 1))):
        chosen["ages"] = joint_of(tuple(named))
    return chosen


class Model(NamedTuple):
    """A model to train."""

    clock: type[Clock]
    training: Any
    """The clock's `training` settings."""
    tables: list[tuple[Any, Reading]]
    """The settings that name each `table`, and how it is read."""

    @classmethod
    def parse(cls, values: Any, *place: str) -> Self:
        """From users' keys."""
        place = place or ("options",)
        kind = validate(dict, values, *place).get("kind", ModelKind.kind)
        trainable = [name for name, clock in CLOCKS.items() if clock.training]
        if kind not in trainable or not (training := CLOCKS[kind].training):
            key = ".".join([*place[1:], "kind"])
            raise StarclockError(f"{place[0]}: {key}: should be among {', '.join(trainable)}")
        values = CLOCKS[kind].recipes.get(str(values.get("recipe")), {}) | values
        parts = split([*Reading.kinds(), ModelKind, training], values, *place)
        tables = [(parts[training], Reading.of(parts))]
        for number, keys in enumerate(getattr(parts[training], "more_tables", ())):
            more = split([*Reading.kinds(), KnownAgeTable], keys, *place, f"more_tables.{number}")
            tables.append((more[KnownAgeTable], Reading.of(more)))
        return cls(CLOCKS[kind], parts[training], tables)


def parse_simulation(values: Any, *place: str) -> Simulation | DiskSimulation:
    """From users' keys."""
    is_disk = validate(dict, values, *place).get("kind") == "disk"
    kind: Any = DiskSimulation if is_disk else Simulation
    return validate(kind, values, *place)


class Config:
    """A whole config file."""

    def __init__(self, values: Any, where: str = "config") -> None:
        top = validate(TopLevel, values, where)
        self.top, self.shard_rows = top, top.shard_rows
        self.catalogues = {
            name: Options.parse(keys, where, "catalogues", name, files=True)
            for name, keys in top.catalogues.items()
        }
        self.models = {n: Model.parse(keys, where, "models", n) for n, keys in top.models.items()}
        self.simulations = {
            n: parse_simulation(keys, where, "simulations", n)
            for n, keys in top.simulations.items()
        }
