import numpy as np
import pandas as pd
import pytest
from helpers import model_with, paper_with
from scipy.stats import truncnorm

from starclock.clocks.lithium.stars import Stars
from starclock.clocks.lithium.training import train
from starclock.clocks.tabulated.examples import examples_of
from starclock.clocks.tabulated.stars import KnownAges, Origins
from starclock.config import Model
from starclock.learning.ages import NODES, likely_ages
from starclock.pipeline.known_ages import read_training_set

COUNT = 3000
NONE = np.full(COUNT, np.nan)


def learnt(liew, age_myr, bounds=(NONE, NONE), source=0, limit=np.nan, **settings):
    """The mean and the scatter at 2 and 8 Gyr."""
    stars = Stars.of(np.random.default_rng(2).uniform(4000, 6000, COUNT), liew, 1)
    origins = Origins(np.c_[age_myr, *bounds], np.full(COUNT, source), np.full(COUNT, limit))
    known = KnownAges.of(stars, np.log10(np.nan_to_num(age_myr, nan=5000)) + 6)
    settings = paper_with(
        hidden=(32, 32), learning_rate=3e-3, dropout=0, anchor=0, epochs=80, **settings
    )
    network = model_with(train(known._replace(origins=origins), settings)[0], 0)
    found = network(np.array([[5000, 9.3], [5000, 9.9]]))
    return found.mean, found.scatter


def test_ages_are_the_quantiles_of_a_gaussian_within_the_range():
    given = np.array([[3000, 2000, 4000], [500, np.nan, np.nan], [np.nan] * 3, [15e3, 6e3, 19e3]])
    bounded, exact, unknown, too_old = likely_ages(*given.T)
    shares = (np.arange(NODES) + 0.5) / NODES
    np.testing.assert_allclose(bounded, truncnorm.ppf(shares, -2.999, 9.6, 3000, 1000), rtol=1e-3)
    assert (exact == 500).all()
    np.testing.assert_allclose(unknown, 10_000 * shares)
    assert 1 < too_old.min() < 6000 < too_old.max() < 10**4.1


def test_uncertain_and_unknown_ages_do_not_pass_for_scatter():
    rng = np.random.default_rng(0)
    given, kind = rng.uniform(2000, 8000, COUNT), np.arange(COUNT) % 3
    true = np.choose(kind, [given, given * rng.normal(1, 0.25, COUNT), rng.uniform(0, 1e4, COUNT)])
    liew = rng.normal(400 - 0.03 * true, 20)
    _, blurred = learnt(liew, np.where(kind == 2, 5000, given))
    bounds = [np.where(kind == 1, given * factor, np.nan) for factor in (0.75, 1.25)]
    mean, scatter = learnt(liew, np.where(kind == 2, np.nan, given), bounds)
    assert mean == pytest.approx([340, 162], abs=15)
    assert scatter.mean() == pytest.approx(20, abs=5)
    assert blurred.mean() > 30


def test_a_table_of_detections_gives_the_mean_of_all_stars():
    rng = np.random.default_rng(0)
    liew, age = rng.normal(100, 30, 3 * COUNT), rng.uniform(1000, 10_000, COUNT)
    detected = liew[liew > 90][:COUNT]
    mean, scatter = learnt(detected, age, limit=90.0)
    assert detected.mean() > 115
    assert (mean.mean(), scatter.mean()) == pytest.approx((100, 30), abs=6)


def test_zero_points_do_not_pass_for_scatter():
    rng = np.random.default_rng(0)
    source, age = 1 + np.arange(COUNT) % 2, rng.uniform(1000, 10_000, COUNT)
    mean, scatter = learnt(rng.normal(70 + 20 * source, 6), age, source=source, zero_point_error=10)
    assert mean.mean() == pytest.approx(100, abs=6)
    assert scatter.mean() == pytest.approx(6, abs=1.5)


def test_a_table_gives_bounds_sources_and_abundances(tmp_path):
    rows = [
        {"age_myr": 3000, "age_myr_lo": 2000, "age_myr_hi": 4000, "source": "A"},
        {"age_myr": 5000, "source": "A"},
        {"source": "B", "liew": None, "a_li": 2.0},
        {"age_myr": 100, "age_myr_lo": 50, "age_myr_hi": 150, "group": "G"},
        {"age_myr": 2000, "age_origin": "rotation (a paper)"},
        {"age_myr": 3000, "age_myr_lo": 3500, "age_myr_hi": 4000},
        {"group": "H"},
    ]
    table = pd.DataFrame([{"teff": 5000, "liew": 50} | row for row in rows] * 20)
    table.assign(prot=np.arange(140) + 1).to_csv(path := tmp_path / "stars.csv", index=False)
    model = Model.parse({"table": str(path), "nominal_age_myr": 5000, "inputs": ["prot"]})
    stars = read_training_set(model)
    assert stars.tables[0]["dropped"] == {"invalid_age_bounds": 20, "no_valid_age": 20}
    assert stars.frame.prot[:5].isna().tolist() == [False, False, False, False, True]
    assert set(stars.folds(4)[::5]) == {0, 1, 2, 3}
    first = examples_of(stars.known, model.training, lambda s: s.teff)[0].take(slice(5))
    assert first.age_steps.any(1).tolist() == [True, True, True, False, False]
    assert first.source[0] == first.source[1] != first.source[2]
    assert first.age_error[3] > 0.2 > first.age_error[4]
