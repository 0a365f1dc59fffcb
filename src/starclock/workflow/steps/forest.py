"""The steps that make a mass model."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from starclock.clocks.mass.ages import mass_to_age
from starclock.clocks.mass.model import Predictor
from starclock.clocks.mass.training import fit_predictor
from starclock.config import Model
from starclock.pipeline.known_masses import MassTrainingSet
from starclock.stellar_models.mist import TURN_OFF
from starclock.support.archive import load_arrays, save_arrays
from starclock.support.folders import refill
lazy from starclock.report.plots import save
lazy from starclock.report.plots.masses import tests_figure, trends_figure

log = logging.getLogger("starclock")

_PAPER = {"scatter": 0.05, "bias": 0.006, "round_trip_error": 0.025}


def grow(forest: Path, keys: dict[str, Any], subset: int) -> None:
    """Grow and calibrate the forest of one set of features."""
    known = MassTrainingSet(Model.parse(keys))
    predictor = fit_predictor(known.stars, subset, known.forest)
    save_arrays(forest, "forest", {"subset": subset}, predictor.arrays())


def assemble(forests: list[Path], model: Path, folder: Path, keys: dict[str, Any]) -> None:
    """Write the forests as one model, and its results and figure for the test stars."""
    stored = (load_arrays(path, "forest") for path in forests)
    predictors = {header["subset"]: Predictor.of(arrays) for header, arrays in stored}
    whole, tested = MassTrainingSet(Model.parse(keys)).model(predictors)
    with refill(folder) as fresh:
        tested.to_parquet(fresh / "stars.parquet", index=False)
        scores = whole.provenance.get("held_out", {})
        (fresh / "scores.json").write_text(json.dumps(scores, indent=2) + "\n")
        if len(tested):
            save(tests_figure({"Test stars": tested}), fresh / "tests.png")
    whole.save(model)
    log.info("%s: test stars: %s", model, scores)


def experiment(validations: list[Path], mocks: list[Path], folder: Path) -> None:
    """Write the scores and figures of the mock samples beside the paper's numbers."""
    to_age, samples = mass_to_age(None, "initial"), {}
    scores = {"paper, milky-way": _PAPER}
    for validation, mock in zip(validations, mocks, strict=True):
        name = validation.parent.name.removeprefix("mock-")
        samples[name] = pd.read_parquet(validation / "stars.parquet")
        truth = pd.read_parquet(mock).query(f"true_eep >= {TURN_OFF}")[:20_000]
        observed = truth[["true_teff", "true_logg", "true_feh"]].to_numpy().T
        log_age = to_age.median_log_age(truth.true_mass.to_numpy(), *observed)
        error = np.abs(10 ** (log_age - 6) / truth.true_age_myr - 1)
        scores[name] = json.loads((validation / "scores.json").read_text()) | {
            "round_trip_error": round(float(np.median(error)), 4),
            "round_trip_mean_error": round(float(np.mean(error)), 4),
        }
    with refill(folder) as fresh:
        (fresh / "scores.json").write_text(json.dumps(scores, indent=2) + "\n")
        save(tests_figure(samples), fresh / "masses.png")
        save(trends_figure(samples), fresh / "age_abundance.png")
    table = pd.json_normalize(list(scores.values())).set_axis(list(scores))
    log.info("%s", table.T.to_string(na_rep=""))
