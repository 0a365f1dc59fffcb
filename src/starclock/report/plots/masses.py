"""Figures of mass models, from their test stars."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from starclock.report.plots import BLUE, GREY, ORANGE, literal, new_figure

_FEH_BINS = ((-0.6, -0.3), (-0.3, -0.05), (-0.05, 0.3))


def _recovery(axes: Axes, stars: pd.DataFrame) -> None:
    truth = stars.true_mass.fillna(stars.known_mass)
    edges = np.linspace(truth.min(), truth.quantile(0.995), 60)
    axes.hist2d(truth, stars.mass_mode, edges, norm=LogNorm(0.3), cmap="Blues", rasterized=True)
    axes.axline((1, 1), slope=1, color=ORANGE, lw=0.8)
    error = stars.mass_mode - truth
    scores = f"scatter {error.std():.3f}\nbias {error.mean():+.3f}"
    axes.text(0.04, 0.95, scores, transform=axes.transAxes, va="top")
    axes.set(xlabel=r"Known mass ($M_\odot$)", ylabel=r"Mode of the posterior ($M_\odot$)")


def _pit(axes: Axes, stars: pd.DataFrame) -> None:
    axes.hist(stars.pit, 10, range=(-0.002, 1.002), density=True, color=BLUE, alpha=0.7)
    axes.axhline(1, color=GREY, lw=0.8)
    axes.set(xlabel="PIT of the measured mass", ylabel="Density", xlim=(0, 1), ylim=(0, 1.8))


def _shap(axes: Axes, stars: pd.DataFrame) -> None:
    for name, values in stars.filter(regex="^shap_norm_").items():
        label = f"{literal(str(name).removeprefix('shap_norm_'))} ({values.abs().mean():.0%})"
        axes.hist(values, 40, range=(-1, 1), histtype="step", density=True, label=label)
    axes.set(xlabel="Normalised SHAP value", ylabel="Density", xlim=(-1, 1), xticks=(-1, 0, 1))
    axes.legend(frameon=False, fontsize=8, title="Mean size", title_fontsize=8)


def tests_figure(samples: dict[str, pd.DataFrame]) -> Figure:
    """A row for each sample: predicted against known mass, the PIT, and any SHAP values."""
    panels = [_recovery, _pit, _shap][: 3 if "shap_base" in next(iter(samples.values())) else 2]
    figure = new_figure(len(samples), len(panels), size=(4, 3.3))
    every = iter(figure.axes)
    for name, stars in samples.items():
        for panel, axes in zip(panels, every, strict=False):
            panel(axes, stars)
            axes.set_title(literal(name), fontsize=10)
    return figure


def trends_figure(samples: dict[str, pd.DataFrame]) -> Figure:
    """Mean [Mg/Fe] against true and predicted age, in bins of [Fe/H]."""
    figure = new_figure(2, -(-len(samples) // 2), size=(4.8, 3.5))
    edges = np.linspace(0, 9, 7)
    for axes, (name, stars) in zip(figure.axes, samples.items(), strict=False):
        ages = {"-": stars.true_age_myr / 1e3, "o--": 10 ** (stars.log_age_p50 - 9)}
        for (low, high), colour in zip(_FEH_BINS, (BLUE, GREY, ORANGE), strict=True):
            for style, age in ages.items():
                rows = stars.assign(age=age)[stars.feh.between(low, high) & (age < edges[-1])]
                bins = rows.groupby(pd.cut(rows.age, edges), observed=True)[["age", "mg_fe"]]
                means = bins.mean()[bins.size() >= 15]
                label = f"[Fe/H] {low:g} to {high:g}" if style == "-" else ""
                axes.plot(means.age, means.mg_fe, style, color=colour, ms=3, lw=1.2, label=label)
        axes.set(xlabel="Age (Gyr): true (solid) and median (dashed)", xlim=(0, 9))
        axes.set(ylabel="[Mg/Fe]", ylim=(-0.1, 0.35))
        axes.set_title(name, fontsize=10)
        axes.legend(frameon=False, fontsize=8, loc="upper left")
    return figure
