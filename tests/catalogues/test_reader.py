"""Files as people save them give the clean file's stars."""

import csv
import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table
from helpers import reader_of
from hypothesis import given
from hypothesis import strategies as st

from starclock import StarclockError
from starclock.catalogues.sources import text
from starclock.catalogues.sources.memory import MemorySource

CLEAN = "id,teff,liew,liew_err\n00123,5357,225.5,7.25\nb,4200,-12,10\nc,3500,,\nd,6100,80,\n"


HEADER, _, BODY = CLEAN.partition("\n")


def read(source, **settings):
    source = MemorySource(source) if isinstance(source, pd.DataFrame) else source
    reader = reader_of(source, name="stars", **settings)
    reader.check()
    rows = pa.concat_tables(reader.batches()).to_pylist()
    assert reader.count() == len(rows)
    return rows


@pytest.fixture
def read_text(tmp_path):
    def save_and_read(content, **settings):
        path = tmp_path / "stars.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, **settings)

    return save_and_read


def test_clean_file(read_text):
    found = [
        (r["id"], r["teff"], r["liew"], r["liew_err"], r["error_assumed"], r["status"])
        for r in read_text(CLEAN)
    ]
    assert found == [
        ("00123", 5357, 225.5, 7.25, False, "ok"),
        ("b", 4200, -12, 10, False, "ok"),
        ("c", 3500, None, None, False, "missing_liew"),
        ("d", 6100, 80, 10, True, "ok"),
    ]


SAVED = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("225.5", '"225,5"').replace("7.25", '"7,25"'),
    "thousands": CLEAN.replace("5357", '"5,357"').replace("4200", "4 200"),
    "aligned": CLEAN.replace(",,", ",nan,nan").replace(",\n", ",--\n").replace(",", "   "),
    "upper case": f"{HEADER.upper()}\n{BODY}",
    "words": f"Id,Teff,Liew,Liew Err\n{BODY}",
    "padded": CLEAN.replace(",", " , "),
    "units in names": f"ID,Teff (K),LiEW [mÅ],e_LiEW [mÅ]\n{BODY}",
    "units row": f"{HEADER}\n,K,mA,mA\n{BODY}",
    "title": f"Lithium survey, run 2\n\n{CLEAN}",
    "padded title": f"Teff and liew,,,\n,,,\n{CLEAN}",
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": f"# teff, liew in K and mA\n{CLEAN}# the end\n",
    "commented header": f"# {CLEAN}",
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "no last newline": CLEAN.rstrip(),
    "trailing separators": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "trimmed rows": CLEAN.replace(",,\n", "\n").replace(",\n", "\n"),
    "repeated header": CLEAN.replace("\nc,", f"\n{HEADER}\nc,"),
    "unicode minus": CLEAN.replace("-12", "−12"),
    "null words": CLEAN.replace(",,", ",N/A,NULL"),
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in [HEADER, "---,---,--:,:--", *BODY.split()]
    ),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.mark.parametrize("how", SAVED)
def test_saved_text(read_text, how):
    assert read_text(SAVED[how]) == read_text(CLEAN)


@pytest.mark.parametrize("suffix", ["fits", "fits.gz", "ecsv", "vot", "parquet", "ascii.fits"])
def test_other_formats(read_text, tmp_path, suffix):
    table = Table({"id": ["00123", "b", "c", "d"], "TEFF": [5357, 4200, 3500, 6100]})
    table["liew"] = MaskedColumn([22.55, -1.2, 0, 8], mask=[0, 0, 1, 0], unit="pm")
    table["liew_err"] = MaskedColumn([0.725, 1, 0, 0], mask=[0, 0, 1, 1], unit="pm")
    path = tmp_path / f"stars.{suffix}"
    if suffix == "ascii.fits":
        formats = zip(table.filled(np.nan).itercols(), ["A5", "I5", "D12.5", "F8.3"], strict=True)
        columns = [
            fits.Column(c.name, f, str(c.unit or ""), array=c, ascii=True) for c, f in formats
        ]
        fits.TableHDU.from_columns(columns).writeto(path)
    elif suffix == "parquet":
        (table.to_pandas().eval("liew = liew * 10\nliew_err = liew_err * 10")).to_parquet(path)
    else:
        table.write(path, format="votable" if suffix == "vot" else None)
    assert read(path) == [pytest.approx(row) for row in read_text(CLEAN)]


def test_fits_nulls_scaling_and_several_tables(tmp_path):
    def stars(ids):
        return fits.BinTableHDU.from_columns(
            [
                fits.Column("id", "K", bzero=2**63, array=np.array(ids, np.uint64)),
                fits.Column("covar", "4E", dim="(2,2)", array=np.ones((2, 2, 2))),
                fits.Column("teff", "I", null=-1, array=[5000, -1]),
                fits.Column("liew", "I", array=[1005, 20]),
                fits.Column("liew_is_limit", "L", array=[True, False]),
            ]
        )

    other = fits.BinTableHDU(Table({"teff": [1.0], "fibre": [3]}))
    path = tmp_path / "stars.fits"
    fits.HDUList([fits.PrimaryHDU(), other, stars([2**63 + 1, 2]), stars([3, 4])]).writeto(path)
    for number in (2, 3):
        fits.setval(path, "TSCAL4", value=0.1, ext=number)
    rows = read(path)
    assert [row["id"] for row in rows] == [str(2**63 + 1), "2", "3", "4"]
    assert [row["status"] for row in rows] == ["ok", "missing_teff"] * 2
    assert (rows[2]["liew"], rows[2]["liew_is_limit"]) == (pytest.approx(100.5), True)


