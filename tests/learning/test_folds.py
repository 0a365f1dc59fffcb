import numpy as np
import pandas as pd
import pytest
from helpers import paper_with

from starclock.clocks.lithium import training
from starclock.clocks.lithium.clock import LithiumClock
from starclock.clocks.lithium.model import analytic_model
from starclock.clocks.lithium.simulation import draw_stars
from starclock.clocks.tabulated import cross_validation
from starclock.clocks.tabulated.stars import KnownAges
from starclock.inference.age_grid import error_at
from starclock.learning.folds import assign_folds, fit_systematic


def clusters(count=12, size=30):
    group = np.repeat(np.arange(count + 1), size)
    log_age = np.append(9.7, np.linspace(7.1, 9, count))[group]
    stars = draw_stars(analytic_model(), log_age, np.random.default_rng(0))
    return KnownAges(stars, log_age, group, np.ones(len(group)))


def test_folds_hold_whole_groups_and_spread_their_ages():
    known = clusters()
    by_group = pd.Series(assign_folds(known.group, known.log_age, known.weight, 4)).groupby(
        known.group
    )
    assert (by_group.nunique() == 1).all()
    assert by_group.first()[0] == -1
    assert all(
        sorted(by_group.first().to_numpy()[start : start + 4]) == [0, 1, 2, 3]
        for start in (1, 5, 9)
    )


def test_a_trial_has_seen_neither_fold(monkeypatch):
    known, seen = clusters(), []
    fold = assign_folds(known.group, known.log_age, known.weight, 4)
    train = training.train
    monkeypatch.setattr(training, "train", lambda stars, s: seen.append(stars) or train(stars, s))
    trials = cross_validation.try_settings(
        LithiumClock, known, fold, known.group > 0, paper_with(hidden=(8,), epochs=2), (1, 3)
    )
    assert set(seen[0].group) == set(known.group) - set(trials.group)
    assert set(trials.group[trials.serves == 1]) == set(known.group[fold == 3])


def test_the_systematic_error_follows_age():
    rng = np.random.default_rng(0)
    estimate = rng.uniform(6.5, 10, 4000)
    truth = estimate + rng.normal(0, np.hypot(0.06, np.where(estimate < 8.3, 0.08, 0.3)))
    columns = {
        f"log_age_p{p}_stat": estimate + step for p, step in ((16, -0.06), (50, 0), (84, 0.06))
    }
    groups = pd.DataFrame(columns).assign(log_age=truth, has_age=True, trained_on=True)
    young, old = np.interp([7.2, 9.4], *np.transpose(fit_systematic(groups)))
    assert young == pytest.approx(0.09, abs=0.02)
    assert old == pytest.approx(0.3, abs=0.04)


def test_old_groups_that_look_young_widen_only_the_older_side():
    rng = np.random.default_rng(0)
    estimate = np.r_[rng.uniform(6.5, 10, 400), rng.normal(8.8, 0.1, 400)]
    truth = estimate + np.r_[rng.normal(0, 0.1, 400), rng.normal(0.7, 0.1, 400)]
    columns = {f"log_age_p{p}_stat": estimate + (p - 50) / 3400 for p in (16, 50, 84)}
    groups = pd.DataFrame(columns).assign(log_age=truth, has_age=True)
    found = fit_systematic(groups.assign(trained_on=np.arange(800) < 400))
    younger, older = error_at(found, np.array([7.0, 8.7]))
    assert older[0] < 0.13
    assert younger[1] < 0.2 < 0.65 < older[1]
