"""Presets, joins, repeats, filters and scales. The WEAVE, 4MOST and GALAH tables are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml
from astropy.io import fits
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from starclock import StarclockError, estimate_ages
from starclock.catalogues import lookup
from starclock.catalogues.colours import teff_from
from starclock.catalogues.presets import bundled_presets, load_preset
from starclock.catalogues.sources import base
from starclock.cli import main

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
    assert [name for name in bundled_presets() if not load_preset(name).columns] == ["4most"]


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
        patch.setattr(lookup, "CHUNK_ROWS", 7)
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
    monkeypatch.setattr(lookup, "CHUNK_ROWS", 2)
    ages = estimate_ages(REPEATED, repeats=rule)
    assert ages.liew[ages.status == "ok"].to_dict() == pytest.approx(dated)
    assert set(ages.status[1:]) <= {"ok", "repeat"}
    if rule == "mean":
        assert (ages.teff[3], ages.liew_err[3]) == pytest.approx((5080, 80**0.5))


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
        assert (cool.query("liew < 200").log_age_p84 > 9).all()
        assert (cool.query("group == 'NGC2547' and liew > 300").log_age_p50 < 8).all()
        assert (cool.query("group == 'NGC2516'").status == "ok").mean() > 0.9


@pytest.mark.parametrize(
    "name",
    [
        "ges_idr4_first_1000.csv",
        "Randich_2018_Gaia-ESO_7_clusters.fits",
        "Randich_2018_ngc2547_vizier.tsv",
        "Berger_2018_table1.fits",
        "pleiades_lithium_vizier.tsv",
    ],
)
def test_inspect_prints_a_config_that_works(data, capsys, name):
    assert main(["inspect", str(data / "catalogues" / name)]) == 0
    printed = capsys.readouterr().out
    assert "needs a change" not in printed
    (config,) = yaml.safe_load(printed.split("# config.yaml")[1])["catalogues"].values()
    words = [f"--column={field}={column}" for field, column in config.get("columns", {}).items()]
    words += ["--preset", config["preset"]] if "preset" in config else []
    assert ("preset" in config) == name.lower().startswith(("ges", "randich"))
    assert main(["ages", config["path"], "-o", "out.parquet", *words]) == 0
    assert (pd.read_parquet("out.parquet").status == "ok").sum() > 50


def test_inspect_names_a_wrong_unit(data, capsys):
    main(["inspect", str(data / "catalogues/Bouvier_2016_NGC2264.txt")])
    assert "EWLi cannot be in 0.1nm" in capsys.readouterr().out


@pytest.mark.parametrize("rule", ["first", "best", "mean"])
def test_repeats_when_no_row_is_usable(rule):
    assert list(estimate_ages(REPEATED[:1], repeats=rule).status) == ["teff_out_of_range"]


@given(st.lists(st.none() | st.text("01β", max_size=40), min_size=1, max_size=30), st.data())
def test_lookup_finds_exactly_the_rows_with_a_key(others, draw):
    keys = [key for key in dict.fromkeys(others) if key is not None and draw.draw(st.booleans())]
    table = pa.table({"id": pa.array(others, pa.string()), "row": range(len(others))})
    found = lookup.matching(pa.array(keys, pa.string()), [table[:3], table[3:]], "id")
    assert found.to_pylist() == [
        {"id": keys.index(key), "row": row} for row, key in enumerate(others) if key in keys
    ]