def test_bad_rows_get_a_status_and_the_rest_go_on(read_text):
    cases = {
        "a,5000,<20,,,,": "ok",
        "b,5000,100,10,,-999,": "ok",
        "c,hot,100,10,,,": "missing_teff",
        "d,5000,inf,10,,,": "missing_liew",
        "e,2500,300,10,,,": "teff_out_of_range",
        "f,6501,100,10,,,": "teff_out_of_range",
        "g,4800,100,10,,3.0,": "giant",
        "h,3500,500,10,,3.0,": "ok",
        "i,3500,100,10,,2.0,": "giant",
        "j,5000,100,-1,,,": "invalid_error",
        "k,5000,100,10,,,6000": "invalid_error",
        "l,5000,100,10,>,,": "invalid_limit",
        "m,5000,900,10,,,": "liew_out_of_range",
        "n,x,5000,100,10,,,7": "malformed_row",
        '"o,5000,100,10,,': "malformed_row",
        ",5000,100,10,,,": "ok",
        "q,5000,10": "malformed_row",
    }
    rows = read_text("\n".join(["id,teff,liew,liew_err,liew_is_limit,logg,teff_err", *cases]))
    assert [row["status"] for row in rows] == list(cases.values())
    assert (rows[0]["liew"], rows[0]["liew_is_limit"]) == (20, True)
    assert rows[15]["id"] == "stars:15"


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        ("", {}, "empty"),
        ("1,5000,100\n2,5000,100\n", {}, "no row names the columns"),
        (CLEAN.encode("utf-16"), {}, "UTF-8"),
        (CLEAN.replace("teff", "temp"), {}, "no column teff .* temp"),
        (CLEAN, {"columns": {"logg": "LOG_G"}}, "no column LOG_G"),
        (CLEAN.replace("liew_err", "liew"), {}, "two columns are named liew"),
        (CLEAN.replace("id,teff", "Teff,TEFF"), {}, "could be Teff or TEFF"),
        (CLEAN, {"liew_unit": "A"}, "cannot be in A"),
        ("teff,liew,liew_err\n5000,0.2,0.01\n", {}, "liew in Å"),
        ("teff,liew\n5000,0.216\n", {}, "liew in Å"),
        ("teff,liew\n3.7,100\n", {}, "not in kelvin"),
        ("teff,liew,p_member\n5000,100,95\n5000,100,3\n", {}, "not a probability"),
        (CLEAN, {"encoding": "klingon"}, "no encoding klingon"),
        (f"{CLEAN}id,liew,teff,liew_err\ne,100,5000,7\n", {}, "several tables"),
        (f"{CLEAN}{HEADER}\n,K,pm,pm\ne,5000,10,1\n", {}, "several tables"),
        ("id teff liew liew_err\npm pm\na 5000 10 1\n", {}, "row of units is shorter"),
        ("# %ECSV 1.0\n# ---\n# datatype:\n# - {name: teff, li", {}, "cut short"),
        ("<!DOCTYPE html><html>teff, liew</html>", {}, "it is HTML"),
        ('[{"teff": 5000, "liew": 100}]', {}, "it is JSON"),
        (CLEAN, {"preset": "gess"}, "no preset gess"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], {}, "cannot read"),
    ],
)
def test_a_bad_file_gets_one_line(read_text, content, settings, cause):
    with pytest.raises(StarclockError, match=cause) as raised:
        read_text(content, **settings)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    "content",
    [
        "id,teff,liew,liew_err\n,,pm,pm\na,5000,10,1\n",
        "id,teff,liew,liew_err\n\nname,-,[pm]\na,5000,10,1\n",
        "# id,teff,liew,liew_err\n# ,K,pm,pm\na,5000,10,1\n",
        "id teff liew liew_err\nK pm pm\na 5000 10 1\n",
        "id  teff  liew  liew_err  n\n          pm    pm\na   5000  10    1         3\n",
        "id teff liew liew_err\n-- ---- ---- --------\n        pm   pm\na  5000 10   1\n",
        "id|teff|liew|liew_err\n--+----+----+--------\n||pm|pm\na|5000|10|1\n(1 row)\n",
        "id,teff,liew,liew_err\n,K,pm,pm\na,5000,10,1\nID,TEFF,LIEW,LIEW_ERR\n,K,pm,pm\n",
    ],
)
def test_a_row_of_units_is_used_and_is_no_star(read_text, content):
    assert [(r["id"], r["liew"], r["liew_err"]) for r in read_text(content)] == [("a", 100, 10)]


