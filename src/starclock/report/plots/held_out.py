"""Figures of a validation (compare Figs 4, 5, 6, 14 and 15 of Weaver et al. 2024)."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtr

from starclock.clocks.lithium.clock import LithiumClock
from starclock.clocks.lithium.model import LithiumModel, analytic_model
from starclock.clocks.lithium.settings import TEFF_RANGE
from starclock.clocks.lithium.stars import Stars
from starclock.report.plots import BLUE, GREY, ORANGE, TEFF_LABEL, new_figure
from starclock.report.plots.diagrams import age_axis
from starclock.report.scores import AGE_BINS_MYR, TEFF_BINS, limits_of, models_in, star_scores

_COLOURS = {"model": BLUE, "analytic": ORANGE}


def ages_figure(groups: pd.DataFrame, clock: str) -> Figure:
    """Held-out groups: estimated against known age, and their errors against [Fe/H]."""
    figure = new_figure(columns=2, size=(5, 4.4))
    ages, metals = figure.axes
    ages.axline((1, 1), (10, 10), color=GREY, lw=0.8)
    if "analytic" in models_in(groups):
        analytic = 10 ** (groups.analytic_log_age_p50 - 6)
        ages.scatter(groups.age_myr, analytic, 18, ORANGE, marker="x", lw=0.8, label="analytic")
    trained = groups.trained_on
    in_fit = groups.get("in_analytic_fit", trained & False)
    kinds: list[tuple[str, pd.Series, dict[str, Any]]] = [
        ("held out", trained & ~in_fit, {"fmt": "o"}),
        ("held out; in the analytic fit", trained & in_fit, {"fmt": "o", "mfc": "white"}),
        ("validation-only table", ~trained, {"fmt": "s", "alpha": 0.35}),
    ]
    for label, chosen, style in kinds:
        if chosen.any():
            rows = groups[chosen]
            marks: dict[str, Any] = {"color": BLUE, "ms": 4, "lw": 0.8, **style}
            log_ages = rows[["log_age_p16", "log_age_p50", "log_age_p84"]].to_numpy().T
            myr = 10 ** (log_ages - 6)
            ages.errorbar(rows.age_myr, myr[1], np.diff(myr, axis=0), label=label, **marks)
            errors = log_ages[1] - rows.log_age
            metals.errorbar(rows.feh, errors, np.diff(log_ages, axis=0), **marks)
    age_axis(ages)
    age_axis(ages, "y")
    ages.set(xlabel="Known age (Myr)", ylabel=f"{clock.title()} age (Myr), median and 68%")
    ages.set(xlim=(1, 12600), ylim=(1, 12600))
    ages.legend(frameon=False, fontsize=9)
    metals.axhline(0, color=GREY, lw=0.8)
    metals.set(xlabel="[Fe/H] of the group", ylabel=f"{clock.title()} age − known age (dex)")
    return figure


def calibration_figure(stars: pd.DataFrame) -> Figure:
    """Held-out stars: coverage, and the PIT of their equivalent widths, by age and temperature."""
    figure = new_figure(2, 3, size=(4, 3.3))
    splits = [("Known age (Myr)", stars.age_myr, AGE_BINS_MYR), (TEFF_LABEL, stars.teff, TEFF_BINS)]
    for (label, values, edges), (band, ranges, pit) in zip(
        splits, (figure.axes[:3], figure.axes[3:]), strict=True
    ):
        groups = stars.groupby(pd.cut(values, edges), observed=True)
        bins = {
            f"{round(b.left, -1 * (b.left > 1000)):g}–{b.right:g}".replace("–inf", "+"): rows
            for b, rows in groups
        }
        for name, prefix in models_in(stars).items():
            scores = pd.DataFrame(star_scores(rows, prefix) for rows in bins.values())
            band.plot(list(bins), scores["in_68%_band"], "o-", color=_COLOURS[name], label=name)
            for prior, line in (("log-age", "o-"), ("age", "^:")):
                held = scores[f"in_68%_range_{prior}_prior"]
                style: Any = {"color": _COLOURS[name], "label": f"{name}, {prior} prior"}
                ranges.plot(list(bins), held, line, **style)
        titles = {band: "Detections in the 68% band", ranges: "Known ages in the 68% range"}
        for axes, what in titles.items():
            axes.axhline(0.68, color=GREY, lw=0.8)
            axes.set(xlabel=label, ylabel=what, ylim=(0, 1))
            axes.tick_params("x", labelsize=7, rotation=20)
            axes.legend(frameon=False, fontsize=7)
        for name, rows in bins.items():
            below = np.sort(ndtr(rows.residual[~limits_of(rows)]))
            pit.plot(below, np.linspace(0, 1, len(below)), lw=1, label=name)
        pit.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls="--")
        pit.set(xlabel="PIT of a detection", ylabel="Cumulative share", xlim=(0, 1), ylim=(0, 1))
        pit.legend(frameon=False, fontsize=7, title=label, title_fontsize=7)
    return figure


def residuals_figure(stars: pd.DataFrame) -> Figure:
    """Histograms of held-out detections' residuals, beside a standard normal."""
    figure = new_figure(columns=3, size=(4, 3.3))
    stars = stars[~limits_of(stars)]
    panels = {
        "Below 4800 K, under 10 Myr": (stars.teff < 4800) & (stars.age_myr < 10),
        "Below 4800 K, 10 Myr or more": (stars.teff < 4800) & (stars.age_myr >= 10),
        "4800 K or more": stars.teff >= 4800,
    }
    edges = np.linspace(-5, 5, 41)
    for axes, (title, chosen) in zip(figure.axes, panels.items(), strict=True):
        for name, prefix in models_in(stars).items():
            residual = stars.loc[chosen, f"{prefix}residual"].clip(-5, 5)
            axes.stairs(np.histogram(residual, edges)[0], edges, color=_COLOURS[name], label=name)
        expected = chosen.sum() * np.diff(ndtr(edges))
        axes.plot((edges[1:] + edges[:-1]) / 2, expected, color=GREY, lw=0.8)
        axes.set(xlabel="Residual (sigmas, clipped at 5)", ylabel="Stars")
        axes.set_title(title, fontsize=10)
        axes.legend(frameon=False, fontsize=8)
    return figure


