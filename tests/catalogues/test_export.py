"""Outputs that other tools open, and the report."""

import json
import os
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import astropy.units as u
import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import votable
from astropy.table import Table

from starclock.cli import main

HOSTILE = ["<script>document.title='hacked'</script>", "=1+1", "../x", "$a_b^$"]


GAIA_ID = "5853498713190525696"


def program(name):
    """A program that CI installs, and that others may lack."""
    if not (shutil.which(name) or os.environ.get("CI")):
        pytest.skip(f"{name} is not installed")
    return name


@pytest.fixture
def published(survey, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    survey = survey.sort_values("age_myr")[100:180].reset_index(drop=True).astype({"teff": float})
    survey.loc[:4, "id"] = [*HOSTILE, GAIA_ID]
    survey.loc[:3, "teff"] = [np.nan, 100, 9000, np.nan]
    survey.assign(cluster=np.repeat(HOSTILE, 20), ra=10.5, dec=-3, logg=4.4).to_csv(
        "in.csv", index=False
    )
    words = "ages in.csv -o stars.parquet --group-by cluster --groups-out groups.parquet"
    assert main(words.split()) == 0
    stars = pd.read_parquet("stars.parquet")
    assert stars.p_coeval.count() > 70
    return stars


@pytest.mark.parametrize("name", ["stars", "groups"])
def test_voparquet_metadata(published, name):
    schema = pq.read_schema(f"{name}.parquet")
    assert schema.metadata[b"IVOA.VOTable-Parquet.version"] == b"1.0"
    assert json.loads(schema.metadata[b"starclock.input_files"]) == ["in.csv"]
    Path("meta.xml").write_bytes(schema.metadata[b"IVOA.VOTable-Parquet.content"])
    fields = list(votable.parse("meta.xml", verify="exception").iter_fields_and_params())
    assert [field.name for field in fields] == schema.names
    assert all(field.ucd and field.description for field in fields)
    lint = subprocess.run(
        [program("stilts"), "votlint", "meta.xml"], capture_output=True, text=True
    )
    assert (lint.returncode, lint.stdout) == (0, "")


def test_other_readers_see_the_ids_and_the_nulls(published):
    query = "select id, age_myr is null from 'stars.parquet' limit 5"
    assert duckdb.sql(query).fetchall()[3:] == [
        (HOSTILE[3], True),
        (GAIA_ID, pd.isna(published.age_myr[4])),
    ]
    table = Table.read("stars.parquet")
    assert list(table["id"][:5]) == [*HOSTILE, GAIA_ID]
    np.testing.assert_array_equal(np.ma.filled(table["log_age_p50"], np.nan), published.log_age_p50)


@pytest.mark.parametrize("suffix", ["parquet", "fits", "ecsv"])
def test_astropy_finds_the_units(suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(
        "teff,liew,ra,dec,logg,feh,alpha_m,set\n5357,225,1,2,4.4,0,0,a\n4700,,1,2,2.7,0,0,b\n"
    )
    groups = f"--group-by set --groups-out groups.{suffix}"
    assert main(f"ages in.csv -o ages.{suffix} {groups}".split()) == 0
    assert main(f"masses in.csv -o masses.{suffix}".split()) == 0
    ages, groups, masses = (Table.read(f"{name}.{suffix}") for name in ("ages", "groups", "masses"))
    expected = {"teff": u.K, "liew": u.mAA, "liew_err": u.mAA, "ra": u.deg, "log_age_p50": None}
    assert {name: ages[name].unit for name in expected} == expected
    assert ages["age_myr"].unit == groups["age_myr_hi"].unit == u.Myr
    assert masses["mass_mode"].unit == u.solMass
    np.testing.assert_array_equal(np.ma.filled(ages["liew"], np.nan), [225, np.nan])
    assert np.ma.is_masked(ages["liew"]) == (suffix != "parquet")


NAMES = ["Hα", r"H\u03b1", "α", "v sin i", "rv", "RV", "a.b", 'a "b", c', "two\nlines\x01", " pad "]
NAMES += ["x" * 99 + "a", "x" * 99 + "b", "o'" * 40]


@pytest.mark.parametrize("suffix", ["parquet", "fits", "ecsv", "csv"])
def test_carried_columns_of_any_name(suffix, tmp_path):
    columns = {name: [place + 0.5] * 2 for place, name in enumerate(NAMES)}
    columns["gaia"] = [int(GAIA_ID) + 1, None]
    source, out = tmp_path / "in.parquet", tmp_path / f"out.{suffix}"
    pq.write_table(pa.table({"teff": [5000] * 2, "liew": [99] * 2} | columns), source)
    assert main(["ages", str(source), "-o", str(out), *(f"--carry={n}" for n in columns)]) == 0
    table = Table.read(out)
    names = table.colnames[-len(columns) : -1]
    assert [table[name][0] for name in names] == [columns[name][0] for name in NAMES]
    assert names[3:8] == NAMES[3:8]
    if suffix == "parquet":
        assert names == NAMES
        assert pd.read_parquet(out).gaia.tolist() == [int(GAIA_ID) + 1, pd.NA]
        assert duckdb.sql(f"""select "Hα" from '{out}'""").fetchall() == [(0.5,)] * 2
    else:
        assert table["gaia"].tolist() == columns["gaia"]


def test_stilts_opens_the_exports(published):
    for suffix in ("fits", "ecsv", "csv"):
        main(["ages", "in.csv", "-o", f"stars.{suffix}"])
        command = [
            program("stilts"),
            "tpipe",
            f"in=stars.{suffix}",
            "cmd=select NULL_log_age_p50",
            "omode=count",
        ]
        counted = subprocess.check_output(command, text=True)
        assert counted.split()[-1] == str(published.log_age_p50.isna().sum())


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_exports_and_the_report_in_a_browser(run, published, tmp_path):
    catalogue = {"path": "in.csv", "group_by": "cluster", "exports": ["fits", "csv", "ecsv"]}
    run({"catalogues": {"s": catalogue}, "shard_rows": 50})
    np.testing.assert_array_equal(
        Table.read("results/s/ages.fits")["p_coeval"].filled(np.nan), published.p_coeval
    )
    assert list(Table.read("results/s/ages.ecsv")["id"][:4]) == HOSTILE
    assert list(pd.read_csv("results/s/groups.csv").group) == [HOSTILE[0], "'=1+1", *HOSTILE[2:]]
    for path in ("ages/part-00001.parquet", "groups.parquet", "groups.ecsv", "ages.fits"):
        assert Table.read(f"results/s/{path}")["age_myr"].unit == u.Myr
    assert Table.read("results/s/groups.fits")["posterior"].shape == (4, 820)

    quiet = ["quic", "gpu", "background-networking", "component-update", "sync"]
    command = [
        program("chromium"),
        "--headless",
        "--no-first-run",
        *(f"--disable-{what}" for what in quiet),
    ]
    command += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={tmp_path / 'browser'}"]
    address = Path("results/report.html").resolve().as_uri()
    page = Page(subprocess.check_output([*command, "--dump-dom", address], text=True, timeout=120))
    assert "script" not in dict(page.tags)
    assert all(name[:30] in page.text for name in HOSTILE)
    assert f"{(published.kind == 'peak').sum()} of 80 rows have a two-sided age" in page.text
    assert f"{(published.kind == 'lower_limit').sum()} have only a lower limit" in page.text
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert len(sources) == 4
    assert all(source.startswith("data:image/png") for source in sources)
    assert Path("results/report.html").stat().st_size < 1_000_000
