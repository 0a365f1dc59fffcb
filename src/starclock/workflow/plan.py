"""From a config to the jobs of a run. Every input is checked here, before any job starts.

Snakemake reads the Snakefile again in each cluster job, so what is learnt from a file is cached,
and a run that finds nothing new imports no table library.
"""

import glob
import hashlib
import json
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from starclock import __version__, bundled
from starclock.catalogues.presets import preset_path
from starclock.catalogues.settings import ReadSettings
from starclock.config import Catalogue, Config
from starclock.errors import StarclockError
from starclock.files import atomic
from starclock.lithium.settings import GridSettings, GroupSettings, StarSettings, TrainSettings
from starclock.validation import validate
from starclock.workflow.shards import Piece, cut, digest, pack, to_json

_CACHE = Path(".snakemake/starclock/checked")
_CODE = {
    "simulate": ["simulation.py", "lithium/simulation.py", "lithium/analytic.py"],
    "ingest": ["catalogues/**/*.py"],
    "train": [
        "calibration.py",
        "catalogues/canonical.py",
        "lithium/analytic.py",
        "lithium/network.py",
        "lithium/training.py",
    ],
    "plot": ["plots/*.py"],
    "grid": ["lithium/grid.py", "lithium/network.py"],
    "groups": ["grouping.py", "lithium/groups.py", "lithium/mixture.py"],
    "ages": ["dating.py", "lithium/posterior.py", "lithium/envelope.py"],
}
"""The files whose change makes a step's results out of date."""
for _step in ("groups", "ages"):
    _CODE[_step] += [f"lithium/{name}.py" for name in ("likelihood", "depletion", "summary")]
    _CODE[_step] += ["catalogues/schema.py"]


