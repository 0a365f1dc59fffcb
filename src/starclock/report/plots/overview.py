"""Figures of a catalogue's age distribution, and of its clocks against each other."""

import numpy as np
import pyarrow as pa
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from starclock.report.plots import BLUE, GREY, ORANGE, new_figure
from starclock.report.plots.diagrams import age_axis
from starclock.report.tally import StarTally


def distribution_figure(table: pa.Table, stars: StarTally) -> Figure:
    """The inferred distribution, beside that of `true_age_myr` if the stars carry it."""
    figure = new_figure(size=(7.5, 4))
    (axes,) = figure.axes
    edges = np.append(table["log_age_lo"], table["log_age_hi"][-1].as_py())
    mean, low, high = (
        np.array(table[f"fraction{end}"]) / np.diff(edges) for end in ("", "_lo", "_hi")
    )
    age = 10 ** (edges - 6)
    axes.stairs(high, age, baseline=low, fill=True, color=BLUE, alpha=0.3, label="68% range")
    axes.stairs(mean, age, baseline=None, color=BLUE, lw=1.5, label="inferred")
    if stars.true_ages.any():
        true = stars.true_ages / stars.true_ages.sum() / np.diff(stars.age_edges)
        axes.stairs(true, 10 ** (stars.age_edges - 6), baseline=None, color=ORANGE, label="true")
    age_axis(axes)
    axes.set(xlabel="Age (Myr)", ylabel="Share of the stars per dex", yscale="log")
    axes.set(xlim=age[[0, -1]], ylim=(max(mean.min() / 3, mean.max() / 1e4), 3 * mean.max()))
    axes.legend(frameon=False, loc="upper left")
    return figure


def pairs_figure(pairs: dict[str, np.ndarray]) -> Figure:
    """For each pair of clocks, such as `a+b`, the medians of the stars that both date well."""
    figure = new_figure(columns=len(pairs), size=(3.7, 3.6))
    edges = 10 ** (StarTally.age_edges - 6)
    for axes, (pair, counts) in zip(figure.axes, pairs.items(), strict=True):
        shades = LogNorm(0.3, max(counts.max(), 10))
        axes.pcolormesh(edges, edges, np.ma.masked_equal(counts.T, 0), cmap="Blues", norm=shades)
        axes.plot(edges[[0, -1]], edges[[0, -1]], color=GREY, lw=0.8)
        for which, name in zip("xy", pair.split("+"), strict=True):
            age_axis(axes, which)
            axes.set(**{f"{which}label": f"Age by {name} (Myr)"})
        axes.set_title(f"{counts.sum():,} stars", fontsize=10)
    return figure
