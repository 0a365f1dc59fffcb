"""The steps of the mass clock. None imports JAX."""

import json
import logging
from pathlib import Path

import numpy as np
import pandas as pd

from starclock.archive import FORMAT_VERSION, load_arrays, save_arrays
from starclock.config import MassModelSettings
from starclock.files import atomic
from starclock.mass_training import MassTrainingSet
from starclock.masses.ages import MassToAge
from starclock.masses.clock import MassClock
from starclock.masses.isochrones import TURN_OFF, load_isochrones
from starclock.masses.model import Predictor, load_mass_model
from starclock.masses.training import fit_predictor
from starclock.tally import write_tallied
from starclock.weighing import provenance, weigh_stars
from starclock.workflow.inputs import Rows, open_stars
from starclock.workflow.seals import seal

log = logging.getLogger("starclock")

_PAPER = {"scatter": 0.05, "bias": 0.006, "round_trip_error": 0.025}


def _stars(settings: MassModelSettings) -> MassTrainingSet:
    return MassTrainingSet(Path(settings.table).expanduser(), settings)


def grow(forest: Path, settings: MassModelSettings, subset: int) -> None:
    """Grow and calibrate the forest of one set of features."""
    known = _stars(settings)
    header = {"format_version": FORMAT_VERSION, "kind": "forest", "subset": subset}
    save_arrays(forest, header, fit_predictor(known.stars, subset, known.forest).arrays())


def assemble(forests: list[Path], model: Path, folder: Path, settings: MassModelSettings) -> None:
    """Write the forests as one model, and its results and figure for the test stars."""
    from starclock.plots import save
    from starclock.plots.masses import tests_figure

    stored = (load_arrays(path, "forest") for path in forests)
    whole, tested = _stars(settings).model(
        {h["subset"]: Predictor.of(arrays) for h, arrays in stored}
    )
    with atomic(folder) as partial:
        partial.mkdir()
        tested.to_parquet(partial / "stars.parquet", index=False)
        scores = whole.provenance.get("held_out", {})
        (partial / "scores.json").write_text(json.dumps(scores, indent=2) + "\n")
        if len(tested):
            save(tests_figure({"Test stars": tested}), partial / "tests.png")
    whole.save(model)
    log.info("%s: test stars: %s", model, scores)


def masses(
    stars: Path | Rows,
    masses: Path,
    model: str,
    isochrones: str | None,
    trained: Path | None = None,
) -> None:
    """Weigh and date one shard. `trained` is the model's file, if this run made it."""
    batches, origin = open_stars(stars)
    clock = MassClock(load_mass_model(trained or model), load_isochrones(isochrones))
    about = provenance(model, clock.model, isochrones) | origin
    write_tallied(masses, weigh_stars(batches, clock), about)
    seal(masses)


def experiment(validations: list[Path], mocks: list[Path], folder: Path) -> None:
    """Write the scores and figures of the mock samples beside the paper's numbers."""
    from starclock.plots import save
    from starclock.plots.masses import tests_figure, trends_figure

    to_age, samples, scores = (
        MassToAge(load_isochrones(), "initial"),
        {},
        {"paper, milky-way": _PAPER},
    )
    for validation, mock in zip(validations, mocks, strict=True):
        name = validation.parent.name.removeprefix("mock-")
        samples[name] = pd.read_parquet(validation / "stars.parquet")
        truth = pd.read_parquet(mock).query(f"true_eep >= {TURN_OFF}")[:20_000]
        masses = np.repeat(truth[["true_mass"]].to_numpy(), 25, axis=1)
        log_ages, _ = to_age.log_ages(
            masses, *truth[["true_teff", "true_logg", "true_feh"]].to_numpy().T
        )
        error = np.abs(10 ** (np.median(log_ages, axis=1) - 6) / truth.true_age_myr - 1)
        scores[name] = json.loads((validation / "scores.json").read_text()) | {
            "round_trip_error": round(float(np.median(error)), 4),
            "round_trip_mean_error": round(float(np.mean(error)), 4),
        }
    with atomic(folder) as partial:
        partial.mkdir()
        (partial / "scores.json").write_text(json.dumps(scores, indent=2) + "\n")
        save(tests_figure(samples), partial / "masses.png")
        save(trends_figure(samples), partial / "age_abundance.png")
    log.info(
        "%s", pd.json_normalize(list(scores.values())).set_axis(list(scores)).T.to_string(na_rep="")
    )
