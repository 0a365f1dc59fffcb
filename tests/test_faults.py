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
import pytest
import yaml

from starclock import estimate_ages
from starclock.clocks.lithium import checkpoint, training
from starclock.clocks.lithium.examples import Calibration
from starclock.clocks.lithium.settings import TrainSettings
from starclock.clocks.lithium.stars import Stars

CONFIG = {"catalogues": {"s": {"path": "s.parquet"}}, "shard_rows": 150}
DATASET = "results/s/ages"


def assert_finished(survey):
    columns = ["id", "status", "log_age_p50"]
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
    assert run(None, "--", DATASET)[1] == {"retire_dataset": 1, "gather_shards": 1}
    assert_finished(survey)

    Path("s.parquet").write_bytes(Path("s.parquet").read_bytes()[:-50])
    assert "cannot read s.parquet" in run(None, status=1)[0]
    assert_finished(survey)


def test_a_second_run_in_the_folder_is_refused(run, survey):
    survey.to_parquet("s.parquet")
    Path(".snakemake/starclock").mkdir(parents=True)
    with open(".snakemake/starclock/lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "another run is using this folder" in run(CONFIG, status=1)[0]


@pytest.mark.parametrize("output", ["out.parquet", "out.fits"])
def test_a_failed_write_leaves_the_old_output(survey, tmp_path, output):
    """A limit on file size stands in for a full disk."""
    pd.concat([survey] * 100).to_parquet(tmp_path / "in.parquet")
    (tmp_path / output).write_text("old")
    done = subprocess.run(
        [
            "prlimit",
            "--fsize=500000",
            sys.executable,
            "-m",
            "starclock",
            "ages",
            "in.parquet",
            "-o",
            output,
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "too large" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.parquet", output]
    assert (tmp_path / output).read_text() == "old"


def test_interrupted_training_resumes_to_the_same_network(survey, tmp_path, monkeypatch):
    known = Calibration.of(
        Stars.of(survey.teff, survey.liew, survey.liew_err), np.log10(survey.age_myr) + 6
    )
    settings = TrainSettings(hidden=(8,), epochs=10, ensemble=2)
    expected, history = training.train(known, settings)

    epochs, run_epoch = [], training._run_epoch

    def counted(*arguments):
        epochs.append(None)
        if len(epochs) == 14:
            raise KeyboardInterrupt
        return run_epoch(*arguments)

    monkeypatch.setattr(checkpoint, "INTERVAL_SECONDS", 0)
    monkeypatch.setattr(training, "_run_epoch", counted)
    with pytest.raises(KeyboardInterrupt):
        training.train(known, settings, checkpoints=tmp_path)
    resumed, again = training.train(known, settings, checkpoints=tmp_path)
    assert (len(epochs), again) == (21, history)
    points = np.array([[5000, 8.0]])
    assert resumed.networks[1](points).mean == expected.networks[1](points).mean


def test_damaged_memberships_never_reach_the_stars(run, survey):
    survey["cluster"] = np.log10(survey.age_myr).round()
    survey.to_parquet("s.parquet")
    catalogue = {"path": "s.parquet", "group_by": "cluster"}
    run({"catalogues": {"s": catalogue}}, "--", DATASET)
    expected = pd.read_parquet(DATASET).p_coeval
    with Path("results/s/group-parts/0/p_coeval.arrow").open("r+b") as file:
        file.seek(3000)
        file.write(b"flipped")
    printed, _ = run({"catalogues": {"s": catalogue | {"prior": "log-age"}}}, "--", DATASET)
    assert "was damaged" in printed
    pd.testing.assert_series_equal(pd.read_parquet(DATASET).p_coeval, expected)
