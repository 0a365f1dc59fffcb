"""The joint age on real stars and groups: python benchmarks/joint.py DATA MODELS

Each group is held out of both the lithium and the rotation model, which are trained as the
bundled ones are and kept in the folder MODELS. They take the bundled models' systematic errors.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from bundled import bundled_model

from starclock import estimate_ages, estimate_group_ages
from starclock.clocks.tabulated.cross_validation import fit_without
from starclock.pipeline.known_ages import group_key, literature, read_training_set

FOLDS, CLOCKS = 8, ("lithium", "rotation", "isochrone")


def clean(path: Path) -> pd.DataFrame:
    """The rows with no caution, and a `key` for their group."""
    stars = pd.read_csv(path, dtype={"id": str})
    stars = stars[stars.caution.isna()] if "caution" in stars else stars
    return stars.assign(key=stars.group.map(lambda name: group_key(name, {}), "ignore"))


def held_out_models(data: Path, folder: Path, fold_of: pd.Series) -> list[dict[str, Path]]:
    """For each fold, the keywords that name its two models."""
    folder.mkdir(exist_ok=True)
    keywords: list[dict[str, Path]] = [{} for _ in range(FOLDS)]
    for kind in CLOCKS[:2]:
        model = bundled_model(kind, data)
        stars, clock = read_training_set(model), model.clock
        for fold, own in enumerate(keywords):
            if not (
                path := own.setdefault(clock.model_key, folder / f"{kind}-{fold}.npz")
            ).exists():
                held_out = (stars.frame.key.map(fold_of) == fold).to_numpy()
                settings = replace(model.training, ensemble=3)
                fitted = fit_without(stars.clock, stars.known, held_out, settings)
                replace(fitted, systematic=clock.load(clock.bundled_models[0]).systematic).save(
                    path
                )
    return keywords


def scores(found: pd.DataFrame, age_myr: pd.Series) -> str:
    """Of the joint age, and of each clock's."""
    truth, rows = np.log10(age_myr.loc[found.index]) + 6, {}
    for prefix in ("", *(f"{clock}_" for clock in CLOCKS if f"{clock}_status" in found)):
        low, median, high = (found[f"{prefix}log_age_p{percent}"] for percent in (16, 50, 84))
        rows[prefix.strip("_") or "joint"] = {
            "number": median.count(),
            "median error": (median - truth).abs().median(),
            "in 68% range": truth.between(low, high)[median.notna()].mean(),
        }
    return pd.DataFrame(rows).T.astype(float).round(3).to_string()


def kepler(hosts: pd.DataFrame, data: Path) -> None:
    """The planet hosts, with the bundled models."""
    more = pd.read_csv(data / "isochrones/cks_jaxstar.csv", dtype={"id": str})
    more = more.filter(regex="^(id|(feh|kmag|parallax)(_err)?|a_k)$")
    stars = hosts.assign(id=hosts.id.str.extract(r"(\d+)$")[0]).merge(more, how="left")
    found = estimate_ages(stars, clocks="all")
    print(f"\n{len(found)} Kepler hosts, {stars.kmag.count()} with a parallax")
    print(f"two-sided: {(found.kind == 'peak').mean():.1%}", end="; ")
    print(f"clocks disagree: {found.clocks_disagree.mean():.1%}")
    others = estimate_ages(stars, clocks="rotation,isochrone")
    print(
        f"lithium moves the medians by {(found.log_age_p50 - others.log_age_p50).median():+.2f} dex"
    )
    alone = {
        clock: estimate_ages(stars, clocks=clock, prior="log-age", store_posteriors=True).posterior
        for clock in CLOCKS
    }
    for a, b in combinations(CLOCKS, 2):
        medians = (found[f"{a}_log_age_p50"] - found[f"{b}_log_age_p50"]).dropna()
        shift = likeliest_shift(*(np.stack(alone[clock][medians.index]) for clock in (a, b)))
        print(f"{a} - {b}, {len(medians)} stars: medians {medians.median():+.2f} dex", end="; ")
        print(f"likeliest shift {shift:+.2f}")


def likeliest_shift(first: np.ndarray, second: np.ndarray) -> float:
    """The dex by which one clock reads older, from (stars, cells) of likelihood.

    Unlike a difference of medians, it owes little to the prior, which is flat from 0 to 12.6 Gyr.
    """
    cells, shifts = np.arange(first.shape[1]), np.arange(-100, 101, 2)
    prior = 10 ** (0.005 * cells)
    second = second * prior / (second @ prior)[:, None]
    moved = (first[:, np.clip(cells + shift, 0, cells[-1])] for shift in shifts)
    fits = [np.log((each * second).sum(1) + 0.01 * first.mean(1)).sum() for each in moved]
    return 0.005 * shifts[np.argmax(fits)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "models"):
        parser.add_argument(name, type=Path)
    data, folder = vars(parser.parse_args()).values()
    files = "lithium/stars.csv", "rotation/stars.csv", "isochrones/cluster_members.csv"
    tables = [clean(data / name) for name in files]
    tables[0] = tables[0].drop(columns=["prot", "feh", "logg"], errors="ignore")
    tables[2] = tables[2].drop(columns="teff_err")
    listed = (
        pd.concat(tables, keys=CLOCKS, names=["clock", None]).reset_index(0).dropna(subset="key")
    )
    circular = [group_key(name, {}) for name in literature()["dated_by"]["rotation"]]
    clocks = (listed.groupby(["key", "clock"]).size() >= 10).groupby("key").sum()
    listed = listed[listed.key.map(clocks > 1) & ~listed.key.isin(circular)].drop(columns="id")
    both = clean(data / "rotation/with_lithium.csv")
    members = both.query("age_myr >= 20")
    age_myr = pd.concat([listed, members]).groupby("key").age_myr.first().sort_values(kind="stable")
    fold_of = pd.Series(np.arange(len(age_myr)) % FOLDS, age_myr.index)
    models = held_out_models(data, folder, fold_of)

    def by_fold(estimate: Callable, stars: pd.DataFrame, **keys: str) -> list[pd.DataFrame]:
        folds = stars.groupby(stars.key.map(fold_of))
        return [estimate(rows, clocks="all", **models[fold], **keys) for fold, rows in folds]

    for prior in ("log-age", "age"):
        found = pd.concat(by_fold(estimate_ages, members, prior=prior))
        found = found.query("clocks_used == 'lithium+rotation'")
        print(f"\nMembers, with a prior flat in {prior}\n{scores(found, members.age_myr)}")
    holds = ~(found.age_myr_lo > members.age_myr[found.index])
    holds &= ~(found.age_myr_hi < members.age_myr[found.index])
    print(f"bounds that hold: {holds.mean():.1%}; disagree: {found.clocks_disagree.mean():.1%}")

    found = pd.concat(by_fold(estimate_group_ages, listed, group_by="key")).set_index("group")
    print(f"\nGroups with 10 stars for two clocks or more\n{scores(found, age_myr)}")
    offsets = found.filter(regex="log_age_p50$").sub(np.log10(age_myr) + 6, axis=0).loc[found.index]
    print(offsets.assign(age_myr=age_myr).sort_values("age_myr").round(2).to_string())
    kepler(both[both.key.isna()], data)


if __name__ == "__main__":
    main()
