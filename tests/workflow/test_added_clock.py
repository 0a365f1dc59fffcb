"""The clock that docs/contributing.md adds gets keys, options, rules and a report for nothing."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PAGE = Path(__file__).parents[2] / "docs/contributing.md"


def test_the_manuals_clock_runs_in_the_workflow_and_the_commands(run, tmp_path, monkeypatch):
    (example,) = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.M | re.S)
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(example)  # stands in for a line of the registry
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    glow = [*np.random.default_rng(0).normal(8, 0.1, 30), 99]
    pd.DataFrame({"glow": glow, "cluster": "a"}).to_csv("in.csv", index=False)
    keys = {"clocks": ["glow"], "glow_scatter": 0.1, "group_by": "cluster", "plots": "png"}
    run({"catalogues": {"s": {"path": "in.csv", **keys}}})
    stars = pd.read_parquet("results/s/ages")
    assert list(stars.status) == ["ok"] * 30 + ["too_bright"]
    assert list(stars.log_age_p84 - stars.log_age_p16)[:30] == pytest.approx(
        [0.199] * 30, abs=0.003
    )
    assert pd.read_parquet("results/s/groups.parquet").age_myr[0] == pytest.approx(100, rel=0.05)
    assert Path("results/s/plots/group_a_posterior.png").exists()
    report = Path("results/report.html").read_text()
    assert "Glow clock" in report
    assert "Brighter than any calibrator" in report

    words = ["star", "--glow", "8", "--glow-scatter", "0.1", "--prior", "log-age"]
    printed = subprocess.check_output([sys.executable, "-m", "starclock", *words], text=True)
    assert "median  100 Myr (16th to 84th percentile: 79.5 to 126)" in printed
