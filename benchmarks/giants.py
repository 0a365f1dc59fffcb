"""For `masses.py --giants`: the bundled model on real stars, and what is fitted on APO-K2.

That is `label_factor`, `systematic_error` and `alpha_strength`. To score them, they are fitted on
one half of the sky, and the other half is dated.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml
from scipy.optimize import brentq

from starclock import estimate_masses, fit_masses
from starclock.clocks.mass.ages import mass_to_age
from starclock.clocks.mass.settings import ForestSettings
from starclock.clocks.mass.training import TEST, split
from starclock.stellar_models.mist import equivalent_feh

CONFIG = Path(__file__).parents[1] / "config/bundled-mass-model.yaml"
OLDEST_GYR = 13.8
KEPLER_RUNS = ("APOKASC-2, held out", "... no [C/N]", "... uncorrected")
NAMED = pd.DataFrame.from_dict(
    {
        "Sun": (5772, 4.44, 0.0, 0.0, 0.0),
        "nu Ind": (5320, 3.46, -1.46, 0.3, 0.0),
        "M67 subgiant": (5000, 3.6, 0.0, 0.02, -0.1),
        "Arcturus": (4286, 1.66, -0.52, 0.25, 0.0),
    },
    "index",
    columns=["teff", "logg", "feh", "alpha_m", "c_n"],
)


def age_scores(found: pd.DataFrame, known: pd.DataFrame) -> dict:
    """Against seismic masses and ages; of the ages, those under 13.8 Gyr unless it says all."""
    weighed = found.mass_mode.notna() & known.mass.notna()
    dated = found.log_age_p50.notna() & known.age.notna()
    possible, log_age = dated & (known.age < OLDEST_GYR), np.log10(known.age) + 9
    in_68 = log_age.between(found.log_age_p16, found.log_age_p84)
    in_bounds = (1e3 * known.age).between(
        found.age_myr_lo.fillna(0), found.age_myr_hi.fillna(np.inf)
    )
    return {
        "rows": len(found),
        "with a mass": found.mass_mode.notna().mean(),
        "mass scatter": (found.mass_mode - known.mass).std(),
        "mass bias": (found.mass_mode - known.mass).mean(),
        "mass 68%": known.mass.between(found.mass_p16, found.mass_p84)[weighed].mean(),
        "ages": possible.sum(),
        "age scatter (Gyr)": (10 ** (found.log_age_p50 - 9) - known.age)[possible].std(),
        "age scatter (dex)": (found.log_age_p50 - log_age)[possible].std(),
        "age bias (dex)": (found.log_age_p50 - log_age)[possible].median(),
        "in p16..p84": in_68[possible].mean(),
        "in lo..hi": in_bounds[possible].mean(),
        "in p05..p95": log_age.between(found.log_age_p05, found.log_age_p95)[possible].mean(),
        "all ages": dated.sum(),
        "all, in p16..p84": in_68[dated].mean(),
        "all, in lo..hi": in_bounds[dated].mean(),
    }


def field_error(model: Path, trained: pd.DataFrame, others: pd.DataFrame) -> dict[str, float]:
    """The offset and further scatter of another field's masses, about an uncorrected model's.

    The posterior already holds the training labels' noise. What the other labels have beyond that
    is their own error and not the model's, so it is allowed for and left out.
    """
    found = estimate_masses(others, model)
    residual = np.log(others.mass / found.mass_p50).dropna()
    noisier = (others.e_mass / others.mass) ** 2 - (trained.e_mass / trained.mass).median() ** 2
    variance = (np.log(found.mass_p84 / found.mass_p16) / 2) ** 2 + noisier.clip(lower=0)
    excess = ((residual - residual.median()) ** 2 - variance).dropna()
    error = brentq(lambda error: (excess < error**2).mean() - 0.68, 0, 1)
    return {"label_factor": float(np.exp(residual.median())), "systematic_error": error}


def alpha_strength(*catalogues: pd.DataFrame) -> float:
    """The slope of (seismic - our) log age at the seismic mass, against Salaris's change to ours.

    Each catalogue has its own zero point. Clump stars are left out: their ages hang on mass loss.
    """
    to_age, points = mass_to_age(None, "current"), []
    for catalogue in catalogues:
        stars = catalogue.query(f"evstate == 'RGB' and age < {OLDEST_GYR}").dropna(subset="mass")
        teff, logg, feh, alpha = stars[["teff", "logg", "feh", "alpha_m"]].to_numpy().T
        plain, salaris = (
            to_age.median_log_age(stars.mass.to_numpy(), teff, logg, equivalent_feh(feh, alpha, s))
            for s in (0, 1)
        )
        pairs = np.array([salaris - plain, np.log10(stars.age) - plain])
        points.append(pairs - pairs.mean(1, keepdims=True))
    return float(np.polyfit(*np.hstack(points), 1)[0])


def report(data: Path) -> None:
    """Print the fitted numbers, the scores, and the results of stars that all know."""
    kepler, k2 = (pd.read_parquet(data / f"{name}.parquet") for name in ("apokasc2_dr17", "apok2"))
    (recipe,) = yaml.safe_load(CONFIG.read_text())["models"].values()
    forest = {key: recipe[key] for key in ("features", "optional_features")}
    corrections = {key: recipe[key] for key in ("label_factor", "systematic_error")}
    is_east = k2.apogee_id.str[2:4] < "12"  # the name begins with the hour of right ascension
    fitted, halves, held_out = {}, [], {name: [] for name in KEPLER_RUNS}
    with TemporaryDirectory() as folder:
        fit_masses(kepler, plain := Path(folder, "plain.npz"), **forest)
        scores = {"APO-K2, uncorrected": age_scores(estimate_masses(k2, plain), k2)}
        for name, rows in {"RA < 12 h": is_east, "RA > 12 h": ~is_east, "all": k2.index}.items():
            errors, strength = (
                field_error(plain, kepler, k2.loc[rows]),
                alpha_strength(kepler, k2.loc[rows]),
            )
            fitted[name] = errors | {"alpha_strength": strength}
            if name != "all":
                fit_masses(kepler, path := Path(folder, f"{name}.npz"), **forest, **errors)
                halves.append(estimate_masses(k2[~rows], path, alpha_strength=strength))
        for seed in range(5):
            tested = kepler[split(len(kepler), ForestSettings(**forest, seed=seed)) == TEST]
            paths = Path(folder, f"{seed}.npz"), Path(folder, f"plain-{seed}.npz")
            for path, keys in zip(paths, (corrections, {}), strict=True):
                fit_masses(kepler, path, **forest, **keys, seed=seed)
            runs = (tested, paths[0]), (tested.assign(c_n=np.nan), paths[0]), (tested, paths[1])
            for results, run in zip(held_out.values(), runs, strict=True):
                results.append(age_scores(estimate_masses(*run), tested))
    print("Fitted on APO-K2:", pd.DataFrame(fitted).round(3).to_string(), sep="\n")
    for name, stars in {"APOKASC-2": kepler, "APO-K2": k2}.items():
        print(f"alpha_strength of {name} alone: {alpha_strength(stars):.2f}")

    scores["APO-K2, held out"] = age_scores(pd.concat(halves).sort_index(), k2)
    start = time.process_time()
    scores["APO-K2, giants"] = age_scores(estimate_masses(k2), k2)
    print(f"\nestimate_masses on apok2: {time.process_time() - start:.1f} s")
    scores |= {name: pd.DataFrame(results).mean() for name, results in held_out.items()}
    print(pd.DataFrame(scores).round(3).to_string(), end="\n\n")
    named = pd.concat({"[C/N]": NAMED, "none": NAMED.assign(c_n=np.nan)})
    columns = ["status", "mass_mode", "age_myr", "age_myr_lo", "age_myr_hi"]
    print(estimate_masses(named)[columns].round(2).to_string())
