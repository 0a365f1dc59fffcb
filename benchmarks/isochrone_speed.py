"""The isochrone clock from Parquet to Parquet on one core, on simulated stars.

python benchmarks/isochrone_speed.py [PYTHON]

PYTHON is an interpreter that has astro-nest and matplotlib, to time NEST beside it.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from baseline import NumpyClock
from timing import best_seconds, pin_to_one_core, simulated_stars, starclock

from starclock.clocks.isochrone.clock import IsochroneClock
from starclock.clocks.lithium.model import analytic_model

STARS = 1_000_000
NEST = """
import time, numpy as np, NEST
model, rng = NEST.AgeModel("BaSTI"), np.random.default_rng(0)
for count in (10, 500):
    start, one = time.process_time(), np.ones(count)
    model.ages_prediction(
        0 * one, rng.uniform(3, 4.5, count), rng.uniform(0.7, 0.9, count),
        emet=0.1 * one, emag=0.04 * one, ecol=0.02 * one, n=1000,
    )
print(f"NEST, 1000 draws: {(time.process_time() - start) / count * 1e6:.0f} µs a star")
"""

pin_to_one_core()
rng = np.random.default_rng(0)
stars = pd.DataFrame(
    IsochroneClock.draw({"log_age": np.log10(rng.uniform(1e6, 1.2e10, STARS))}, rng)
)
bright = stars.query("teff > 5300").sample(STARS, replace=True, random_state=0)
tables = {
    "Ks": stars.drop(columns=["logg", "logg_err"]),
    "log g": stars.drop(columns=["parallax", "parallax_err"]),
    "both, over 5300 K": bright,
}
with TemporaryDirectory() as name:
    table, words = Path(name, "in.parquet"), ["-o", f"{name}/out.parquet", "--clocks", "isochrone"]
    for label, each in tables.items():
        each[:5000].to_parquet(table, index=False)
        starclock("ages", table, *words)  # which compiles
        each.to_parquet(table, index=False)
        seconds, peak = starclock("ages", table, *words)
        print(f"{label}: {seconds / STARS * 1e6:.1f} µs a star, {peak:.0f} MB", flush=True)
plain, some = NumpyClock(analytic_model()), simulated_stars(analytic_model(), 30_000)
seconds = best_seconds(lambda: plain.date(some))
print(f"lithium in plain NumPy: {seconds / 30_000 * 1e6:.1f} µs a star", flush=True)
for python in sys.argv[1:]:
    subprocess.run([python, "-c", NEST], check=True)
