"""A toy clock that the package knows nothing of: a star's glow is its log age, give or take 0.2."""

import numpy as np
import pandas as pd
import pytest
from jax.scipy.stats import norm

from starclock import estimate_ages, estimate_group_ages
from starclock.clocks.base import LikelihoodClock
from starclock.clocks.registry import CLOCKS, register
from starclock.inference.likelihood import Likelihood
from starclock.support.declarations import Field
from starclock.support.intake import Intake


class GlowIntake(Intake):
    fields = (Field("glow", "Rises with age.", required=True),)


class GlowLikelihood(Likelihood):
    def log_density(self, tables, stars, case):
        return norm.logpdf(stars["glow"][:, None], tables, 0.2)


class GlowClock(LikelihoodClock):
    name, intake = "glow", GlowIntake

    def likelihood(self):
        return GlowLikelihood()


@pytest.fixture(autouse=True)
def registered():
    yield register(GlowClock)
    del CLOCKS["glow"]


def test_it_dates_stars():
    table = pd.DataFrame({"G": [8.0, None]})
    ages = estimate_ages(table, clocks=["glow"], prior="log-age", columns={"glow": "G"})
    assert list(ages.status) == ["ok", "missing_glow"]
    found = ages.loc[0, ["log_age_p16", "log_age_p50", "log_age_p84"]]
    assert list(found) == pytest.approx([7.801, 8, 8.199], abs=0.002)


def test_it_joins_the_other_clocks():
    table = pd.DataFrame({"glow": [8.0], "teff": 5357, "liew": 225, "teff_err": 50})
    (star,) = estimate_ages(table, clocks="all").itertuples()
    assert star.clocks_used == "lithium+glow"
    assert star.lithium_log_age_p50 < star.log_age_p50 < star.glow_log_age_p50


@pytest.mark.parametrize(("method", "interlopers"), [("product", []), ("mixture", [9.9, 9.8])])
def test_it_dates_groups(method, interlopers):
    glow = np.random.default_rng(0).normal(7.5, 0.2, 16)
    table = pd.DataFrame({"glow": [*glow, *interlopers], "group": "a"})
    (group,) = estimate_group_ages(table, clocks=["glow"], group_method=method).itertuples()
    assert group.log_age_p50 == pytest.approx(glow.mean(), abs=0.01)
    assert group.log_age_p84 - group.log_age_p16 == pytest.approx(2 * 0.2 / 4, rel=0.1)
    assert group.n_coeval == pytest.approx(16, abs=0.5)
