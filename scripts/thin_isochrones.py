"""Write resources/mist.npz and bolometric.npz: python scripts/thin_isochrones.py FOLDER

The folder's mist_v1.2*.parquet have the columns feh, log_age, eep and those of `mist.QUANTITIES`.
Its bc_mist.parquet is a full grid of teff, logg, feh and a_v, with bc_ks and bc_g.
MIST: Choi et al. 2016, ApJ 823, 102; Dotter 2016, ApJS 222, 8.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from starclock.stellar_models import bolometric, mist
from starclock.support.archive import save_arrays

folder = Path(sys.argv[1])
rows = pd.concat(map(pd.read_parquet, folder.glob("mist_v1.2*.parquet")))
columns = ["feh", "log_age", "eep", *mist.QUANTITIES]
mist.Isochrones.of(rows[columns].to_numpy(float)).save(mist.BUNDLED)

names = ["teff", "logg", "feh"]
table = pd.read_parquet(folder / "bc_mist.parquet").sort_values(names)
axes = [np.unique(table[name]) for name in names]
values = table.query("a_v == 0")[["bc_ks", "bc_g"]].to_numpy("f4").reshape(*map(len, axes), 2)
clear, dimmed = (table.query(f"logg == 4.5 and feh == 0 and a_v == {a}").bc_g for a in (0, 1))
corrections = bolometric.Corrections(*axes, values, clear.to_numpy() - dimmed.to_numpy())
save_arrays(bolometric.BUNDLED, "bolometric", {}, corrections._asdict())
