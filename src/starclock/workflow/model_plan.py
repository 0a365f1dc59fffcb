"""The jobs that make one model."""

from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import combinations, product
from pathlib import Path

from starclock.config import MassModelSettings, Model, TrainingData
from starclock.errors import StarclockError
from starclock.lithium.settings import GridSettings, TrainSettings
from starclock.validation import validate
from starclock.workflow.jobs import job, read_depends_on, remembered

MAX_CANDIDATES = 200
_FITS_PER_JOB = 7


class ModelPlan:
    """Checks a model's settings and tables. `stamp` tells when a table has changed."""

    def __init__(
        self, name: str, model: Model, stamp: Callable[[Path], str], simulated: set[Path]
    ) -> None:
        self.model, self._data = model, model.only(TrainingData)
        tables = [self._data, *model.more_tables]
        self.tables = [Path(table.table).expanduser() for table in tables]
        self._points = Path(model.published_points).expanduser() if model.published_points else None
        _must_exist(name, [*self.tables, *filter(None, [self._points])], simulated)
        self._stamps = [*map(stamp, self.tables), *map(read_depends_on, tables)]
        self.is_validated = bool(model.folds)

        if model.search and not model.folds:
            raise StarclockError(f"models.{name}: a search needs folds, such as `folds: 8`")
        if not all(model.search.values()) or model.search.keys() & {"inputs", "ensemble"}:
            raise StarclockError(
                f"models.{name}.search: list values of any training key but inputs and ensemble"
            )
        self._searched = [
            dict(zip(model.search, v, strict=True)) for v in product(*model.search.values())
        ]
        if len(self._searched) > MAX_CANDIDATES:
            raise StarclockError(f"models.{name}.search: over {MAX_CANDIDATES} combinations")
        base = asdict(model.only(TrainSettings))
        self._candidates = [
            validate(TrainSettings, base | values, f"models.{name}.search")
            for values in self._searched
        ]
        if not simulated.intersection(self.tables):
            remembered(_check, self._data, model.inputs, model.folds, unless_changed=self._stamps)

        pairs = list(combinations(range(model.folds), 2))
        self.trials = {
            f"{candidate}-{start // _FITS_PER_JOB}": (
                candidate,
                pairs[start : start + _FITS_PER_JOB],
            )
            for candidate in range(len(self._candidates))
            for start in range(0, len(pairs), _FITS_PER_JOB)
        }
        self.folds = list(range(model.folds))
        self.choices = list(self.trials) if len(self._candidates) > 1 else []
        """The trials that the final training waits for."""

    def search_job(self, trial: str) -> str:
        """Arguments of `model_steps.search`."""
        candidate, pairs = self.trials[trial]
        return self._validation_job(
            settings=self._candidates[candidate], candidate=candidate, pairs=pairs
        )

    def hold_out_job(self, fold: str) -> str:
        """Arguments of `model_steps.hold_out`."""
        return self._validation_job(candidates=self._candidates, fold=int(fold))

    def _validation_job(self, **arguments: object) -> str:
        return job("validate", self._stamps, data=self._data, folds=self.model.folds, **arguments)

    def train_job(self) -> str:
        """Arguments of `model_steps.train`."""
        return job("train", self._stamps, data=self._data, candidates=self._candidates)

    def grid_job(self) -> str:
        """Arguments of `model_steps.grid`."""
        return job("grid", settings=self.model.only(GridSettings), credit=self.model.credit)

    def report_job(self) -> str:
        """Arguments of `model_steps.report`."""
        aliases = self.model.aliases
        return job(
            "report", aliases=aliases, searched=self._searched, published_points=self._points
        )


class MassModelPlan:
    """As `ModelPlan`, for a mass model."""

    is_validated = True

    def __init__(
        self,
        name: str,
        model: MassModelSettings,
        stamp: Callable[[Path], str],
        simulated: set[Path],
    ) -> None:
        self.model, self.tables, self.subsets = (
            model,
            [Path(model.table).expanduser()],
            model.subsets(),
        )
        _must_exist(name, self.tables, simulated)
        self._stamps = [stamp(self.tables[0]), read_depends_on(model)]
        if self.tables[0] not in simulated:
            remembered(_check_masses, model, unless_changed=self._stamps)

    def grow_job(self, subset: str) -> str:
        """Arguments of `mass_steps.grow`."""
        return job(
            "forest",
            self._stamps,
            settings=replace(self.model, credit="", scale=""),
            subset=int(subset),
        )

    def assemble_job(self) -> str:
        """Arguments of `mass_steps.assemble`."""
        return job("forest", settings=self.model)


def _must_exist(name: str, tables: list[Path], simulated: set[Path]) -> None:
    for path in tables:
        if not (path in simulated or path.is_file()):
            raise StarclockError(f"models.{name}: the table {path} does not exist")


def _check_masses(model: MassModelSettings) -> None:
    from starclock.mass_training import MassTrainingSet

    MassTrainingSet(Path(model.table).expanduser(), model)


def _check(data: TrainingData, inputs: tuple[str, ...], folds: int) -> None:
    from starclock.calibration import read_training_set
    from starclock.lithium.settings import MIN_GROUP_STARS

    stars = read_training_set(data, inputs)
    sizes = stars.frame.number[stars.datable & (stars.frame.weight > 0)].value_counts()
    if (groups := (sizes >= MIN_GROUP_STARS).sum()) < folds:
        raise StarclockError(
            f"{data.table}: {folds} folds need as many groups of {MIN_GROUP_STARS} or more stars "
            f"in the column `group`, and there are {groups}"
        )
