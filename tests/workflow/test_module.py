"""The workflow among Snakemake's tools and other workflows."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import yaml

from starclock import estimate_ages
from starclock.cli import main
from starclock.support.installation import ROOT

(PARENT,) = re.findall(
    r"^```python\n(.*?)^```", (ROOT / "docs/cluster.md").read_text(), re.MULTILINE | re.DOTALL
)


def snakemake(*words):
    command = [sys.executable, "-m", "snakemake", "--cores", "2", *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_manuals_workflow_uses_ours_as_a_module(tmp_path, monkeypatch, survey):
    monkeypatch.chdir(tmp_path)
    Path("Snakefile").write_text(PARENT)
    survey.to_parquet("s.parquet")
    catalogue = {"path": ["s.parquet", "results/simulated/mock.parquet"], "exports": ["csv"]}
    config = {"catalogues": {"survey": catalogue}, "simulations": {"mock": {"rows": 10}}}
    Path("config.yaml").write_text(yaml.safe_dump({"starclock": config, "other": 1}))
    snakemake()
    assert Path("rows.txt").read_text().strip() == "311"
    found = pd.read_parquet("stars/results/survey/ages")
    assert list(found.log_age_p50[:300].dropna()) == list(
        estimate_ages(survey).log_age_p50.dropna()
    )
    assert not Path("results").exists()

    del catalogue["exports"]
    Path("config.yaml").write_text(yaml.safe_dump({"starclock": config}))
    assert "Nothing to be done" in snakemake("stars/results/survey/ages.json")
    assert not Path("stars/results/survey/ages.csv").exists()


def test_lint_is_clean(tmp_path):
    config = ROOT / ".test/config/config.yaml"
    words = "--snakefile", ROOT / "workflow/Snakefile", "--directory", tmp_path
    assert "in a good condition" in snakemake("--lint", *words, "--configfile", config)


def test_the_jobs_conda_environment_has_the_tested_libraries():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    names = {each.split(">=")[0] for each in project["dependencies"]} - {"snakemake"}
    pins = (ROOT / "constraints.txt").read_text().lower().splitlines()
    listed = yaml.safe_load((ROOT / "workflow/envs/jobs.yaml").read_text())["dependencies"][-1]
    assert set(listed["pip"]) == {pin for pin in pins if pin.split("==")[0] in names}


def test_help_is_one_screen(capsys):
    assert main(["run", "--help"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "--slurm" in "".join(lines)
    assert len(lines) <= 24


def test_slurm_options_leave_memory_and_time_alone(run):
    config = {
        "simulations": {"known": {"kind": "calibration", "rows": 200}},
        "models": {"m": {"table": "results/simulated/known.parquet", "folds": 3}},
        "catalogues": {"s": {"path": "results/simulated/known.parquet", "model": "m"}},
    }
    config |= {"gpu_shards": True, "slurm_account": "stars", "slurm_gpu_partition": "cards"}
    words = "--default-resources", "slurm_partition=main", "--set-resources", "hold_out:runtime=5"
    printed, found = run(config, "-n", "-p", *words)[0], {}
    pattern = r"rule (\w+):\n(?:    .*\n)*?    resources: (.*)\n.*starclock.workflow \d+ (\d)"
    for rule, resources, uses_gpu in re.findall(pattern, printed):
        asked = dict(each.split("=") for each in resources.split(", "))
        assert uses_gpu == asked.get("gpu", "0")
        found[rule] = [asked.get(k) for k in ("slurm_account", "slurm_partition", "mem_mb")]
        found[rule] += [asked.get("runtime"), uses_gpu]
    assert found["train_network"] == found["build_grid"] == ["stars", "cards", "2000", "30", "1"]
    assert found["date_shard"] == ["stars", "cards", "1500", "20", "1"]
    assert found["hold_out"] == ["stars", "main", "2000", "5", "0"]
    assert found["try_settings"] == ["stars", "main", "2000", "60", "0"]
