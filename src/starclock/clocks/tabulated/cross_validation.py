"""Dating the groups and stars that a model has not seen; see `learning.folds`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from starclock.clocks.learners import LEARNERS
from starclock.clocks.tabulated.clock import TabulatedClock
from starclock.clocks.tabulated.stars import KnownAges
from starclock.inference.groups import GroupPosteriors
from starclock.inference.settings import PERCENTILES, StarSettings
from starclock.inference.stars import StarPosteriors
from starclock.learning.folds import MIN_GROUP_STARS
from starclock.learning.settings import TrainSettings

_DRAWS = 100


def fit_without(
    clock: type[TabulatedClock], known: KnownAges, held_out: np.ndarray, settings: TrainSettings
) -> Any:
    """A model that has not seen the stars where `held_out` is true."""
    ensemble, _ = LEARNERS[clock.name].train(known.take(~held_out), settings)
    return LEARNERS[clock.name].build_model(ensemble, _DRAWS, settings.seed)


def date_groups(clock: TabulatedClock, known: KnownAges) -> pd.DataFrame:
    """The large enough groups of `known`, dated with default settings."""
    large = np.bincount(known.group)[known.group] >= MIN_GROUP_STARS
    known = known.take(np.flatnonzero(large & (known.group > 0)))
    known = known.take(np.argsort(known.group, kind="stable"))
    numbers, group = np.unique(known.group, return_inverse=True)
    ages = GroupPosteriors(clock.likelihood()).date(known.stars, group, count=len(numbers))
    sizes = np.bincount(group)
    columns = {
        "group": numbers,
        "n_stars": sizes,
        "log_age": pd.Series(known.log_age).groupby(group).median(),
        "trained_on": np.bincount(group, known.weight) > 0,
        "has_age": ages.p_group >= 0.5,
        "log_age_peak": np.log10(ages.summary.ages_myr[0]) + 6,
    }
    for suffix, summary in (("", ages.summary), ("_stat", ages.statistical)):
        names = (f"log_age_p{percent}{suffix}" for percent in (16, 50, 84))
        columns |= dict(zip(names, summary.quantiles[1:4], strict=True))
    groups = pd.DataFrame(columns)
    in_range = (10 ** (groups.log_age - 6)).round(3).between(*clock.benchmark.ages_myr)
    groups["is_benchmark"] = groups.trained_on & in_range
    groups["chooses"] = groups.trained_on if clock.benchmark.chooses_by_all else groups.is_benchmark
    return groups


def date_stars(clock: TabulatedClock, known: KnownAges) -> pd.DataFrame:
    """Each star's residual at its known age, its bounds, and its own age under each prior."""
    likelihood: Any = clock.likelihood()
    residuals = likelihood.residuals(known.stars, known.log_age)
    columns = dict(zip(("residual", "sigma"), residuals, strict=True))
    priors = {"age": StarSettings(), "log-age": StarSettings(prior="log-age")}
    if (oldest := clock.benchmark.log_age_max) < StarSettings.log_age_max:
        priors["benchmark"] = StarSettings(log_age_max=oldest)
    for name, settings in priors.items():
        summary = StarPosteriors(likelihood, settings).date(known.stars).summary
        columns |= {
            f"p{p:02}_{name}": q for p, q in zip(PERCENTILES, summary.quantiles, strict=True)
        }
        if settings == StarSettings():
            columns |= dict(zip(("age_myr_lo", "age_myr_hi"), summary.ages_myr[1:], strict=True))
    return pd.DataFrame(columns)


def try_settings(
    clock: type[TabulatedClock],
    known: KnownAges,
    fold: np.ndarray,
    datable: np.ndarray,
    settings: TrainSettings,
    pair: tuple,
) -> pd.DataFrame:
    """The groups of two folds, dated by one network that saw neither.

    Each row's `serves` is the other fold: the one whose choices the row may inform.
    """
    fitted = clock(
        model=fit_without(clock, known, np.isin(fold, pair), replace(settings, ensemble=1))
    )
    return pd.concat(
        date_groups(fitted, known.take((fold == judged) & datable)).assign(serves=other)
        for judged, other in (pair, pair[::-1])
    )