@pytest.mark.parametrize(
    "rows",
    [
        ["K,,,", "b,5000,100,x"],
        ["a,N/A,NA,K", "b,5000,100,x"],
        ["#1,5000,100,x", "#2,5000", "# 3,5000,100,x", "#4,,,"],
        ["teff,5000,100,liew", "id,5000,100,note"],
        ['a,5000,100,"', "b,5000,100,x", 'c,5000,100,"', 'd,5000,100,"', 'e,5000,100,"'],
        ['a,5000,100,"wide', 'b,5000,100,sep 5"'],
        ["x" * 200_000 + ",5000,100", "b,5000,100,x"],
    ],
    ids=range(7),
)
def test_no_star_is_swallowed(read_text, rows):
    stars = read_text("\n".join(["id,teff,liew,note", *rows, "# so, that, is, all", ""]))
    assert [star["id"] for star in stars] == [row.split(",")[0] for row in rows]
    assert [star["status"] == "ok" for star in stars] == [",100" in row for row in rows]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32-be"])
def test_another_encoding_is_read_once_it_is_named(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 100)
    path, ids = tmp_path / "stars.csv", [f"µ Ara {number}" for number in range(30)]
    path.write_text("id,teff,liew (Å)\n" + "".join(f"{n},5000,0.2\n" for n in ids), encoding)
    with pytest.raises(StarclockError, match=r"not .*UTF-8 text.*--encoding"):
        read(path)
    reader = reader_of(path, encoding=encoding)
    assert reader.count() == 30
    stars = pa.concat_tables(reader.batches(reader.source.span(17, 30)))
    assert (stars["id"].to_pylist(), stars["liew"][0].as_py()) == (ids[17:], 200)


@given(
    ids=st.lists(
        st.text('ab1#,;"\n é-', min_size=1, max_size=6).filter(
            lambda s: s.strip() == s and s.strip("-")
        ),
        min_size=1,
        max_size=40,
    ),
    separator=st.sampled_from(",;\t"),
    shard_rows=st.integers(1, 15),
)
def test_any_cut_of_a_text_file_gives_every_row_once(tmp_path_factory, ids, separator, shard_rows):
    path = tmp_path_factory.mktemp("cut") / "stars.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [[name, 4000 + number, 100] for number, name in enumerate(ids)]
        csv.writer(file, delimiter=separator).writerows(
            [["id", "teff", "liew"], *rows[:3], [""] * 3, *rows[3:]]
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "_BLOCK_BYTES", 100)
        reader = reader_of(path)
        assert reader.count() == len(ids)
        spans = [reader.source.span(i, i + shard_rows) for i in range(0, len(ids), shard_rows)]
        table = pa.concat_tables(b for span in spans for b in reader_of(path).batches(span))
    assert table["id"].to_pylist() == ids
    assert table["source_row"].to_pylist() == list(range(len(ids)))


GES = pd.DataFrame(
    {
        "CNAME": list("abcdef"),
        "OBJECT": "block",
        "TEFF": [5000, 5000, 5000, -9999, 3500, 3500],
        "TEFF_ERR": 60,
        "EWC_LI": [90, -9.999995e8, 70, 90, 120, 550],
        "E_EWC_LI": [0, 1, 1, 1, 5, 5],
        "LIM_EWC_LI": [0, 0, -1, 0, 0, 0],
        "EW_LI": 100,
        "E_EW_LI": 4,
        "LIM_EW_LI": [1, 1, 0, 0, 0, 0],
    }
)


def test_ges_takes_value_error_and_limit_together():
    rows = read(GES, preset="ges")
    assert [(r["id"], r["liew"], r["liew_err"], r["liew_is_limit"], r["status"]) for r in rows] == [
        ("a", 90, 10, False, "ok"),
        ("b", 100, 4, True, "ok"),
        ("c", 100, 4, False, "ok"),
        ("d", 90, 1, False, "missing_teff"),
        ("e", 120, 5, True, "ok"),
        ("f", 550, 5, False, "ok"),
    ]
    assert "teff_err" not in rows[0]
    first = read(GES, preset="ges", columns={"liew": "ew_li"})[0]
    assert (first["liew"], first["liew_err"], first["liew_is_limit"]) == (100, 4, True)


@pytest.mark.parametrize(
    ("name", "settings", "rows", "first"),
    [
        ("Randich_2018_Gaia-ESO_7_clusters.fits", {"columns": {"liew": "EWLi"}}, 6097, 10.5),
        ("Randich_2018_ngc2547_vizier.tsv", {"columns": {"liew": "EWLi"}}, 510, 92.6),
        ("Berger_2018_table1.fits", {"columns": {"liew": "EW_Li_"}}, 1301, 85.5),
        ("Bouvier_2016_NGC2264.txt", {"columns": {"liew": "EWLi"}, "liew_unit": "mA"}, 201, 515.1),
        ("pleiades_lithium_vizier.tsv", {"columns": {"liew": "W6708"}}, 131, 62),
    ],
)
def test_real_vizier_files(data, name, settings, rows, first):
    stars = read(data / "catalogues" / name, **settings)
    assert len(stars) == rows
    assert stars[0]["liew"] == pytest.approx(first)
    assert sum(star["status"] == "ok" for star in stars) > rows / 4
