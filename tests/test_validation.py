import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from starclock.pipeline.known_ages import group_key
from starclock.clocks.lithium import validation
from starclock.clocks.lithium.examples import Calibration
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.settings import TrainSettings
from starclock.clocks.lithium.simulation import draw_stars


def clusters(count=12, size=30):
    group = np.repeat(np.arange(count + 1), size)
    log_age = np.append(9.7, np.linspace(7.1, 9, count))[group]
    stars = draw_stars(analytic_model(), log_age, np.random.default_rng(0))
    return Calibration(stars, log_age, group, np.ones(len(group)))


@pytest.mark.parametrize(
    "names",
    [
        ("NGC 2516", "NGC_2516", "ngc2516"),
        ("gamma2_Vel", "Gamma_Vel_A"),
        ("mine", "M 45", "Melotte 22"),
    ],
)
def test_a_group_has_one_key_under_all_its_names(names):
    assert len({group_key(name, {"M45": "Pleiades", "mine": "Pleiades"}) for name in names}) == 1
    assert group_key("NGC 2451A", {}) != group_key("NGC 2451B", {})


def test_folds_hold_whole_groups_and_spread_their_ages():
    known = clusters()
    by_group = pd.Series(validation.assign_folds(known, 4)).groupby(known.group)
    assert (by_group.nunique() == 1).all()
    assert by_group.first()[0] == -1
    assert all(
        sorted(by_group.first().to_numpy()[start : start + 4]) == [0, 1, 2, 3]
        for start in (1, 5, 9)
    )


def test_a_trial_has_seen_neither_fold(monkeypatch):
    known, seen = clusters(), []
    fold = validation.assign_folds(known, 4)
    train = validation.train
    monkeypatch.setattr(validation, "train", lambda stars, s: seen.append(stars) or train(stars, s))
    trials = validation.try_settings(
        known, fold, known.group > 0, TrainSettings(hidden=(8,), epochs=2), (1, 3)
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
    young, old = np.interp([7.2, 9.4], *np.transpose(validation.fit_systematic(groups)))
    assert young == pytest.approx(0.09, abs=0.02)
    assert old == pytest.approx(0.3, abs=0.04)


def test_search_and_validation_in_the_workflow(run):
    known = clusters()
    columns = {"teff": known.stars.teff, "liew": known.stars.liew, "liew_err": known.stars.liew_err}
    table = pd.DataFrame(columns).assign(
        age_myr=10 ** (known.log_age - 6), prot=np.arange(len(known.group)) % 7
    )
    table.assign(group=[f"=cluster {n}" if n else "" for n in known.group]).to_csv("known.csv")
    model = {
        "table": "known.csv",
        "hidden": [32, 32],
        "dropout": 0.01,
        "learning_rate": 0.005,
        "draws": 20,
    }
    model |= {"folds": 3, "inputs": ["prot"], "search": {"epochs": [1, 120]}}
    _, jobs = run({"models": {"m": model}})
    assert (jobs["try_settings"], jobs["hold_out"]) == (2, 3)

    trained, folder = load_model("results/models/m"), Path("results/models/m/validation")
    assert trained.provenance["training"]["epochs"] == 120
    assert trained.provenance["systematic"].startswith("Measured")
    assert list(pd.read_csv(folder / "search.csv").folds_that_chose_it) == [0, 3]
    groups, scores = (
        pd.read_csv(folder / "groups.csv"),
        json.loads((folder / "scores.json").read_text()),
    )
    assert sorted(groups.group) == sorted(f"'=cluster {n}" for n in range(1, 13))
    ours, analytic = scores["groups"]["benchmark"].values()
    assert analytic["median_error"] < 0.1
    assert ours["median_error"] < 0.2
    assert 0.55 < scores["stars"]["model"]["in_68%_band"] < 0.8
    assert scores["inputs"]["prot"]["with"]["stars"] == 360
    assert len(list(folder.glob("*.png"))) == 4


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"folds": 4}, "4 folds need as many groups"),
        ({"search": {"dropout": [0.1]}}, "a search needs folds"),
        ({"folds": 3, "search": {"dropuot": [0.1]}}, "did you mean 'dropout'"),
        ({"inputs": ["prot"]}, "the input prot needs"),
    ],
)
def test_a_bad_model_stops_the_run_at_once(run, survey, model, cause):
    survey.to_csv("known.csv")
    assert cause in run({"models": {"m": {"table": "known.csv", **model}}}, status=1)[0]