def difference_figure(model: LithiumModel) -> Figure:
    """A model minus `analytic`: the mean, the scatter, and a star's median age."""
    figure = new_figure(columns=3, size=(4.6, 3.7))
    teff, log_age = np.arange(TEFF_RANGE[0], TEFF_RANGE[1] + 1, 25), model.log_age[::5]
    ours, theirs = (np.array(m.predict(teff, log_age[:, None])) for m in (model, analytic_model()))
    change = ours - theirs
    for axes, name, difference in zip(figure.axes, ("Mean", "Scatter"), change, strict=False):
        _map(figure, axes, teff, 10 ** (log_age - 6), difference, f"{name} − analytic (mÅ)")
        age_axis(axes, "y")
        axes.set_ylabel("Age (Myr)")

    liew = np.arange(0, 700, 5)
    stars, medians = Stars.of(np.tile(teff, len(liew)), np.repeat(liew, len(teff)), 0), []
    for each in (model, analytic_model()):
        summary, inconsistent = LithiumClock(model=each).posteriors.date(stars)
        medians.append(np.where(inconsistent, np.nan, summary.quantiles[2]).reshape(len(liew), -1))
    _map(figure, figure.axes[2], teff, liew, medians[0] - medians[1], "Median age − analytic (dex)")
    figure.axes[2].set_ylabel(LithiumClock.diagram.label)
    return figure


def _map(figure: Figure, axes: Axes, teff: Any, y: Any, values: np.ndarray, label: str) -> None:
    top = np.nanquantile(np.abs(values), 0.99)
    mesh = axes.pcolormesh(teff, y, values, cmap="RdBu_r", vmin=-top, vmax=top, rasterized=True)
    figure.colorbar(mesh, label=label, extend="both")
    axes.set(xlabel=TEFF_LABEL, xlim=TEFF_RANGE[::-1], facecolor="0.85")
