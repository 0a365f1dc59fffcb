import os
import re
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import settings
from threadpoolctl import threadpool_limits

from starclock.clocks.lithium.model import analytic_model
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars
from starclock.support.startup import prepare_process

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The slowest go first, so that both workers end together."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests and commands share compiled code here, and not in the user's home."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["XDG_CACHE_HOME"] = str(shared / "cache")
    os.environ["OMP_NUM_THREADS"] = "1"  # each worker has one core
    threadpool_limits(1)
    prepare_process()
    jax.config.update("jax_compilation_cache_dir", os.environ["JAX_COMPILATION_CACHE_DIR"])
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # Warnings are errors in commands and jobs too, but for one that Snakemake causes at its exit.
    os.environ["PYTHONWARNINGS"] = "error,ignore:Implicitly cleaning up:ResourceWarning"


@pytest.fixture(scope="session")
def data():
    """The folder of real data. Once it is named, a missing file fails."""
    folder = os.environ.get("STARCLOCK_DATA")
    if not folder:
        pytest.skip("set STARCLOCK_DATA to the folder of real data")
    return Path(folder).resolve()


@pytest.fixture
def survey():
    """300 simulated stars, a few of them upper limits."""
    rng = np.random.default_rng(7)
    log_age = draw_log_ages("log-age", 300, rng)
    stars = draw_stars(analytic_model(), log_age, rng, detection_limit=0)
    return pd.DataFrame(
        {
            "id": [f"{number:05}" for number in range(300)],
            "teff": stars.teff.astype(int),
            "liew": stars.liew.astype(float).round(1),
            "liew_err": stars.liew_err.astype(float).round(1),
            "liew_is_limit": stars.is_limit,
            "age_myr": 10 ** (log_age - 6),
        }
    )


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the workflow on a config. Returns what it printed, and its jobs by rule."""
    monkeypatch.chdir(tmp_path)

    def run(config, *words, status=0):
        if config is not None:
            Path("config.yaml").write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "starclock", "run", "--cores", "2", *words]
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300
        )
        assert done.returncode == status, done.stdout
        jobs = re.findall(r"^([a-z]+_[a-z]+) +(\d+)$", done.stdout, re.MULTILINE)
        return done.stdout, {rule: int(count) for rule, count in jobs}

    return run
