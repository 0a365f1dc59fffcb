"""Date a random sample of the rotation benchmark with gyro-interp, for benchmarks/rotation.py.

    PYTHON benchmarks/gyro_interp.py DATA > gyro-interp.csv

PYTHON has the package `gyrointerp`. It takes half an hour.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from gyrointerp import gyro_age_posterior

AGES_MYR = np.append(0, np.geomspace(20, 5000, 70))


def main() -> None:
    stars = pd.read_csv(Path(sys.argv[1], "rotation/stars.csv"), dtype={"id": str})
    stars = stars[stars.caution.isna() & ~stars.group.isin(["Psc-Eri", "Group X"])]
    stars = stars.query("3800 <= teff <= 6200 and 80 <= age_myr <= 2700")
    stars = stars.sample(frac=1, random_state=0)
    place = stars.groupby("group").cumcount()
    print("id,p16,p50,p84,seconds")
    for star in stars[place < np.where(stars.in_gyrointerp_calibration, 10, 25)].itertuples():
        errors = {"Prot_err": np.fmax(star.prot_err, 0.03 * star.prot), "Teff_err": 50}
        start = time.process_time()
        found = gyro_age_posterior(
            star.prot, star.teff, **errors, age_grid=AGES_MYR, bounds_error="4gyrextrap"
        )
        density = np.nan_to_num(found)
        below = np.append(0, np.cumsum((density[1:] + density[:-1]) * np.diff(AGES_MYR)))
        log_ages = np.log10(np.interp([0.16, 0.5, 0.84], below / below[-1], AGES_MYR)) + 6
        print(star.id, *log_ages, time.process_time() - start, sep=",", flush=True)


if __name__ == "__main__":
    main()
