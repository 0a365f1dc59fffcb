"""Figures of posteriors, of stars on their isochrone, and of a model."""

from collections.abc import Mapping
from functools import partial
from itertools import cycle
from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator
lazy import pandas as pd

from starclock.clocks.base import Diagram
from starclock.report.age_text import describe_age, describe_two_ages, has_median, myr
from starclock.report.plots import BLUE, GREY, ORANGE, TEFF_LABEL, fix_margins, literal, new_figure

ISOCHRONES_MYR = (2, 10, 15, 20, 30, 50, 100, 200, 500, 1000, 5000)
_CLOCK_STYLES = ((ORANGE, "--"), ("#009E73", "-."), ("#CC79A7", ":"))


def plain_ticks(axis: Any) -> None:
    """On a logarithmic axis. Minor ticks and typeset powers would double the time to draw."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def age_axis(axes: Axes, which: str = "x") -> None:
    """Make an axis logarithmic in Myr, with plain numbers."""
    axes.set(**{f"{which}scale": "log"})
    plain_ticks(getattr(axes, f"{which}axis"))


def teff_axis(axes: Axes, diagram: Diagram) -> None:
    """Label the axes of a diagram."""
    cool, hot = diagram.teff_range
    axes.set(xlabel=TEFF_LABEL, ylabel=diagram.label, xlim=(hot + 60, cool - 60))
    if diagram.scale == "log":
        age_axis(axes, "y")
    if diagram.limits[0] > diagram.limits[1]:
        axes.set_ylim(diagram.limits)


def fullest(model: Any, diagram: Diagram, counts: Any, feh: float = 0.0) -> tuple[Any, Diagram]:
    """The first of a clock's diagrams to show half as many stars as any, and its sequences.

    `counts` has the stars with each field.
    """
    if not diagram.others:
        return model, diagram
    shown = {each: counts.get(each.field, 0) for each in (diagram, *diagram.others)}
    best = next(each for each, count in shown.items() if 2 * count >= max(shown.values()))
    return SimpleNamespace(sequence=partial(model.sequence, field=best.field, feh=feh)), best


def draw_limit(axes: Axes, row: dict[str, Any], height: float) -> None:
    """An arrow from a row's limit toward the ages that it allows."""
    limit, way = (row["age_myr_lo"], 1) if row["kind"] == "lower_limit" else (row["age_myr_hi"], -1)
    axes.plot(limit, height, "|", color=ORANGE)
    arrow = {"arrowstyle": "<-", "color": ORANGE, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", (limit, height), (24 * way, 0), textcoords="offset points", arrowprops=arrow)


def _entitle(axes: Axes, name: str, row: dict[str, Any], **legend: Any) -> None:
    lines = f"{literal(name)}: {describe_age(row)}", describe_two_ages(row)
    axes.set_title("\n".join(filter(None, lines)), fontsize=10)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, loc="upper left", fontsize=9, **legend)


def draw_isochrones(axes: Axes, model: Any, diagram: Diagram) -> None:
    """A few, for reference."""
    for age, line in zip(diagram.ages_myr, ("-", "--", "-.", ":"), strict=True):
        axes.plot(*_sequence(model, age)[:2], line, color=ORANGE, lw=1, label=f"{age:g} Myr")


def _sequence(model: Any, age_myr: float) -> Any:
    return model.sequence(np.log10(age_myr) + 6)


def posterior_figure(
    name: str, row: dict[str, Any], log_age: np.ndarray, likelihoods: Mapping[str, np.ndarray] = {}
) -> Figure:
    """The posterior of an output row, with its interval or limit shaded; and some likelihoods."""
    figure = new_figure()
    (axes,) = figure.axes
    age, density = 10 ** (log_age - 6), np.asarray(row["posterior"])
    axes.plot(age, density, color=BLUE, label="joint posterior" if likelihoods else "")
    curves = {clock: curve * density.max() / curve.max() for clock, curve in likelihoods.items()}
    for (clock, curve), (colour, line) in zip(curves.items(), cycle(_CLOCK_STYLES)):
        axes.plot(age, curve, color=colour, ls=line, lw=1.1, label=f"{clock} likelihood")
    if row["kind"] != "unconstrained":
        inside = (age >= (row["age_myr_lo"] or 0)) & (age <= (row["age_myr_hi"] or np.inf))
        label = "68%" if row["kind"] == "peak" else "95%"
        axes.fill_between(age, density, where=inside, color=BLUE, alpha=0.25, lw=0, label=label)
    if has_median(row):
        median = 10 ** (row["log_age_p50"] - 6)
        axes.axvline(median, 0, 0.86, color=GREY, ls="--", lw=1, label=f"median {myr(median)} Myr")
    elif row["kind"] != "unconstrained":
        draw_limit(axes, row, 1.04 * density.max())

    bounds = filter(None, (row["age_myr_lo"], row["age_myr_hi"]))
    peaks = (age[curve.argmax()] for curve in curves.values())
    seen = np.sort([*age[density > 1e-3 * density.max()], *bounds, *peaks])
    low, high = max(seen[0] / 1.5, age[0]), min(seen[-1] * 1.5, age[-1])
    age_axis(axes)
    if high / low < 100:
        steps = [1, 1.5, 2, 3, 4, 5, 7] if high / low < 10 else [1, 2, 5]
        axes.set_xticks(np.outer(10.0 ** np.arange(5), steps).ravel())
    axes.set(xlabel="Age (Myr)", ylabel="Probability per dex", xlim=(low, high))
    axes.set_ylim(0, (1.45 if curves else 1.25) * density.max())
    _entitle(axes, name, row, ncols=2)
    return figure


