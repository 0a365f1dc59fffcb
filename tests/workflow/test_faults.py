"""Nothing half written can be read as a result, and the next run mends what went wrong."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from starclock import estimate_ages

CONFIG = {"catalogues": {"s": {"path": "s.parquet"}}, "shard_rows": 150}


DATASET = "results/s/ages"


def assert_finished(survey):
    columns = ["id", "status", "log_age_p50"]
    assert pd.read_parquet(DATASET).log_age_p50.count() > 290
    pd.testing.assert_frame_equal(
        pd.read_parquet(DATASET)[columns], estimate_ages(survey)[columns], check_exact=True
    )


def test_a_killed_run_needs_no_unlocking(run, survey):
    survey.to_parquet("s.parquet")
    Path("config.yaml").write_text(yaml.safe_dump(CONFIG))
    command = [sys.executable, "-m", "starclock", "run", "--cores", "1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as first:
        while not list(Path().glob("results/s/shards/*/ages.parquet")) and first.poll() is None:
            time.sleep(0.01)
        os.killpg(first.pid, signal.SIGKILL)
    assert not Path(DATASET).exists()
    run(None, "--", DATASET)
    assert_finished(survey)
    assert not list(Path().rglob(".starclock-*"))


def test_damaged_shards_and_parts_are_made_again(run, survey):
    survey.to_parquet("s.parquet")
    run(CONFIG | {"catalogues": {"s": {"path": "s.parquet", "repeats": "first"}}}, "--", DATASET)
    part = Path(DATASET, "part-00000.parquet")
    with part.open("r+b") as file:
        file.seek(3000)
        file.write(b"flipped")
    for shard in Path().glob("results/s/shards/*/ages-input.parquet"):
        os.truncate(shard, 100)
    assert "was damaged" in run(None, "--", DATASET)[0]
    assert_finished(survey)

    part.unlink()
    assert run(None, "--", DATASET)[1] == {"gather_shards": 1}
    assert_finished(survey)

    Path("s.parquet").write_bytes(Path("s.parquet").read_bytes()[:-50])
    assert "s.parquet: the file is cut short" in run(None, status=1)[0]
    assert_finished(survey)


def test_a_second_run_in_the_folder_is_refused(run, survey):
    survey.to_parquet("s.parquet")
    Path(".snakemake/starclock").mkdir(parents=True)
    with open(".snakemake/starclock/lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "another run is using this folder" in run(CONFIG, status=1)[0]


def test_damaged_memberships_never_reach_the_stars(run, survey):
    survey["cluster"] = np.log10(survey.age_myr).round()
    survey.to_parquet("s.parquet")
    catalogue = {"path": "s.parquet", "group_by": "cluster"}
    run({"catalogues": {"s": catalogue}}, "--", DATASET)
    expected = pd.read_parquet(DATASET).p_coeval
    assert expected.count() > 200
    with Path("results/s/group-parts/0/p_coeval.parquet").open("r+b") as file:
        file.seek(3000)
        file.write(b"flipped")
    printed, _ = run({"catalogues": {"s": catalogue | {"prior": "log-age"}}}, "--", DATASET)
    assert "was damaged" in printed
    pd.testing.assert_series_equal(pd.read_parquet(DATASET).p_coeval, expected)
