"""EAGLES's input and output files."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from starclock.catalogues.spelling import as_spreadsheet_text
from starclock.errors import StarclockError
from starclock.support.files import atomic

MAX_INPUT_BYTES = 50_000_000
UNSET = -1.0
_COLUMNS = {"teff": "Teff", "teff_err": "eTeff", "liew": "LiEW", "liew_err": "eLiEW"}
_NUMBER = re.compile(r"[<+\-−]*[\d.,]+([eE][+-]?\d+)?")


def read_input(path: Path) -> pa.Table:
    """The rows of an input file, as text.

    Cells are counted from the right, so an ID may hold spaces. Most rows' layout is the file's.
    """
    if path.stat().st_size > MAX_INPUT_BYTES:
        raise StarclockError(f"{path} is over {MAX_INPUT_BYTES // 10**6} MB; use `starclock ages`")
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise StarclockError(f"{path} is not UTF-8 text") from None
    rows = [_cells(line) for line in lines if not line.lstrip().startswith("#")]
    rows = [row for row in rows if any(row)]
    while rows and sum(bool(_NUMBER.fullmatch(cell)) for cell in rows[0][1:]) < 2:
        del rows[0]  # a title or a header
    if not rows:
        raise StarclockError(f"{path} has no rows of `ID Teff EW error`")

    # The third cell from the right is a temperature in one layout, and its error in the other.
    five = sum(len(row) >= 5 and not _is_temperature(row[-3]) for row in rows)
    has_teff_err = five > sum(len(row) >= 4 and _is_temperature(row[-3]) for row in rows)
    names = [name for name in _COLUMNS if has_teff_err or name != "teff_err"]
    count = len(names)
    whole = (
        [" ".join(row[:-count]), *row[-count:]] if len(row) > count else [row[0], *[""] * count]
        for row in rows
    )
    return pa.table(dict(zip(["id", *names], zip(*whole, strict=True), strict=True)))


def _cells(line: str) -> list[str]:
    separator = ";" if ";" in line else "," if len(line.replace(", ", ",").split()) < 4 else None
    cells = line.split(separator if separator and separator in line else None)
    return [cell.strip() for cell in cells]


def _is_temperature(cell: str) -> bool:
    whole = re.match(r"\d*", cell)
    return bool(whole and whole[0] and int(whole[0]) >= 1500)


def results(rows: pd.DataFrame) -> pd.DataFrame:
    """EAGLES's result columns from output rows."""
    peak, low, high = (np.log10(rows[f"age_myr{e}"].astype(float)) + 6 for e in ("", "_lo", "_hi"))
    columns = {"lApk": peak, "siglo": peak - low, "sighi": high - peak}
    columns |= {"limup": high.where(peak.isna()), "limlo": low.where(peak.isna())}
    columns["lMed"] = rows["log_age_p50"].astype(float)
    return pd.DataFrame(columns).fillna(UNSET)


def write_results(path: Path, stars: pd.DataFrame, cluster: pd.DataFrame | None) -> None:
    """`STEM.csv`: a row for each star, then the cluster's."""
    inputs = stars[[name for name in _COLUMNS if name in stars]].rename(columns=_COLUMNS)
    ids = as_spreadsheet_text(pa.array(stars["id"].to_list(), pa.string())).to_pylist()
    table = pd.concat([pd.Series(ids, name="ID"), inputs.fillna(UNSET), results(stars)], axis=1)
    if cluster is not None:
        last = results(cluster).assign(ID="Cluster", **dict.fromkeys(inputs, 0.0))
        table = pd.concat([table, last])
    whole = [name for name in inputs if (table[name] % 1 == 0).all()]
    with atomic(path) as partial:
        table.astype(dict.fromkeys(whole, int)).to_csv(partial, index=False, float_format="%7.3f")


def write_posterior(path: Path, log_age: np.ndarray, density: np.ndarray) -> None:
    """A `_pos.csv` file, scaled to a maximum of 1."""
    with atomic(path) as partial:
        values = np.column_stack([log_age, density / density.max()])
        np.savetxt(partial, values, ("%7.4f", "%8.3e"), ",", header="log (Age/yr)  Probability")
