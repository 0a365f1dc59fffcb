"""The plots of a table of results: of its first groups, or of its first stars."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from starclock.clocks.base import LikelihoodClock
from starclock.clocks.columns import CALIBRATION_STATUSES
from starclock.inference.age_grid import cell_centres
from starclock.report.plots import save
from starclock.report.plots.diagrams import isochrone_figure, model_figure, posterior_figure
from starclock.support.files import file_stem
from starclock.support.intake import Values

MAX_PLOTTED = 50
"""Groups, or stars, that get plots."""
_MAX_POINTS = 3000
_SHOWN = ("ok", "inconsistent", *CALIBRATION_STATUSES)
"""The statuses of the stars that a group is judged by."""


class ResultPlots:
    """Keeps what it needs of the tables that pass through it: first the groups, then the stars."""

    def __init__(self, clock: LikelihoodClock) -> None:
        self._clock = clock
        self._groups: dict[str, dict[str, Any]] | None = None
        self._stars = pd.DataFrame()

    def watch_groups(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """Pass on the batches of groups."""
        self._groups = {}
        for table in tables:
            first = table[: MAX_PLOTTED - len(self._groups)]
            self._groups |= {row["group"]: row for row in first.to_pylist()}
            yield table

    def watch_stars(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """Pass on the batches of stars."""
        for table in tables:
            if self._groups is not None:
                wanted = pc.is_in(table["group"], pa.array(list(self._groups), pa.string()))
                members = table.filter(wanted).to_pandas()
                members = members[members.status.isin(_SHOWN)]
                self._stars = pd.concat([self._stars, members]).groupby("group").head(_MAX_POINTS)
            elif len(self._stars) < MAX_PLOTTED:
                dated = table.filter(table["kind"].is_valid())[: MAX_PLOTTED - len(self._stars)]
                self._stars = pd.concat([self._stars, dated.to_pandas()])
            yield table

    def save(self, folder: Path, suffix: str) -> None:
        """Write the plots, and one of the model."""
        clock, log_age, taken = self._clock, cell_centres(self._clock.ages), set[str]()
        if clock.diagram:
            save(model_figure(clock.model, clock.diagram), folder / f"model.{suffix}")

        def stem(kind: str, name: str) -> str:
            """Unique even where ids repeat or the file system ignores letter case."""
            text = f"{kind}_{file_stem(name)}"
            while text.casefold() in taken:
                text += "+"
            taken.add(text.casefold())
            return text

        for name, row in (self._groups or {}).items():
            start, members = stem("group", name), self._stars[self._stars.group == name]
            if row["kind"]:
                save(posterior_figure(name, row, log_age), folder / f"{start}_posterior.{suffix}")
            if clock.diagram:
                figure = isochrone_figure(name, row, members, clock.model, clock.diagram)
                save(figure, folder / f"{start}_isochrone.{suffix}")
        if self._groups is None:
            table = pa.Table.from_pandas(self._stars)
            stars = Values(len(table), {name: v.to_numpy() for name, v in self._stars.items()})
            densities = clock.posteriors.densities(clock.measurements(stars))
            for row, density in zip(table.to_pylist(), densities, strict=True):
                figure = posterior_figure(row["id"], row | {"posterior": density}, log_age)
                save(figure, folder / f"{stem('star', row['id'])}_posterior.{suffix}")
