"""What a cell means: numbers, units, limits and ids."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.table import Table
from helpers import reader_of
from hypothesis import given
from hypothesis import strategies as st

from starclock import StarclockError, estimate_ages
from starclock.catalogues import cells
from starclock.catalogues.sources import base
from starclock.catalogues.sources.memory import MemorySource
from starclock.pipeline.estimator import read_whole

NAN = np.nan
CELLS = {
    "225": (225, NAN),
    "225±7": (225, 7),
    "225,5 +/- 7,5": (225.5, 7.5),
    "-3+-2": (-3, 2),
    r"$225 \pm 7$": (225, 7),
    r"225$\pm$7\tablenotemark{a}": (225, 7),
    "$225^{+8}_{-6}$": (225, 7),
    "$-$12": (-12, NAN),
    "−1.5D2": (-150, NAN),
    "1,250": (1.25, NAN),
    "1,250.5": (1250.5, NAN),
    "1.250,5": (1250.5, NAN),
    "1 250": (1250, NAN),
    "225:": (225, NAN),
    ">225": (NAN, NAN),
    "200-250": (NAN, NAN),
    "±7": (NAN, NAN),
    r"\nodata": (NAN, NAN),
    "inf": (NAN, NAN),
    "": (NAN, NAN),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(table, **keys):
    table = pd.DataFrame(table) if isinstance(table, dict) else table
    reader = reader_of(table if isinstance(table, Path) else MemorySource(table), **keys)
    reader.check()
    return read_whole(reader).to_pandas()


@given(st.lists(st.sampled_from(list(CELLS)), min_size=1))
def test_a_cell_means_the_same_among_any_others(texts):
    values, errors = cells.with_errors(pa.array(texts))
    errors = np.full(len(texts), NAN) if errors is None else errors
    np.testing.assert_array_equal(np.c_[values, errors], [CELLS[text] for text in texts])


@pytest.mark.parametrize("text", ["<20", "< 20", "≤20", "≲ 20", "$<$20", r"$\leq 20$", r"$\la20$"])
def test_limit_signs(text):
    stars = read({"teff": "5,357", "liew": [text, "225±7"]})
    assert stars[["teff", "liew", "liew_err", "liew_is_limit"]].to_numpy().tolist() == [
        [5357, 20, 10, True],
        [5357, 225, 7, False],
    ]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("EW_limit", [1, 0], [True, False]),
        ("ew_ul", ["yes", ""], [True, False]),
        ("Upper limit", [True, False], [True, False]),
        ("is_uplim", ["T", "F"], [True, False]),
        ("f_EW", ["<", ""], [True, False]),
        ("f_EW", [1, 0], [False, False]),
        ("EW_limit", [12.5, 8.0], [False, False]),
        ("logg_limit", [1, 0], [False, False]),
    ],
)
def test_limit_columns_by_other_names(name, values, expected, caplog):
    stars = read({"teff": 5000, "EW": [20, 200], name: values}, columns={"liew": "EW"})
    assert (list(stars.liew_is_limit), set(stars.status)) == (expected, {"ok"})
    assert (name in caplog.text) == (values[0] == 12.5)


@pytest.mark.parametrize(
    ("ra", "dec"),
    [("08:10:24.0", "-00:30:00"), ("8 10 24", "-0 30"), ("8h10m24s", "−0°30′"), ("122d36m", "-.5")],
)
def test_sexagesimal_positions(ra, dec):
    stars = read({"teff": 5000, "liew": 200, "ra": [ra, "10.5", ""], "dec": [dec, "+01:00:36", ""]})
    np.testing.assert_allclose(stars[["ra", "dec"]], [[122.6, -0.5], [10.5, 1.01], [NAN, NAN]])


def test_every_field_is_converted_from_its_unit():
    columns = {"teff": [5.0], "liew": [2e-5], "liew_err": [0.007], "ra": [np.pi], "p_member": [90]}
    units = ["kK", "um", "Angstrom", "rad", "%"]
    stars = read(Table(columns, units=dict(zip(columns, units, strict=True))))
    np.testing.assert_allclose(stars[list(columns)], [[5000, 200, 7, 180, 0.9]])
    with pytest.raises(StarclockError, match="liew has the unit km / s"):
        read(Table({"teff": [5000], "liew": [200]}, units={"liew": "km/s"}))


def test_a_unit_belongs_to_one_table():
    widths = Table({"id": ["a"], "teff": [5000], "liew": [0.2]}, units={"liew": "Angstrom"})
    Path("errors.csv").write_text("id,liew_err (pm)\na,0.7\n")
    assert read(widths, join=[{"path": "errors.csv"}]).liew_err[0] == pytest.approx(7)
    Path("errors_2.csv").write_text("id,liew_err\nb,7\n")
    with pytest.raises(StarclockError, match="from another table, has no unit"):
        read(widths, join=[{"path": "errors_2.csv"}])
    with pytest.raises(StarclockError, match="give all the files one unit"):
        read(widths, join=[{"path": "errors*.csv"}])


@pytest.mark.parametrize(
    ("name", "values"),
    [("logg", ["high", "", "low"]), ("liew_err", ["a", "b", "c"]), ("logg", [27e3, 31e3, 9e3])],
)
def test_an_optional_column_that_cannot_be_read_is_an_error(name, values):
    with pytest.raises(StarclockError, match=f"column {name}"):
        read({"teff": 5000, "liew": 200, name: values})
    assert set(read({"teff": 5000, "liew": 200, name: ["", "NULL", "--"]}).status) == {"ok"}


def test_membership_in_words():
    stars = read({"teff": 5000, "liew": 200, "p_member": ["True", "no", "", "0,5", "perhaps"]})
    np.testing.assert_array_equal(stars.p_member, [1, 0, NAN, 0.5, NAN])


@pytest.mark.parametrize("last", ["12b", "007", "1,250", "5853498713190525696", "3±1", "12.5"])
def test_a_carried_column_loses_nothing_however_late_its_text(last, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 3)
    plates = [""] * 4 + ["1", "2", "3", last]
    carried = read({"teff": 5000, "liew": 200, "plate": plates}, carry=["plate"]).plate
    assert list(carried[-2:]) == ([3, 12.5] if last == "12.5" else ["3", last])


@pytest.mark.parametrize(
    "ids",
    [["--", "--"], ["NaN", "NaN"], [-9999, -9999], [-1.0, -1.0], [5.5e18] * 2, ["5.51437E+18"] * 2],
)
def test_a_missing_or_rounded_id_is_no_repeat(ids):
    ages = estimate_ages(pd.DataFrame({"id": ids, "teff": 5000, "liew": 200}), repeats="first")
    assert (list(ages.id), list(ages.status)) == (["table:0", "table:1"], ["ok", "ok"])


def test_join_keys(caplog):
    stars = {"id": ["5853498713190525696", "12", "--"], "teff": 5000, "liew": 20}
    join = [{"path": "other.csv"}]
    Path("other.csv").write_text("id,logg\nGaia DR3 5853498713190525696,2\n12.0,4.5\n--,2\n")
    np.testing.assert_array_equal(read(stars, join=join).logg, [2, 4.5, NAN])
    for key, cause in [("TIC 12", "spell them alike"), ("5.853498713190526e+18", "lost digits")]:
        Path("other.csv").write_text(f"id,logg\n{key},2\n")
        with pytest.raises(StarclockError, match=cause):
            read(stars, join=join)
    Path("other.csv").write_text("id,logg\n13,2\n")
    assert set(read(stars, join=join).status) == {"ok"}
    assert "no key of the joined table other.csv" in caplog.text


def test_a_preset_yields_to_the_files_unit_and_cuts_no_null_marker():
    columns = {"TEFF": [5000] * 2, "EW_LI": [20.0] * 2, "SNR": [-9999, 3]}
    stars = read(Table(columns, units={"EW_LI": "pm"}), preset="ges")
    assert (list(stars.liew), list(stars.status)) == ([200, 200], ["ok", "bad_quality"])


def test_carried_names_never_collide():
    given = {"teff": 5000, "liew": 200, "kind": ["a"], "input_kind": ["b"]}
    assert list(read(given, carry=["kind", "input_kind"]).iloc[0, -2:]) == ["a", "b"]


@pytest.mark.parametrize("length", range(12, 20))
def test_long_integers_keep_every_digit(length):
    lowest, highest = 10 ** (length - 1), min(10**length, 2**63) - 1
    values = [lowest, highest, *np.random.default_rng(0).integers(lowest, highest, 9000).tolist()]
    for odd in ([], [None], [lowest - 1], [-highest]):
        text = cells.names(pa.array([0, *values, *odd])[1:])
        assert text.to_pylist() == [each and str(each) for each in (*values, *odd)]
