from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from starclock import estimate_ages
from starclock.catalogues import database
from starclock.catalogues.sources import base


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@given(
    keys=st.lists(st.none() | st.integers(0, 12), max_size=25),
    other=st.lists(st.tuples(st.integers(0, 12), st.integers(1, 4)), max_size=25),
)
def test_a_join_keeps_each_row_once_and_takes_the_most_precise_match(tmp_path_factory, keys, other):
    path = tmp_path_factory.mktemp("join") / "ew.parquet"
    widths = pd.DataFrame(other, columns=["star", "liew_err"], dtype=int).assign(
        liew=lambda t: t.index + 100
    )
    widths.to_parquet(path)
    table = pd.DataFrame({"star": pd.array(keys, "Int64"), "teff": 5000})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(base, "BATCH_ROWS", 4)
        patch.setattr(database, "ROWS_AT_ONCE", 10)
        ages = estimate_ages(table, join=[{"path": str(path), "key": "star"}], model="analytic")
    best = widths.sort_values("liew_err", kind="stable").groupby("star").liew.first()
    np.testing.assert_array_equal(ages.liew, [best.get(key, np.nan) for key in keys])
    assert list(ages.status == "unmatched") == [key not in best for key in keys]


def test_joined_temperatures_and_membership():
    table = pd.DataFrame({"id": list("abc"), "teff": 5000, "liew": 200, "ra": 1.0})
    Path("teff.csv").write_text("ID,Teff,RA\nb,5200,2\na,5100,2\n")
    Path("members.csv").write_text("name;cluster;P\na;;\na;x;0,9\n")
    members = {"path": "members.csv", "other_key": "name", "columns": {"p_member": "P"}}
    ages = estimate_ages(table, join=[members], group_by="cluster")
    assert (list(ages.status), ages.group[0], ages.p_member[0]) == (["ok"] * 3, "x", 0.9)
    ages = estimate_ages(table, join=[{"path": "teff.csv", "columns": {"teff": "Teff"}}])
    assert (list(ages.teff[:2]), ages.status[2], list(ages.ra)) == (
        [5100, 5200],
        "unmatched",
        [1] * 3,
    )


def test_a_key_that_both_tables_repeat_costs_no_product_of_their_sizes():
    Path("it's [odd].csv").write_text('id,liew,"a\'; --"\n' + "0,200,x\n" * 100_000)
    table = pd.DataFrame({"id": ["0"] * 100_000, "teff": 5000})
    ages = estimate_ages(table, join=[{"path": "it's [odd].csv"}], carry=["a'; --"])
    assert (len(ages), set(ages.liew), set(ages["a'; --"])) == (100_000, {200}, {"x"})
