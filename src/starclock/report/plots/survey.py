"""Figures of a whole catalogue, drawn from its tallies."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from starclock.clocks.base import Diagram
from starclock.inference.settings import KINDS
from starclock.report.plots import BLUE, GREY, ORANGE, fix_margins, literal, new_figure
from starclock.report.plots.diagrams import age_axis, teff_axis
from starclock.report.tally import StarTally, edges_of

_KIND_COLOURS = (BLUE, "#009E73", ORANGE, GREY)


def plane_figure(stars: StarTally, model: Any, diagram: Diagram) -> Figure:
    """The dated stars on the clock's diagram, with a few isochrones."""
    figure = fix_margins(new_figure(size=(5.6, 4)))
    (axes,) = figure.axes
    counts = np.ma.masked_equal(stars.plane.T, 0)
    norm = LogNorm(0.3, max(counts.max(), 10))
    mesh = axes.pcolormesh(*edges_of(diagram), counts, cmap="Blues", norm=norm)
    figure.colorbar(mesh, label="Dated stars, limits included").ax.set_ylim(bottom=1)
    teff = teff_axis(axes, diagram)
    for age, line in zip((5, 30, 120, 600), ("-", "--", "-.", ":"), strict=True):
        mean = model.predict(teff, np.log10(age) + 6)[0]
        axes.plot(teff, mean, line, color=ORANGE, lw=1, label=f"{age} Myr")
    axes.legend(frameon=False, loc="upper left", fontsize=9)
    return figure


def ages_figure(stars: StarTally) -> Figure:
    """The stars' median ages, by kind of result."""
    figure = fix_margins(new_figure(size=(5, 4)))
    (axes,) = figure.axes
    for kind, counts, colour in zip(KINDS, stars.ages, _KIND_COLOURS, strict=True):
        if counts.any():
            label = f"{kind.replace('_', ' ')} ({counts.sum():,})"
            axes.stairs(counts, 10 ** (stars.age_edges - 6), color=colour, lw=1.4, label=label)
    age_axis(axes)
    highest = stars.ages.max() ** 1.3 * 3
    axes.set(xlabel="Median age (Myr)", ylabel="Stars", yscale="log", ylim=(0.7, highest))
    axes.legend(frameon=False, loc="upper left", fontsize=9, ncols=2)
    return figure


def groups_figure(rows: list[dict[str, Any]]) -> Figure:
    """Groups' median ages, with their total and statistical 68% ranges."""
    rows = sorted((row for row in rows if row["kind"]), key=lambda row: -row["log_age_p50"])
    figure = new_figure(size=(7, 1.2 + 0.22 * len(rows)))
    (axes,) = figure.axes
    places = np.arange(len(rows))

    def ages(column: str) -> np.ndarray:
        return 10 ** (np.array([row[column] for row in rows]) - 6)

    for suffix, width, label in (("", 1, "total"), ("_stat", 4, "statistical")):
        low, high = ages(f"log_age_p16{suffix}"), ages(f"log_age_p84{suffix}")
        axes.hlines(places, low, high, BLUE, lw=width, label=label)
    axes.plot(ages("log_age_p50"), places, "|", color="black")
    age_axis(axes)
    axes.set_yticks(places, [literal(row["group"]) for row in rows], fontsize=8)
    axes.set(xlabel="Age (Myr): median and 68% range", xlim=(1, 12600), ylim=(-1, len(rows)))
    axes.legend(frameon=False, fontsize=8, loc="upper right")
    return figure
