"""Presets, joins, repeats, filters and scales. Tables not from `data` are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table

from starclock import StarclockError, estimate_ages, estimate_masses
from starclock.catalogues.colours import teff_from
from starclock.catalogues.presets import bundled_presets, load_preset
from starclock.catalogues.settings import Preset
from starclock.cli import main
from starclock.clocks.isochrone.settings import IsochroneQuirks
from starclock.clocks.lithium.settings import WidthQuirks

MEASURED = ["liew", "liew_err", "liew_is_limit"]


RESULT = ["status", "kind", "age_myr", "log_age_p50"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_same_ages(found, expected):
    pd.testing.assert_frame_equal(
        found[RESULT].reset_index(drop=True), expected[RESULT].reset_index(drop=True)
    )


def test_every_preset_loads():
    assert set(bundled_presets()) == {
        "ges",
        "weave",
        "4most",
        "galah-dr3",
        "galah-dr4",
        "eagles-training",
        "apogee",
    }
    assert [
        name
        for name in bundled_presets()
        if not load_preset(name, WidthQuirks, IsochroneQuirks)[Preset].columns
    ] == ["4most"]


def test_weave_files_give_the_plain_tables_ages(run, survey):
    def write(name, stars, flag):
        columns = {
            "APS_ID": np.arange(len(stars)),
            "CNAME": list(stars.id),
            "TEFF": stars.teff.to_numpy(">f4"),
        }
        table = Table(
            columns | {"TEFF_ERR": np.full(len(stars), 80.0), "COVAR": np.ones((len(stars), 5, 5))}
        )
        table["LOGG"], table["MH"], table["FLAG_FR"] = 4.4, 0.0, flag
        other = fits.BinTableHDU(Table({"CNAME": ["galaxy"], "TEFF": [1.0]}), name="CLASS_TABLE")
        fits.HDUList(
            [fits.PrimaryHDU(), other, fits.BinTableHDU(table, name="STAR_TABLE")]
        ).writeto(name)

    write("1_APS.fits", survey[:200], np.arange(200) >= 10)
    write("2_APS.fits", survey[150:], 1)
    survey.rename(columns={"id": "CNAME"})[["CNAME", *MEASURED]][:-5].iloc[::-1].to_csv(
        "ew.csv", index=False
    )
    catalogue = {
        "path": "*_APS.fits",
        "preset": "weave",
        "join": [{"path": "ew.csv"}],
        "repeats": "best",
    }
    run({"catalogues": {"weave": catalogue}})
    found = pd.read_parquet("results/weave/ages")
    assert len(found) == 350
    assert list(found.status[:10]) == ["bad_quality"] * 10
    assert list(found.status[200:250]) == ["repeat"] * 50
    assert list(found.status[-5:]) == ["unmatched"] * 5
    assert_same_ages(pd.concat([found[10:200], found[250:-5]]), estimate_ages(survey[10:-5]))


def test_a_filled_in_4most_template_with_a_join(survey):
    template = bundled_presets()["4most"].read_text().replace("columns: {}\n", "")
    Path("mine.yaml").write_text(template[template.index("# columns:") :].replace("\n# ", "\n")[2:])
    ids = np.arange(300) + 5853498713190525696
    Table({"YOUR_ID": ids, "YOUR_TEFF": survey.teff, "YOUR_FLAG": np.zeros(300)}).write("l2.fits")
    widths = dict(
        zip(["YOUR_EW", "YOUR_EW_ERROR", "YOUR_LIMIT_FLAG"], map(survey.get, MEASURED), strict=True)
    )
    pd.DataFrame({"gaia": ids.astype(str), **widths}).sample(frac=1, random_state=0).to_parquet(
        "ew.parquet"
    )
    words = (
        "ages l2.fits -o out.parquet --preset mine.yaml --join ew.parquet --join-key YOUR_ID=gaia"
    )
    assert main(words.split()) == 0
    assert_same_ages(pd.read_parquet("out.parquet"), estimate_ages(survey))


@pytest.mark.parametrize(
    ("preset", "names"),
    [
        ("galah-dr3", ["teff_DR3", "e_teff_DR3", "EW", "e_EW_low", "e_EW_upp", "flag_ALi"]),
        ("galah-dr4", ["teff", "e_teff", "ew_li", "e_ew_li_low", "e_ew_li_upp", "flag_a_li"]),
        ("galah-dr4", ["teff", "e_teff", "EW", "e_EW_low", "e_EW_upp", "flag_ALi"]),
    ],
)
def test_galah(preset, names, caplog):
    table = pd.DataFrame([[5500, 80, -5, 4, 8, flag] for flag in (0, 1, 3, 4, 9)], columns=names)
    ages = estimate_ages(table.assign(sobject_id=131116000501002), preset=preset)
    assert list(ages.status) == ["ok"] * 3 + ["bad_quality"] * 2
    assert list(ages.loc[1, ["id", *MEASURED]]) == ["131116000501002", -5, 6, False]
    assert {"teff_err", "liew_blended"}.isdisjoint(ages)
    assert "has no column" not in caplog.text


GIANT = {"TEFF": 4700, "LOGG": 2.7, "FE_H": -0.1, "ALPHA_M": 0.04, "ASPCAPFLAG": 0}


def test_apogee_gives_c_n_the_errors_of_carbon_and_nitrogen():
    errors = {"C_FE_ERR": [0.09, 0.003, -9999.99, -999], "N_FE_ERR": [0.12, 0.004, 0.1, 0.1]}
    found = estimate_masses(pd.DataFrame(GIANT | errors).assign(C_FE=0, N_FE=0.25), preset="apogee")
    plain = pd.DataFrame(GIANT | {"c_n": -0.25, "e_c_n": [0.15, 0.005, None, None]})
    assert list(found.mass_p84) == list(estimate_masses(plain, preset="apogee").mass_p84)
    widths = found.mass_p84 - found.mass_p16
    assert widths[0] > 1.1 * widths[1]
    assert "e_c_fe" not in found


def test_apogee_dates_no_star_twice(data):
    table = Table.read(data / "catalogues/apogee_sgr.fits")
    found = estimate_masses(table, preset="apogee")
    assert list(found["status"] == "bad_quality") == [bits >= 16 for bits in table["EXTRATARG"]]
    kept = found["id"][found["status"] != "bad_quality"]
    assert len(set(kept)) == len(kept) == 313


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("SNR", [5, 80, None], [4.9]),
        (
            "TECH",
            ["11100-12-01-00-A", "14300A|14301A", None],
            ["11020-10-01-00-B|10106-14-00-00-A"],
        ),
        ("PECULI", ["25000-14-00-00-A", "1011A|1013A", "2010A", "20200-1", " "], ["1013A|2020B"]),
        ("PECULI", [None], ["20020-14-00-01-C"]),
    ],
)
def test_ges_cuts_bad_spectra_but_not_young_stars(column, good, bad):
    table = pd.DataFrame({"TEFF": 4500, "EWC_LI": 450, column: good + bad})
    assert list(estimate_ages(table, preset="ges").status) == ["ok"] * len(good) + ["bad_quality"]


def test_ges_database_names():
    table = pd.DataFrame({"teff": 5000, "EWLi": [100, 20], "EWLiErr": 4, "limEWLi": [0, 1]})
    table = table.assign(EWcLi=[90, -9.999995e8], EWcLiErr=3, EWcLiLim=[0, -9999])
    assert estimate_ages(table, preset="ges")[MEASURED].to_numpy().tolist() == [
        [90, 3, False],
        [20, 4, True],
    ]


@pytest.mark.parametrize("name", ["Gaia-ESO_7_clusters.fits", "ngc2547_vizier.tsv"])
def test_ges_alone_reads_randich_2018(data, name):
    path = data / f"catalogues/Randich_2018_{name}"
    assert main(["ages", str(path), "-o", "out.parquet", "--preset=ges", "--carry=e_EWLi"]) == 0
    ages = pd.read_parquet("out.parquet").drop_duplicates("id").set_index("id")
    star = ages.loc["08080817-4913590", ["ra", "dec", "feh", "p_member", "liew", "liew_is_limit"]]
    assert list(star) == pytest.approx([122.03404, -49.23306, 0.156, 0.768, 23.9, True], abs=1e-4)
    given = ages[ages.e_EWLi > 0]
    assert len(given) > 20
    assert list(given.liew_err) == list(given.e_EWLi)


def test_a_blended_width_is_marked_and_logged_once(caplog, monkeypatch):
    monkeypatch.setattr("starclock.catalogues.sources.base.BATCH_ROWS", 1)
    table = pd.DataFrame({"TEFF": 5500, "EWC_LI": [100, None, None, None]})
    table["EW_LI"] = [107, 107, 50, None]
    assert not estimate_ages(table[:1], preset="ges").liew_blended.any()
    assert "deblended" not in caplog.text
    assert list(estimate_ages(table, preset="ges").liew_blended) == [False, True, True, False]
    assert caplog.text.count("deblended") == 1


@pytest.mark.parametrize(
    ("test", "kept"),
    [
        ("flags has A", [0, 1]),
        ("not flags has B C", [0, 2, 3]),
        ("flags has A?", [2]),
        ("flags has . +", []),
        ("not snr < 10", [1, 2, 3]),
        ("sn or snr >= 10", [1, 3]),
        ("snr has 10", [1]),
    ],
)
def test_tests_of_flags_blanks_and_other_names(test, kept):
    table = pd.DataFrame({"flags": ["A", "B, A", "AB", None], "snr": [5, 10, None, 100]})
    ages = estimate_ages(table.assign(teff=5000, liew=100), keep=[test])
    assert list(np.flatnonzero(ages.status == "ok")) == kept


def test_filters_and_carried_columns():
    Path("in.csv").write_text(
        "teff,liew,SNR,Field,gaia,kind\n5000,9,30,Cha I,5853498713190525696,007\n"
        "5000,9,10,Cha I,,1\n5000,9,,Cha I,2,1\n5000,9,30,Bulge,3,1\n"
    )
    words = [
        "--keep=snr > 20",
        "--keep=field == Cha I",
        "--carry=SNR",
        "--carry=gaia",
        "--carry=kind",
    ]
    for suffix in ("fits", "parquet"):
        assert main(["ages", "in.csv", "-o", f"out.{suffix}", *words]) == 0
    ages = pd.read_parquet("out.parquet")
    assert list(ages.status) == ["ok"] + ["filtered"] * 3
    assert (
        list(ages.iloc[0, -3:])
        == list(Table.read("out.fits")[0])[-3:]
        == [30, "5853498713190525696", "007"]
    )
    assert list(ages.columns[-3:]) == ["SNR", "gaia", "input_kind"]


def test_the_iron_blend_is_taken_off_once():
    table = pd.DataFrame(
        {"TEFF": [5500, 5500, 3800], "EWC_LI": [100, None, None], "EW_LI": [107, 107, 400]}
    )
    ages = estimate_ages(table, preset="ges", fe_blend=7.5)
    assert (list(ages.liew), list(ages.liew_blended)) == ([100, 99.5, 400], [False, False, True])
    with pytest.raises(StarclockError, match="already deblended"):
        estimate_ages(table.drop(columns="EW_LI"), preset="ges", fe_blend=7.5)


@pytest.mark.parametrize(
    ("name", "sun"), [("bp_rp", 0.82), ("g_rp", 0.46), ("b_v", 0.65), ("v_ks", 1.56)]
)
def test_colours_give_the_suns_temperature_and_fall_steadily(name, sun):
    assert teff_from(name, np.array(sun)) == pytest.approx(5772, abs=60)
    teff = teff_from(name, np.linspace(-1, 9, 2000))
    assert (np.diff(teff[teff > 2900]) <= 0).all()
    assert teff[0] > 6500
    assert teff[-1] < 3000


def test_teff_from_a_dereddened_colour():
    table = pd.DataFrame(
        {"teff": [None, None, 4000, None], "BP_RP": [0.92, 1.02, 1, 6], "E": [None, 0.2, 0, 0]}
    )
    ages = estimate_ages(
        table.assign(liew=100), colour="bp_rp", reddening=0.1, columns={"reddening": "E"}
    )
    assert list(ages.teff[:3]) == pytest.approx([5772, 5772, 4000], abs=60)
    assert list(ages.teff_from_colour) == [True, True, False, True]
    assert ages.status[3] == "teff_out_of_range"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep": ["teff is 3"]}, "should be one comparison"),
        ({"keep": ["3000 < teff < 4000"]}, "should be one comparison"),
        ({"keep": ["SNR > 3"]}, "no column SNR"),
        ({"keep": "teff > 3"}, "should be a list"),
        ({"carry": ["SNR"]}, "no column SNR"),
        ({"join": [{"path": "absent.csv"}]}, "no file matches absent.csv"),
        ({"join": [{"path": "other.csv"}]}, "other.csv has no column id"),
        ({"colour": "b_v"}, "no column colour or b_v"),
    ],
)
def test_bad_settings_name_the_cause(survey, options, cause):
    Path("other.csv").write_text("a,b\n1,2\n")
    with pytest.raises(StarclockError, match=cause):
        estimate_ages(survey, **options)


def test_gaia_eso_m_dwarfs(data):
    path = data / "catalogues/Randich_2018_Gaia-ESO_7_clusters.fits"
    words = ["--preset=ges", "--column=liew=EWLi", "--column=group=Cluster"]
    for prior in ("age", "log-age"):
        assert main(["ages", str(path), "-o", "out.parquet", *words, "--prior", prior]) == 0
        ages = pd.read_parquet("out.parquet")
        assert len(ages) == 6097
        cool = ages[ages.teff.between(3000, 4000) & ages.liew.notna() & (ages.status != "giant")]
        cool = cool[cool.status != "feh_out_of_range"]
        assert cool.query("liew < 200").log_age_p84.min(skipna=False) > 9
        assert cool.query("group == 'NGC2547' and liew > 300").log_age_p50.max(skipna=False) < 8
        assert (cool.query("group == 'NGC2516'").status == "ok").mean() > 0.9
