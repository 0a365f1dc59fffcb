import astropy.units as u
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.table import MaskedColumn, QTable, Table

from starclock import StarclockError, estimate_ages


def test_each_kind_of_table_gives_its_own_kind_and_the_same_ages(survey):
    survey.index += 100
    survey.loc[100, "liew"] = np.nan
    frame = estimate_ages(survey)
    arrow = estimate_ages(pa.Table.from_pandas(survey))
    astro = estimate_ages(Table.from_pandas(survey))
    assert [type(table) for table in (frame, arrow, astro)] == [pd.DataFrame, pa.Table, Table]
    assert frame.index.equals(survey.index)
    assert list(frame.id) == arrow["id"].to_pylist() == list(astro["id"]) == list(survey.id)
    assert frame.age_myr.count() > 80
    np.testing.assert_array_equal(frame.age_myr, arrow["age_myr"].to_numpy())
    np.testing.assert_array_equal(frame.age_myr, astro["age_myr"].filled(np.nan))
    assert arrow["kind"][0].as_py() is arrow["log_age_p50"][0].as_py() is None
    assert astro["age_myr"].unit == u.Myr
    assert frame.attrs["starclock.prior"] == "age"


def test_astropy_units_masks_and_byte_order():
    plain = estimate_ages(pd.DataFrame({"teff": [5000, np.nan], "liew": 200, "liew_err": 10}))
    table = QTable({"teff": MaskedColumn([5000, 4000], dtype=">f4", mask=[False, True], unit="K")})
    table["liew"], table["liew_err"] = [0.2, 0.2] * u.AA, [1, 1] * u.pm
    result = estimate_ages(table)
    assert list(result["status"]) == ["ok", "missing_teff"]
    assert float(result["log_age_p50"][0]) == plain.log_age_p50[0]


def test_ids_survive_and_mixed_columns_are_read():
    ids = pd.array([5853498713190525696, None, 5853498713190525696], "Int64")
    result = estimate_ages(pd.DataFrame({"id": ids, "teff": 5000, "liew": ["<20", 15.0, None]}))
    assert list(result.id) == ["5853498713190525696", "table:1", "5853498713190525696"]
    assert list(result.liew_is_limit) == [True, False, False]
    assert list(result.status) == ["ok", "ok", "missing_liew"]


def test_carried_integers_and_flags_keep_their_values_beside_nulls():
    gaia = 5853498713190525697
    table = pd.DataFrame({"gaia": pd.array([gaia, None]), "seen": pd.array([True, None])})
    table, carry = table.assign(teff=5000, liew=100), ["gaia", "seen"]
    assert estimate_ages(table, carry=carry).gaia.tolist() == [gaia, pd.NA]
    result = estimate_ages(Table.from_pandas(table), carry=carry)
    assert [result[name].tolist() for name in carry] == [[gaia, None], [True, None]]
    assert (result["seen"].dtype, result["liew"].unit, result["teff"].unit) == (bool, u.mAA, u.K)


def test_an_empty_table_gives_the_same_columns(survey):
    assert list(estimate_ages(survey[:0]).columns) == list(estimate_ages(survey).columns)


def test_the_input_is_left_alone():
    table = pd.DataFrame({"teff": [5000.0, -9999], "liew": [20.0, 3], "liew_err": [np.nan, 1]})
    before = table.copy()
    estimate_ages(table, liew_unit="pm", null_values=[-9999])
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"priors": "age"}, "unknown key 'priors'; did you mean 'prior'"),
        ({"prior": "flat"}, "prior should be age, log-age, population or"),
        ({"columns": {"ew": "x"}}, "columns.ew is not a field"),
        ({"log_age_min": 9, "log_age_max": 8}, "log_age_max must be"),
        ({"model": "nope"}, "no model at nope"),
    ],
)
def test_bad_options_name_the_cause(survey, options, cause):
    with pytest.raises(StarclockError, match=cause):
        estimate_ages(survey, **options)


def test_gaia_eso_sample(data):
    table = pd.read_csv(data / "catalogues/ges_idr4_first_1000.csv")
    ages = estimate_ages(table, preset="ges", prior="log-age")
    dated = ages.status == "ok"
    assert list(ages.id) == list(table.CNAME)
    assert (dated.sum(), (ages.status == "subgiant").sum()) == (219, 8)
    assert (dated & ages.liew_from_abundance).sum() == 151
    giant = table.eval(
        "(TEFF > 4000 and LOGG < 3.4) or LOGG < 2.5"
        " or (LOGG != LOGG and GAMMA > 1.01 and TEFF < 5400)"
    )
    assert giant.sum() > 100
    # A T Tauri star with a log g of 3.26 is dated; three lithium-rich giants are not.
    assert list(table.EW_LI[giant & dated].round()) == [475]
    assert (table.EW_LI[giant & ~dated & (table.LOGG < 2.5)] > 300).sum() == 3
    young = ages[dated & (table.GES_FLD == "Cha_I") & (ages.liew > 400)]
    assert len(young) > 15
    assert (young.log_age_p50 < np.log10(20e6)).all()
