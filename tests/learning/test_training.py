from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from helpers import model_with, paper_with, star_ages

from starclock import estimate_ages, estimate_group_ages
from starclock.cli import main
from starclock.clocks.lithium import analytic
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.settings import LithiumNetwork
from starclock.clocks.lithium.simulation import draw_stars
from starclock.clocks.lithium.stars import Stars
from starclock.clocks.lithium.training import anchors, build_model, train
from starclock.clocks.tabulated.cross_validation import date_groups, fit_without
from starclock.clocks.tabulated.examples import examples_of
from starclock.clocks.tabulated.model import SURFACES
from starclock.clocks.tabulated.stars import KnownAges
from starclock.config import Model
from starclock.learning.folds import assign_folds
from starclock.learning.training import has_stalled
from starclock.learning.weights import load_networks, save_networks
from starclock.pipeline.known_ages import read_training_set

SMALL = {"hidden": (32, 32), "learning_rate": 3e-3}


POINTS = np.random.default_rng(1).uniform([3000, 6.7], [6500, 10.1], (500, 2))


@pytest.fixture(scope="module")
def trained():
    rng = np.random.default_rng(0)
    log_age = rng.uniform(6.7, 10.1, 3000)
    known = KnownAges.of(draw_stars(analytic_model(), log_age, rng), log_age)
    return train(known, paper_with(hidden=(64, 64, 64), dropout=0.05, epochs=300))[0]


def flat(liew, error, settings, **others):
    """The mean and scatter learnt from 4000 stars whose lithium depends on nothing."""
    rng = np.random.default_rng(2)
    stars = Stars.of(rng.uniform(4000, 6000, 4000), liew, error, others.pop("is_limit", False))
    known = KnownAges.of(stars, rng.uniform(7, 9, 4000))._replace(**others)
    settings = paper_with(**SMALL, dropout=0, anchor=0, epochs=60, **settings)
    mean, scatter, *_ = model_with(train(known, settings)[0], 0)(
        rng.uniform([4000, 7], [6000, 9], (200, 2))
    )
    return mean.mean(), scatter.mean()


def test_the_papers_settings_go_by_name():
    settings = Model.parse({"table": "t.csv", "recipe": "paper", "seed": 3, "ensemble": 2}).training
    assert (settings.seed, settings.ensemble, settings.max_group_stars) == (3, 2, None)
    assert settings.hidden == (60, 120, 240, 480, 240, 120, 60)
    assert (settings.dropout, settings.validation_fraction) == (0.2, 0.15)
    assert (settings.epochs, settings.patience) == (3000, 20)


def test_training_recovers_the_simulated_model(trained):
    mean, scatter, *_ = model_with(trained, 0)(POINTS)
    true_mean, true_scatter = analytic.mean_and_scatter(*POINTS.T)
    assert np.median(np.abs(mean - true_mean) / true_scatter) < 0.25
    assert 0.85 < np.median(scatter / true_scatter) < 1.25


def test_limits_are_censored_and_errors_are_not_scatter():
    liew = np.random.default_rng(0).normal(100, np.hypot(30, 40), 4000)
    assert flat(np.maximum(liew, 90), 40, {}, is_limit=liew < 90) == pytest.approx((100, 30), abs=5)


def test_non_members_do_not_widen_the_scatter():
    liew = np.random.default_rng(0).normal(300, 20, 4000) * (np.arange(4000) % 20 > 0)
    assert flat(liew, 1, {})[1] > 50
    assert flat(liew, 1, {"non_members": 0.05}) == pytest.approx((300, 20), abs=4)


def test_a_large_group_can_be_weighed_down():
    group = np.where(np.arange(4000) < 3600, 1, 2)
    liew = np.random.default_rng(0).normal(np.where(group == 1, 100, 140), 40)
    assert flat(liew, 1, {"max_group_stars": 400}, group=group)[0] == pytest.approx(120, abs=5)


