import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.simulation import draw_stars
from starclock.clocks.tabulated.stars import KnownAges


def clusters(count=12, size=30):
    group = np.repeat(np.arange(count + 1), size)
    log_age = np.append(9.7, np.linspace(7.1, 9, count))[group]
    stars = draw_stars(analytic_model(), log_age, np.random.default_rng(0))
    return KnownAges(stars, log_age, group, np.ones(len(group)))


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
        "recipe": "paper",
        "dropout": 0.01,
        "learning_rate": 0.005,
        "draws": 20,
    }
    model |= {"folds": 3, "inputs": ["prot"], "search": {"epochs": [1, 120]}}
    _, jobs = run({"models": {"m": model}})
    assert (jobs["try_settings"], jobs["hold_out"]) == (2, 3)
    assert "JAX may use: cpu" in Path("results/logs/hold_out/m/0.log").read_text()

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
