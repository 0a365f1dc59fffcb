"""A run deletes only what it wrote, and loading the workflow writes nothing."""

import shutil
from pathlib import Path

import pandas as pd

CATALOGUE = {"path": "s.parquet", "group_by": "cluster", "plots": "svg", "exports": ["csv"]}
FOLDERS = ["ages", "plots", "shards", "shards/old", "shards/0123456789abcdef", "group-parts/7"]


def snapshot():
    """Of all but Snakemake's own records."""
    paths = [*Path().glob("results/**"), *Path().glob(".snakemake/starclock/**")]
    return {path: path.stat().st_mtime_ns for path in paths}


def test_a_users_files_outlive_every_run(run, survey):
    survey.assign(cluster="a")[:40].to_parquet("s.parquet")
    config, mine = {"catalogues": {"s": CATALOGUE}}, Path("s.parquet").read_bytes()
    copies = [Path("results/s", folder, "part-mine.parquet") for folder in FOLDERS]
    for path in copies:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(mine)

    def assert_loading_changes_nothing():
        before = snapshot()
        for words in (["--list-rules"], ["-n"], ["--summary"]):
            run(config, *words)
            assert snapshot() == before

    assert_loading_changes_nothing()
    assert "not this run's: part-mine.parquet" in run(config | {"shard_rows": 20})[0]
    Path("results/s/ages/part-00001.parquet").write_bytes(b"damaged")
    assert_loading_changes_nothing()
    run(config)
    assert [path.read_bytes() for path in copies] == [mine] * len(copies)
    assert [p.name for p in Path().glob("results/s/ages/part-0*")] == ["part-00000.parquet"]
    assert len(pd.read_csv("results/s/ages.csv")) == 40

    shutil.rmtree("results/s/plots")
    assert run(config, "-n")[1] == {"plot_results": 1}
    Path("results/s/ages.json").touch()  # as after a kill between gathering and exporting
    assert run(config, "-n")[1] == {"plot_results": 1, "export_table": 1, "write_report": 1}

    config = {"catalogues": {"s": {"path": "**/s.parquet"}}}
    before = snapshot()
    assert "ages.csv is outdated" in run(config, "-n")[0]
    assert snapshot() == before
    run(config)
    left = {path.name for path in Path().glob("results/s/[!.]*")}
    assert left == {"ages", "ages.json", "shards", "group-parts"}
    assert list(Path().glob("results/s/group-parts/*/*")) == copies[-1:]
    run(config, "--delete-all-output")
    assert copies[0].read_bytes() == mine