def test_wrong_group_ages_do_not_widen_the_scatter():
    rng = np.random.default_rng(0)
    group, true_ages = np.repeat(np.arange(1, 31), 100), np.linspace(7.2, 8.6, 30)
    stars = draw_stars(analytic_model(), true_ages[group - 1], rng)
    known = KnownAges(stars, rng.normal(true_ages, 0.2)[group - 1], group, np.ones(3000))
    points = rng.uniform([3500, 7.4], [5000, 8.2], (300, 2))
    excess = [
        np.mean(
            model_with(train(known, settings)[0], 0)(points).scatter
            / analytic.mean_and_scatter(*points.T)[1]
        )
        for settings in (paper_with(**SMALL, dropout=0, epochs=150, age_error=e) for e in (0, 0.2))
    ]
    assert excess[1] < min(1.1, excess[0] - 0.05)


def test_training_is_repeatable_and_depends_on_its_seed(survey):
    known = KnownAges.of(
        Stars.of(survey.teff, survey.liew, survey.liew_err), np.log10(survey.age_myr) + 6
    )
    first, again, other = (
        train(known, paper_with(**SMALL, epochs=3, seed=seed))[1] for seed in (1, 1, 2)
    )
    assert first == again != other
    with jax.enable_x64():
        assert train(known, paper_with(**SMALL, epochs=3, seed=1))[1] == first


@pytest.fixture(scope="module")
def with_rotation(tmp_path_factory):
    """A model of simulated stars in which a fast rotator keeps more lithium until 300 Myr."""
    rng = np.random.default_rng(0)
    log_age, prot = rng.uniform(6.5, 10, 6000), 10 ** rng.uniform(-0.5, 1, 6000)
    stars = draw_stars(analytic_model(), log_age, rng)
    liew = stars.liew - 200 * (np.log10(prot) - 0.25) * (log_age < 8.5)
    extras = np.c_[np.where(rng.random(6000) < 0.5, prot, np.nan), rng.normal(size=6000)]
    known = KnownAges.of(Stars.of(stars.teff, liew, stars.liew_err, extras=extras), log_age)
    settings = paper_with(
        hidden=(64, 64), dropout=0.02, epochs=150, ensemble=2, inputs=("prot", "noise")
    )
    path = tmp_path_factory.mktemp("rotation") / "model.npz"
    build_model(train(known, settings)[0], draws=40, seed=0).save(path)
    return path


def test_an_extra_input_is_learnt(with_rotation):
    model, teff = load_model(with_rotation), np.full(4, 5600)
    mean, scatter = model.predict(
        teff, 7.5, np.array([[0.5, 0], [5, 0], [np.nan, 2], [np.nan, -2]])
    )
    assert mean[0] - mean[1] == pytest.approx(200, abs=35)
    assert abs(mean[2] - mean[3]) < 25
    assert scatter[0] < 0.7 * scatter[2]


def test_posteriors_with_extra_inputs_cover(with_rotation):
    model, rng = load_model(with_rotation), np.random.default_rng(1)
    log_age, extras = (
        rng.uniform(6, 10.1, 40_000),
        np.c_[10 ** rng.uniform(-0.7, 1.2, 40_000), rng.normal(size=40_000)],
    )
    extras[rng.random(extras.shape) < 0.3] = np.nan
    stars = draw_stars(model, log_age, rng, extras=extras)
    quantiles = star_ages(model, prior="log-age").date(stars).summary.quantiles
    np.testing.assert_allclose(
        (log_age < quantiles).mean(1), [0.05, 0.16, 0.5, 0.84, 0.95], atol=0.01
    )