def isochrone_figure(
    name: str, row: dict[str, Any], stars: pd.DataFrame, model: Any, diagram: Diagram
) -> Figure:
    """A group's stars on the isochrones of its result, coloured by `p_coeval`."""
    figure = new_figure(size=(6.2, 4.2))
    (axes,) = figure.axes
    feh = stars["feh"].median() if "feh" in stars and len(stars) else 0.0
    model, diagram = fullest(model, diagram, stars.count(), feh)
    teff_axis(axes, diagram)
    best = filter(None, (row.get("age_myr_young"), row.get("age_myr_old") or row["age_myr"]))
    for age, line in zip(best, ("-", "-."), strict=False):
        teff, mean, low, high = _sequence(model, age)
        axes.plot(
            teff, mean, line, color="black", lw=1.2, label=f"{myr(age)} Myr, with its scatter"
        )
        axes.fill_between(teff, low, high, color="black", alpha=0.12, lw=0)
    if row["kind"] in (None, "unconstrained"):
        draw_isochrones(axes, model, diagram)
    label = "68% bounds" if row["kind"] == "peak" else "95% limit"
    for bound in filter(None, (row["age_myr_lo"], row["age_myr_hi"])):
        axes.plot(*_sequence(model, bound)[:2], color=GREY, ls="--", lw=0.8, label=label)
        label = ""

    scale = ScalarMappable(Normalize(0, 1), colormaps["viridis_r"].with_extremes(bad="0.7"))
    names = ["teff", diagram.field, f"{diagram.field}_err", "p_coeval"]
    no, flags = np.zeros(len(stars), bool), ("is_limit", "is_lower_limit")
    is_upper, is_lower = (np.asarray(stars.get(f"{diagram.field}_{flag}", no)) for flag in flags)
    is_limit = is_upper | is_lower
    stars = stars.reindex(columns=names)
    x, y, error, chance = stars.loc[~is_limit, names].to_numpy(float).T
    axes.errorbar(x, y, error, fmt="none", ecolor=GREY, elinewidth=0.5)
    axes.scatter(x, y, 16, color=scale.to_rgba(chance), ec="black", lw=0.3, zorder=3)
    if axes.yaxis_inverted() and not np.isnan(y).all():
        margin = 0.08 * -np.diff(diagram.limits)[0]
        axes.set_ylim(np.nanmax(y) + margin, np.nanmin(y) - 2 * margin)
    if is_limit.any():
        x, y, _, chance = stars.loc[is_limit, names].to_numpy(float).T
        arrow: Any = {"scale_units": "inches", "scale": 7, "width": 0.003, "headwidth": 5}
        axes.quiver(
            x,
            y,
            0,
            np.where(is_lower[is_limit], 1, -1),
            color=scale.to_rgba(chance),
            zorder=3,
            **arrow,
        )
        axes.scatter(x, y, 25, color=scale.to_rgba(chance), marker="_", lw=1, zorder=3)
    if row["kind"]:
        figure.colorbar(scale, ax=axes, label="Probability of sharing the group's age")
    _entitle(axes, name, row)
    return figure


def model_figure(model: Any, diagram: Diagram, ages_myr: tuple = ISOCHRONES_MYR) -> Figure:
    """A model's isochrones and, if it predicts one, its scatter over temperature and age."""
    figure = fix_margins(new_figure(columns=1 + hasattr(model, "predict"), size=(5.4, 4.2)))
    left, right = figure.axes[0], figure.axes[-1]
    teff_axis(left, diagram)
    colours = colormaps["plasma"](np.linspace(0, 0.88, len(ages_myr)))
    for age, colour in zip(ages_myr, colours, strict=True):
        left.plot(*_sequence(model, age)[:2], color=colour, label=myr(age))
    left.legend(frameon=False, title="Age (Myr)", ncols=2, fontsize=8, loc="upper left")
    if right is left:
        return figure

    teff, log_age = _sequence(model, ages_myr[0]).teff, model.log_age[::4]
    scatter = model.predict(teff, log_age[:, None])[1]
    mesh = right.pcolormesh(teff, 10 ** (log_age - 6), scatter, vmin=0, rasterized=True)
    figure.colorbar(mesh, label=diagram.scatter_label or f"Scatter in {diagram.label}")
    age_axis(right, "y")
    right.set(xlabel=TEFF_LABEL, ylabel="Age (Myr)", xlim=diagram.teff_range[::-1])
    return figure
