"""The jobs that date one catalogue."""

from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any

from starclock.catalogues.settings import ReadSettings
from starclock.config import Config, Simulation
from starclock.errors import StarclockError
from starclock.files import find_files
from starclock.lithium.settings import GroupSettings, StarSettings
from starclock.workflow.jobs import job, preset_text, remembered
from starclock.workflow.shards import Piece, cut, pack, to_json


class CataloguePlan:
    """Checks a catalogue's files and model. `stamp` tells when a file has changed."""

    def __init__(
        self,
        name: str,
        config: Config,
        stamp: Callable[[Path], str],
        simulated: dict[Path, Simulation],
    ) -> None:
        self.name, self.catalogue = name, config.catalogues[name]
        self._stamp, self._simulated, self._shard_rows = stamp, simulated, config.shard_rows
        self._read, model = self.catalogue.only(ReadSettings), self.catalogue.model
        self._files = self._find_files()
        self.trained = [model] if model in config.models else []
        """The name of its model, if this run trains it."""
        if self.trained:
            self._model_digest, self._inputs = "", config.models[model].inputs
        else:
            from starclock.lithium.model import load_model

            self._model_digest, self._inputs = load_model(model).digest, load_model(model).inputs

        self._also = [
            preset_text(self._read),
            *(stamp(p) for j in self._read.join for p in find_files(j.path)),
        ]
        """What the files' stars depend on besides the files and the settings."""
        layouts = [self._about(path, _layout) for path in self._files if path not in simulated]
        optional = {*self._inputs, *(field for fields, _ in layouts for field in fields)}
        if any(simulated[path].kind == "calibration" for path in self._files if path in simulated):
            optional.add("group")
        kinds = {
            name: {carried[name] for _, carried in layouts} or {"double"}
            for name in self._read.carry
        }
        self._layout = (
            sorted(optional),
            {name: _common_kind(found) for name, found in kinds.items()},
        )

    def cut_shards(self) -> None:
        """Count the files' rows, which for text means reading them, and set `shards`."""
        pieces, names = [], Counter(path.name for path in self._files)
        for path in self._files:
            if path in self._simulated:
                spans = [
                    (*rows, 0, 0) for rows in cut(self._simulated[path].rows, self._shard_rows)
                ]
            else:
                spans = self._about(path, _spans, self._shard_rows)
            name = path.name if names[path.name] == 1 else str(path)
            pieces += [Piece(str(path), name, tuple(span), self._stamp(path)) for span in spans]
        self.shards = pack(pieces, self._shard_rows)
        self._rows = [sum(piece.rows for piece in shard) for shard in self.shards.values()]
        self._first_rows = dict(zip(self.shards, accumulate(self._rows, initial=0), strict=False))

    def ingest_job(self, shard: str) -> str:
        """Arguments of `steps.ingest`."""
        how = {"read": self._read, "inputs": self._inputs, "layout": self._layout}
        return job("ingest", self._also, pieces=self.shards[shard], **how)

    def merge_job(self, shard: str) -> str:
        """Arguments of `steps.merge`."""
        return job("ingest", rule=self.catalogue.repeats, first_row=self._first_rows[shard])

    def groups_job(self) -> str:
        """Arguments of `steps.groups`."""
        return self._model_job("groups", settings=self.catalogue.only(GroupSettings))

    def ages_job(self, shard: str) -> str:
        """Arguments of `steps.ages`."""
        first_row = self._first_rows[shard] if self.catalogue.group_by else 0
        return self._model_job(
            "ages", settings=self.catalogue.only(StarSettings), first_row=first_row
        )

    def plot_job(self) -> str:
        """Arguments of `steps.plot`."""
        return self._model_job(
            "plot", settings=self.catalogue.only(StarSettings), suffix=self.catalogue.plots
        )

    def gather_job(self) -> str:
        """Arguments of `steps.gather`."""
        return to_json({"name": self.name, "rows": self._rows})

    def _model_job(self, kind: str, **arguments: Any) -> str:
        return job(kind, self._model_digest, model=self.catalogue.model, **arguments)

    def _find_files(self) -> list[Path]:
        found: dict[Path, Path] = {}
        patterns = self.catalogue.path
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            path = Path(pattern).expanduser()
            matches = [path] if path in self._simulated else find_files(pattern)
            found |= {match.resolve(): match for match in matches}
        if not found:
            raise StarclockError(f"catalogues.{self.name}.path: the list is empty")
        return list(found.values())

    def _about(self, path: Path, learn: Callable[..., Any], *more: Any) -> Any:
        versions = self._stamp(path), self._also
        return remembered(learn, path, self._read, self._inputs, *more, unless_changed=versions)


def _common_kind(kinds: set[str]) -> str:
    """One type for a carried column that files give differently."""
    if len(kinds) == 1:
        return kinds.pop()
    return "double" if kinds == {"int64", "double"} else "string"


def _layout(path: Path, read: ReadSettings, inputs: tuple[str, ...]) -> Any:
    from starclock.catalogues.reader import Reader

    reader = Reader(path, read, inputs=inputs)
    reader.check()
    return reader.layout


def _spans(
    path: Path, read: ReadSettings, inputs: tuple[str, ...], shard_rows: int | None
) -> list[Any]:
    from starclock.catalogues.reader import Reader

    reader = Reader(path, read, inputs=inputs)
    return [reader.source.span(*rows) for rows in cut(reader.count(), shard_rows)]
