"""Figures of posteriors, of stars on their isochrone, and of a model."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from starclock.catalogues.canonical import TEFF_RANGE
from starclock.lithium.model import LithiumModel
from starclock.plots import BLUE, GREY, LIEW_LABEL, TEFF_LABEL, fix_margins, literal, new_figure
from starclock.wording import describe_age, myr

if TYPE_CHECKING:
    import pandas as pd

ISOCHRONES_MYR = (2, 10, 15, 20, 30, 50, 100, 200, 500, 1000, 5000)
_TEFF = np.arange(TEFF_RANGE[0], TEFF_RANGE[1] + 1, 10)


def age_axis(axes: Axes, which: str = "x") -> None:
    """Make an axis logarithmic in Myr, with plain numbers."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(FuncFormatter(lambda age, _: f"{age:g}"))
    axis.set_minor_formatter(NullFormatter())


def teff_axis(axes: Axes, label: str = LIEW_LABEL) -> None:
    axes.set(xlabel=TEFF_LABEL, ylabel=label, xlim=(TEFF_RANGE[1] + 60, TEFF_RANGE[0] - 60))


def posterior_figure(name: str, row: dict[str, Any], log_age: np.ndarray) -> Figure:
    """The posterior of an output row, with its interval or limit shaded and its median dashed."""
    figure = new_figure()
    (axes,) = figure.axes
    age, density = 10 ** (log_age - 6), np.asarray(row["posterior"])
    axes.plot(age, density, color=BLUE)
    if row["kind"] != "unconstrained":
        inside = (age >= (row["age_myr_lo"] or 0)) & (age <= (row["age_myr_hi"] or np.inf))
        label = "68%" if row["kind"] == "peak" else "95%"
        axes.fill_between(age, density, where=inside, color=BLUE, alpha=0.25, lw=0, label=label)
    median = 10 ** (row["log_age_p50"] - 6)
    axes.axvline(median, 0, 0.86, color=GREY, ls="--", lw=1, label=f"median {myr(median)} Myr")

    seen = age[density > 1e-3 * density.max()]
    low, high = max(seen[0] / 1.5, age[0]), min(seen[-1] * 1.5, age[-1])
    age_axis(axes)
    if high / low < 100:
        steps = [1, 1.5, 2, 3, 4, 5, 7] if high / low < 10 else [1, 2, 5]
        axes.set_xticks(np.outer(10.0 ** np.arange(5), steps).ravel())
    axes.set(xlabel="Age (Myr)", ylabel="Probability per dex", xlim=(low, high))
    axes.set_ylim(0, 1.25 * density.max())
    axes.set_title(f"{literal(name)}: {describe_age(row)}", fontsize=10)
    axes.legend(frameon=False, loc="upper left", ncols=2, fontsize=9)
    return figure


def isochrone_figure(
    name: str, row: dict[str, Any], stars: "pd.DataFrame", model: LithiumModel
) -> Figure:
    """A group's stars on its best isochrone, coloured by `p_coeval`, with limits as arrows."""
    figure = new_figure(size=(6.2, 4.2))
    (axes,) = figure.axes
    best = row["age_myr"] or 10 ** (row["log_age_p50"] - 6)
    mean, scatter = model.predict(_TEFF, np.log10(best) + 6)
    axes.plot(_TEFF, mean, color="black", lw=1.2, label=f"{myr(best)} Myr")
    axes.fill_between(
        _TEFF, mean - scatter, mean + scatter, color="0.88", lw=0, label="intrinsic scatter"
    )
    label = "68% bounds" if row["kind"] == "peak" else "95% limit"
    for bound in filter(None, (row["age_myr_lo"], row["age_myr_hi"])):
        curve = model.predict(_TEFF, np.log10(bound) + 6)[0]
        axes.plot(_TEFF, curve, color=GREY, ls="--", lw=0.8, label=label)
        label = ""

    colours: dict[str, Any] = {"cmap": "viridis_r", "norm": Normalize(0, 1), "zorder": 3}
    found, limits = stars[~stars.liew_is_limit], stars[stars.liew_is_limit]
    axes.errorbar(found.teff, found.liew, found.liew_err, fmt="none", ecolor=GREY, elinewidth=0.5)
    dots = axes.scatter(found.teff, found.liew, 16, found.p_coeval, ec="black", lw=0.3, **colours)
    if len(limits):
        arrow: dict[str, Any] = {
            "angles": "uv",
            "scale_units": "inches",
            "scale": 7,
            "width": 0.003,
            "headwidth": 5,
        }
        axes.quiver(limits.teff, limits.liew, 0, -1, limits.p_coeval, **arrow, **colours)
        axes.scatter(limits.teff, limits.liew, 25, limits.p_coeval, marker="_", lw=1, **colours)
    figure.colorbar(dots, label="Probability of sharing the group's age")
    teff_axis(axes)
    axes.set_title(f"{literal(name)}: {describe_age(row)}", fontsize=10)
    axes.legend(frameon=False, loc="upper left", fontsize=9)
    return figure


def model_figure(model: LithiumModel, ages_myr: tuple[float, ...] = ISOCHRONES_MYR) -> Figure:
    """A model's isochrones, and its scatter over temperature and age."""
    figure = fix_margins(new_figure(columns=2, size=(5.4, 4.2)))
    left, right = figure.axes
    for age, colour in zip(
        ages_myr, colormaps["plasma"](np.linspace(0, 0.88, len(ages_myr))), strict=True
    ):
        left.plot(_TEFF, model.predict(_TEFF, np.log10(age) + 6)[0], color=colour, label=myr(age))
    teff_axis(left)
    left.legend(frameon=False, title="Age (Myr)", ncols=2, fontsize=8, loc="upper left")

    log_age = model.log_age[::4]
    scatter = model.predict(_TEFF, log_age[:, None])[1]
    mesh = right.pcolormesh(_TEFF, 10 ** (log_age - 6), scatter, vmin=0, rasterized=True)
    figure.colorbar(mesh, label="Scatter (mÅ)")
    age_axis(right, "y")
    teff_axis(right, "Age (Myr)")
    right.set_xlim(TEFF_RANGE[::-1])
    return figure
