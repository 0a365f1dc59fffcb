"""The isochrone clock's accuracy.

python benchmarks/isochrone_ages.py stars|clusters|cool DATA    on the real stars in that folder
python benchmarks/isochrone_ages.py direct|simulated
"""

import sys
from pathlib import Path

import direct_sum
import numpy as np
import pandas as pd

import starclock
from starclock.clocks.isochrone.clock import IsochroneClock
from starclock.clocks.isochrone.intake import dereddened
from starclock.clocks.isochrone.model import bundled_model
from starclock.stellar_models.corrections import cool_dwarf_shift
from starclock.stellar_models.mist import load_grid
from starclock.support.intake import Values

SPECTRUM = ["teff", "teff_err", "feh", "feh_err"]
LIGHT, GRAVITY = ["kmag", "kmag_err", "parallax", "parallax_err", "a_k"], ["logg", "logg_err"]


def date(stars: pd.DataFrame, **keys: object) -> pd.DataFrame:
    """By the isochrone clock."""
    return starclock.estimate_ages(stars.reset_index(drop=True), clocks=["isochrone"], **keys)


def score(found: pd.DataFrame, age_myr: pd.Series) -> dict[str, float]:
    """In dex. A row with no age counts as a miss."""
    truth = np.log10(np.asarray(age_myr)) + 6
    error = found.log_age_p50 - truth
    return {
        "count": len(found),
        "median error": error.abs().fillna(np.inf).median(),
        "offset": error.median(),
        "68% holds": ((found.log_age_p16 < truth) & (truth < found.log_age_p84)).mean(),
        "over 0.5 dex": (error.abs() > 0.5).sum(),
    }


def stars(data: Path) -> dict:
    """Against seismic ages, and against jaxstar's."""
    seismic = pd.read_csv(data / "isochrones/seismic_dwarfs.csv").query("benchmark")
    hosts = pd.read_csv(data / "isochrones/cks_jaxstar.csv")
    runs = {
        "seismic, Ks": (seismic, LIGHT),
        "seismic, log g": (seismic.dropna(subset="logg"), GRAVITY),
        "jaxstar": (hosts, LIGHT),
    }
    return {n: score(date(t[SPECTRUM + more]), t.age_myr) for n, (t, more) in runs.items()}


def group_ages(members: pd.DataFrame) -> pd.DataFrame:
    """With each group's true age as `known`."""
    found = starclock.estimate_group_ages(members, clocks=["isochrone"], group_by="group")
    return found.assign(known=found.group.map(members.groupby("group").age_myr.first()))


def clusters(data: Path) -> dict:
    """From all that their members have."""
    found = group_ages(pd.read_csv(data / "isochrones/cluster_members.csv"))
    ranges = found.groupby(pd.cut(found.known, [0, 100, 1000, 14_000]), observed=True)
    return {f"{ages} Myr": score(some, some.known) for ages, some in ranges}


def cool(data: Path) -> dict:
    """M dwarfs in clusters: their Teff less MIST's at their brightness, and their ages."""
    members = pd.read_csv(data / "isochrones/cluster_members.csv")
    members = members.query("teff < 3900 and 30 < age_myr < 800 and parallax > 1.5").copy()
    given = Values(len(members), {n: c.to_numpy() for n, c in members.items()})
    given["gmag"], modulus = given["gmag_dr2"], 10 - 5 * np.log10(given["parallax"])
    ks, g = (dereddened(given, band)[0] - modulus for band in ("kmag", "gmag"))
    at = np.zeros(len(members)), np.log10(given["age_myr"]) + 6
    corrected = bundled_model().grid.at(*at)[:, :280]
    plain = 10 ** load_grid().at(*at)[:, :280, 2]
    plain = np.where(np.isnan(plain), corrected[..., 1] - cool_dwarf_shift(3000, 5), plain)
    members["mist"] = [
        np.interp(-np.nan_to_num(k, nan=own_g), -curve[:, 2 + np.isnan(k)], teff)
        for k, own_g, curve, teff in zip(ks, g, corrected, plain, strict=True)
    ]
    dwarfs = members.query("mist + teff < 2 * 3700").eval("shift = teff - mist")
    others = [dwarfs.query("group != @name")["shift"].median() for name in dwarfs.group.unique()]
    print(f"Teff less MIST's: {dwarfs['shift'].median():.0f} K for {len(dwarfs)} stars;", end=" ")
    print(f"{min(others):.0f} to {max(others):.0f} K with one cluster left out")
    young = members.query("age_myr < 51")
    runs = {"own [Fe/H]": young, "solar": young.assign(feh=0.0)}
    return {n: score(date(t, prior="log-age"), t.age_myr) for n, t in runs.items()}


