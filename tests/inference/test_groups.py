from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
from helpers import group_ages
from mocks import TWENTY_MYR, TWO_GYR, simulated
from scipy.interpolate import CubicSpline

from starclock import estimate_ages, estimate_group_ages
from starclock.cli import main
from starclock.clocks.lithium.likelihood import LithiumLikelihood
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.simulation import draw_stars
from starclock.inference import mixture
from starclock.inference.age_grid import cell_centres
from starclock.inference.settings import GroupSettings

MODELS = pytest.mark.parametrize("name", ["analytic", "ann"])


def bias_and_coverage(groups, log_age):
    inside = (groups.log_age_p16_stat < log_age) & (log_age < groups.log_age_p84_stat)
    return (groups.log_age_p50_stat - log_age).mean(skipna=False), inside.mean()


def is_confidently_wrong(groups, log_age):
    """An `ok` group with no number counts as wrong."""
    is_right = (groups.log_age_p16 <= log_age + 0.2) & (groups.log_age_p84 >= log_age - 0.2)
    return (groups.status == "ok") & ~is_right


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
def test_old_groups_survive_two_lithium_rich_stars(name):
    groups = estimate_group_ages(simulated(name, 10, TWO_GYR, 2, TWENTY_MYR), model=name)
    bias, coverage = bias_and_coverage(groups, TWO_GYR)
    assert (groups.status == "ok").all()
    assert abs(bias) < 0.15
    assert coverage >= 0.60


@MODELS
@pytest.mark.parametrize(("size", "log_age"), [(100, TWENTY_MYR), (10, TWO_GYR), (30, 8.0)])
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
@pytest.mark.parametrize(
    ("log_age", "size", "others"),
    [
        (TWENTY_MYR, 100, 60),
        (TWENTY_MYR, 100, 80),
        (TWENTY_MYR, 100, 90),
        (TWENTY_MYR, 20, 14),
        (8.0, 100, 70),
        (8.5, 200, 140),
    ],
)
def test_mostly_non_members_give_the_right_age_or_a_status(name, log_age, size, others):
    groups = estimate_group_ages(simulated(name, size, log_age, others), model=name)
    assert is_confidently_wrong(groups, log_age).mean() <= 0.05
    assert list(groups.log_age_p50.notna()) == list(groups.status == "ok")
    assert (groups.status == "ok").any()


@MODELS
def test_three_lithium_rich_stars_in_ten_never_give_an_old_group(name):
    table = simulated(name, 10, TWENTY_MYR, 7)
    stands_out = table.is_member & (table.liew > 200)
    groups = estimate_group_ages(table, model=name)[stands_out.groupby(table.group).sum() == 3]
    assert len(groups) > 40
    dated = groups[groups.status == "ok"]
    assert len(dated) > 10
    assert (dated.log_age_p16 <= 8).all()


@MODELS
def test_a_group_outnumbered_by_another_gets_a_status(name):
    groups = estimate_group_ages(simulated(name, 100, TWENTY_MYR, 60, 8.7, groups=50), model=name)
    assert (groups.status != "ok").mean() >= 0.9


@MODELS
@pytest.mark.parametrize(("size", "log_age"), [(5, 7.5), (10, 9.3), (40, 8.8), (40, 9.6)])
def test_clean_groups_keep_their_age(name, size, log_age):
    groups = estimate_group_ages(simulated(name, size, log_age), model=name)
    assert (groups.status == "ok").mean() >= 0.98


def test_whole_gaia_eso_fields_give_the_clusters_age_or_a_status(data, tmp_path):
    path, out = data / "catalogues/Randich_2018_Gaia-ESO_7_clusters.fits", tmp_path / "g.parquet"
    words = ["--preset=ges", "--column=liew=EWLi", "--group-by=Cluster", f"--groups-out={out}"]
    assert main(["ages", str(path), "-o", str(tmp_path / "ages.parquet"), *words]) == 0
    groups = pd.read_parquet(out)
    known = pd.read_csv(data / "lithium/stars.csv").replace("NGC 2451A", "NGC 2451")
    ages = known.groupby(known.group.str.replace(" ", "")).age_myr.median()
    truth = np.log10(groups.group.map(ages)) + 6
    assert truth.notna().all()
    assert not is_confidently_wrong(groups, truth).any()
    assert (groups.status == "ok").sum() >= 4


def test_unrelated_stars_get_a_status():
    rng = np.random.default_rng(0)
    stars = draw_stars(analytic_model(), rng.uniform(6, 10.1, 3000), rng)
    groups = group_ages(analytic_model()).date(stars, np.repeat(np.arange(10), 300))
    assert groups.failures["no_common_age"].mean() >= 0.8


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


@MODELS
def test_the_spline_between_nodes_is_scipys(name):
    log_age = np.linspace(6.7, 10.1, 500)
    found = mixture.Mixture(LithiumLikelihood(load_model(name)), log_age)
    expected = CubicSpline(found.nodes, np.eye(mixture.NODES))(log_age).T
    np.testing.assert_allclose(found.spline, expected, atol=1e-6)
