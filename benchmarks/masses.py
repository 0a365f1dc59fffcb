"""The mass clock's accuracy on seismic stars, and its cost, beside the `prfr` package's.

    python benchmarks/masses.py DATA [--prfr PYTHON]

DATA holds the seismic tables. PYTHON is an interpreter that has prfr 0.2.4, which needs Python 3.10
and scikit-learn 1.2. Both get the same splits, and are scored by the same code.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import pin_to_one_core, run

from starclock import estimate_masses, fit_masses
from starclock.clocks.mass.disk import draw_disk
from starclock.clocks.mass.samples import mode, share_below
from starclock.clocks.mass.settings import DiskSettings, ForestSettings
from starclock.clocks.mass.training import TEST, split
from starclock.stellar_models.mist import load_isochrones

WORKER = Path(__file__).with_name("forest_worker.py")
TABLES = {
    "apokasc3": ("teff", "logg_seis", "feh", "alpha_fe", "c_n"),
    "apokasc2_dr17": ("teff", "logg", "feh", "alpha_m", "c_n"),
}


def score(python: str, stars: pd.DataFrame, features: tuple[str, ...], part: np.ndarray) -> dict:
    """Fit, calibrate and predict in a process of its own."""
    errors = stars.reindex(columns=[f"e_{name}" for name in features])
    arrays = {"values": stars[list(features)], "errors": errors.fillna(errors.median()).fillna(0)}
    with TemporaryDirectory() as folder:
        task, result = Path(folder, "task.npz"), Path(folder, "result.npz")
        np.savez(task, mass=stars.mass, mass_err=stars.e_mass, part=part, **arrays)
        usage = run(
            python, WORKER, "starclock" if python == sys.executable else "prfr", task, result
        )
        found = dict(np.load(result))
    samples, tested = np.sort(found.pop("samples")), stars[part == TEST]
    pit = share_below(samples, tested.mass.to_numpy())
    return {
        "scatter": np.std(mode(samples) - tested.get("true_mass", tested.mass)),
        "68%": np.mean(np.abs(pit - 0.5) <= 0.34),
        "95%": np.mean(np.abs(pit - 0.5) <= 0.475),
        **{key: float(value) for key, value in found.items()},
        "MB": usage.peak_mb,
    }


def age_scores(found: pd.DataFrame, known: pd.DataFrame) -> dict:
    """Against seismic masses and ages, for the stars that have both and get an age."""
    both = found.log_age_p50.notna() & (known.age < 13.8) & known.mass.notna()
    found, known = found[both], known[both]
    log_age = np.log10(known.age) + 9
    return {
        "stars": both.sum(),
        "outside_training": found.outside_training.mean(),
        "mass scatter": (found.mass_mode - known.mass).std(),
        "mass bias": (found.mass_mode - known.mass).mean(),
        "mass 68%": known.mass.between(found.mass_p16, found.mass_p84).mean(),
        "age scatter (Gyr)": (10 ** (found.log_age_p50 - 9) - known.age).std(),
        "age scatter (dex)": (found.log_age_p50 - log_age).std(),
        "age bias (dex)": (found.log_age_p50 - log_age).mean(),
        "age 68%": log_age.between(found.log_age_p16, found.log_age_p84).mean(),
        "age 90%": log_age.between(found.log_age_p05, found.log_age_p95).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--prfr", help="a Python that has prfr")
    arguments = parser.parse_args()
    pin_to_one_core()
    pythons = {"starclock": sys.executable} | ({"prfr": arguments.prfr} if arguments.prfr else {})
    tables = {
        name: pd.read_parquet(arguments.data / f"{name}.parquet") for name in (*TABLES, "apok2")
    }

    rows = {}
    for name, features in TABLES.items():
        splits = [
            split(len(tables[name]), ForestSettings(features=features, seed=s)) for s in range(5)
        ]
        for who, python in pythons.items():
            rows[name, who] = pd.DataFrame(
                score(python, tables[name], features, p) for p in splits
            ).mean()
    mock = pd.DataFrame(
        draw_disk(71_429, DiskSettings(), load_isochrones(), np.random.default_rng(0))
    )
    features = ("teff", "logg", "feh", "mg_fe")
    for who, python in pythons.items():
        part = split(len(mock), ForestSettings(features=features))
        rows["mock, 50,000 x 4", who] = pd.Series(score(python, mock, features, part))
    print(pd.DataFrame(rows).T.round(3).to_string())

    known, features, results = tables["apokasc2_dr17"], TABLES["apokasc2_dr17"], []
    with TemporaryDirectory() as folder:
        for seed in range(5):
            fit_masses(known, path := Path(folder, f"{seed}.npz"), features=features, seed=seed)
            tested = known[split(len(known), ForestSettings(features=features, seed=seed)) == TEST]
            results.append(age_scores(estimate_masses(tested, path), tested))
    start, found = time.process_time(), estimate_masses(tables["apok2"])
    print(f"\nestimate_masses on apok2: {time.process_time() - start:.1f} s")
    ages = {
        "apokasc2_dr17, held out": pd.DataFrame(results).mean(),
        "apok2": age_scores(found, tables["apok2"]),
    }
    print(pd.DataFrame(ages).round(3).to_string())


if __name__ == "__main__":
    main()