def direct() -> dict:
    """Against the direct sum; it takes a few minutes."""
    grid = bundled_model().grid
    drawn = direct_sum.random_stars(grid, 1500, (-1.8, 0.35), np.random.default_rng(1))
    likelihoods = list(map(direct_sum.DirectSum(grid, -2, 0.5).likelihood, drawn))
    rows = {}
    for prior in ("age", "log-age"):
        exact = [direct_sum.percentiles(each, prior)[1] for each in likelihoods]
        error = (date(pd.DataFrame(drawn), prior=prior).log_age_p50 - exact).abs()
        rows[prior] = {"dated": error.count(), "within 0.02": (error.dropna() < 0.02).mean()}
        rows[prior]["median"] = error.median()
    return rows


def simulated_groups(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Lists of the brightest stars at 0.5 to 5 kpc. Each shares one parallax and its offsets."""
    lists = []
    for number in range(count):
        log_age, parallax = rng.uniform(9, 9.9), 10 ** rng.uniform(-0.7, 0.3)
        truth = {"log_age": log_age, "feh": rng.uniform(-0.5, 0.3), "parallax": parallax}
        drawn = pd.DataFrame(
            IsochroneClock.draw({n: np.full(900, v) for n, v in truth.items()}, rng)
        )
        drawn = drawn.nsmallest(rng.integers(30, 200), "kmag")
        drawn = drawn.assign(parallax=rng.normal(parallax, 0.03), parallax_err=0.03)
        drawn[["teff", "feh"]] += rng.normal(0, (60, 0.05))
        lists.append(drawn.assign(group=str(number), age_myr=10 ** (log_age - 6)))
    return pd.concat(lists, ignore_index=True)


def simulated() -> dict:
    """Stars drawn from each prior, and groups."""
    rng, rows = np.random.default_rng(0), {}
    for prior in ("age", "log-age"):
        years = rng.uniform(1e6, 10**10.1, 100_000)
        log_age = np.log10(years) if prior == "age" else rng.uniform(6, 10.1, len(years))
        drawn = pd.DataFrame(IsochroneClock.draw({"log_age": log_age}, rng))
        for name, left_out in (("Ks", "logg"), ("log g", "parallax")):
            found = date(drawn.drop(columns=left_out), prior=prior)
            rows[f"{prior}, {name}"] = score(found, 10 ** (log_age - 6))
    sharp = date(drawn.query("kmag + 5 * log10(parallax) < 13.3 and teff < 6300"))
    counts = np.histogram(sharp.log_age_p50, np.arange(9.3, 9.7, 0.01))[0]
    smooth = np.polyval(np.polyfit(x := np.arange(len(counts)), counts, 3), x)
    print(f"spikes: chi2 a bin is {np.mean((counts - smooth) ** 2 / smooth):.2f}, in 0.01 dex bins")
    groups = group_ages(simulated_groups(150, rng))
    return rows | {"groups": score(groups, groups.known)}


if __name__ == "__main__":
    part = {each.__name__: each for each in (stars, clusters, cool, direct, simulated)}[sys.argv[1]]
    print(pd.DataFrame(part(*map(Path, sys.argv[2:]))).T.round(4).to_string())
