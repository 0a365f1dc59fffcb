"""Every format gives the same stars, with its own units and masks, or is refused by name."""

import zipfile
from compression import bz2, gzip, lzma, zstd
from functools import partial

import astropy.units as u
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits, votable
from astropy.table import MaskedColumn, QTable, Table
from helpers import reader_of

from starclock import StarclockError
from starclock.catalogues.sources import base, open_source, streams
from starclock.catalogues.sources.base import Span
from starclock.catalogues.sources.memory import MemorySource

# astropy warns as it writes ångströms to a VOTable.
pytestmark = pytest.mark.filterwarnings("ignore::astropy.units.UnitsWarning")

COMPARED = ["id", "teff", "liew", "liew_err", "liew_is_limit", "status"]
UNITS = [u.mAA, u.AA, u.pm, u.nm]
SEEDS = 4


def stars(source, fields=COMPARED, **settings):
    reader = reader_of(source, "stars", **settings)
    table = pa.concat_tables(reader.batches()).select(fields)
    assert reader.count() == len(table)
    rows = (row.values() for row in table.to_pylist())
    return [tuple(round(v, 3) if isinstance(v, float) else v for v in row) for row in rows]


def cells(path):
    """What a file's source gives, before any of it is interpreted."""
    source = open_source(path, frozenset({"teff", "liew"}))
    table = pa.concat_tables(source.read(list(source.units), Span()), promote_options="permissive")
    return source.units, [tuple(row.values()) for row in table.select(source.units).to_pylist()]


def saved(path, text):
    path.write_text(text, "utf-8")
    return path


def random_table(rng):
    """Stars with exact ids, masks over plausible values, and limits. Widths are in mÅ."""
    size = rng.integers(2, 12)
    ids = [
        rng.integers(2**62, 2**63, size),
        np.array([f"{rng.choice(['00', 'HD ', '#', 'K'])}{n}" for n in range(size)]),
    ][rng.integers(2)]
    values = {
        "id": ids,
        "teff": rng.integers(3000, 6500, size),
        "liew": rng.integers(200, 6000, size) / 10,
        "liew_err": rng.integers(20, 300, size) / 10,
    }
    table = Table({n: MaskedColumn(v, mask=rng.random(size) < 0.2) for n, v in values.items()})
    table["liew_is_limit"] = (rng.random(size) < 0.3).astype(rng.choice([bool, int]))
    return table


def by_astropy(form, kind=Table, **options):
    return lambda table, path: kind(table).write(path, format=form, **options)


def by_pandas(method, **options):
    def write(table, path):
        frame = table.to_pandas()
        frame.columns = [f"{c.name} ({c.unit})" if c.unit else c.name for c in table.itercols()]
        return getattr(frame, method)(path, **options)

    return write


def as_arrow(table):
    columns = {c.name: pa.array(c.tolist()) for c in table.itercols()}
    units = {c.name: {"unit": str(c.unit or "")} for c in table.itercols()}
    return pa.table(
        columns, pa.schema(pa.field(n, c.type, True, units[n]) for n, c in columns.items())
    )


def as_folder(table, path):
    path.mkdir()
    table[:1].write(path / "a.parquet")
    rest = QTable(table[table.colnames[::-1]][1:])
    rest["liew"] = rest["liew"].to(u.AA)
    rest.write(path / "b.parquet")


def as_mrt(table, path):
    """astropy's writer takes no booleans, and mismeasures a masked column that has no format."""
    table = Table(table)
    table["liew_is_limit"] = table["liew_is_limit"].astype(int)
    table["id"] = table["id"].astype(str)
    table["teff"].format, table["liew"].format, table["liew_err"].format = "4d", "9.5f", "9.5f"
    table.write(path, format="ascii.mrt")


def as_binary_votable(table, path):
    """astropy reads no mask on text in BINARY2, so a masked name must be blank."""
    table = Table(table)
    if table["id"].dtype.kind == "U":
        table["id"] = table["id"].filled("")
    table.write(path, format="votable", tabledata_format="binary2")


def as_voparquet(table, path):
    about = {c.name: {"unit": c.unit} for c in table.itercols()}
    table.write(path, format="parquet.votable", metadata=about)


def named(form):
    """For a format that keeps no units, they go in the names."""

    def write(table, path):
        names = [f"{c.name} ({c.unit})" if c.unit else c.name for c in table.itercols()]
        Table(table, names=names).write(path, format=form)

    return write


