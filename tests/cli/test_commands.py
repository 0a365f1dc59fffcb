import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml
from astropy.io import fits
from astropy.table import Table

from starclock import estimate_ages
from starclock.cli import main
from starclock.clocks.lithium.model import load_model
from starclock.config import Config


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, survey):
    monkeypatch.chdir(tmp_path)
    survey.loc[:3, "id"] = ["5853498713190525696", "=1+1", 'a,"b"', "β Pic"]
    survey.loc[4, "teff"] = 9000
    survey.to_csv("in.csv", index=False)


@pytest.mark.parametrize("suffix", ["parquet", "csv", "ecsv", "fits"])
def test_each_output_format_holds_the_same_ages(survey, suffix):
    assert main(["ages", "in.csv", "-o", f"out.{suffix}", "--prior", "log-age"]) == 0
    expected = estimate_ages(survey, prior="log-age")
    if suffix in ("ecsv", "fits"):
        table = Table.read(
            f"out.{suffix}", **({"character_as_bytes": False} if suffix == "fits" else {})
        )
        assert table["liew"].unit.to("Angstrom") == pytest.approx(1e-3)
        found = table.to_pandas()
    else:
        found = pd.read_parquet("out.parquet") if suffix == "parquet" else pd.read_csv("out.csv")
    changed = {"csv": {"=1+1": "'=1+1"}, "fits": {"β Pic": "\\u03b2 Pic"}}.get(suffix, {})
    assert list(found.id) == list(expected.id.replace(changed))
    assert list(found.columns) == list(expected.columns)
    assert list(found.status) == list(expected.status)
    assert list(found.liew_is_limit) == list(expected.liew_is_limit)
    assert expected.age_myr_hi.count() > 100
    np.testing.assert_allclose(found.age_myr_hi, expected.age_myr_hi, rtol=1e-6)
    if suffix == "fits":
        with fits.open("out.fits") as file:
            file.verify("exception")


def test_parquet_has_real_nulls_and_provenance():
    main(["ages", "in.csv", "-o", "out.parquet", "--model", "analytic"])
    row = duckdb.sql("select status, kind, age_myr from 'out.parquet' where source_row = 4")
    assert row.fetchall() == [("teff_out_of_range", None, None)]
    metadata = pq.read_schema("out.parquet").metadata
    assert metadata[b"starclock.prior"] == b"age"
    assert metadata[b"starclock.model_digest"].decode() == load_model("analytic").digest


def test_columns_and_units_can_be_named(survey):
    odd = pd.DataFrame({"T": survey.teff, "W": survey.liew / 1000, "dW": survey.liew_err / 1000})
    odd.to_parquet("odd.parquet")
    mapping = ["--column=teff=T", "--column=liew=W", "--column=liew_err=dW", "--liew-unit=A"]
    main(["ages", "odd.parquet", "-o", "out.parquet", *mapping])
    expected = estimate_ages(survey.drop(columns="liew_is_limit"))
    assert expected.log_age_p50.count() > 290
    np.testing.assert_allclose(pd.read_parquet("out.parquet").log_age_p50, expected.log_age_p50)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("ages absent.csv -o out.csv", "cannot read absent.csv"),
        ("ages in.csv -o in.csv", "also an input"),
        ("ages in.csv -o out.xlsx", "must end in"),
        ("ages in.csv -o out.csv --column liew=EW", "no column EW"),
        ("ages in.csv -o out.csv --column liew", "FIELD=COLUMN"),
        ("ages in.csv -o out.csv --model in.csv", "model"),
        ("star --teff 2500 --liew 300", "teff_out_of_range"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(tmp_path, caplog, words, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(words.split()) == 1
    (message,) = caplog.messages
    assert cause in message
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_star_prints_the_tables_answer(capsys):
    assert main(["star", "--teff", "5357", "--liew", "225", "--liew-err", "7"]) == 0
    row = estimate_ages(pd.DataFrame({"teff": [5357], "liew": 225, "liew_err": 7})).iloc[0]
    printed = capsys.readouterr().out.split()
    assert float(printed[1]) == pytest.approx(row.age_myr, rel=0.01)


def test_init_writes_a_valid_config_once(tmp_path):
    assert main(["init", "new"]) == 0
    path = tmp_path / "new/config.yaml"
    assert list(Config(yaml.safe_load(path.read_text())).catalogues) == ["my_survey"]
    path.write_text("mine")
    assert main(["init", "new"]) == 1
    assert path.read_text() == "mine"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "starclock", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "starclock.cli" in imported
    assert not imported & {"jax", "snakemake", "pyarrow", "pandas", "astropy"}
