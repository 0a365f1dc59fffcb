"""The scores of a validation, from its tables of held-out groups and stars."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from starclock.clocks.lithium.model import LithiumModel

AGE_BINS_MYR = (0, 8, 30, 70, 300, 1000, np.inf)
TEFF_BINS = (2899, 3600, 4200, 4800, 5400, 6000, 6500)


def models_in(table: pd.DataFrame) -> dict[str, str]:
    """The prefix of each model's columns."""
    has_analytic = table.columns.str.startswith("analytic_").any()
    return {"model": ""} | ({"analytic": "analytic_"} if has_analytic else {})


def limits_of(stars: pd.DataFrame) -> pd.Series:
    """Which held-out stars have only a limit. Its name is the measurement's with `_is_limit`."""
    return stars.filter(regex="_is_limit$").iloc[:, 0]


def group_scores(groups: pd.DataFrame, prefix: str = "") -> dict[str, float]:
    """Errors (dex) of the posterior medians, and how many 68% intervals hold the known age."""

    def holds(suffix: str) -> int:
        low, high = (groups[f"{prefix}log_age_p{percent}{suffix}"] for percent in (16, 84))
        return int(groups.log_age.between(low, high).sum())

    error = groups[f"{prefix}log_age_p50"] - groups.log_age
    return {
        "groups": len(groups),
        "without_an_age": int((~groups[f"{prefix}has_age"]).sum()),
        "median_error": error.abs().median(),
        "rms": np.sqrt((error**2).mean()),
        "bias": error.mean(),
        "within_0.1_dex": int((error.abs() <= 0.1).sum()),
        "in_68%_interval": holds(""),
        "in_statistical_68%_interval": holds("_stat"),
    }


def bound_scores(low: pd.Series, high: pd.Series, age_myr: pd.Series) -> dict[str, float]:
    """The numbers of peaks and of limits, and the share of each whose bounds hold the known age."""
    holds = ~(low > age_myr) & ~(high < age_myr)
    is_peak, is_limit = low.notna() & high.notna(), low.notna() ^ high.notna()
    return {
        "peaks": int(is_peak.sum()),
        "peaks_that_hold": holds[is_peak].mean(),
        "limits": int(is_limit.sum()),
        "limits_that_hold": holds[is_limit].mean(),
    }


def star_scores(stars: pd.DataFrame, prefix: str = "") -> dict[str, float]:
    """How often the predicted band holds a detection, and a star's age ranges its known age."""
    residual, is_limit = stars[f"{prefix}residual"], limits_of(stars)
    error = (residual * stars[f"{prefix}sigma"])[~is_limit].abs()
    scores = {
        "stars": len(stars),
        "in_68%_band": (residual[~is_limit].abs() < 1).mean(),
        f"median_error_of_{str(is_limit.name).removesuffix('_is_limit')}": error.median(),
    }
    scores |= bound_scores(
        stars[f"{prefix}age_myr_lo"], stars[f"{prefix}age_myr_hi"], stars.age_myr
    )
    for prior in ("age", "log-age"):
        p05, p16, p50, p84, p95 = (stars[f"{prefix}p{p:02}_{prior}"] for p in (5, 16, 50, 84, 95))
        scores |= {
            f"in_68%_range_{prior}_prior": stars.log_age.between(p16, p84).mean(),
            f"in_90%_range_{prior}_prior": stars.log_age.between(p05, p95).mean(),
            f"median_error_{prior}_prior": (p50 - stars.log_age).abs().median(),
            f"median_68%_width_{prior}_prior": (p84 - p16).median(),
        }
    return scores


def well_dated(stars: pd.DataFrame) -> pd.DataFrame:
    """Those whose known age has 68% bounds within a factor of two of each other."""
    return stars[stars.known_age_myr_hi <= 2 * stars.known_age_myr_lo]


def all_scores(groups: pd.DataFrame, stars: pd.DataFrame, inputs: tuple[str, ...]) -> dict:
    """Every score, for the model and for any `analytic` one on the same stars."""
    benchmark = groups.is_benchmark
    subsets = {"benchmark": groups[benchmark]}
    if "in_analytic_fit" in groups:
        subsets["benchmark_in_analytic_fit"] = groups[benchmark & groups.in_analytic_fit]
        subsets["benchmark_not_in_analytic_fit"] = groups[benchmark & ~groups.in_analytic_fit]
    subsets["other"] = groups[~benchmark]
    field = well_dated(stars[stars.group.isna()])
    stars = stars[(stars.weight > 0) & stars.group.notna()]

    def both(score: Any, rows: pd.DataFrame) -> dict[str, Any]:
        return {name: score(rows, prefix) for name, prefix in models_in(rows).items()}

    def binned(values: pd.Series, edges: tuple[float, ...]) -> dict[str, Any]:
        bins = stars.groupby(pd.cut(values, edges), observed=True)
        return {f"{b.left:g} to {b.right:g}": both(star_scores, rows) for b, rows in bins}

    having = {name: stars[stars[name].notna()] for name in inputs}
    return {
        "groups": {name: both(group_scores, rows) for name, rows in subsets.items() if len(rows)},
        "stars": both(star_scores, stars),
        **({"field_stars": both(star_scores, field)} if len(field) else {}),
        "stars_by_age_myr": binned(stars.age_myr, AGE_BINS_MYR),
        "stars_by_teff": binned(stars.teff, TEFF_BINS),
        "inputs": {
            name: {"with": star_scores(rows), "without": star_scores(rows, f"without_{name}_")}
            for name, rows in having.items()
        },
    }


def against_published(model: LithiumModel, path: Path) -> dict[str, float]:
    """How a model differs from points of the published network's grid."""
    points = pd.read_csv(path)
    mean, scatter = model.predict(points.TEFF.to_numpy(), points.LOGAGE.to_numpy())
    theirs = np.hypot(points.PRED_DISP, points.PRED_LIEW_STD)
    difference = mean - points.PRED_LIEW
    return {
        "points": len(points),
        "median_difference_of_mean": difference.abs().median(),
        "rms_difference_in_their_sigmas": np.sqrt(np.mean((difference / theirs) ** 2)),
        "median_ratio_of_scatter": (scatter / theirs).median(),
    }


def rounded(value: Any) -> Any:
    """Scores as plain JSON values."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    number = round(float(value), 4) if np.isfinite(value) else None
    return value if isinstance(value, int) else number
