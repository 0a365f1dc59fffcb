"""Presets, joins, repeats, filters and scales. The WEAVE, 4MOST and GALAH tables are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table

from starclock import StarclockError, estimate_ages
from starclock.catalogues.colours import teff_from
from starclock.catalogues.presets import bundled_presets, load_preset
from starclock.catalogues.settings import Preset
from starclock.cli import main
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
        name for name in bundled_presets() if not load_preset(name, WidthQuirks)[Preset].columns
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
    ],
)
def test_galah(preset, names):
    table = pd.DataFrame([[5500, 80, -5, 4, 8, flag] for flag in (0, 1, 4)], columns=names)
    ages = estimate_ages(table.assign(sobject_id=131116000501002), preset=preset)
    assert list(ages.status) == ["ok", "ok", "bad_quality"]
    assert list(ages.loc[1, ["id", *MEASURED]]) == ["131116000501002", -5, 6, False]
    assert "teff_err" not in ages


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
    assert list(estimate_ages(table, preset="ges", fe_blend=7.5).liew) == [100, 99.5, 400]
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