@cache
def _code(step: str) -> str:
    paths = sorted(path for pattern in _CODE[step] for path in bundled.PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def _stamp(path: str | Path) -> str:
    status = Path(path).stat()
    return f"{status.st_size} bytes at {status.st_mtime_ns}"


def _job(step: str, *depends_on: Any, **arguments: Any) -> str:
    """A job's settings as JSON. Snakemake reruns a job when this text changes."""
    return to_json({"fingerprint": digest([_code(step), *depends_on]), **arguments})


def _cached(key: Any, compute: Callable[[], Any]) -> Any:
    path = _CACHE / f"{digest([key, __version__, _code('ingest')])}.json"
    if not path.exists():
        text = to_json(compute())
        with atomic(path) as partial_file:
            partial_file.write_text(text)
    return json.loads(path.read_text())


class Plan:
    """The shards of each catalogue, and the settings of each job.

    `simulated` is the path of a simulated table, with `{name}` for its name.
    """

    def __init__(self, values: Any, simulated: str) -> None:
        self.config = config = validate(Config, values, "config")
        self._simulated = {
            Path(simulated.format(name=name)): settings
            for name, settings in config.simulations.items()
        }
        files = {name: self._files(name, c) for name, c in config.catalogues.items()}
        self._models = {name: self._model_digest(c) for name, c in config.catalogues.items()}
        self._optional = {name: self._check(config.catalogues[name], files[name]) for name in files}
        for model in config.models.values():
            self._check_training(self.table(model.table), model.only(ReadSettings))
        self.shards = {name: self._shard(config.catalogues[name], files[name]) for name in files}
        self._first_rows = {
            name: dict(zip(shards, accumulate(self._rows(name), initial=0), strict=False))
            for name, shards in self.shards.items()
        }

    @staticmethod
    def table(path: str) -> Path:
        """A path in the config."""
        return Path(path).expanduser()

    def trained_model(self, catalogue: str) -> str | None:
        """The name of the model that this run trains for a catalogue, if it does."""
        name = self.config.catalogues[catalogue].model
        return name if name in self.config.models else None

    def training_tables(self, name: str) -> list[Path]:
        """The files that a model is trained on."""
        return [self.table(self.config.models[name].table)]

    def simulate_job(self, name: str) -> str:
        """Arguments of `steps.simulate`."""
        return _job("simulate", settings=self.config.simulations[name])

    def train_job(self, name: str) -> str:
        """Arguments of `steps.train`."""
        model = self.config.models[name]
        read = model.only(ReadSettings)
        stamps = self._file_stamp(self.table(model.table)), self._preset_text(read)
        return _job(
            "train",
            stamps,
            table=self.table(model.table),
            read=read,
            settings=model.only(TrainSettings),
        )

    def grid_job(self, name: str) -> str:
        """Arguments of `steps.grid`."""
        model = self.config.models[name]
        return _job("grid", settings=model.only(GridSettings), credit=model.credit)

    def ingest_job(self, name: str, shard: str) -> str:
        """Arguments of `steps.ingest`."""
        read = self.config.catalogues[name].only(ReadSettings)
        return _job(
            "ingest",
            self._preset_text(read),
            pieces=self.shards[name][shard],
            read=read,
            optional=self._optional[name],
        )

    def groups_job(self, name: str) -> str:
        """Arguments of `steps.groups`."""
        catalogue = self.config.catalogues[name]
        settings = catalogue.only(GroupSettings)
        return _job("groups", self._models[name], model=catalogue.model, settings=settings)

    def ages_job(self, name: str, shard: str) -> str:
        """Arguments of `steps.ages`."""
        catalogue = self.config.catalogues[name]
        return _job(
            "ages",
            self._models[name],
            model=catalogue.model,
            settings=catalogue.only(StarSettings),
            first_row=self._first_rows[name][shard] if catalogue.group_by else 0,
        )

    def plot_job(self, name: str) -> str:
        """Arguments of `steps.plot`."""
        catalogue = self.config.catalogues[name]
        settings = catalogue.only(StarSettings)
        return _job("plot", model=catalogue.model, settings=settings, suffix=catalogue.plots)

    def gather_job(self, name: str) -> str:
        """Arguments of `steps.gather`."""
        return to_json({"name": name, "rows": self._rows(name)})

    def _rows(self, name: str) -> list[int]:
        return [sum(piece.rows for piece in shard) for shard in self.shards[name].values()]

    def _files(self, name: str, catalogue: Catalogue) -> list[Path]:
        found: dict[Path, Path] = {}
        for pattern in [catalogue.path] if isinstance(catalogue.path, str) else catalogue.path:
            path = self.table(pattern)
            matches = [path]
            if not (path in self._simulated or path.is_file()):
                matches = sorted(
                    filter(Path.is_file, map(Path, glob.glob(str(path), recursive=True)))
                )
            if not matches:
                hint = f"; for the files in a folder, write {path}/*" if path.is_dir() else ""
                raise StarclockError(f"catalogues.{name}.path: no file matches {pattern}{hint}")
            found = found | {match.resolve(): match for match in matches}
        if not found:
            raise StarclockError(f"catalogues.{name}.path: the list is empty")
        return list(found.values())

    def _model_digest(self, catalogue: Catalogue) -> str:
        if catalogue.model in self.config.models:
            return ""
        from starclock.lithium.model import load_model

        return load_model(catalogue.model).digest

    def _file_stamp(self, path: Path) -> str:
        return digest(self._simulated[path]) if path in self._simulated else _stamp(path)

    @staticmethod
    def _preset_text(read: ReadSettings) -> str:
        return preset_path(read.preset).read_text("utf-8") if read.preset else ""

    def _about(self, path: Path, read: ReadSettings, learn: Callable[..., Any], *more: Any) -> Any:
        key = [learn.__name__, path.resolve(), _stamp(path), read, self._preset_text(read), more]
        return _cached(key, partial(learn, path, read, *more))

    def _check(self, catalogue: Catalogue, files: list[Path]) -> list[str]:
        """Check each file's columns, and return the optional fields that any of them has."""
        read = catalogue.only(ReadSettings)
        optional: set[str] = set()
        for path in files:
            if path not in self._simulated:
                optional.update(self._about(path, read, _optional_fields))
            elif self._simulated[path].kind == "calibration":
                optional.add("group")
        return sorted(optional)

    def _check_training(self, path: Path, read: ReadSettings) -> None:
        if path in self._simulated:
            return
        if not path.is_file():
            raise StarclockError(f"the training table {path} does not exist")
        self._about(path, read, _training_stars)

    def _shard(self, catalogue: Catalogue, files: list[Path]) -> dict[str, list[Piece]]:
        shard_rows, pieces = self.config.shard_rows, []
        names = Counter(path.name for path in files)
        for path in files:
            if path in self._simulated:
                spans = [(*rows, 0, 0) for rows in cut(self._simulated[path].rows, shard_rows)]
            else:
                spans = self._about(path, catalogue.only(ReadSettings), _spans, shard_rows)
            name = path.name if names[path.name] == 1 else str(path)
            pieces += [
                Piece(str(path), name, tuple(span), self._file_stamp(path)) for span in spans
            ]
        return pack(pieces, shard_rows)


def _optional_fields(path: Path, read: ReadSettings) -> list[Any]:
    from starclock.catalogues.canonical import Reader

    reader = Reader(path, read)
    reader.check()
    return reader.optional


def _spans(path: Path, read: ReadSettings, shard_rows: int | None) -> list[Any]:
    from starclock.catalogues.canonical import Reader

    reader = Reader(path, read)
    return [reader.source.span(*rows) for rows in cut(reader.count(), shard_rows)]


def _training_stars(path: Path, read: ReadSettings) -> int:
    from starclock.calibration import read_calibration

    return len(read_calibration(path, read)[0])
