"""Counts and histograms of a catalogue's results, gathered batch by batch."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from starclock.catalogues.canonical import TEFF_RANGE
from starclock.catalogues.cells import plain, to_bool, to_floats
from starclock.catalogues.counts import counting
from starclock.catalogues.parquet import read_parquet
from starclock.catalogues.schema import GROUPS, decode
from starclock.catalogues.statuses import STATUSES
from starclock.lithium.settings import KINDS, LOG_AGE_RANGE
from starclock.masses.attribution import by_source

FLAGS = (
    "liew_is_limit",
    "error_assumed",
    "prior_dominated",
    "multimodal",
    "outside_calibration",
    "outside_training",
)
_EXAMPLES, _GROUPS_SHOWN = 3, 40


def _bins(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin among equal ones; those beyond the ends go in the last."""
    return np.clip((values - edges[0]) / (edges[1] - edges[0]), 0, len(edges) - 2).astype(np.intp)


class StarTally:
    """Of the stars in some Parquet files."""

    teff_edges = np.linspace(*TEFF_RANGE, 71)
    liew_edges = np.linspace(-100, 800, 61)
    age_edges = np.linspace(*LOG_AGE_RANGE, 42)

    def __init__(self, parts: list[Path]) -> None:
        self.statuses: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}
        """The first few ids with each status."""
        self.plane = np.zeros((len(self.teff_edges) - 1, len(self.liew_edges) - 1), int)
        self.ages = np.zeros((len(KINDS), len(self.age_edges) - 1), int)
        """Median ages by kind."""
        self._shares: Counter[str] = Counter()
        shap = [name for name in pq.read_schema(parts[0]).names if name.startswith("shap_norm_")]
        columns = ["id", "status", "kind", "teff", "liew", "log_age_p50", *FLAGS, *shap]
        for part in parts:
            for table in counting(read_parquet(part, columns), self.statuses):
                self._add(table)

    @property
    def dated(self) -> int:
        """The number of stars with an age or a limit."""
        return self.statuses["ok"]

    @property
    def shares(self) -> dict[str, float]:
        """The mean size of the normalised SHAP values, by the features' source."""
        return by_source(
            {name: total / self.dated for name, total in self._shares.items() if total}
        )

    def _add(self, table: pa.Table) -> None:
        status = decode(table["status"], list(STATUSES))
        for code, name in enumerate(STATUSES):
            known = self.examples.setdefault(name, [])
            if len(known) < min(_EXAMPLES, self.statuses[name]):
                rows = np.flatnonzero(status == code)[: _EXAMPLES - len(known)]
                known += table["id"].take(rows).to_pylist()
        table = table.drop_columns(["id", "status"]).filter(status == 0)
        for name in table.column_names:
            if name in FLAGS:
                self.flags[name] += int(to_bool(table[name]).sum())
            elif name.startswith("shap_norm_"):
                self._shares[name.removeprefix("shap_norm_")] += (
                    pc.sum(pc.abs(table[name])).as_py() or 0
                )
        if "liew" in table.column_names:
            teff, liew = to_floats(table["teff"]), to_floats(table["liew"])
            _count(self.plane, _bins(teff, self.teff_edges), _bins(liew, self.liew_edges))
        age = to_floats(table["log_age_p50"])
        known = ~np.isnan(age)
        _count(self.ages, decode(table["kind"], KINDS)[known], _bins(age[known], self.age_edges))


def _count(counts: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    counts += np.bincount(rows * counts.shape[1] + columns, minlength=counts.size).reshape(
        counts.shape
    )


class GroupTally:
    """Of the groups in a Parquet file."""

    def __init__(self, path: Path) -> None:
        self.statuses: Counter[str] = Counter()
        columns, kept = [name for name in GROUPS.names if name != "posterior"], []
        for table in read_parquet(path, columns):
            self.statuses.update(
                {
                    c["values"]: c["counts"]
                    for c in pc.value_counts(plain(table["status"])).to_pylist()
                }
            )
            kept += table.sort_by([("n_stars", "descending")])[:_GROUPS_SHOWN].to_pylist()
            kept = sorted(kept, key=lambda row: -row["n_stars"])[:_GROUPS_SHOWN]
        self.largest = [row for row in kept if row["n_stars"]]