def test_a_star_that_lacks_an_input_still_gets_an_age(with_rotation, capsys):
    table = pd.DataFrame({"teff": 5600, "liew": 60, "Per": [0.5, 8, None, -999], "group": "a"})
    ages = estimate_ages(table, model=with_rotation, columns={"prot": "Per"}, prior="log-age")
    without = estimate_ages(table, model=with_rotation, prior="log-age").log_age_p50[0]
    assert list(ages.log_age_p50[2:]) == [without] * 2
    assert ages.log_age_p50[1] < without < ages.log_age_p50[0]
    assert ages.prot[1] == 8
    assert estimate_group_ages(table, model=with_rotation, columns={"prot": "Per"}).n_stars[0] == 4
    main(
        [
            "star",
            "--teff=5600",
            "--liew=60",
            "--input=prot=8",
            "--prior=log-age",
            f"--model={with_rotation}",
        ]
    )
    median = capsys.readouterr().out.splitlines()[1].split()[1]
    assert float(median) == pytest.approx(10 ** (ages.log_age_p50[1] - 6), rel=0.01)


def test_early_stopping_follows_the_rolling_mean():
    falling = list(np.linspace(5, 4, 60))
    assert not has_stalled([*falling, 4.5], 20)
    assert not has_stalled([4.0] * 39, 20)
    assert has_stalled(falling + [4.0] * 40, 20)


def test_anchors_stand_only_where_stars_are_missing():
    teff, log_age = np.random.default_rng(0).uniform([2900, 6], [6600, 8], (3000, 2)).T
    settings = paper_with()
    young, _ = examples_of(KnownAges.of(Stars.of(teff, 100, 10), log_age), settings, None)
    stand_ins = anchors(young, settings)
    assert stand_ins.inputs[:, 1].min() > 8
    assert stand_ins.weight[stand_ins.inputs[:, 1] > 9.3].min() == pytest.approx(0.5, abs=0.01)
    assert not len(anchors(young, replace(settings, anchor=0)).weight)


def test_grid_agrees_with_a_new_mask_for_every_node_and_draw(trained):
    model = build_model(trained, draws=410, seed=0)
    assert np.diff(model.teff) == pytest.approx(10)
    assert np.diff(model.log_age) == pytest.approx(0.005)
    rows, columns = (np.random.default_rng(3).integers(n, size=60) for n in model.mean.shape)
    points = np.c_[model.teff[rows], model.log_age[columns]]
    keys = jax.random.split(jax.random.key(9), 4000)
    draws = np.array(jax.vmap(lambda key: model_with(trained, 0)(points, key)[:2])(keys))
    expected = np.concatenate([draws.mean(1), draws.std(1)])
    noise = np.tile(draws.std(1), (2, 1)) / np.sqrt(410)
    found = np.array([getattr(model, name)[rows, columns] for name in SURFACES])
    assert np.sqrt(np.mean(((found - expected) / noise) ** 2)) < 2


def test_a_saved_network_comes_back_whole(trained, tmp_path):
    save_networks(tmp_path / "network.npz", "lithium", trained, {"stars": 3000})
    again, provenance = load_networks(tmp_path / "network.npz", "lithium")
    key = jax.random.key(0)
    np.testing.assert_array_equal(
        model_with(again, 0)(POINTS, key)[:2], model_with(trained, 0)(POINTS, key)[:2]
    )
    assert provenance == {"stars": 3000}


def test_only_field_stars_of_one_age_are_weighed_down():
    log_age = np.r_[np.full(600, 9.7), np.linspace(7, 9, 400)]
    known = KnownAges.of(Stars.of(np.full(1000, 5000), 100, 10), log_age)
    weight = examples_of(known, LithiumNetwork(non_members=0), None)[0].weight
    assert (weight[:600].sum(), weight[600:].sum()) == (150, 400)


def test_the_defaults_date_real_groups_that_they_did_not_see(data):
    stars = read_training_set(model := Model.parse({"table": str(data / "lithium/stars.csv")}))
    held_out = assign_folds(stars.known.group, stars.known.log_age, stars.known.weight, 3) == 0
    fitted = fit_without(stars.clock, stars.known, held_out, replace(model.training, ensemble=2))
    groups = date_groups(
        stars.clock(model=fitted), stars.known.take(held_out & stars.datable)
    ).query("6.9 < log_age < 9")
    assert len(groups) >= 5
    assert (groups.log_age_p50 - groups.log_age).abs().median() < 0.15
