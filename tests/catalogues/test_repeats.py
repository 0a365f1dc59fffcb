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


REPEATED = pd.DataFrame(
    [
        ("a", 9000, 1, 1),
        ("a", 5000, 100, 20),
        ("b", 5000, "<30", 1),
        ("a", 5100, 200, 10),
        ("b", 5000, "<10", 5),
    ],
    columns=["id", "teff", "liew", "liew_err"],
)


@pytest.mark.parametrize(
    ("rule", "dated"),
    [
        ("keep", {1: 100, 2: 30, 3: 200, 4: 10}),
        ("first", {1: 100, 2: 30}),
        ("best", {3: 200, 4: 10}),
        ("mean", {3: 180, 4: 10}),
    ],
)
def test_rules_for_repeats(rule, dated, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 2)
    ages = estimate_ages(REPEATED, repeats=rule)
    assert ages.liew[ages.status == "ok"].to_dict() == pytest.approx(dated)
    assert set(ages.status[1:]) <= {"ok", "repeat"}
    if rule == "mean":
        assert (ages.teff[3], ages.liew_err[3]) == pytest.approx((5080, 80**0.5))


@pytest.mark.parametrize("rule", ["first", "best", "mean"])
def test_repeats_when_no_row_is_usable(rule):
    assert list(estimate_ages(REPEATED[:1], repeats=rule).status) == ["teff_out_of_range"]


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(1, 4), st.booleans()), min_size=1, max_size=30
    )
)
def test_the_most_precise_usable_row_of_each_id_is_dated(rows):
    table = pd.DataFrame(rows, columns=["id", "liew_err", "is_usable"]).assign(liew=100)
    table["teff"] = table.is_usable.map({True: 5000, False: 9000})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(base, "BATCH_ROWS", 7)
        patch.setattr(database, "ROWS_IN_A_GROUP", 3)
        patch.setattr(database, "ROWS_AT_ONCE", 10)
        status = estimate_ages(table, repeats="best", model="analytic").status
    best = table[table.is_usable].groupby("id").liew_err.idxmin()
    assert list(status.index[status == "ok"]) == sorted(best)
    assert list(status == "teff_out_of_range") == list(~table.is_usable)


def test_a_mean_trusts_no_assumed_error():
    rows = [("a", 100, None), ("a", 200, 30), ("b", 100, None), ("b", 140, None), ("b", "<9", None)]
    table = pd.DataFrame(rows, columns=["id", "liew", "liew_err"]).assign(teff=5000)
    dated = estimate_ages(table, repeats="mean").query("status == 'ok'")
    assert dated[["liew", "liew_err", "error_assumed"]].to_numpy().tolist() == [
        [200, 30, False],
        [120, 10, True],
    ]
