"""Dating the groups and stars that a lithium model has not seen; see `learning.folds`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from starclock.clocks.lithium.likelihood import LithiumLikelihood
from starclock.clocks.lithium.model import LithiumModel
from starclock.clocks.lithium.training import KnownAges, build_model, train
from starclock.inference.groups import GroupPosteriors
from starclock.inference.settings import PERCENTILES, StarSettings
from starclock.inference.stars import StarPosteriors
from starclock.learning.folds import MIN_GROUP_STARS
from starclock.learning.settings import TrainSettings

_DRAWS = 100


def fit_without(known: KnownAges, held_out: np.ndarray, settings: TrainSettings) -> LithiumModel:
    """A model that has not seen the stars where `held_out` is true."""
    return build_model(train(known.take(~held_out), settings)[0], _DRAWS, settings.seed)


def date_groups(model: LithiumModel, known: KnownAges) -> pd.DataFrame:
    """The large enough groups of `known`, dated with default settings."""
    large = np.bincount(known.group)[known.group] >= MIN_GROUP_STARS if len(known.group) else []
    known = known.take(np.flatnonzero(large))
    known = known.take(np.argsort(known.group, kind="stable"))
    numbers, group = np.unique(known.group, return_inverse=True)
    ages = GroupPosteriors(LithiumLikelihood(model)).date(known.stars, group, count=len(numbers))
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
    return pd.DataFrame(columns)


def date_stars(model: LithiumModel, known: KnownAges) -> pd.DataFrame:
    """Each star's residual at its known age, and its own age under both priors."""
    stars = known.stars
    mean, scatter = model.predict(stars.teff, known.log_age, stars.extras)
    sigma = np.hypot(scatter, stars.liew_err)
    columns = {"sigma": sigma, "residual": (stars.liew - mean) / sigma}
    for prior in ("age", "log-age"):
        posteriors = StarPosteriors(LithiumLikelihood(model), StarSettings(prior=prior))
        names = (f"p{percent:02}_{prior}" for percent in PERCENTILES)
        summary = posteriors.date(stars).summary
        columns |= dict(zip(names, summary.quantiles, strict=True))
        if prior == StarSettings.prior:
            columns |= dict(zip(("age_myr_lo", "age_myr_hi"), summary.ages_myr[1:], strict=True))
    return pd.DataFrame(columns)


def try_settings(
    known: KnownAges, fold: np.ndarray, datable: np.ndarray, settings: TrainSettings, pair: tuple
) -> pd.DataFrame:
    """The groups of two folds, dated by one network that saw neither.

    Each row's `serves` is the other fold: the one whose choices the row may inform.
    """
    model = fit_without(known, np.isin(fold, pair), replace(settings, ensemble=1))
    return pd.concat(
        date_groups(model, known.take((fold == judged) & datable)).assign(serves=other)
        for judged, other in (pair, pair[::-1])
    )
