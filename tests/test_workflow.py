import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow.dataset
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from starclock import estimate_ages, estimate_group_ages
from starclock.workflow.shards import Piece, cut, pack

TINY = {"hidden": [16, 16], "epochs": 5, "draws": 20}


def test_whole_run_and_what_reruns(run, survey):
    Path("my data").mkdir()
    survey[:200].to_csv("my data/a {1} $x.csv", index=False)
    Table.from_pandas(survey[200:].assign(feh=0.0)).write("my data/b.fits")
    survey.to_parquet("known.parquet")
    catalogue, model = {"path": "my data/*", "model": "mine"}, {"table": "known.parquet", **TINY}
    config = {"catalogues": {"s": catalogue}, "models": {"mine": model}, "shard_rows": 120}
    printed, jobs = run(config)
    assert jobs == {
        "ingest_shard": 3,
        "train_network": 1,
        "build_grid": 1,
        "date_shard": 3,
        "retire_dataset": 1,
        "gather_shards": 1,
        "write_report": 1,
    }
    assert "ages: 300 rows" in printed

    expected = estimate_ages(survey, model="results/models/mine")
    found = pd.read_parquet("results/s/ages")
    same = expected.columns.drop(["source_file", "source_row"])
    pd.testing.assert_frame_equal(found[same], expected[same], check_exact=True)
    assert list(found.source_row) == [*range(200), *range(100)]
    assert list(found.feh.isna()) == [True] * 200 + [False] * 100
    assert pyarrow.dataset.dataset("results/s/ages").count_rows() == 300
    assert duckdb.sql("select count(*) from 'results/s/ages/*.parquet'").fetchall() == [(300,)]
    assert json.loads(Path("results/s/ages.json").read_text())["rows"] == 300

    assert "Nothing to be done" in run(config)[0]
    catalogue["prior"] = "log-age"
    assert run(config, "-n")[1] == {
        "date_shard": 3,
        "retire_dataset": 1,
        "gather_shards": 1,
        "write_report": 1,
    }
    model["draws"] = 30
    assert run(config, "-n")[1] == {
        "build_grid": 1,
        "date_shard": 3,
        "retire_dataset": 1,
        "gather_shards": 1,
        "write_report": 1,
    }
    del catalogue["prior"]
    model["draws"] = TINY["draws"]
    survey[:10].to_csv("my data/c.csv", index=False)
    assert run(config, "-n")[1] == {
        "ingest_shard": 1,
        "date_shard": 1,
        "retire_dataset": 1,
        "gather_shards": 1,
        "write_report": 1,
    }


def test_fewer_shards_leave_no_stale_rows(run, survey):
    survey.to_parquet("s.parquet", row_group_size=70)
    config = {"catalogues": {"s": {"path": "s.parquet", "model": "analytic"}}}
    run(config | {"shard_rows": 150})
    first = pd.read_parquet("results/s/ages")
    run(config)
    pd.testing.assert_frame_equal(pd.read_parquet("results/s/ages"), first, check_exact=True)
    assert len(list(Path("results/s/shards").iterdir())) == 1
    assert not Path("results/demo").exists()


@pytest.mark.parametrize(
    ("catalogue", "cause"),
    [
        ({"path": "s.csv", "presett": "ges"}, "unknown key 'catalogues.s.presett'"),
        ({"path": "s.csv", "columns": {"liew": "EW"}}, "no column EW"),
        ({"path": "*.fits"}, "no file matches *.fits"),
        ({"path": "bad.parquet"}, "cannot read bad.parquet"),
        ({"path": "s.csv", "model": "mien"}, "no model at mien"),
    ],
)
def test_a_mistake_stops_the_run_before_training(run, survey, catalogue, cause):
    survey.to_csv("s.csv", index=False)
    Path("bad.parquet").write_text("not Parquet")
    printed, _ = run(
        {"catalogues": {"s": catalogue}, "models": {"mine": {"table": "s.csv"}}}, status=1
    )
    assert cause in printed.splitlines()[-1]
    assert "Traceback" not in printed
    assert not Path("results").exists()


def test_no_config_plans_the_demo(run):
    assert run(None, "-n")[1] == {
        "simulate_table": 2,
        "train_network": 1,
        "build_grid": 1,
        "date_shard": 4,
        "retire_dataset": 1,
        "gather_shards": 1,
        "write_report": 1,
    }


def test_simulated_tables_run_like_the_demo(run):
    config = {
        "simulations": {"known": {"kind": "calibration", "rows": 200}, "survey": {"rows": 500}},
        "models": {"m": {"table": "results/simulated/known.parquet", **TINY}},
        "catalogues": {"s": {"path": "results/simulated/survey.parquet", "model": "m"}},
    }
    assert str(Path("results/s/ages").resolve()) in run(config)[0]
    assert (pd.read_parquet("results/s/ages").status == "ok").mean() > 0.9


def test_gaia_eso_sample(run, data):
    path = str(data / "catalogues/ges_idr4_first_1000.csv")
    run({"catalogues": {"ges": {"path": path, "preset": "ges"}}})
    assert len(pd.read_parquet("results/ges/ages")) == 1000
    assert "1,000 rows: 75 ok" in Path("results/logs/gather_shards/ges/ages.log").read_text()


@pytest.mark.parametrize(
    ("rows", "shards"), [(0, 1), (1000, 1), (10**6, 4), (10**7, 4), (10**9, 400)]
)
def test_default_shards_grow_with_the_file(rows, shards):
    assert len(cut(rows, None)) == shards


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=80), st.integers(100, 20_000))
def test_shards_hold_every_row_in_order(sizes, most):
    pieces = [
        Piece(str(n), str(n), span, "") for n, size in enumerate(sizes) for span in cut(size, most)
    ]
    shards = pack(pieces, most).values()
    assert [piece for shard in shards for piece in shard] == pieces
    assert sum(piece.rows for piece in pieces) == sum(sizes)
    assert all(sum(piece.rows for piece in shard) <= most for shard in shards)


def test_many_small_files_share_jobs_and_a_new_one_disturbs_few():
    pieces = [Piece(f"{n}.fits", f"{n}.fits", (0, 1000), "") for n in range(5000)]
    before, after = pack(pieces[:100] + pieces[101:], None), pack(pieces, None)
    assert len(after) < 100
    assert len(after.keys() - before.keys()) <= 3


def test_groups_span_files_and_shards(run, survey):
    survey["cluster"] = np.log10(survey.age_myr).round().astype(int).astype(str)
    survey[:170].to_csv("a.csv", index=False)
    survey[150:].to_parquet("b.parquet")
    catalogue = {"path": ["a.csv", "b.parquet"], "group_by": "cluster", "plots": "png"}
    run({"catalogues": {"s": catalogue}, "shard_rows": 160})
    groups = pd.read_parquet("results/s/groups.parquet")
    pd.testing.assert_frame_equal(
        groups, estimate_group_ages(survey, "cluster"), atol=1e-4, rtol=1e-4
    )
    stars = pd.read_parquet("results/s/ages").drop_duplicates("id")
    np.testing.assert_allclose(
        stars.p_coeval, estimate_ages(survey, group_by="cluster").p_coeval, atol=1e-4
    )
    assert len(list(Path("results/s/plots").glob("group_*.png"))) == 2 * groups.kind.count()
