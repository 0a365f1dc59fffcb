"""Counts and histograms of results. Each shard stores its own, so nothing reads its rows again."""

import json
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import combinations
from operator import mul
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from starclock.catalogues.arrays import to_bool, to_floats
from starclock.catalogues.parquet import read_parquet, write_parquet
from starclock.catalogues.statuses import counting, decode, is_ok
from starclock.clocks.base import Clock, Diagram
from starclock.clocks.columns import GROUP_RESULTS, MIDDLE
from starclock.inference.settings import KINDS, LOG_AGE_RANGE

_EXAMPLES, _GROUPS_SHOWN = 3, 40
_KEY, _TRUTH = "starclock_tally", "true_age_myr"
NARROW_DEX, _OLDEST_BOUND = 1, 9.95
"""A range that ends later is a lower limit, which only the end of all ages makes narrow."""


def _bins(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin among equal ones; those beyond the ends go in the last."""
    start, step = np.float32(edges[0]), np.float32(edges[1] - edges[0])
    return np.clip((values - start) / step, 0, len(edges) - 2).astype(np.int32)


class StarTally:
    """Of the output rows of a clock."""

    age_edges = np.linspace(*LOG_AGE_RANGE, 42)

    def __init__(self, clock: type[Clock] = Clock) -> None:
        self._clock, names = clock, [kind.name for kind in clock.kinds() if kind is not clock]
        self.statuses: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}
        """The first few ids with each status."""
        self.planes = {
            each.field: np.zeros((2, 70, 60), int)
            for kind in clock.kinds()
            for each in choices(kind.diagram)
        }
        """For each diagram: detections, then upper limits, by Teff and by its field."""
        self.ages = np.zeros((len(KINDS) - 1, len(self.age_edges) - 1), int)
        """Peaks, upper limits and lower limits."""
        bins = self.ages.shape[1]
        self.true_ages = np.zeros(bins, int)
        self.pairs = {"+".join(two): np.zeros((bins, bins), int) for two in combinations(names, 2)}
        """The medians by two clocks, of the stars whose 68% ranges by both are narrow."""
        self.used: Counter[str] = Counter()
        self.by_clock: Counter[str] = Counter()
        """The stars with each `clocks_used`, and those that each clock dated."""
        self.shap: Counter[str] = Counter()
        """The sum of the sizes of each feature's normalised SHAP values."""

    @classmethod
    def stored_in(cls, parts: list[Path], clock: type[Clock] = Clock) -> StarTally:
        """The sum of the tallies of files that `write_tallied` wrote."""
        tally = cls(clock)
        for part in parts:
            stored = json.loads(pq.read_metadata(part).metadata[_KEY.encode()])
            for name in ("statuses", "flags", "shap", "used", "by_clock"):
                getattr(tally, name).update(stored[name])
            for status, ids in stored["examples"].items():
                tally.examples[status] = (tally.examples.get(status, []) + ids)[:_EXAMPLES]
            for name in ("planes", "pairs"):
                own = getattr(tally, name)
                own |= {key: own.get(key, 0) + np.array(each) for key, each in stored[name].items()}
            tally.ages += stored["ages"]
            tally.true_ages += stored["true_ages"]
        return tally

    @property
    def dated(self) -> int:
        """The number of stars with a result, even an unconstrained one."""
        return self.statuses["ok"]

    @property
    def kinds(self) -> dict[str, int]:
        """Their number by kind."""
        counts = self.ages.sum(1).tolist()
        return dict(zip(KINDS, [*counts, self.dated - sum(counts)], strict=True))

    def add(self, table: pa.Table) -> pa.Table:
        """Tally a batch whose statuses are already counted, and pass it on."""
        status, words = decode(table["status"])
        for code, name in enumerate(words):
            ids = self.examples.setdefault(name, [])
            if len(ids) < min(_EXAMPLES, self.statuses[name]):
                rows = np.flatnonzero(status == code)[: _EXAMPLES - len(ids)]
                ids += table["id"].take(rows).to_pylist()
        dated = is_ok(table)
        for name in table.column_names:
            if table[name].type == pa.bool_() and table.field(name).metadata:
                self.flags[name] += int(np.count_nonzero(to_bool(table[name]) & dated))
            elif name.startswith("shap_norm_"):
                total = pc.sum(pc.abs(table[name])).as_py()
                self.shap[name.removeprefix("shap_norm_")] += total or 0
        for part in self._clock.kinds():
            own = dated if part is self._clock else is_ok(table, f"{part.name}_status")
            self.by_clock[part.name] += int(own.sum())
            for diagram in choices(part.diagram):
                if diagram.field in table.column_names:
                    _add_to_plane(self.planes[diagram.field], table, own, diagram)
        self._compare(table, dated)
        kind, _ = decode(table["kind"])
        for index, name in enumerate(("age_myr", "age_myr_hi", "age_myr_lo")):
            log_age = np.log10(to_floats(table[name])[kind == index]) + 6
            _count(self.ages[index], _bins(log_age, self.age_edges))
        return table

    def _compare(self, table: pa.Table, dated: np.ndarray) -> None:
        if "clocks_used" in table.column_names:
            codes, words = decode(table["clocks_used"])
            self.used += Counter(dict(zip(words, np.bincount(codes[dated]).tolist(), strict=False)))
        if _TRUTH in table.column_names and pa.types.is_floating(table[_TRUTH].type):
            true = to_floats(table[_TRUTH])[dated]
            _count(self.true_ages, _bins(np.log10(true[true > 0]) + 6, self.age_edges))
        for pair, counts in self.pairs.items():
            names = [[f"{n}_log_age_p{p}" for n in pair.split("+")] for p in MIDDLE]
            low, median, high = np.array([[to_floats(table[n]) for n in two] for two in names])
            is_shown = ((high - low < NARROW_DEX) & (high < _OLDEST_BOUND)).all(0)
            _count(counts, *_bins(median[:, is_shown], self.age_edges))


def choices(diagram: Diagram | None) -> tuple[Diagram, ...]:
    """A clock's diagram and its others."""
    return (diagram, *diagram.others) if diagram else ()


def _add_to_plane(plane: np.ndarray, table: pa.Table, dated: np.ndarray, diagram: Diagram) -> None:
    teff, values = (to_floats(table[name]) for name in ("teff", diagram.field))
    shown, flag = dated & ~np.isnan(values), f"{diagram.field}_is_limit"
    is_limit = to_bool(table[flag])[shown] if flag in table.column_names else 0
    values, (across, up) = values[shown], edges_of(diagram)
    if diagram.scale == "log":
        values, up = np.log(values), np.log(up)
    _count(plane, is_limit, _bins(teff[shown], across), _bins(values, up))


def edges_of(diagram: Diagram) -> tuple[np.ndarray, np.ndarray]:
    """Of the bins of `StarTally.planes`."""
    spaced: Any = np.geomspace if diagram.scale == "log" else np.linspace
    return np.linspace(*diagram.teff_range, 71), spaced(*diagram.limits, 61)


def write_tallied(
    path: Path, tables: Iterable[pa.Table], provenance: dict[str, Any], clock: type[Clock]
) -> None:
    """`write_parquet`, with a `StarTally` in the footer."""
    tally = StarTally(clock)
    counts = {name: value for name, value in vars(tally).items() if name != "_clock"}
    as_text = partial(json.dumps, counts, default=np.ndarray.tolist, separators=(",", ":"))
    tallied = map(tally.add, counting(tables, tally.statuses))
    write_parquet(path, tallied, provenance, lambda: {_KEY: as_text()})


def _count(counts: np.ndarray, *indices: Any) -> None:
    cells = np.ravel(sum(map(mul, indices, np.int32(counts.strides) // counts.itemsize)))
    counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)


class GroupTally:
    """Of the groups in a Parquet file."""

    def __init__(self, path: Path) -> None:
        self.statuses: Counter[str] = Counter()
        self.kinds: Counter[str] = Counter()
        columns, kept = ["group", "status", *(column.name for column in GROUP_RESULTS[:-1])], []
        for table in counting(read_parquet(path, columns), self.statuses):
            self.kinds.update(table["kind"].drop_null().to_pylist())
            kept += table.sort_by([("n_stars", "descending")])[:_GROUPS_SHOWN].to_pylist()
            kept = sorted(kept, key=lambda row: -row["n_stars"])[:_GROUPS_SHOWN]
        self.largest = [row for row in kept if row["n_stars"]]
