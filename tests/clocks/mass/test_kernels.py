"""The mass clock's kernels, against scikit-learn and plain NumPy."""

import jax
import mass_reference as plain
import numpy as np
import pandas as pd
import pytest
from mass_kernel import simulated_giants
from sklearn.tree import DecisionTreeRegressor

from starclock import estimate_masses
from starclock.clocks.mass import growth, rows, samples
from starclock.clocks.mass.ages import mass_to_age
from starclock.clocks.mass.forest import Features, Forest
from starclock.clocks.mass.model import load_mass_model
from starclock.clocks.mass.sorting import sort
from starclock.clocks.mass.walk import Trees, tree_samples
from starclock.inference.batches import map_batches
from starclock.inference.settings import KINDS
from starclock.stellar_models.mist import load_isochrones


def forest_of(trees, noise):
    parts = [growth._flatten(tree.tree_) for tree in trees]
    starts = np.cumsum([0, *(len(part[0]) for part in parts)])
    return Forest(starts, *map(np.concatenate, zip(*parts, strict=True)), noise)


def giants(count):
    model = load_mass_model("giants")
    return pd.DataFrame(simulated_giants(model, count), columns=model.settings.features)


@pytest.mark.parametrize("width", [1, 3, 8, 64])
def test_trees_of_any_depth_predict_as_scikit_learns_do(width):
    rng = np.random.default_rng(width)
    known, new = rng.normal(size=(2, 500, width)).astype("f4")
    label = 0.2 * known[:, -1] + rng.normal(0, 0.1, 500)
    shapes = [{"min_samples_leaf": 500}, *({"max_depth": n} for n in (1, 3, 4, 5, 24))]
    trees = [DecisionTreeRegressor(**s, random_state=0).fit(known, label) for s in shapes]
    noise, errors = rng.standard_normal((6, width), "f4"), rng.random(new.shape, "f4")
    expected = [tree.predict(new + each * errors) for tree, each in zip(trees, noise, strict=True)]
    found = tree_samples(forest_of(trees, noise), Features(new, errors))
    np.testing.assert_allclose(found.T, np.exp(expected), rtol=1e-6)


def test_a_star_on_a_threshold_goes_left_however_its_noise_rounds():
    rng = np.random.default_rng(0)
    values, errors = rng.random((2, 200, 1), "f4")
    noise = np.float32([[0.7]])
    thresholds = (values + noise * errors)[:, 0]
    stumps = Forest(
        3 * np.arange(201),
        np.zeros(600, "u1"),
        np.column_stack([thresholds, np.zeros(200), np.ones(200)]).astype("f4").ravel(),
        np.tile(np.int32([1, 1, 2]), 200),
        noise.repeat(200, 0),
    )
    found = tree_samples(stumps, Features(values, errors))
    np.testing.assert_array_equal(found > 1, thresholds[:, None] > thresholds)


def test_trees_walked_together_as_on_a_gpu_give_the_same(monkeypatch):
    forest = load_mass_model("giants").predictors[31].forest
    stars = Features(values := giants(24).to_numpy(), 0.02 * np.abs(values))
    expected = tree_samples(forest, stars)
    monkeypatch.setattr(rows, "batch_size", lambda on_cpu: 50 * on_cpu)
    np.testing.assert_array_equal(Trees(forest).samples(stars).T, expected)  # a new shape


@pytest.mark.parametrize("count", [10, 16, 25, 257])
def test_the_network_sorts_any_number_of_samples(count):
    values = np.random.default_rng(count).normal(size=(count, 300)).round(1).astype("f4")
    np.testing.assert_array_equal(jax.jit(sort)(values), np.sort(values, axis=0))


def test_the_mode_of_skewed_samples_is_below_their_median():
    skewed = np.sort(np.random.default_rng(0).gamma(4, size=(250, 200)), axis=0).astype("f4")
    assert 3 < jax.jit(samples.mode)(skewed).mean() < np.median(skewed) - 0.1
    found = jax.jit(lambda each: samples.quantiles(each, np.array([0.5])))(skewed)
    np.testing.assert_allclose(found[0], np.median(skewed, axis=0), rtol=1e-6)


def test_the_bundled_models_masses_and_ages_are_those_of_plain_numpy():
    model, tracks, stars = (
        load_mass_model("giants"),
        mass_to_age(None, "current").tracks,
        giants(30),
    )
    found, values = estimate_masses(stars, alpha_strength=0), stars.to_numpy()
    forest, correction = model.predictors[31]
    raw = plain.plain_walk(forest, values, np.tile(model.typical_errors, (30, 1)))
    stages, grid = tracks.place(*values.T[:3]).stages, (load_isochrones().feh, tracks.log_age())
    for i, star in found.iterrows():
        masses = plain.plain_masses(raw[i], values[i], correction, model.systematic_error)
        mean = plain.plain_mean(raw[i], values[i], correction)
        expected = [plain.peak(masses), mean, *plain.quantile(masses, plain.LEVELS)]
        assert list(star.filter(like="mass_")) == pytest.approx(expected, rel=2e-6)
        kind, log_ages, bounds = plain.plain_ages(masses, star.feh, stages[i], *grid)
        assert star.kind == kind
        assert list(star.filter(like="log_age")) == pytest.approx(log_ages, abs=1e-5)
        ages = np.log10(star.filter(like="age_myr").to_numpy(float)) + 6
        np.testing.assert_allclose(ages, bounds, atol=1e-5, rtol=0)


def test_every_kind_of_age_is_that_of_plain_numpy():
    rng, to_age = np.random.default_rng(0), mass_to_age(None, "initial")
    teff, logg, feh = rng.uniform([4000, 1.5, -2.3], [6500, 4.8, 0.7], (100, 3)).T
    logs = np.sort(rng.normal(rng.uniform(-0.5, 0.6, (100, 1)), 0.07, (100, 250))).astype("f4")
    place = to_age.tracks.place(teff, logg, feh)
    found = map_batches(lambda b: to_age.date(b[0].T, b[1]), (logs, place), rows.STARS_PER_BATCH)
    assert set(found.kind) == set(range(len(KINDS)))
    grid = load_isochrones().feh, to_age.tracks.log_age()
    for i, masses in enumerate(np.exp(logs, dtype=float)):
        kind, log_ages, bounds = plain.plain_ages(masses, feh[i], place.stages[i], *grid)
        assert KINDS[found.kind[i]] == kind
        np.testing.assert_allclose(found.quantiles[:, i], log_ages, atol=1e-5, rtol=0)
        np.testing.assert_allclose(np.log10(found.ages_myr[:, i]) + 6, bounds, atol=1e-5, rtol=0)


def test_results_are_the_same_if_the_user_has_jax_in_double_precision():
    stars = giants(30)
    with jax.enable_x64(True):
        found = estimate_masses(stars)
    pd.testing.assert_frame_equal(found, estimate_masses(stars), check_exact=True)
