"""The jobs that make one model."""

from dataclasses import asdict
from functools import partial
from itertools import batched, combinations, product
from math import prod
from pathlib import Path
from typing import Any

from starclock.clocks.tabulated.settings import GridSettings
from starclock.config import Model, flat
from starclock.errors import StarclockError
from starclock.learning.settings import KnownAgeTable
from starclock.support.files import is_table
from starclock.support.parsing import validate
from starclock.workflow.jobs import job, joined_tables, read_depends_on
from starclock.workflow.run_state import remembered
from starclock.workflow.versions import version
lazy from starclock.learning.folds import MIN_GROUP_STARS
lazy from starclock.pipeline.known_ages import read_training_set
lazy from starclock.pipeline.known_masses import MassTrainingSet

MAX_CANDIDATES = 200
_FITS_PER_JOB = 7


class ModelPlan:
    """Checks that a model's tables exist or will."""

    is_validated = True

    def __init__(self, name: str, model: Model, simulated: dict[Path, Any]) -> None:
        self.name, self.model, self.settings = name, model, model.training
        self.sources = [Path(table.table).expanduser() for table, _ in model.tables]
        self.tables = [path for path in self.sources if path not in simulated]
        """Those that must exist before the run."""
        self._must_exist(*self.tables)
        self.tables += [*joined_tables(reading) for _, reading in model.tables]
        self._stamps = [simulated.get(path) or version(path) for path in self.sources]
        self._stamps += [read_depends_on(reading) for _, reading in model.tables]
        self._keys = model.tables[0][1].keys() | {"kind": model.clock.name}
        self._is_readable = simulated.keys().isdisjoint(self.sources)

    def _must_exist(self, *tables: Path) -> None:
        for path in tables:
            if not is_table(path):
                raise StarclockError(f"models.{self.name}: the table {path} does not exist")


class NetworkPlan(ModelPlan):
    """For a network. Each `_job` gives the call of the step of that name."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        model, where = self.settings, f"models.{self.name}"
        clock: Any = self.model.clock
        named = getattr(model, "published_points", None)
        self._points = named and Path(named).expanduser()
        self._must_exist(*(points := [self._points] if self._points else []))
        self._points_version = list(map(version, points))
        self._keys |= flat(model.only(KnownAgeTable))
        self._keys |= {key: getattr(model, key) for key in ("more_tables", "aliases", "inputs")}
        self.is_validated = bool(model.folds)

        if model.search and not model.folds:
            raise StarclockError(f"{where}: a search needs folds, such as `folds: 8`")
        if not all(model.search.values()) or model.search.keys() & {"inputs", "ensemble"}:
            raise StarclockError(
                f"{where}.search: list values of a training key, not inputs or ensemble"
            )
        if prod(map(len, model.search.values())) > MAX_CANDIDATES:
            raise StarclockError(f"{where}.search: over {MAX_CANDIDATES} combinations")
        values, base = product(*model.search.values()), asdict(model.only(clock.network))
        self._searched = [dict(zip(model.search, each, strict=True)) for each in values]
        check = partial(validate, clock.network, where=f"{where}.search")
        self._candidates = [asdict(check(base | keys)) for keys in self._searched]
        if self._is_readable:
            remembered(_check_ages, self._keys, model.folds, unless_changed=self._stamps)

        self.folds = list(range(model.folds))
        pairs = list(batched(combinations(self.folds, 2), _FITS_PER_JOB, strict=False))
        trials = product(range(len(self._candidates)), enumerate(pairs))
        self.trials = {f"{tried}-{number}": (tried, some) for tried, (number, some) in trials}
        self.choices = list(self.trials) if len(self._candidates) > 1 else []
        """The trials that the final training waits for."""

    def search_job(self, trial: str) -> str:
        candidate, pairs = self.trials[trial]
        tried = {"keys": self._candidates[candidate], "candidate": candidate, "pairs": pairs}
        return self._job("search", folds=len(self.folds), **tried)

    def hold_out_job(self, fold: str) -> str:
        return self._job("hold_out", folds=len(self.folds), candidates=self._candidates, fold=fold)

    def train_job(self) -> str:
        return self._job("train", candidates=self._candidates)

    def grid_job(self) -> str:
        settings = self.settings.only(GridSettings)
        facts = {"kind": self.model.clock.name, "credit": self.settings.credit}
        return job("network.grid", settings=settings, **facts)

    def report_job(self, folder: str) -> str:
        facts = {"aliases": self.settings.aliases, "published_points": self._points or None}
        facts |= {"searched": self._searched, "folder": folder, "kind": self.model.clock.name}
        return job("held_out.report", self._points_version, **facts)

    def _job(self, step: str, **arguments: Any) -> str:
        return job(f"network.{step}", self._stamps, data=self._keys, **arguments)


class ForestPlan(ModelPlan):
    """The same for a forest."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.subsets, self._keys = self.settings.subsets(), self._keys | flat(self.settings)
        if self._is_readable:
            remembered(_check_masses, self._keys, unless_changed=self._stamps)

    def grow_job(self, subset: str) -> str:
        keys = self._keys | {"credit": "", "scale": ""}
        return job("forest.grow", self._stamps, keys=keys, subset=subset)

    def assemble_job(self, folder: str) -> str:
        return job("forest.assemble", keys=self._keys, folder=folder)


def _check_masses(keys: dict[str, Any]) -> None:
    MassTrainingSet(Model.parse(keys))


def _check_ages(keys: dict[str, Any], folds: int) -> None:
    stars = read_training_set(Model.parse(keys))
    sizes = stars.frame.number[stars.datable & (stars.frame.weight > 0)].value_counts()
    if (groups := (sizes >= MIN_GROUP_STARS).sum()) < folds:
        raise StarclockError(
            f"{keys['table']}: {folds} folds need as many groups of {MIN_GROUP_STARS} or more "
            f"stars in the column `group`, and there are {groups}"
        )
