"""The workflow's configuration. Importing this loads neither JAX nor a table library."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Tag

from starclock.catalogues.settings import ReadSettings
from starclock.errors import StarclockError
from starclock.lithium.settings import GridSettings, GroupSettings, StarSettings, TrainSettings
from starclock.masses.settings import DiskSettings, ForestSettings
from starclock.setting import Settings, required, setting

BUNDLED_MODELS = ("ann", "analytic", "giants")


@dataclass(frozen=True, kw_only=True)
class TableOptions(ReadSettings):
    """How a table of stars to date is read."""

    repeats: Literal["keep", "first", "best", "mean"] = setting(
        "keep",
        "Rows with the same id: `keep` dates each; `first`, `best` (smallest error) and `mean` "
        "(weighted) date one, and give the others the status `repeat`.",
    )


@dataclass(frozen=True, kw_only=True)
class MassOptions(TableOptions):
    """How one table is read and weighed, in the workflow, the command and Python alike."""

    mass_model: str = setting("giants", "`giants`, a mass model's path, or a name under `models`.")
    isochrones: str | None = setting(
        None, "Official MIST `.iso` files (a glob), in place of the bundled grid."
    )


@dataclass(frozen=True, kw_only=True)
class Options(GroupSettings, StarSettings, TableOptions):
    """The same for the lithium clock."""

    model: str = setting("ann", "`ann`, `analytic`, a model's path, or a name under `models`.")


@dataclass(frozen=True, kw_only=True)
class Catalogue(MassOptions, Options):
    """A survey to date."""

    path: str | tuple[str, ...] = required("A file, a glob, or a list of them.")
    exports: tuple[Literal["fits", "csv", "ecsv"], ...] = setting(
        (), "Also write the results as single files in these formats: `fits`, `csv`, `ecsv`."
    )
    plots: Literal["png", "pdf", "svg"] | None = setting(
        None, "Plot the first 50 groups, or stars, in this format: `png`, `pdf` or `svg`."
    )
    clocks: tuple[Literal["lithium", "mass"], ...] = setting(
        ("lithium",), "`lithium`, `mass` or both.", min_length=1
    )


@dataclass(frozen=True, kw_only=True)
class TrainingTable(ReadSettings):
    """A table of stars of known age."""

    table: str = required("Stars of known age: the input fields, `age_myr` and `group`.")
    weight: float = setting(1.0, "Weight of its stars; at 0 they serve only in validation.", ge=0)
    min_age_myr: float = setting(0.0, "Leave out its stars younger than this.", ge=0)


@dataclass(frozen=True, kw_only=True)
class TrainingData(TrainingTable):
    """All of a model's tables."""

    more_tables: tuple[TrainingTable, ...] = setting(
        (), "Further tables, each with the keys above and its own keys for reading."
    )
    aliases: dict[str, str] = setting({}, "Other names of groups, as `other name: main name`.")


@dataclass(frozen=True, kw_only=True)
class Model(GridSettings, TrainSettings, TrainingData):
    """A network to train."""

    kind: Literal["lithium"] = setting("lithium", "The clock that the model is for.")
    credit: str = setting("", "Sources of the tables, stored with the model.")
    folds: int = setting(
        0,
        "Validate on this many folds of whole groups (3 to 20), and measure the systematic error.",
        ge=0,
        le=20,
    )
    search: dict[str, tuple[Any, ...]] = setting(
        {}, "Values of training keys to try in every combination; needs `folds`."
    )
    published_points: str | None = setting(
        None, "Points of the published EAGLES v2 grid (CSV), for validation to compare with."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds in (1, 2):
            raise StarclockError("folds must be 0, or at least 3")


@dataclass(frozen=True, kw_only=True)
class Simulation(Settings):
    """A table of simulated stars, drawn from the analytic model."""

    rows: int = required("Number of stars.", ge=1)
    kind: Literal["survey", "calibration"] = setting(
        "survey", "A `survey` of mostly old stars, or `calibration` clusters of known age."
    )
    seed: int = setting(0, "Seed of the simulation.", ge=0)


@dataclass(frozen=True, kw_only=True)
class MassModelSettings(ForestSettings, ReadSettings):
    """A mass model to train."""

    table: str = required("Stars of known mass.")
    kind: Literal["mass"] = setting("mass", "The clock that the model is for.")
    credit: str = setting("", "Sources of the table, stored with the model.")
    scale: str = setting("", "The survey whose scale the features are on, recorded in outputs.")


@dataclass(frozen=True, kw_only=True)
class DiskSimulation(DiskSettings):
    """A table of simulated disk stars with known masses."""

    kind: Literal["disk"] = required("`disk`.")
    rows: int = required("Number of stars.", ge=1)
    seed: int = setting(0, "Seed of the simulation.", ge=0)


def _by_kind(special: str) -> Discriminator:
    """Tells the one `special` kind of an entry from the usual ones."""

    def tag(entry: Any) -> str:
        kind = entry.get("kind") if isinstance(entry, dict) else getattr(entry, "kind", None)
        return "[special]" if kind == special else "[usual]"

    return Discriminator(tag)


AnyModel = Annotated[
    Annotated[Model, Tag("[usual]")] | Annotated[MassModelSettings, Tag("[special]")],
    _by_kind("mass"),
]
AnySimulation = Annotated[
    Annotated[Simulation, Tag("[usual]")] | Annotated[DiskSimulation, Tag("[special]")],
    _by_kind("disk"),
]


@dataclass(frozen=True, kw_only=True)
class Config(Settings):
    """A whole config file."""

    catalogues: dict[str, Catalogue] = setting({}, "Surveys to date, by name.")
    models: dict[str, AnyModel] = setting({}, "Models to train, by name.")
    simulations: dict[str, AnySimulation] = setting(
        {}, "Tables to simulate, by name; each is written to `results/simulated/<name>.parquet`."
    )
    gpu: bool = setting(True, "Whether training and the grid ask a cluster for a GPU.")
    shard_rows: int | None = setting(
        None,
        "Most rows in a job. By default a quarter of a file, from 250,000 to 2,500,000.",
        ge=1,
    )

    def __post_init__(self) -> None:
        if not (self.catalogues or self.models or self.simulations):
            raise StarclockError("there is nothing to do; add an entry under catalogues")
        for name in (*self.catalogues, *self.models, *self.simulations):
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise StarclockError(f"the name {name!r} may hold only letters, digits and _ . + -")
        if (
            reserved := {"models", "simulated", "logs", "report.html", "mass_experiment"}
            & self.catalogues.keys()
        ):
            raise StarclockError(f"a catalogue cannot be named {reserved.pop()!r}; choose another")
        if reserved := set(BUNDLED_MODELS) & self.models.keys():
            raise StarclockError(f"{reserved.pop()!r} is a bundled model; give yours another name")
