"""The model of how a list arises: its sum, its coverage, and its two ages."""

import lists
import numpy as np
import pandas as pd
import pytest
import reference
from mocks import TWENTY_MYR, TWO_GYR, simulated
from scipy.interpolate import CubicSpline

from starclock import estimate_ages, estimate_group_ages
from starclock.cli import main
from starclock.clocks.lithium.likelihood import LithiumLikelihood
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.simulation import draw_stars
from starclock.inference import list_model, mixture

MODELS = pytest.mark.parametrize("name", ["analytic", "ann"])


def holds(groups, log_age):
    age = 10 ** (log_age - 6)
    return (groups.status == "ok") & ~(groups.age_myr_lo > age) & ~(groups.age_myr_hi < age)


def direct_sum(stars):
    """The posterior and the odds of one group, in double precision and on a fine grid."""
    rows = stars[lists.MEASURED].itertuples(index=False)
    like = np.exp([reference.log_likelihood(analytic_model(), *row) for row in rows])
    is_blank, group, none = stars.p_member.isna().to_numpy(), 0, 0
    for population in list_model.POPULATIONS:
        other = like @ population.weights(reference.LOG_AGE)[:, None] + 1e-6
        product = population.prior
        for these, prior in ((~is_blank, list_model.LISTED), (is_blank, list_model.UNRATED)):
            chance = np.outer([*list_model.MEMBERS, 0], stars.p_member.fillna(1))[..., None]
            summed = prior @ (chance * like + (1 - chance) * other)[:, these].prod(1)
            product *= summed + list_model.SECOND_GROUP * (these is is_blank) * (
                summed.mean() - summed
            )
        group, none = group + product, none + population.prior * other.prod()
    return group / group.sum(), group.mean() / none * (1 / list_model.NO_GROUP - 1)


def test_the_sum_matches_a_direct_one():
    table = lists.simulated("analytic", 30).groupby("group").head(20)
    rng = np.random.default_rng(0)
    table["p_member"] = rng.choice([np.nan, 0.6, 1], len(table), p=[0.3, 0.2, 0.5])
    groups = estimate_group_ages(table, model="analytic")
    posteriors, odds = zip(*(direct_sum(s) for _, s in table.groupby("group")), strict=True)
    # The direct sum leaves out second groups, which take a few percent of the probability.
    np.testing.assert_allclose(groups.p_group, 1 - 1 / (1 + np.array(odds)), atol=0.05)
    exact = np.array([reference.quantiles(posterior)[2] for posterior in posteriors])
    assert (groups.log_age_p50 - exact).abs().quantile(0.8) < 0.01


@MODELS
def test_a_random_family_of_lists(name):
    table = lists.simulated(name, 4000)
    groups, truth = estimate_group_ages(table, model=name), table.groupby("group").log_age.first()
    found = lists.scores(groups, truth, "_stat")
    assert found["no age"] <= 0.05
    assert 0.64 <= found["68%"] <= 0.76
    assert found["90%"] >= 0.87
    assert found["miss"] <= 0.03


def test_real_members_among_real_field_stars(data):
    stars = pd.read_csv(data / "lithium/stars.csv").assign(fold=0)
    stars = stars[stars.caution.isna() & stars.teff.between(3000, 6500)]
    table = lists.real(stars[stars.group.notna()], stars[stars.group.isna()], 300)
    found = lists.scores(estimate_group_ages(table), table.groupby("group").log_age.first())
    assert found["no age"] <= 0.05
    assert found["miss"] <= 0.06


def test_no_jump_as_one_width_changes():
    widths = np.arange(0, 500, 2.0)
    for _, stars in lists.simulated("ann", 12, seed=1).groupby("group").head(15).groupby("group"):
        copies = pd.concat(stars.assign(group=number) for number in range(len(widths)))
        copies.loc[stars.index[-1], "liew"] = widths
        groups = estimate_group_ages(copies)
        below = np.stack(groups.posterior.dropna()).cumsum(1) * 0.005
        assert np.abs(np.diff(below, axis=0)).max() < 0.06
        assert groups.p_group.diff().abs().max() < 0.06


@MODELS
@pytest.mark.parametrize("size", [8, 10, 12, 14, 20, 40])
def test_bounds_hold_an_old_group_with_two_lithium_rich_stars(name, size):
    groups = estimate_group_ages(simulated(name, size, TWO_GYR, 2, TWENTY_MYR), model=name)
    assert holds(groups, TWO_GYR).mean() >= 0.8


@MODELS
@pytest.mark.parametrize(("size", "others"), [(100, 60), (100, 80), (100, 90), (20, 14)])
def test_a_young_minority_is_found(name, size, others):
    groups = estimate_group_ages(simulated(name, size, TWENTY_MYR, others), model=name)
    found = lists.scores(groups, TWENTY_MYR)
    assert found["no age"] <= 0.05
    assert found["miss"] <= 0.05


