"""Simulated tables that several test modules share."""

import numpy as np
import pandas as pd

from starclock import fit_masses
from starclock.clocks.lithium.model import load_model
from starclock.clocks.lithium.simulation import draw_stars

TWENTY_MYR, TWO_GYR, FOUR_GYR = np.log10([2e7, 2e9, 4e9])


def simulated(name, size, log_age, others=0, other_age=FOUR_GYR, groups=200, **options):
    """Groups of `size` stars, the first `others` of which are interlopers."""
    ages = np.tile(np.where(np.arange(size) < others, other_age, log_age), groups)
    stars = draw_stars(load_model(name), ages, np.random.default_rng(size + others), **options)
    table = pd.DataFrame({"teff": stars.teff, "liew": stars.liew, "liew_err": stars.liew_err})
    return table.assign(
        liew_is_limit=stars.is_limit,
        teff_err=stars.teff_err,
        group=np.repeat(np.arange(groups), size),
        is_member=ages == log_age,
    )


GIANT = {"teff": 4700.0, "logg": 2.7, "feh": -0.1, "alpha_m": 0.04, "c_n": -0.25}


def toy(count, seed=0):
    """Simulated stars whose mass depends on a, less on b, and not on c."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(-1, 1, (3, count))
    mass = 1.5 + 0.5 * a + 0.2 * b + rng.normal(0, 0.05, count)
    return pd.DataFrame(
        {
            "a": a + rng.normal(0, 0.05, count),
            "a_err": 0.05,
            "b": b,
            "c": c,
            "mass": mass,
            "e_mass": 0.05,
        }
    )


def toy_forest(folder):
    path = folder / "model.npz"
    fit_masses(
        toy(4000),
        path,
        features=["a", "b", "c"],
        optional_features=["b"],
        shap=True,
        trees=100,
        shap_trees=20,
    )
    return path
