"""The jobs that date one catalogue."""

from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any

from starclock.clocks.base import Clock, LikelihoodClock
from starclock.clocks.registry import CLOCKS
from starclock.config import Config, Options, flat
from starclock.errors import StarclockError
from starclock.support.files import find_files
from starclock.support.intake import Inputs
from starclock.workflow.inputs import Rows, Wanted
from starclock.workflow.jobs import job, joined_tables, read_depends_on
from starclock.workflow.run_state import remembered
from starclock.workflow.shards import Piece, cut, digest, pack
from starclock.workflow.versions import versions
lazy from starclock.pipeline.choice import survey
lazy from starclock.pipeline.population import read_prior

_LEAST_PART_ROWS, _MAX_GROUP_PARTS = 100_000, 16
"""Each part scans the whole catalogue, which at this many costs about as much as its dating."""


class CataloguePlan:
    """Checks a catalogue's files and models. `simulated` has the settings of tables to come."""

    def __init__(self, name: str, config: Config, simulated: dict) -> None:
        self.name, self.options, self._config = name, config.catalogues[name], config
        self.joins = len(self.options.reading.table.join)
        self._simulated, self._files = simulated, self._find_files(simulated)
        real = [path for path in self._files if path not in simulated]
        self.tables = real + joined_tables(self.options.reading)
        """Those that must exist before the run."""
        self.model_files: list[Path] = []
        self._stamps = dict(zip(real, versions(real), strict=True))
        self._also = read_depends_on(self.options.reading)
        if self.options.choice:
            self.options = self.options.settled(self._usable(), f"catalogues.{name}")
        self.clocks = self.options.clocks
        self._versions: dict[str, list[str]] = {product: [] for product in self.clocks}
        self._prior = self._learn_prior()
        inputs = {
            product: {kind.name: self._learn_model(product, kind) for kind in clock.kinds()}
            for product, clock in self.clocks.items()
        }
        taken = (CLOCKS[n].intake(each) for own in inputs.values() for n, each in own.items())
        fields, how = sorted({*each.names for each in taken}), self.options.reading.keys()
        self._wanted = {
            product: Wanted(self.clocks[product].name, how, each, fields, bool(self.options.choice))
            for product, each in inputs.items()
        }
        self._layouts = {product: self._layout(product) for product in self.clocks}

    def models_of(self, product: str) -> dict[str, str]:
        """By clock, the models that make `ages` or `masses`."""
        kinds = self.clocks[product].kinds()
        return {kind.name: kind.model_name(self.options.by_clock[kind.name]) for kind in kinds}

    def made_for(self, product: str) -> dict[str, str]:
        """Those of them that the run makes: the trained ones, and the isochrones' tables."""
        models = self.models_of(product).items()
        return {c: name for c, name in models if c == "isochrone" or name in self._config.models}

    @property
    def has_distribution(self) -> bool:
        """Whether it is inferred, for the stars' prior."""
        return "ages" in self.clocks and self.options.stars.prior == "population"

    def cut_shards(self) -> None:
        """Count the files' rows, which for text means reading them, and set `shards`."""
        pieces, names = [], Counter(path.name for path in self._files)
        most = self._config.shard_rows
        for path in self._files:
            if path in self._simulated:
                spans = [(*rows, 0, 0) for rows in cut(self._simulated[path].rows, most)]
            else:
                spans = self._about(path, next(iter(self.clocks)), _spans, most)
            name = path.name if names[path.name] == 1 else str(path)
            version = self._stamps.get(path, "")
            pieces += [Piece(str(path), name, tuple(span), version) for span in spans]
        self.shards = pack(pieces, most)
        self._order = digest(list(self.shards))  # Snakemake overlooks the order of a job's inputs
        self._rows = [sum(piece.rows for piece in shard) for shard in self.shards.values()]
        self._first_rows = dict(zip(self.shards, accumulate(self._rows, initial=0), strict=False))

    @property
    def is_direct(self) -> bool:
        """Whether a shard's job reads the files itself. Parquet needs no ingest job."""
        is_parquet = all(path.suffix.lower() == ".parquet" or path.is_dir() for path in self._files)
        return is_parquet and not self.options.is_grouped and self.options.repeats == "keep"

    @property
    def has_plots(self) -> bool:
        """Whether they are asked for, and a clock has posteriors to plot."""
        clock = self.clocks.get("ages")
        return bool(self.options.files.plots and clock and issubclass(clock, LikelihoodClock))

    @property
    def group_parts(self) -> range:
        """The jobs among which the groups are shared."""
        most = min(len(self.shards), sum(self._rows) // _LEAST_PART_ROWS, _MAX_GROUP_PARTS)
        return range(max(most, 1) * self.options.is_grouped)

    def tabulate_job(self) -> str:
        model = CLOCKS["isochrone"].model_name(self.options.by_clock["isochrone"])
        return job("isochrones.tabulate", self._versions["ages"], model=model)

    def match_job(self, product: str) -> str:
        """Each `_job` gives the call of the step of that name."""
        pieces = [*shard for shard in self.shards.values()]
        stars = Rows(pieces, self._wanted[product], self._layouts[product])
        return job("shards.match", self._also, stars=stars)

    def ingest_job(self, product: str, shard: str) -> str:
        stars, first_row = self._rows_of(product, shard), self._first_rows[shard] * bool(self.joins)
        return job("shards.ingest", self._also, stars=stars, first_row=first_row)

    def merge_job(self, product: str) -> str:
        clock = self.clocks[product].name
        return job("shards.merge", self._order, clock=clock, rule=self.options.repeats)

    def groups_job(self, part: str) -> str:
        share = int(part), len(self.group_parts)
        return self._clock_job(
            "shards.groups", "ages", self.options.groups, self._order, part=share
        )

    def date_job(self, product: str, shard: str, step: str = "date") -> str:
        # Where it can be, a shard's job is left as it is when a file is added before it.
        is_placed = self.joins or self.options.is_grouped or self.options.repeats != "keep"
        own: dict[str, Any] = {"first_row": self._first_rows[shard] if is_placed else 0}
        own |= {"stars": self._rows_of(product, shard)} if self.is_direct else {}
        own |= {"rows": sum(self._rows)} if step == "count" else {}
        return self._clock_job(f"shards.{step}", product, self.options.stars, self._prior, **own)

    def distribution_job(self) -> str:
        return self._clock_job("shards.distribution", "ages", self.options.stars, self._order)

    def plot_job(self, dataset: str, folder: str) -> str:
        paths = {"dataset": dataset, "folder": folder, "suffix": self.options.files.plots}
        return self._clock_job("report.plot", "ages", self.options.stars, self._prior, **paths)

    def gather_job(self, dataset: str) -> str:
        return job("results.gather", self._order, rows=self._rows, dataset=dataset)

    def _rows_of(self, product: str, shard: str) -> Rows:
        return Rows(self.shards[shard], self._wanted[product], self._layouts[product])

    def _clock_job(self, step: str, product: str, ages: Any, *also: Any, **arguments: Any) -> str:
        clock = self.clocks[product]
        own = (self.options.by_clock[kind.name] for kind in clock.kinds())
        keys = flat(*own, *[ages] * issubclass(clock, LikelihoodClock))
        keys |= {"clocks": [clock.name], "repeats": self.options.repeats}
        keys["trained"] = list(self.made_for(product))
        return job(step, self._versions[product], self._also, *also, keys=keys, **arguments)

    def _usable(self) -> set[str]:
        """The clocks that any of the files has columns for."""
        options, found = self.options, set[str]()
        keys = options.reading.keys() | flat(*options.by_clock.values())
        inputs = {name: m.clock.inputs_of(m.training) for name, m in self._config.models.items()}
        files = versions(options.files_used()) if options.choice == "all" else []
        for path in self._files:
            if made := self._simulated.get(path):
                found |= {clock.name for clock in made.chosen()}
            else:
                asked, known = (
                    (path, keys, options.choice, inputs),
                    [self._stamps[path], self._also, files],
                )
                found.update(remembered(_usable, *asked, unless_changed=known))
        return found

    def _learn_prior(self) -> list[str]:
        """Check any table of a prior, and return its version."""
        if not (path := self.options.stars.prior_table):
            return []
        self.tables.append(path)
        remembered(_check_prior, self.options.stars, unless_changed=(known := versions([path])))
        return known

    def _learn_model(self, product: str, clock: type[Clock]) -> Inputs:
        """Note the versions of the files that a clock uses, and return what its model takes."""
        name = self.models_of(product)[clock.name]
        options, own = self.options.by_clock[clock.name], self._config.models.get(name)
        if own and own.clock is not clock:
            raise StarclockError(
                f"catalogues.{self.name}: {name} is a {own.clock.name} model, not for {clock.name}"
            )
        self.model_files += (files := clock.files(options))
        self._versions[product] += (known := versions(files))
        asked = clock.name, options, None if own else name
        inputs = remembered(_check_clock, *asked, unless_changed=known)
        return clock.inputs_of(own.training) if own else Inputs(*map(tuple, inputs))

    def _layout(self, product: str) -> tuple[list[str], dict[str, str]]:
        """Check each file's columns, and return a `Layout` that has room for all of them."""
        made = [self._simulated[path] for path in self._files if path in self._simulated]
        real = (path for path in self._files if path not in self._simulated)
        layouts = [self._about(path, product, _layout) for path in real]
        optional = {*fields for fields, _ in layouts}.union(
            ["group"] * any(m.has_groups for m in made)
        )
        carried = {
            name: _common_kind({kinds[name] for _, kinds in layouts} or {"double"})
            for name in self.options.reading.table.carry
        }
        return sorted(optional), carried

    def _find_files(self, simulated: dict) -> list[Path]:
        found: dict[Path, Path] = {}
        patterns = self.options.files.path
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            path = Path(pattern).expanduser()
            matches = [path] if path in simulated else find_files(pattern)
            found |= {match.resolve(): match for match in matches}
        if not found:
            raise StarclockError(f"catalogues.{self.name}.path: the list is empty")
        return list(found.values())

    def _about(self, path: Path, product: str, learn: Callable[..., Any], *more: Any) -> Any:
        known = [self._stamps[path], self._also]
        return remembered(learn, path, self._wanted[product], *more, unless_changed=known)


def _common_kind(kinds: set[str]) -> str:
    """One type for a carried column that files give differently."""
    if len(kinds) == 1:
        return kinds.pop()
    return "double" if kinds == {"int64", "double"} else "string"


def _check_clock(name: str, options: Any, stored: str | None) -> Inputs:
    """Check a clock's files, and return the inputs of its model if that is `stored` already."""
    clock = CLOCKS[name]
    clock.check(options)
    return Inputs() if stored is None else clock.inputs_of(clock.load(stored))


def _usable(path: Path, keys: dict[str, Any], choice: str, inputs: dict[str, Inputs]) -> list[str]:
    return survey(path, Options.parse(keys)._replace(choice=choice), inputs)[1]


def _check_prior(ages: Any) -> None:
    read_prior(ages.prior_table, ages)


def _layout(path: Path, wanted: Wanted) -> Any:
    reader = wanted.reader(path)
    reader.check()
    return reader.layout


def _spans(path: Path, wanted: Wanted, shard_rows: int | None) -> list[Any]:
    reader = wanted.reader(path)
    return [reader.source.span(*rows) for rows in cut(reader.count(), shard_rows)]
