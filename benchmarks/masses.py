"""The mass clock's accuracy on seismic stars, and its cost, beside the `prfr` package's.

    python benchmarks/masses.py DATA [--prfr PYTHON]
    python benchmarks/masses.py DATA --giants
    python benchmarks/masses.py DATA --speed

DATA holds the seismic tables. PYTHON is an interpreter that has prfr 0.2.4, which needs Python 3.10
and scikit-learn 1.2. Both get the same splits, and are scored by the same code. With `--giants` it
scores the bundled model instead, and measures the numbers that it takes from other stars. With
`--speed` it times `starclock masses` from Parquet to Parquet, beside plain NumPy.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import jax.numpy as jnp
import numpy as np
import pandas as pd
from baseline import NumpyClock
from giants import report
from mass_kernel import simulated_giants
from timing import best_seconds, pin_to_one_core, run, simulated_stars, starclock

from starclock import fit_masses
from starclock.clocks.lithium.model import analytic_model
from starclock.clocks.mass.disk import draw_disk
from starclock.clocks.mass.levels import share_below
from starclock.clocks.mass.model import load_mass_model
from starclock.clocks.mass.samples import mode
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
        "scatter": np.std(
            np.asarray(mode(jnp.asarray(samples.T))) - tested.get("true_mass", tested.mass)
        ),
        "68%": np.mean(np.abs(pit - 0.5) <= 0.34),
        "95%": np.mean(np.abs(pit - 0.5) <= 0.475),
        **{key: float(value) for key, value in found.items()},
        "MB": usage.peak_mb,
    }


def speed(data: Path, folder: Path) -> None:
    """Print the cost of masses with ages, less that of a run on one star: the best of three."""
    known, features = pd.read_parquet(data / "apokasc3.parquet"), TABLES["apokasc3"]
    fit_masses(known, folder / "plain.npz", features=features)
    fit_masses(known, folder / "shap.npz", features=features, shap=True)
    runs = {
        "giants": ("giants", 500_000),
        "APOKASC-3": (folder / "plain.npz", 500_000),
        "APOKASC-3 with SHAP": (folder / "shap.npz", 60_000),
    }
    plain, some, rows = NumpyClock(analytic_model()), simulated_stars(analytic_model(), 30_000), {}
    for name, (path, count) in runs.items():
        model = load_mass_model(path)
        columns = [*model.settings.features, *model.context]
        stars = pd.DataFrame(simulated_giants(model, count), columns=columns)
        stars[:1].to_parquet(folder / "one.parquet")
        stars.to_parquet(folder / "all.parquet")
        words, tries = ("--model", path, "-o", "out.parquet"), []
        for _ in range(3):  # the first compiles
            one, whole = (
                starclock("masses", f"{table}.parquet", *words, folder=folder)
                for table in ("one", "all")
            )
            yardstick = best_seconds(lambda: plain.date(some), repeats=1) / 30_000
            tries.append((one.cpu_seconds, *whole, yardstick))
        start_up, seconds, peak_mb, yardstick = np.min(tries, axis=0)
        rows[name] = {
            "µs a star": (seconds - start_up) / count * 1e6,
            "plain NumPy": yardstick * 1e6,
            "one star (s)": start_up,
            "MB": peak_mb,
        }
    print(pd.DataFrame(rows).T.round(1).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--prfr", help="a Python that has prfr")
    parser.add_argument("--giants", action="store_true", help="score the bundled model")
    parser.add_argument("--speed", action="store_true", help="time the command")
    arguments = parser.parse_args()
    pin_to_one_core()
    if arguments.giants:
        report(arguments.data)
        return
    if arguments.speed:
        with TemporaryDirectory() as folder:
            speed(arguments.data, Path(folder))
        return
    pythons = {"starclock": sys.executable} | ({"prfr": arguments.prfr} if arguments.prfr else {})
    tables = {name: pd.read_parquet(arguments.data / f"{name}.parquet") for name in TABLES}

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


if __name__ == "__main__":
    main()
