"""Fit the relations in resources/colours.yaml: python scripts/fit_colours.py DWARF_TABLE

The table is the dwarf sequence of Pecaut & Mamajek (2013), in its 2022 version.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from numpy.polynomial import Chebyshev

COLUMNS = {"bp_rp": "Bp-Rp", "g_rp": "G-Rp", "b_v": "B-V", "v_ks": "V-Ks"}
DEGREE, TEFF_RANGE = 7, (2800, 7250)


def read_dwarfs(path: Path) -> pd.DataFrame:
    """The table's rows in `TEFF_RANGE`, as numbers."""
    lines = [line.split() for line in path.read_text("utf-8").splitlines()]
    header = next(line for line in lines if "Teff" in line and "B-V" in line)
    table = pd.DataFrame([line for line in lines if len(line) == len(header)], columns=header)
    table = table[["Teff", *COLUMNS.values()]].apply(pd.to_numeric, errors="coerce")
    return table[table.Teff.between(*TEFF_RANGE)]


def main() -> None:
    table, fits = read_dwarfs(Path(sys.argv[1])), {}
    for name, column in COLUMNS.items():
        fit = Chebyshev.fit(table[column], np.log10(table.Teff), DEGREE)
        rms = np.sqrt(np.mean((10 ** fit(table[column]) - table.Teff) ** 2))
        fits[name] = {
            "range": fit.domain.tolist(),
            "rms_k": round(rms),
            "log_teff": fit.coef.round(6).tolist(),
        }
    note = (
        "# log10(Teff/K) as a Chebyshev series in each dereddened colour, over `range`. Fitted by\n"
        "# scripts/fit_colours.py to the dwarf sequence of Pecaut & Mamajek (2013; 2022 version).\n"
    )
    text = yaml.safe_dump(fits, default_flow_style=None, sort_keys=False, width=96)
    (Path(__file__).parents[1] / "resources" / "colours.yaml").write_text(note + text)


if __name__ == "__main__":
    main()