WRITERS = {
    "fits": by_astropy("fits"),
    "fits with mask columns": by_astropy("fits", serialize_method="data_mask"),
    "fits of quantities": by_astropy("fits", QTable),
    "ecsv": by_astropy("ascii.ecsv"),
    "ecsv with mask columns": by_astropy("ascii.ecsv", QTable, serialize_method="data_mask"),
    "parquet": by_astropy("parquet"),
    "parquet of quantities": by_astropy("parquet", QTable),
    "voparquet": as_voparquet,
    "arrow parquet": lambda table, path: pq.write_table(as_arrow(table), path),
    "folder": as_folder,
    "votable": by_astropy("votable"),
    "binary votable": as_binary_votable,
    "ipac": by_astropy("ascii.ipac"),
    "mrt": as_mrt,
    "latex": by_astropy("ascii.latex"),
    "aastex": by_astropy("ascii.aastex"),
    **{
        form: named(f"ascii.{form}")
        for form in (
            *("csv", "tab", "rdb", "basic", "commented_header"),
            *("fixed_width", "fixed_width_two_line", "rst"),
        )
    },
    "pandas csv": by_pandas("to_csv"),
    "pandas zip": by_pandas("to_csv", sep=";", decimal=",", index=False, compression="zip"),
    "pandas xz": by_pandas("to_csv", sep="\t", na_rep="NaN", compression="xz"),
    "pandas parquet": by_pandas("to_parquet"),
}


def random_case(seed):
    """A table in random units, and the stars that it must give."""
    table = random_table(rng := np.random.default_rng(seed))
    clean = stars(MemorySource(as_arrow(table)))
    table["teff"].unit = u.K
    for name in ("liew", "liew_err"):
        unit = UNITS[rng.integers(len(UNITS))]
        table[name] = MaskedColumn(np.round(table[name] * u.mAA.to(unit), 8), unit=unit)
    return table, clean


@pytest.mark.parametrize("form", WRITERS)
def test_a_random_table_gives_the_clean_result_in_every_format(tmp_path, form):
    for seed in range(SEEDS):
        table, clean = random_case([seed, *form.encode()])
        WRITERS[form](table, path := tmp_path / str(seed))
        assert stars(path) == clean


@pytest.mark.parametrize("convert", [Table, QTable, as_arrow])
def test_a_random_table_gives_the_clean_result_in_memory(convert):
    for seed in range(SEEDS):
        table, clean = random_case(seed)
        assert stars(MemorySource(convert(table))) == clean


TWO = Table({"id": ["a", "b"], "teff": [5357, 4500], "liew": [225.5, 31.0] * u.mAA})


