"""Simulated rotators, drawn from a model's own likelihood."""

import numpy as np

from starclock.clocks.rotation.model import LONGEST, OUTLIERS, SHORTEST, RotationModel
from starclock.clocks.rotation.settings import TEFF_RANGE
from starclock.clocks.rotation.stars import to_days
from starclock.support.intake import Arrays


def draw_columns(
    model: RotationModel, truth: Arrays, rng: np.random.Generator, teff_err: float = 0.0
) -> Arrays:
    """Stars of `truth["log_age"]`, whose periods have errors of 1 to 6%."""
    count = len(log_age := truth["log_age"])
    teff = truth["teff"] if "teff" in truth else rng.uniform(*TEFF_RANGE, count)
    actual = teff + teff_err * rng.normal(size=count)
    mean, scatter = model.predict(actual, log_age)
    share, drop, width = map(model.interpolator(actual, log_age), model.tail)
    is_fast, error = rng.random(count) < share, rng.uniform(1, 6, count)
    spread = np.hypot(np.where(is_fast, width, scatter), error)
    value = mean - is_fast * drop + spread * rng.normal(size=count)
    prot = to_days(
        np.where(rng.random(count) < OUTLIERS, rng.uniform(SHORTEST, LONGEST, count), value)
    )
    return {"teff": teff, "prot": prot, "prot_err": prot * error / 100}
