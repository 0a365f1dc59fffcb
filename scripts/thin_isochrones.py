"""Write resources/mist.npz from a table of MIST v1.2: python scripts/thin_isochrones.py TABLE

The Parquet table has the columns feh, log_age, eep and those of `mist.QUANTITIES`.
MIST: Choi et al. 2016, ApJ 823, 102; Dotter 2016, ApJS 222, 8.
"""

import sys
from pathlib import Path

import pandas as pd

from starclock.stellar_models.mist import QUANTITIES, Isochrones

rows = pd.read_parquet(sys.argv[1])[["feh", "log_age", "eep", *QUANTITIES]].to_numpy(float)
Isochrones.of(rows).save(Path(__file__).parents[1] / "resources" / "mist.npz")