@pytest.mark.parametrize(
    "form", ["fits", "parquet", "votable", "ascii.ipac", "ascii.latex", "ascii.mrt", "ascii.ecsv"]
)
def test_a_file_that_is_cut_short_is_refused(tmp_path, form):
    TWO.write(path := tmp_path / "stars", format=form)
    whole = path.read_bytes()
    last_row = whole.rfind(b"4500") + 2 if b"4500" in whole else len(whole) - 9
    for size in (len(whole) // 2 + 1, last_row):
        path.write_bytes(whole[:size])
        with pytest.raises(StarclockError, match=r"stars: .*cut short"):
            stars(path)


def zip_of(content, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("stars", content)
    return path.read_bytes()


@pytest.mark.parametrize("form", ["fits", "ascii.csv", "parquet", "votable"])
def test_each_compression_is_read_whole_or_refused(tmp_path, form):
    TWO.write(path := tmp_path / "stars", format=form)
    clean, whole = stars(path), path.read_bytes()
    for compress in (*(m.compress for m in (gzip, bz2, lzma, zstd)), partial(zip_of, path=path)):
        path.write_bytes(packed := compress(whole))
        assert stars(path) == clean
        path.write_bytes(packed[:-3])
        with pytest.raises(StarclockError, match="cut short"):
            stars(path)


@pytest.mark.parametrize("form", ["votable", "ascii.ipac", "ascii.latex", "ascii.mrt"])
def test_a_large_file_that_cannot_be_streamed_is_refused(tmp_path, monkeypatch, form):
    monkeypatch.setattr(streams, "MAX_WHOLE_BYTES", 50)
    TWO.write(tmp_path / "stars", format=form)
    with pytest.raises(StarclockError, match="cannot be streamed"):
        stars(tmp_path / "stars")


def write_tables(path, form, *tables):
    if form == "fits":
        fits.HDUList([fits.PrimaryHDU(), *map(fits.table_to_hdu, tables)]).writeto(path)
    elif form == "votable":
        document, *others = map(votable.from_table, tables)
        document.resources.extend(other.resources[0] for other in others)
        document.to_xml(str(path))
    else:
        path.mkdir()
        for number, table in enumerate(tables):
            table.write(path / f"{number}.parquet")
    return path


@pytest.mark.parametrize("form", ["fits", "votable", "folder"])
def test_each_table_of_a_file_has_its_own_units(tmp_path, form):
    def second(unit):
        return Table({"LIEW": [12.0], "Teff": [5900] * u.K, "id": ["c"]}, units={"LIEW": unit})

    path = write_tables(tmp_path / "pm", form, TWO, second("pm"))
    assert stars(path, ["id", "liew"]) == [("a", 225.5), ("b", 31), ("c", 120)]
    for name, tables in {"s": (TWO, second("s")), "none": (second(None), second("pm"))}.items():
        with pytest.raises(StarclockError, match=r"(?i)column liew has (the unit s|no unit) in"):
            stars(write_tables(tmp_path / name, form, *tables))


def test_a_partitioned_folder_keeps_its_column_and_skips_markers(tmp_path):
    frame = TWO.to_pandas().assign(cluster=["M 67", "Hyades"])
    frame.to_parquet(tmp_path, partition_cols=["cluster"])
    (tmp_path / "_temporary").mkdir()
    for marker in ("_SUCCESS", ".hidden.parquet", "_temporary/0.parquet"):
        (tmp_path / marker).touch()
    assert stars(tmp_path, ["id", "group"], group_by="cluster") == [("b", "Hyades"), ("a", "M 67")]
    (tmp_path / "late.parquet").touch()
    with pytest.raises(StarclockError, match=r"cut short.*late\.parquet"):
        stars(tmp_path)


def test_colfits_is_read_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 2)
    columns = [
        fits.Column("id", "6A", dim="(2,3)", array=[["a", "bb", "c"]]),
        fits.Column("teff", "3J", "K", null=-1, dim="(3)", array=[[5000, -1, 6000]]),
        fits.Column("liew", "3D", "pm", array=[[1, 2, 3]]),
    ]
    fits.BinTableHDU.from_columns(columns).writeto(path := tmp_path / "stars.colfits")
    assert stars(path, COMPARED[:3]) == [("a", 5000, 10), ("bb", None, 20), ("c", 6000, 30)]


def test_fits_bits_and_masked_unsigned_ids(tmp_path):
    table = Table(TWO)
    table["id"] = MaskedColumn(np.array([2**64 - 1, 5], np.uint64), mask=[0, 1])
    hdu = fits.table_to_hdu(table)
    hdu.writeto(tmp_path / "ids.fits")
    assert stars(tmp_path / "ids.fits", ["id"]) == [(str(2**64 - 1),), ("stars:1",)]
    bits = fits.Column("liew_is_limit", "1X", array=np.array([[False], [True]]))
    fits.BinTableHDU.from_columns(fits.table_to_hdu(TWO).columns + bits).writeto(tmp_path / "bits")
    assert stars(tmp_path / "bits", ["liew_is_limit"]) == [(False,), (True,)]


@pytest.mark.parametrize("form", ["fits", "parquet", "votable", "ascii.ecsv", "memory"])
def test_a_vector_column_is_refused_only_where_it_is_needed(tmp_path, form):
    table = Table(TWO)
    table["pair"] = [[1.0, 2.0], [3.0, 4.0]]
    source = MemorySource(table) if form == "memory" else tmp_path / "stars"
    if form != "memory":
        table.write(source, format=form)
    assert stars(source, ["liew"]) == [(225.5,), (31,)]
    with pytest.raises(StarclockError, match="column pair holds arrays"):
        stars(source, carry=["pair"])


@pytest.mark.parametrize("form", ["fits", "votable", "ascii.ipac", "ascii.mrt", "ascii.latex"])
def test_a_doubled_name_is_refused_only_where_it_is_needed(tmp_path, form):
    table = Table(TWO)
    table["note"], table["copy"] = [1, 2], [3, 4]
    table.write(path := tmp_path / "stars", format=form)
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"copy", b"note"))
    assert stars(path, ["liew"]) == [(225.5,), (31,)]
    path.write_bytes(whole.replace(b"copy", b"liew"))
    with pytest.raises(StarclockError, match="two columns are named liew"):
        stars(path)


def test_pandas_keeps_ids_exact_beside_missing_values():
    for ids in (pd.array([2**64 - 1, None], "UInt64"), np.array([2**64 - 1, pd.NA], object)):
        frame = pd.DataFrame(
            {"id": ids, "teff": [5000, 5000], "liew": ["<20", pd.NA]}, dtype=object
        )
        found = stars(MemorySource(frame.astype({"id": ids.dtype})), ["id", "liew", "status"])
        assert found == [(str(2**64 - 1), 20, "ok"), ("stars:1", None, "missing_liew")]


def test_a_named_index_of_pandas_is_a_column():
    assert stars(MemorySource(TWO.to_pandas(index="id")), ["id"]) == [("a",), ("b",)]


