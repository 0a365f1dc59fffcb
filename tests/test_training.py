import jax
import numpy as np
import pytest

from starclock import StarclockError
from starclock.calibration import read_calibration
from starclock.catalogues.settings import ReadSettings
from starclock.lithium import analytic
from starclock.lithium.grid import build_grid
from starclock.lithium.model import SURFACES, analytic_model
from starclock.lithium.settings import TrainSettings
from starclock.lithium.simulation import draw_stars
from starclock.lithium.stars import Stars
from starclock.lithium.training import anchors, has_stalled, train
from starclock.lithium.weights import load_network, save_network

SMALL = {"hidden": (32, 32), "learning_rate": 3e-3}


@pytest.fixture(scope="module")
def trained():
    rng = np.random.default_rng(0)
    log_age = rng.uniform(6.7, 10.1, 3000)
    stars = draw_stars(analytic_model(), log_age, rng)
    return train(stars, log_age, TrainSettings(hidden=(64, 64, 64), dropout=0.05, epochs=300))


def test_default_network_is_the_papers():
    settings = TrainSettings()
    assert settings.hidden == (60, 120, 240, 480, 240, 120, 60)
    assert (settings.dropout, settings.validation_fraction) == (0.2, 0.15)
    assert (settings.epochs, settings.patience) == (3000, 20)


def test_training_recovers_the_simulated_model(trained):
    points = np.random.default_rng(1).uniform([3000, 6.7], [6500, 10.1], (500, 2))
    mean, scatter = trained.network(points)
    true_mean, true_scatter = analytic.mean_and_scatter(*points.T)
    assert np.median(np.abs(mean - true_mean) / true_scatter) < 0.25
    assert 0.85 < np.median(scatter / true_scatter) < 1.25


def test_limits_are_censored_and_errors_are_not_scatter():
    rng = np.random.default_rng(2)
    liew = rng.normal(100, np.hypot(30, 40), 4000)
    stars = Stars.of(rng.uniform(4000, 6000, 4000), np.maximum(liew, 90), 40, liew < 90)
    settings = TrainSettings(**SMALL, dropout=0, anchor=0, epochs=60)
    network = train(stars, rng.uniform(7, 9, 4000), settings).network
    mean, scatter = network(rng.uniform([4000, 7], [6000, 9], (200, 2)))
    assert mean.mean() == pytest.approx(100, abs=5)
    assert scatter.mean() == pytest.approx(30, abs=5)


def test_training_is_repeatable_and_depends_on_its_seed(survey):
    stars, log_age = (
        Stars.of(survey.teff, survey.liew, survey.liew_err),
        np.log10(survey.age_myr) + 6,
    )
    first, again, other = (
        train(stars, log_age, TrainSettings(**SMALL, epochs=3, seed=seed)).validation_loss
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_early_stopping_follows_the_rolling_mean():
    falling = list(np.linspace(5, 4, 60))
    assert not has_stalled([*falling, 4.5], 20)
    assert not has_stalled([4.0] * 39, 20)
    assert has_stalled(falling + [4.0] * 40, 20)


def test_anchors_stand_only_where_stars_are_missing():
    young = np.random.default_rng(0).uniform([2900, 6], [6600, 8], (3000, 2))
    stand_ins = anchors(young, strength=1)
    assert stand_ins.inputs[:, 1].min() > 8
    assert stand_ins.weight[stand_ins.inputs[:, 1] > 9.3].min() == pytest.approx(0.5, abs=0.01)
    assert not len(anchors(young, strength=0).weight)


def test_grid_agrees_with_a_new_mask_for_every_node_and_draw(trained):
    model = build_grid(trained.network, draws=410, seed=0)
    assert np.diff(model.teff) == pytest.approx(10)
    assert np.diff(model.log_age) == pytest.approx(0.005)
    rows, columns = (np.random.default_rng(3).integers(n, size=60) for n in model.mean.shape)
    points = np.c_[model.teff[rows], model.log_age[columns]]
    keys = jax.random.split(jax.random.key(9), 4000)
    draws = np.array(jax.vmap(lambda key: trained.network(points, key))(keys))
    expected = np.concatenate([draws.mean(1), draws.std(1)])
    noise = np.tile(draws.std(1), (2, 1)) / np.sqrt(410)
    found = np.array([getattr(model, name)[rows, columns] for name in SURFACES])
    assert np.sqrt(np.mean(((found - expected) / noise) ** 2)) < 2


def test_a_saved_network_comes_back_whole(trained, tmp_path):
    save_network(tmp_path / "network.npz", trained.network, {"stars": 3000})
    network, provenance = load_network(tmp_path / "network.npz")
    points, key = np.array([[4000, 7.5], [6000, 9.0]]), jax.random.key(0)
    np.testing.assert_array_equal(network(points, key), trained.network(points, key))
    assert provenance == {"stars": 3000}


def test_cuts_apply_only_where_the_value_is_present(survey, tmp_path):
    survey = survey.assign(caution="", p_member=np.nan, logg=np.nan, teff=5000, liew=100)
    survey.loc[0, "caution"] = "another scale"
    survey.loc[1:2, "p_member"] = [0.5, 0.95]
    survey.loc[3:4, "logg"] = [3.0, 4.4]
    survey.loc[5:6, "teff"] = [2800, 2950]
    survey.loc[7, "age_myr"] = np.nan
    survey.loc[8, ["p_member", "age_myr"]] = [0.001, 5000]
    survey.to_csv(tmp_path / "stars.csv", index=False)
    stars, dropped = read_calibration(tmp_path / "stars.csv", ReadSettings())
    assert set(survey.id) - set(stars["id"].to_pylist()) == {f"0000{n}" for n in (0, 1, 3, 5, 7)}
    assert sum(dropped.values()) == 5


def test_too_few_stars_are_refused(survey, tmp_path):
    survey.assign(age_myr=survey.age_myr * 1e6).to_csv(tmp_path / "years.csv", index=False)
    with pytest.raises(StarclockError, match="dropped as no_valid_age"):
        read_calibration(tmp_path / "years.csv", ReadSettings())


def test_real_calibration_table(data):
    stars, dropped = read_calibration(data / "lithium/stars.csv", ReadSettings())
    assert dropped["caution"] == 742
    assert 3350 < len(stars) < 3450