@MODELS
def test_two_groups_in_one_list_are_both_given_and_spanned(name):
    groups = estimate_group_ages(simulated(name, 100, TWENTY_MYR, 60, 8.5, groups=50), model=name)
    two = groups.dropna(subset="p_young")
    assert len(two) >= 45
    assert two.multimodal.all()
    assert two.age_myr_young.median() == pytest.approx(20, rel=0.1)
    assert two.age_myr_old.median() == pytest.approx(316, rel=0.25)
    assert two.p_young.mean() == pytest.approx(0.4, abs=0.1)
    np.testing.assert_allclose(two.p_young + two.p_old, 1, rtol=1e-5)
    assert ((two.age_myr_lo < two.age_myr_young) & (two.age_myr_hi > two.age_myr_old)).all()
    assert ((two.age_myr < 100) == (two.p_young > 0.5)).all()


def test_unrelated_stars_get_a_status():
    rng = np.random.default_rng(0)
    stars = draw_stars(analytic_model(), rng.uniform(6, 10.1, 6000), rng)
    table = pd.DataFrame(dict(zip(lists.MEASURED, stars, strict=False)))
    groups = estimate_group_ages(table.assign(group=table.index // 300), model="analytic")
    assert (groups.status == "no_common_age").mean() >= 0.8
    assert list(groups.p_group < 0.5) == list(groups.log_age_p50.isna())


def test_a_blank_p_member_beside_given_ones_is_unknown():
    table = simulated("ann", 210, 7.8, 200, 8.7, groups=20)
    rated = table.assign(p_member=np.where(table.is_member, 0.95, np.nan))
    assert (estimate_group_ages(rated).log_age_p50 - 7.8).abs().median() < 0.15
    # Blank stars that fit the group still sharpen its age.
    clean = simulated("ann", 60, 7.5, groups=20)
    clean["p_member"] = np.where(clean.index % 60 < 5, 0.95, np.nan)
    every, few = (
        estimate_group_ages(stars).eval("log_age_p84_stat - log_age_p16_stat").median()
        for stars in (clean, clean.dropna())
    )
    assert every < 0.5 * few


def test_members_inherit_their_groups_age():
    table = pd.concat([simulated("ann", 30, 7.4, 8, groups=3), simulated("ann", 30, 10, groups=1)])
    table["group"] = np.arange(120) // 30
    groups, stars = estimate_group_ages(table), estimate_ages(table, group_by="group")
    assert list(groups.kind) == ["peak"] * 3 + ["lower_limit"]
    assert 60 < (stars.p_coeval > 0.5).sum() < 115
    for name in ("age_myr", "age_myr_lo", "age_myr_hi"):
        expected = np.where(stars.p_coeval > 0.5, groups[name].to_numpy()[table.group], np.nan)
        np.testing.assert_array_equal(stars[f"group_{name}"], expected)


@pytest.mark.parametrize("membership", [False, True])
def test_gaia_eso_fields(data, tmp_path, membership):
    path, out = data / "catalogues/Randich_2018_Gaia-ESO_7_clusters.fits", tmp_path / "g.parquet"
    words = ["--preset=ges", "--group-by=Cluster", f"--groups-out={out}"]
    words += [] if membership else ["--column=p_member="]
    assert main(["ages", str(path), "-o", str(tmp_path / "a.parquet"), *words]) == 0
    groups = pd.read_parquet(out)
    known = pd.read_csv(data / "lithium/stars.csv").replace("NGC 2451A", "NGC 2451")
    truth = groups.group.map(known.groupby(known.group.str.replace(" ", "")).age_myr.median())
    assert (groups.status == "ok").sum() >= (7 if membership else 6)
    assert np.log10(groups.age_myr / truth).abs().max() < 0.2


@pytest.mark.parametrize(
    ("name", "log_age", "size", "others"),
    [("analytic", 8.0, 100, 70), ("ann", 8.0, 100, 70), ("ann", 8.5, 200, 140)],
)
def test_an_older_minority_is_seldom_missed(name, log_age, size, others):
    groups = estimate_group_ages(simulated(name, size, log_age, others), model=name)
    assert lists.scores(groups, log_age)["miss"] <= 0.05


@MODELS
def test_the_spline_between_nodes_is_scipys(name):
    log_age, likelihood = np.linspace(6.7, 10.1, 500), LithiumLikelihood(load_model(name))
    found = mixture.Mixture(likelihood, log_age, np.full(500, 1 / 500))._grid.spline
    expected = CubicSpline(mixture._nodes(likelihood), np.eye(mixture.NODES))(log_age).T
    np.testing.assert_allclose(found, expected, atol=1e-6)
