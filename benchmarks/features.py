"""CPU seconds of each feature through each interface, start-up included, on simulated stars.

    python benchmarks/features.py [--rows N ...] [--only FEATURE ...]

The stars are the demo's survey, which the kernel was not tuned on: mostly old, with some limits.
"""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from astropy.table import Table
from surveys import write_repeated
from timing import Usage, run, starclock

from starclock.config import Simulation
from starclock.pipeline.simulation import simulate

FEATURES = {
    "lithium": {},
    "rotation": {"path": "clocks.parquet", "clocks": "rotation"},
    "isochrones": {"path": "clocks.parquet", "clocks": "isochrone"},
    "all clocks": {"path": "clocks.parquet", "clocks": "all"},
    "population": {"path": "clocks.parquet", "clocks": "all", "prior": "population"},
    "limits": {"columns": {"liew_is_limit": "always"}},
    "Teff errors": {"columns": {"teff_err": "eighty"}},
    "groups": {"group_by": "cluster"},
    "join": {"path": "teff.parquet", "join": [{"path": "survey.parquet"}]},
    "masses": {"path": "giants.parquet", "clocks": "mass"},
    "CSV": {"path": "survey.csv", "exports": ["csv"]},
    "FITS": {"path": "survey.fits", "exports": ["fits"]},
    "ECSV": {"path": "survey.ecsv", "exports": ["ecsv"]},
    "VOTable": {"path": "survey.vot"},
    "report": {},
    "training": {},
}
ROWS_TAKEN = {"VOTable": range(100_001), "training": range(100, 1_000_001)}
IN_PYTHON = """
import json, sys, starclock
options = json.loads(sys.argv[1])
path = options.pop("path")
options.pop("exports", None)
if path.endswith("parquet"):
    from pyarrow.parquet import read_table
    table = read_table(path)
elif path.endswith("csv"):
    from pandas import read_csv
    table = read_csv(path, comment="#")
else:
    from astropy.table import Table
    table = Table.read(path)
estimate = starclock.estimate_ages
if options.get("clocks") == "mass" and options.pop("clocks"):
    estimate = starclock.estimate_masses
estimate(table, **options)
"""


def write_inputs(folder: Path, rows: int, paths: set[str]) -> None:
    """The survey, with groups of 200 stars of like age, in each form that `paths` names."""
    rng, survey = (
        np.random.default_rng(rows),
        pa.concat_tables(simulate(Simulation(rows=rows, seed=rows))),
    )
    rank = np.argsort(np.argsort(survey["true_age_myr"]))
    more = {
        "always": np.ones(rows, bool),
        "eighty": np.full(rows, 80, "f4"),
        "cluster": rank // 200,
    }
    pq.write_table(
        pa.table({**dict(zip(survey.column_names, survey.columns, strict=True)), **more}),
        folder / "survey.parquet",
    )
    if "teff.parquet" in paths:
        pq.write_table(
            survey.select(["id", "teff"]).take(rng.permutation(rows)), folder / "teff.parquet"
        )
    if "clocks.parquet" in paths:
        write_repeated(folder / "clocks.parquet", rows)
    if "giants.parquet" in paths:
        values = rng.normal(
            [4700, 2.6, -0.1, 0.06, -0.25], [60, 0.12, 0.1, 0.02, 0.06], (rows, 5)
        ).T
        pq.write_table(
            pa.table(list(values), ["teff", "logg", "feh", "alpha_m", "c_n"]),
            folder / "giants.parquet",
        )
    for name in paths & {"survey.csv", "survey.ecsv"}:
        with (folder / name).open("wb") as file:
            if name.endswith("ecsv"):
                types = ("string", "float32", "float32", "float32", "string", "float64")
                about = [
                    {"name": n, "datatype": t}
                    for n, t in zip(survey.column_names, types, strict=True)
                ]
                file.write(f"# %ECSV 1.0\n# ---\n# delimiter: ','\n# datatype: {about}\n".encode())
            pyarrow.csv.write_csv(survey, file)
    for name in paths & {"survey.fits", "survey.vot"}:
        table = Table(
            {n: np.array(survey[n], "S18" if n == "id" else None) for n in survey.column_names}
        )
        table.write(folder / name, format="votable" if name.endswith("vot") else "fits")


def command_words(options: dict) -> list[str]:
    is_mass = options.get("clocks") == "mass"
    words = ["masses" if is_mass else "ages", options["path"]]
    words += [f"--{key}={options[key]}" for key in {"clocks", "prior"} & {*options} if not is_mass]
    words += ["-o", f"out.{options.get('exports', ['parquet'])[0]}"]
    words += [f"--column={field}={name}" for field, name in options.get("columns", {}).items()]
    words += [f"--join={join['path']}" for join in options.get("join", [])]
    return words + (
        [f"--group-by={options['group_by']}", "--groups-out=groups.parquet"]
        if "group_by" in options
        else []
    )


def measure(folder: Path, name: str, options: dict) -> list[Usage]:
    """Through the workflow, the command and Python. Only the first trains, or reports."""
    config: dict = {"catalogues": {"s": options}}
    if name == "training":
        config = {
            "models": {"m": {"table": options["path"], "columns": {"age_myr": "true_age_myr"}}}
        }
    (folder / "config.yaml").write_text(json.dumps(config))
    shutil.rmtree(folder / "results", ignore_errors=True)
    workflow = ["run", "--cores", str(len(os.sched_getaffinity(0)))]
    used = starclock(*workflow, folder=folder)
    if name == "training":
        return [used]
    if name == "report":
        (folder / "results/report.html").unlink()
        return [starclock(*workflow, folder=folder)]
    return [
        used,
        starclock(*command_words(options), folder=folder),
        run(sys.executable, "-c", IN_PYTHON, json.dumps(options), folder=folder),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1, 10_000, 10_000_000])
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=list(FEATURES))
    arguments = parser.parse_args()
    print("| Feature | Rows | Workflow / command / Python (s) | The same in MB |")
    for rows in arguments.rows:
        names = [n for n in arguments.only if rows in ROWS_TAKEN.get(n, [rows])]
        options = {name: {"path": "survey.parquet"} | FEATURES[name] for name in names}
        with TemporaryDirectory() as folder:
            write_inputs(Path(folder), rows, {each["path"] for each in options.values()})
            for name in names:
                used = measure(Path(folder), name, options[name])
                seconds = " / ".join(f"{usage.cpu_seconds:.1f}" for usage in used)
                memory = " / ".join(f"{usage.peak_mb:.0f}" for usage in used)
                print("|", " | ".join([name, f"{rows:,}", seconds, memory]), "|", flush=True)


if __name__ == "__main__":
    main()
