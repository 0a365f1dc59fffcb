import subprocess
import sys

import pandas as pd
import pytest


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
