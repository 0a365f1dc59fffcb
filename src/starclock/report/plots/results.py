"""The plots of a table of results: of its first groups, or of its first stars."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.figure import Figure

from starclock.catalogues.statuses import is_ok
from starclock.clocks.base import LikelihoodClock
from starclock.clocks.columns import CALIBRATION_STATUSES
from starclock.clocks.joint.clock import JointClock
from starclock.inference.age_grid import cell_centres, prior_density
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
                dated = table.filter(table["kind"].is_valid())
                if "mass_status" in dated.column_names:  # such an age has no stored curve
                    dated = dated.filter(~is_ok(dated, "mass_status"))
                dated = dated[: MAX_PLOTTED - len(self._stars)]
                self._stars = pd.concat([self._stars, dated.to_pandas()])
            yield table

    def save(self, folder: Path, suffix: str) -> None:
        """Write the plots, and one of the model."""
        clock, log_age, taken = self._clock, cell_centres(self._clock.ages), set[str]()
        drawn = {f"_{p.name}" * (p is not clock): (p, p.diagram) for p in clock.parts if p.diagram}
        for end, (part, diagram) in drawn.items():
            save(model_figure(part.model, diagram), folder / f"model{end}.{suffix}")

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
            for end, (part, diagram) in drawn.items():
                own = members[members[f"{part.name}_status"].isin(_SHOWN)] if end else members
                if len(own) or not end:
                    figure = isochrone_figure(name, row, own, part.model, diagram)
                    save(figure, folder / f"{start}{end or '_isochrone'}.{suffix}")
        if self._groups is None and len(self._stars):
            for name, figure in zip(self._stars.id, star_figures(clock, self._stars), strict=True):
                save(figure, folder / f"{stem('star', name)}_posterior.{suffix}")


def star_figures(clock: LikelihoodClock, rows: pd.DataFrame) -> Iterator[Figure]:
    """The posterior of each output row, with the likelihood of each clock if it has several."""
    columns = {n: v == "ok" if n.endswith("_status") else v for n, v in rows.items()}
    stars = Values(len(rows), {name: values.to_numpy() for name, values in columns.items()})
    densities, log_age = (
        clock.posteriors.densities(clock.measurements(stars)),
        cell_centres(clock.ages),
    )
    curves: list[dict] = [{} for _ in densities]
    for name, part in clock.multiplied.items() if isinstance(clock, JointClock) else ():
        measured, has = (
            part.measurements(cast(JointClock, clock).taken.view(stars, name)),
            stars[f"{name}_status"],
        )
        found = part.posteriors.densities(measured, has) / prior_density(
            part.posteriors.prior, log_age, np.diff(log_age)[0]
        )
        for row, curve in zip(np.flatnonzero(has), found, strict=True):
            curves[row][name] = curve
    for row, density, own in zip(
        pa.Table.from_pandas(rows).to_pylist(), densities, curves, strict=True
    ):
        yield posterior_figure(row["id"], row | {"posterior": density}, log_age, own)
