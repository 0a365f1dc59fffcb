"""Figures of a whole catalogue, drawn from its tallies."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from starclock.clocks.base import Diagram
from starclock.report.plots import BLUE, GREY, ORANGE, fix_margins, literal, new_figure
from starclock.report.plots.diagrams import (
    age_axis,
    draw_isochrones,
    draw_limit,
    fullest,
    plain_ticks,
    teff_axis,
)
from starclock.report.tally import StarTally, edges_of

_STYLES = (("peaks", BLUE, "-"), ("upper limits", "#009E73", "--"), ("lower limits", ORANGE, "--"))


def plane_figure(stars: StarTally, model: Any, diagram: Diagram) -> Figure:
    """The dated stars on the clock's diagram, with a few isochrones."""
    figure = fix_margins(new_figure(size=(5.6, 4)))
    (axes,) = figure.axes
    model, diagram = fullest(model, diagram, {n: p.sum() for n, p in stars.planes.items()})
    (detections, limits) = plane = stars.planes[diagram.field]
    edges = edges_of(diagram)
    shades: Any = {"cmap": "Blues", "norm": LogNorm(0.3, max(plane.max(), 10))}
    mesh = axes.pcolormesh(*edges, np.ma.masked_equal(detections.T, 0), **shades)
    bar = figure.colorbar(mesh, label="Dated stars").ax
    bar.set_ylim(bottom=1)
    plain_ticks(bar.yaxis)
    if limits.any():
        x, y = ((e[i] + e[i + 1]) / 2 for e, i in zip(edges, limits.nonzero(), strict=True))
        marks = {"marker": "v", "ec": GREY, "lw": 0.3, "label": "upper limits", **shades}
        axes.scatter(x, y, 10, limits[limits > 0], **marks)
    teff_axis(axes, diagram)
    draw_isochrones(axes, model, diagram)
    axes.legend(frameon=False, loc="upper left", fontsize=9)
    return figure


def ages_figure(stars: StarTally) -> Figure:
    """The stars' peaks and, apart from them, their limits."""
    figure = fix_margins(new_figure(size=(5, 4)))
    (axes,) = figure.axes
    edges = 10 ** (stars.age_edges - 6)
    for (name, colour, line), counts in zip(_STYLES, stars.ages, strict=True):
        if counts.any():
            label = f"{name} ({counts.sum():,})"
            axes.stairs(counts, edges, color=colour, ls=line, lw=1.4, label=label)
    age_axis(axes)
    highest = stars.ages.max() ** 1.3 * 3
    axes.set(xlabel="Age, or limit on it (Myr)", ylabel="Stars", yscale="log", ylim=(0.7, highest))
    plain_ticks(axes.yaxis)
    axes.legend(frameon=False, loc="upper left", fontsize=9, ncols=2)
    return figure


def groups_figure(rows: list[dict[str, Any]]) -> Figure:
    """Groups' ages with their total and statistical 68% ranges, or their limits."""
    rows = sorted(rows, key=lambda row: -(row["age_myr"] or row["age_myr_lo"] or row["age_myr_hi"]))
    figure = new_figure(size=(7, 1.2 + 0.22 * len(rows)))
    (axes,) = figure.axes
    age_axis(axes)
    for place, row in enumerate(rows):
        if row["kind"] != "peak":
            draw_limit(axes, row, place)
            continue
        axes.hlines(place, row["age_myr_lo"], row["age_myr_hi"], BLUE, lw=1)
        if all(narrower := (row["age_myr_lo_stat"], row["age_myr_hi_stat"])):
            axes.hlines(place, *narrower, BLUE, lw=4)
        axes.plot(row["age_myr"], place, "|", color="black")
    axes.set_yticks(range(len(rows)), [literal(row["group"]) for row in rows], fontsize=8)
    label = "Age (Myr): 68% range, thick for its statistical part; or 95% limit"
    axes.set(xlabel=label, xlim=(1, 12600), ylim=(-1, len(rows)))
    return figure
