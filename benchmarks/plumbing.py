"""What starclock does itself beside a library's way of doing it, on one core.

    python benchmarks/plumbing.py

Ours is kept only where the library is clearly worse. Joins and repeats are in joins.py.
"""

import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import jax
import jax.numpy as jnp
import numpy as np
import pyarrow as pa
from timing import best_seconds, pin_to_one_core, run, simulated_stars

from starclock.catalogues.database import scratch_database
from starclock.catalogues.schema import encode
from starclock.clocks.lithium.likelihood import LithiumLikelihood
from starclock.clocks.lithium.model import load_model
from starclock.clocks.lithium.stars import Stars
from starclock.inference import normal
from starclock.inference.groups import GroupPosteriors
from starclock.inference.stars import StarPosteriors
from starclock.pipeline.members import EVERY_GROUP, Census, Members

LIBRARY = {
    "pdf": lambda z: jnp.exp(-0.5 * jnp.minimum(z * z, 150)) * (2 * np.pi) ** -0.5,
    "cdf": lambda z, _: 0.5 * jax.lax.erfc(z * -(0.5**0.5)),
    "inverse_root": jax.lax.rsqrt,
    "log": lambda x: jnp.log(jnp.maximum(x, 1e-38)),
}


def kernels() -> None:
    """Each function where it matters most, in turns, since the machine's speed drifts."""
    likelihood = LithiumLikelihood(model := load_model("ann"))
    stars = simulated_stars(model, 200_000)
    date, in_groups = StarPosteriors(likelihood).date, GroupPosteriors(likelihood).date
    work = {
        "pdf": partial(date, Stars.of(*stars[:3], teff_err=80)),
        "inverse_root": partial(date, Stars.of(*stars[:3], teff_err=80)),
        "cdf": partial(date, Stars.of(*stars[:3], is_limit=True, teff_err=80)),
        "log": partial(in_groups, stars, np.arange(200_000) // 200),
    }
    for name, action in work.items():
        seconds = []
        for function in [getattr(normal, name), LIBRARY[name]] * 3:
            jax.clear_caches()
            # With a default device, no kernel comes from the disk.
            with patch.object(normal, name, function), jax.default_device(jax.devices()[0]):
                seconds.append(best_seconds(action, 5))
        print(f"{name}: the kernel with JAX's takes {min(seconds[1::2]) / min(seconds[::2]):.2f}x")


def sorting_members(rows: int = 10_000_000) -> None:
    """Numbering groups, setting their shuffled stars aside, and reading them back by group."""
    rng, batches = np.random.default_rng(0), []
    names = list(map(str, range(rows // 200)))
    for start in range(0, rows, 250_000):
        measured = dict(zip("abc", rng.random((3, 250_000)), strict=True))
        group = encode(rng.integers(len(names), size=250_000), names)
        status, ids = encode(np.zeros(250_000), ["ok"]), np.arange(start, start + 250_000)
        batches.append(
            pa.table({"group": group, "status": status, "id": ids.astype(str), **measured})
        )
    with TemporaryDirectory() as folder:
        start = time.process_time()
        members = Members(batches, ["id", *"abc"], Path(folder, "members"), EVERY_GROUP)
        for chunk in members.chunks():
            members.read(chunk)
        middle = time.process_time()
        with scratch_database(Path(folder, "sorted")) as database:
            census = Census()
            numbered = (
                t.select(["id", *"abc"]).add_column(0, "n", [census.count(t)]) for t in batches
            )
            database.load("stars", numbered)
            database.run("create table sorted as from stars order by n")
            for chunk in census.chunks():
                query = f"from sorted where n >= {chunk.start} and n < {chunk.stop}"
                database.run(query).to_arrow_table()
        theirs = time.process_time() - middle
    print(f"{rows:,} members: ours {middle - start:.1f} s, DuckDB {theirs:.1f} s")


def imports() -> None:
    """What a short command would pay for SciPy's normal integral, and groups do for its spline."""
    for before, module in [("jax", "scipy.special"), ("jax, scipy.sparse", "scipy.interpolate")]:
        without, with_it = (
            min(run(sys.executable, "-c", f"import {names}").cpu_seconds for _ in range(7))
            for names in (before, f"{before}, {module}")
        )
        print(f"importing {module}: {with_it - without:.2f} s")


if __name__ == "__main__":
    pin_to_one_core()
    for measure in (kernels, sorting_members, imports):
        measure()
