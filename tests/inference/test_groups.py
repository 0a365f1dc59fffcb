from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
from mocks import TWENTY_MYR, simulated

from starclock import estimate_ages, estimate_group_ages
from starclock.clocks.lithium.model import analytic_model
from starclock.inference.age_grid import cell_centres
from starclock.inference.settings import GroupSettings

MODELS = pytest.mark.parametrize("name", ["analytic", "ann"])


def bias_and_coverage(groups, log_age):
    inside = (groups.log_age_p16_stat < log_age) & (log_age < groups.log_age_p84_stat)
    return (groups.log_age_p50_stat - log_age).mean(skipna=False), inside.mean()


@pytest.mark.parametrize(("prior", "suffix"), [("log-age", "p0"), ("age", "p1")])
def test_plain_product_matches_eagles(data, prior, suffix):
    stars, eagles = (pd.read_csv(data / f"eagles/{n}.csv") for n in ("cluster_members", "clusters"))
    ours = estimate_group_ages(
        stars, "cluster", model="analytic", prior=prior, group_method="product"
    )
    assert list(ours.group) == list(eagles.cluster)
    np.testing.assert_allclose(ours.log_age_p50, eagles[f"lMed_{suffix}"], atol=0.01)
    assert list(ours.kind) == list(eagles[f"kind_{suffix}"])
    peak = ours.kind == "peak"
    np.testing.assert_allclose(ours.chi2_reduced[peak], eagles[f"chisq_{suffix}"][peak], rtol=0.05)


def test_each_stars_teff_error_is_integrated_separately_and_limits_are_censored():
    table = simulated("analytic", 30, 7.6, groups=1, teff_err=150, detection_limit=60)
    (ours,) = estimate_group_ages(table, model="analytic", group_method="product").itertuples()
    rows = table[["teff", "liew", "liew_err", "liew_is_limit", "teff_err"]].itertuples(index=False)
    exact = reference.posterior(
        sum(reference.log_likelihood(analytic_model(), *row) for row in rows)
    )
    found = [
        ours.log_age_p05,
        ours.log_age_p16,
        ours.log_age_p50,
        ours.log_age_p84,
        ours.log_age_p95,
    ]
    np.testing.assert_allclose(found, reference.quantiles(exact), atol=0.002)
    stored = np.interp(cell_centres(GroupSettings()), reference.LOG_AGE, exact / 0.001)
    np.testing.assert_allclose(ours.posterior, stored, atol=0.03 * stored.max())


def test_a_narrow_interval_is_as_long_on_the_old_side():
    table = simulated("analytic", 150, TWENTY_MYR, groups=30)
    groups = estimate_group_ages(table, model="analytic", group_method="product")
    young, old = (
        np.log(groups.age_myr / groups.age_myr_lo),
        np.log(groups.age_myr_hi / groups.age_myr),
    )
    assert np.median(old / young) == pytest.approx(1, abs=0.1)


@MODELS
@pytest.mark.parametrize("interlopers", [0, 10, 20])
def test_young_groups_survive_old_interlopers(name, interlopers):
    groups = estimate_group_ages(simulated(name, 100, TWENTY_MYR, interlopers), model=name)
    bias, coverage = bias_and_coverage(groups, TWENTY_MYR)
    assert (groups.status == "ok").all()
    assert abs(bias) < 0.015
    assert 0.60 <= coverage <= 0.78


@MODELS
@pytest.mark.parametrize(("size", "log_age"), [(100, TWENTY_MYR), (30, 8.0)])
def test_clean_groups_are_hardly_wider_than_the_plain_product(name, size, log_age):
    table = simulated(name, size, log_age)
    mixture, product = (
        estimate_group_ages(table, model=name, group_method=method).eval(
            "log_age_p84_stat - log_age_p16_stat"
        )
        for method in ("mixture", "product")
    )
    assert mixture.count() >= 0.98 * len(product)
    assert mixture.mean() / product.mean(skipna=False) <= 1.15


@MODELS
@pytest.mark.parametrize(("size", "log_age"), [(5, 7.5), (10, 9.3), (40, 8.8), (40, 9.6)])
def test_clean_groups_keep_their_age(name, size, log_age):
    groups = estimate_group_ages(simulated(name, size, log_age), model=name)
    assert (groups.status == "ok").mean() >= 0.98


def test_p_coeval_is_calibrated():
    table = simulated("analytic", 100, TWENTY_MYR, 25, groups=50)
    chance = estimate_ages(table, model="analytic", group_by="group").p_coeval
    for low, high in [(0, 0.1), (0.1, 0.9), (0.9, 1)]:
        these = chance.between(low, high)
        assert table.is_member[these].mean() == pytest.approx(chance[these].mean(), abs=0.1)
    assert chance[~table.is_member].median() < 0.05


def test_p_member_decides_between_two_populations():
    table = simulated("analytic", 40, 7.3, 20, other_age=8.3, groups=1)
    for is_young, expected in [(True, 7.3), (False, 8.3)]:
        p_member = np.where(table.is_member == is_young, 0.99, 0.01)
        (group,) = estimate_group_ages(
            table.assign(p_member=p_member), model="analytic"
        ).itertuples()
        assert group.log_age_p50 == pytest.approx(expected, abs=0.15)


@MODELS
def test_twenty_thousand_stars_with_teff_errors(name):
    table = simulated(name, 20_000, TWENTY_MYR, groups=1, teff_err=80)
    assert estimate_group_ages(table, model=name).log_age_p50[0] == pytest.approx(
        TWENTY_MYR, abs=0.02
    )


def test_the_systematic_error_adds_in_quadrature(tmp_path):
    replace(analytic_model(), systematic=((6.0, 0.1), (10.1, 0.1))).save(tmp_path / "model.npz")
    groups = estimate_group_ages(simulated("analytic", 30, 8.0, groups=10), model=tmp_path)
    total, statistical = (
        groups[f"log_age_p84{s}"] - groups[f"log_age_p16{s}"] for s in ("", "_stat")
    )
    np.testing.assert_allclose(
        total / 2, np.hypot(statistical / 2, 0.1), rtol=0.04, equal_nan=False
    )
