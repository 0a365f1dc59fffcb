"""The jobs that date one catalogue."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from starclock import bundled
from starclock.catalogues.settings import ReadSettings, Wanted
from starclock.config import Config, DiskSimulation, MassModelSettings, Simulation
from starclock.errors import StarclockError
from starclock.files import find_files
from starclock.lithium.settings import GroupSettings, StarSettings
from starclock.workflow.jobs import job, read_depends_on, remembered
from starclock.workflow.shards import Piece, cut, pack, to_json

_PRODUCTS = {"lithium": "ages", "mass": "masses"}
_LEAST_PART_ROWS, _MAX_GROUP_PARTS = 100_000, 16
"""Each part scans the whole catalogue, which at this many costs about as much as its dating."""


class CataloguePlan:
    """Checks a catalogue's files and models. `stamp` tells when a file has changed."""

    def __init__(
        self,
        name: str,
        config: Config,
        stamp: Callable[[Path], str],
        simulated: dict[Path, Simulation | DiskSimulation],
    ) -> None:
        self.name, self.catalogue, self._config = name, config.catalogues[name], config
        self._stamp, self._simulated = stamp, simulated
        self.products = [
            product for clock, product in _PRODUCTS.items() if clock in self.catalogue.clocks
        ]
        self.grouped = "ages" in self.products and bool(self.catalogue.group_by)
        self._files = self._find_files()
        self._also = read_depends_on(self.catalogue)
        self._digests: dict[str, str] = {}
        self._wanted = {product: self._learn_model(product) for product in self.products}
        self._layouts = {product: self._layout(product) for product in self.products}
        if pattern := "masses" in self.products and self.catalogue.isochrones:
            self._digests["masses"] += (versions := str(list(map(stamp, find_files(pattern)))))
            remembered(_check_isochrones, pattern, unless_changed=versions)

    def model_of(self, product: str) -> str:
        """The model that makes `ages` or `masses`."""
        return self.catalogue.model if product == "ages" else self.catalogue.mass_model

    def cut_shards(self) -> None:
        """Count the files' rows, which for text means reading them, and set `shards`."""
        pieces, names = [], Counter(path.name for path in self._files)
        most = self._config.shard_rows
        for path in self._files:
            if path in self._simulated:
                spans = [(*rows, 0, 0) for rows in cut(self._simulated[path].rows, most)]
            else:
                spans = self._about(path, self.products[0], _spans, most)
            name = path.name if names[path.name] == 1 else str(path)
            pieces += [Piece(str(path), name, tuple(span), self._stamp(path)) for span in spans]
        self.shards = pack(pieces, most)
        self._rows = [sum(piece.rows for piece in shard) for shard in self.shards.values()]
        self._first_rows = dict(zip(self.shards, accumulate(self._rows, initial=0), strict=False))

    @property
    def is_direct(self) -> bool:
        """Whether a shard's job reads the files itself. Parquet needs no ingest job."""
        is_parquet = all(path.suffix.lower() == ".parquet" for path in self._files)
        is_shared = self.grouped or self.catalogue.repeats != "keep"
        return is_parquet and not is_shared and not self.catalogue.join

    @property
    def group_parts(self) -> range:
        """The jobs among which the groups are shared."""
        most = min(len(self.shards), sum(self._rows) // _LEAST_PART_ROWS, _MAX_GROUP_PARTS)
        return range(max(most, 1) * self.grouped)

    def ingest_job(self, product: str, shard: str) -> str:
        """Arguments of `steps.ingest`."""
        return job("ingest", self._also, stars=self._rows_of(product, shard))

    def merge_job(self, shard: str) -> str:
        """Arguments of `steps.merge`."""
        return job("ingest", rule=self.catalogue.repeats, first_row=self._first_rows[shard])

    def groups_job(self, part: str) -> str:
        """Arguments of `steps.groups`."""
        settings, parts = self.catalogue.only(GroupSettings), len(self.group_parts)
        return self._model_job("groups", "ages", settings=settings, part=(int(part), parts))

    def ages_job(self, shard: str) -> str:
        """Arguments of `steps.ages`."""
        first_row = self._first_rows[shard] * self.grouped
        settings = self.catalogue.only(StarSettings)
        return self._shard_job("ages", shard, settings=settings, first_row=first_row)

    def masses_job(self, shard: str) -> str:
        """Arguments of `mass_steps.masses`."""
        return self._shard_job("masses", shard, isochrones=self.catalogue.isochrones)

    def plot_job(self) -> str:
        """Arguments of `result_steps.plot`."""
        settings = self.catalogue.only(StarSettings)
        return self._model_job("plot", "ages", settings=settings, suffix=self.catalogue.plots)

    def gather_job(self) -> str:
        """Arguments of `result_steps.gather`."""
        return to_json({"rows": self._rows})

    def _rows_of(self, product: str, shard: str) -> dict[str, Any]:
        """The fields of `inputs.Rows`."""
        return {
            "pieces": self.shards[shard],
            "read": self._read(product),
            "wanted": self._wanted[product],
            "layout": self._layouts[product],
        }

    def _shard_job(self, product: str, shard: str, **arguments: Any) -> str:
        if not self.is_direct:
            return self._model_job(product, product, **arguments)
        ingest, stars = self.ingest_job(product, shard), self._rows_of(product, shard)
        return self._model_job(product, product, ingest, stars=stars, **arguments)

    def _model_job(self, kind: str, product: str, *depends_on: str, **arguments: Any) -> str:
        model = self.model_of(product)
        return job(kind, self._digests[product], *depends_on, model=model, **arguments)

    def _learn_model(self, product: str) -> Wanted:
        """Note the digest of a product's model, and return the fields that it takes."""
        name = self.model_of(product)
        if own := self._config.models.get(name):
            if _PRODUCTS[own.kind] != product:
                raise StarclockError(
                    f"catalogues.{self.name}: {name} is a {own.kind} model, and gives no {product}"
                )
            self._digests[product] = ""
            return own.wanted() if isinstance(own, MassModelSettings) else Wanted(inputs=own.inputs)
        places = (
            Path(name).expanduser(),
            Path(name, "model.npz").expanduser(),
            bundled.MODELS / name / "model.npz",
        )
        versions = [self._stamp(path) for path in places if path.is_file()]
        self._digests[product], wanted = remembered(
            _stored_model, product, name, unless_changed=versions
        )
        return Wanted(**{key: tuple(names) for key, names in wanted.items()})

    def _read(self, product: str) -> ReadSettings:
        """The settings for reading, without the columns that only the other clock knows."""
        others = {field for wanted in self._wanted.values() for field in wanted.fields}
        others -= set(self._wanted[product].fields)
        columns = {
            field: name for field, name in self.catalogue.columns.items() if field not in others
        }
        return replace(self.catalogue.only(ReadSettings), columns=columns)

    def _layout(self, product: str) -> tuple[list[str], dict[str, str]]:
        """Check each file's columns, and return a `Layout` that has room for all of them."""
        made = [self._simulated[path].kind for path in self._files if path in self._simulated]
        layouts = [
            self._about(path, product, _layout)
            for path in self._files
            if path not in self._simulated
        ]
        optional = {
            *self._wanted[product].numbers,
            *(field for fields, _ in layouts for field in fields),
        }
        kinds = {
            name: {carried[name] for _, carried in layouts} or {"double"}
            for name in self.catalogue.carry
        }
        return (
            sorted(optional | ({"group"} if "calibration" in made else set())),
            {name: _common_kind(found) for name, found in kinds.items()},
        )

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

    def _about(self, path: Path, product: str, learn: Callable[..., Any], *more: Any) -> Any:
        how = self._read(product), self._wanted[product]
        return remembered(learn, path, *how, *more, unless_changed=[self._stamp(path), self._also])


def _common_kind(kinds: set[str]) -> str:
    """One type for a carried column that files give differently."""
    if len(kinds) == 1:
        return kinds.pop()
    return "double" if kinds == {"int64", "double"} else "string"


def _stored_model(product: str, name: str) -> tuple[str, Wanted]:
    from starclock.lithium.model import load_model
    from starclock.masses.model import load_mass_model

    if product == "ages":
        return load_model(name).digest, Wanted(inputs=load_model(name).inputs)
    return load_mass_model(name).digest, load_mass_model(name).settings.wanted()


def _check_isochrones(pattern: str) -> None:
    from starclock.masses.isochrones import load_isochrones

    load_isochrones(pattern)


def _layout(path: Path, read: ReadSettings, wanted: Wanted) -> Any:
    from starclock.catalogues.reader import Reader

    reader = Reader(path, read, wanted)
    reader.check()
    return reader.layout


def _spans(path: Path, read: ReadSettings, wanted: Wanted, shard_rows: int | None) -> list[Any]:
    from starclock.catalogues.reader import Reader

    reader = Reader(path, read, wanted)
    return [reader.source.span(*rows) for rows in cut(reader.count(), shard_rows)]
