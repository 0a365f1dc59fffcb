"""CPU seconds to date one star through each interface, beside those to start JAX.

    python benchmarks/startup.py [OTHER_CHECKOUT]

Each is the best of five, taken in turns on one core. Another checkout is timed beside this one.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from timing import pin_to_one_core, run

STAR = {"teff": 5200, "liew": 60, "liew_err": 8}
IN_PYTHON = f"import pandas, starclock; starclock.estimate_ages(pandas.DataFrame([{STAR}]))"
OPTIONS = [f"--{name.replace('_', '-')}={value}" for name, value in STAR.items()]
MORE = ["--prot=9.8", "--feh=0", "--logg=4.55"]
RUNS = {
    "JAX": ["-c", "import jax.numpy as jnp; jnp.ones(3).sum().block_until_ready()"],
    "starclock star": ["-m", "starclock", "star", *OPTIONS],
    "... with all the clocks": ["-m", "starclock", "star", *OPTIONS, *MORE],
    "Python": ["-c", IN_PYTHON],
    "workflow": ["-m", "starclock", "run"],
}

pin_to_one_core()
checkouts, rows = [Path(__file__).parents[1], *map(Path, sys.argv[1:])], []
for checkout in checkouts * 5:
    os.environ["PYTHONPATH"] = str(checkout.resolve() / "src")
    with TemporaryDirectory() as name:
        pd.DataFrame([STAR]).to_csv(Path(name, "star.csv"), index=False)
        Path(name, "config.yaml").write_text("catalogues: {s: {path: star.csv}}")
        used = {n: run(sys.executable, *words, folder=Path(name)) for n, words in RUNS.items()}
    rows.append(pd.Series({n: u.cpu_seconds for n, u in used.items()}, name=checkout.name))
best = pd.DataFrame(rows).groupby(level=0, sort=False).min().T
print(best.join((best / best.loc["JAX"].min()).add_prefix("x JAX, ")).round(2).to_string())