def test_votable_cells_are_taken_as_they_are_written(tmp_path):
    xml = """<VOTABLE version="1.1"><RESOURCE><TABLE>
        <FIELD name="id" datatype="char" arraysize="2"/><FIELD name="liew" unit="0.1pm"/>
        <FIELD name="teff" datatype="short"/>
        <FIELD name="logg" datatype='float'><VALUES null="-9"/></FIELD><DATA><TABLEDATA>
        <TR><TD>HD 1</TD><TD>225</TD><TD>40000</TD><TD>-9.0</TD></TR>
        <TR><TD>HD 2</TD><TD>&lt;20</TD><TD>NULL</TD><TD>4.5</TD></TR>
        <TR><TD>HD 3</TD><TD/><TD/><TD/></TR></TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>"""
    assert cells(saved(tmp_path / "stars.vot", xml)) == (
        {"id": "", "liew": "0.1pm", "teff": "", "logg": ""},
        [("HD 1", "225", 40000, None), ("HD 2", "<20", None, 4.5), ("HD 3", None, None, None)],
    )


def test_an_ipac_row_out_of_line_is_malformed(tmp_path):
    text = "\\fixlen = T\n|id |teff|liew|\n|c  |i   |d   |\n 007 5000  <20\n 008 5000 12345\n"
    found = stars(saved(tmp_path / "stars.tbl", text), ["id", "liew", "status"])
    assert found == [("007", 20, "ok"), ("008", None, "malformed_row")]


def test_a_cds_table_is_read_by_the_readme_beside_it(tmp_path):
    rule = "-" * 80
    readme = f"""Byte-by-byte Description of file: table[12].dat
{rule}
   Bytes Format Units   Label     Explanations
{rule}
   1-  4  A4    ---     id        Name
   6-  9  I4    K       Teff      ?=0 Temperature
      11  A1    ---   l_liew      Limit flag
  12- 15  F4.1  pm      liew      ? Width
{rule}
(End)
"""
    saved(tmp_path / "ReadMe", readme)
    path = saved(tmp_path / "table1.dat", "HD 1 5000 < 2.5\n0002    0  10.0\nHD 3 4000\n")
    assert stars(path, ["id", "teff", "liew", "liew_is_limit"]) == [
        ("HD 1", 5000, 25, True),
        ("0002", None, 100, False),
        ("HD 3", 4000, None, False),
    ]


def test_vizier_aligned_text_whose_headings_wrap(tmp_path):
    text = """#Table J_A_1:
#---Details of Columns:
    Name         (a6)   Star [ucd=meta.id]
    Teff (K)     (I4)   ? Temperature
    l_EW         (A1)   Limit flag
    EW (0.1pm)   (F5.1) Width
------ ---- - -----
       Teff   EW (0
Name   (K)  l .1pm)
------ ---- - -----
HD 1        <  20.0
HD 2   5000   225.5
------ ---- - -----

#END#
"""
    assert cells(saved(tmp_path / "asu.txt", text)) == (
        {"Name": "", "Teff": "K", "l_EW": "", "EW": "0.1pm"},
        [("HD 1", "", "<", "20.0"), ("HD 2", "5000", "", "225.5")],
    )


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (
            r"""\begin{deluxetable*}{lcc}\tablecaption{Stars \& widths}
            \tablehead{\colhead{Star} & \colhead{$T_{\rm eff}$} &
              \colhead{EW\tablenotemark{a}} \\ \colhead{} & \colhead{(K)} & \colhead{(m\AA)}}
            \colnumbers \startdata \cutinhead{Members}""",
            r"\enddata\end{deluxetable*}",
        ),
        (
            r"""\begin{tabular}{l@{}cc} \hline\hline & \multicolumn{2}{c}{Spectra} \\ \cline{2-3}
            Star & $T_\mathrm{eff}$ & EW \\ & (K) & (m\AA) \\ (1) & (2) & (3) \\ \hline
            \multicolumn{3}{c}{Members} \\""",
            r"\\ \hline \end{tabular}",
        ),
    ],
    ids=["deluxetable", "tabular"],
)
def test_latex_as_papers_write_it(tmp_path, start, end):
    rows = r"""
        s\_1 & 5357 & $225\pm7$ \\[2pt] % a comment & more
        % s2 & 4500 & 310 \\
        s3 & \nodata &
          $<20$"""
    assert cells(saved(tmp_path / "paper.tex", start + rows + end)) == (
        {"Star": "", "Teff": "(K)", "EW": "(mÅ)"},
        [("s_1", "5357", r"$225\pm7$"), ("s3", "", "$<20$")],
    )
