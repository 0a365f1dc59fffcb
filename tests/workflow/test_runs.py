import json
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from astropy.table import Table

from starclock import estimate_ages, estimate_group_ages
from starclock.cli import main

TINY = {"hidden": [16, 16], "epochs": 5, "ensemble": 1, "draws": 20}


def test_whole_run_and_what_reruns(run, survey):
    Path("my data").mkdir()
    survey[:200].to_csv("my data/a {1} $x.csv", index=False)
    Table.from_pandas(survey[200:].assign(feh=0.0)).write("my data/b.fits")
    survey.to_parquet("known.parquet")
    catalogue, model = {"path": "my data/*", "model": "mine"}, {"table": "known.parquet", **TINY}
    config = {"catalogues": {"s": catalogue}, "models": {"mine": model}, "shard_rows": 120}
    printed, jobs = run(config)
    assert jobs == {
        "train_network": 1,
        "build_grid": 1,
        "date_shard": 3,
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
    assert pq.read_table("results/s/ages").num_rows == 300
    assert duckdb.sql("select count(*) from 'results/s/ages/*.parquet'").fetchall() == [(300,)]
    assert json.loads(Path("results/s/ages.json").read_text())["rows"] == 300

    for path in ("known.parquet", "my data/b.fits"):
        Path(path).touch()
    assert "Nothing to be done" in run(config)[0]
    catalogue["prior"] = "log-age"
    assert run(config, "-n")[1] == {
        "date_shard": 3,
        "gather_shards": 1,
        "write_report": 1,
    }
    model["draws"] = 30
    assert run(config, "-n")[1] == {
        "build_grid": 1,
        "date_shard": 3,
        "gather_shards": 1,
        "write_report": 1,
    }
    del catalogue["prior"]
    model["draws"] = TINY["draws"]
    survey[:10].to_csv("my data/c.csv", index=False)
    assert run(config, "-n")[1] == {
        "date_shard": 1,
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
    shutil.rmtree(".snakemake")  # with no record of their settings, results are not trusted
    assert run(config, "-n")[1]["date_shard"] == 1


@pytest.mark.parametrize(
    ("catalogue", "cause"),
    [
        ({"path": "s.csv", "presett": "ges"}, "unknown key 'catalogues.s.presett'"),
        ({"path": "s.csv", "columns": {"liew": "EW"}}, "no column EW"),
        ({"path": "*.fits"}, "no file matches *.fits"),
        ({"path": "bad.parquet"}, "bad.parquet: the file is cut short"),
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
        "simulate_table": 1,
        "tabulate_isochrones": 1,
        "ingest_shard": 1,
        "date_groups": 1,
        "join_groups": 1,
        "count_shard": 1,
        "infer_distribution": 1,
        "date_shard": 1,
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
    assert "1,000 rows: 219 ok" in Path("results/logs/gather_shards/ges/ages.log").read_text()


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
    assert stars.p_coeval.count() > 200
    np.testing.assert_allclose(
        stars.p_coeval, estimate_ages(survey, group_by="cluster").p_coeval, atol=1e-4
    )
    assert len(list(Path("results/s/plots").glob("group_*.png"))) == 2 * groups.kind.count()


def test_chained_joins_repeats_and_groups_span_shards(run, survey):
    survey[["id", "teff"]][:170].to_parquet("a.parquet")
    survey[["id", "teff"]][150:].to_csv("b.csv", index=False)
    widths = survey.drop(columns="teff").assign(field=np.log10(survey.age_myr).round())
    widths[5:].sample(frac=1, random_state=0).to_parquet("widths.parquet")
    pd.DataFrame({"field": range(4), "row": list("wxyz")}).to_csv("names.csv", index=False)
    joins = [{"path": "widths.parquet"}, {"path": "names.csv", "key": "field"}]
    keys = {"join": joins, "repeats": "mean", "group_by": "row"}
    catalogues = {"s": {"path": ["a.parquet", "b.csv"], **keys}}
    catalogues["direct"] = {"path": "a.parquet", "join": joins[:1]}
    jobs = run({"catalogues": catalogues, "shard_rows": 160})[1]
    assert (jobs["match_join"], jobs["merge_repeats"], jobs["ingest_shard"]) == (3, 1, 3)

    both = pd.concat([survey[:170], survey[150:]], ignore_index=True)[["id", "teff"]]
    found, expected = pd.read_parquet("results/s/ages"), estimate_ages(both, **keys)
    pd.testing.assert_frame_equal(found.loc[:, "group":], expected.loc[:, "group":], atol=1e-5)
    assert list(found.status[:5]) == ["unmatched"] * 5
    assert list(found.status[170:190]) == ["repeat"] * 20
    assert list(found.group[5:170].dropna()) == [
        "wxyz"[int(n)] for n in widths.field[5:170] if n < 4
    ]
    assert list(pd.read_parquet("results/direct/ages").liew[5:]) == list(survey.liew[5:170])


def test_real_gaia_eso_fields_get_the_commands_ages(run, data):
    path = data / "catalogues/Randich_2018_Gaia-ESO_7_clusters.fits"
    keys = {"preset": "ges", "columns": {"liew": "EWLi"}, "group_by": "Cluster"}
    run({"catalogues": {"ges": {"path": str(path), **keys}}, "shard_rows": 3100})
    words = ["--preset=ges", "--column=liew=EWLi", "--group-by=Cluster"]
    assert main(["ages", str(path), "-o", "direct.parquet", *words]) == 0
    found = pd.read_parquet("results/ges/ages")
    assert found.log_age_p50.count() == 2087
    pd.testing.assert_frame_equal(found, pd.read_parquet("direct.parquet"), check_exact=True)
