"""The lithium clock on old stars and on abundances, beside another model.

    python benchmarks/lithium.py VALIDATION DATA [--beside MODEL]

VALIDATION is the folder that config/bundled-model.yaml makes; its results are all held out. The
other parts date stars with whole models, none of which is trained on the Gaia-ESO or halo stars.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from starclock import estimate_ages, estimate_group_ages
from starclock.pipeline.known_ages import group_key
from starclock.report.scores import bound_scores, group_scores, well_dated

GIVEN = ["teff", "liew", "liew_err", "liew_is_limit", "a_li", "a_li_err", "a_li_is_limit"]
GES_NAMES = {"ali": "a_li", "ali_err": "a_li_err", "probably_upper_limit": "a_li_is_limit"}
NOT_FROM_ROTATION = "age_origin.str.contains('isochrone|seismic')"


def show(title: str, rows: dict) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).T.round(3).to_string()}")


def held_out(folder: Path) -> None:
    groups = pd.read_csv(folder / "groups.csv")
    ours, is_old = groups[groups.is_benchmark], groups.age_myr >= 1000
    subsets = {
        "benchmark": ours,
        "... not in the analytic fit": ours[~ours.in_analytic_fit],
        "old Gaia-ESO": groups[~groups.trained_on & is_old],
    }
    show("Held-out groups", {name: group_scores(rows) for name, rows in subsets.items()})
    stars = well_dated(pd.read_parquet(folder / "stars.parquet").query("group.isna()"))
    stars = stars.query(NOT_FROM_ROTATION)
    subsets = {"all": stars, "[Fe/H] < -0.3": stars[stars.feh < -0.3]}
    subsets |= {"[Fe/H] > 0.2": stars[stars.feh > 0.2], **dict(list(stars.groupby("age_origin")))}
    rows = {n: bound_scores(s.age_myr_lo, s.age_myr_hi, s.age_myr) for n, s in subsets.items()}
    show("Held-out field stars with good ages", rows)


def old_clusters(ges: pd.DataFrame, models: list[str]) -> None:
    old = ges[(ges.age_myr >= 1000) & (ges.groupby("group").teff.transform("size") >= 10)]
    age, rows = old.groupby("group").age_myr.first(), {}
    ways = {"lithium only": [], "with log g, [Fe/H]": ["logg", "feh"]}
    runs = [(m, way, more, "lithium") for m in models for way, more in ways.items()]
    for model, way, more, clocks in [*runs, (models[0], "all clocks", ["logg", "feh"], "all")]:
        given = old.filter([*GIVEN, "group", *more])
        found = estimate_group_ages(given, model=model, clocks=clocks).set_index("group")
        found = found.query("status == 'ok'")
        known = age[found.index]
        rows[Path(model).name, way] = {
            "clusters": len(age),
            "dated": len(found),
            "median offset": (found.log_age_p50 - np.log10(known) - 6).median(),
            "bounds hold": (~(found.age_myr_lo > known) & ~(found.age_myr_hi < known)).mean(),
        }
    show("Old Gaia-ESO clusters, from abundances", rows)


def old_stars(more: pd.DataFrame, field: pd.DataFrame, models: list[str]) -> None:
    halo, rows, fields = more[more.source.str.startswith("JINA")], {}, {}
    for model in models:
        for way, columns in {"lithium only": [], "with [Fe/H]": ["feh"]}.items():
            found = estimate_ages(halo.filter([*GIVEN, *columns]), model=model)
            dated, young = (found.status == "ok").sum(), (found.age_myr_hi < 8000).sum()
            rows[Path(model).name, way] = {"stars": len(halo), "dated": dated, "under 8 Gyr": young}
        found = estimate_ages(field.filter(GIVEN), model=model)
        fields[Path(model).name] = bound_scores(found.age_myr_lo, found.age_myr_hi, field.age_myr)
    show("Halo dwarfs, and their upper bounds", rows)
    show("Field stars with good ages, not held out", fields)


def abundances(stars: pd.DataFrame, ges: pd.DataFrame) -> None:
    both = stars.merge(ges, left_on="id", right_on="star_id", suffixes=("", "_ges"))
    by_width, rows = estimate_ages(both[GIVEN[:4]]).log_age_p50, {}
    for name, teff in {"its own Teff": both.teff_ges, "the width's Teff": both.teff}.items():
        offset = (estimate_ages(both[GIVEN[4:]].assign(teff=teff)).log_age_p50 - by_width).dropna()
        rows[name] = {"stars": len(offset), "median": offset.median()}
        rows[name] |= {"median size": offset.abs().median()}
    show("Age from the abundance less that from the width (dex)", rows)


def evidence(stars: pd.DataFrame, ges: pd.DataFrame, field: pd.DataFrame) -> None:
    """What limits the figures above."""
    listed = pd.concat([stars, ges]).dropna(subset="group").query("8 <= age_myr <= 1000")
    ages = np.log10(listed.age_myr).groupby(listed.group.map(lambda name: group_key(name, {})))
    apart = pd.Series(
        abs(a - b) for _, own in ages for a in own.unique() for b in own.unique() if a < b
    )
    print(f"\n{len(apart)} pairs of ages of one group differ by a median {apart.median():.3f} dex")
    rows = {}
    for name, table in {"Gaia-ESO clusters": ges.query("age_myr > 2000"), "field": field}.items():
        alike = table.query("5500 < teff < 5800 and -0.35 < feh < -0.1 and logg > 4.25")
        widths = estimate_ages(alike.filter(GIVEN)).liew
        rows[name] = {"stars": len(widths), "median width": widths.median()}
    show("Old dwarfs of 5500 to 5800 K and [Fe/H] -0.35 to -0.1", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("validation", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--beside", default="analytic")
    arguments = parser.parse_args()
    names = "stars", "more_stars", "field_ages", "ges_abundances"
    stars, more, ages, ges = (pd.read_csv(arguments.data / f"lithium/{n}.csv") for n in names)
    ges, models = ges.rename(columns=GES_NAMES), ["ann", arguments.beside]
    stars = stars[stars.caution.isna()]
    kepler = stars.drop(columns=["age_myr", "age_origin", "caution"]).merge(ages)
    field = pd.concat([kepler, more], ignore_index=True).query("caution.isna() and group.isna()")
    field = field.query(NOT_FROM_ROTATION)
    held_out(arguments.validation)
    old_clusters(ges, models)
    old_stars(more, field.query("age_myr_hi <= 2 * age_myr_lo"), models)
    abundances(stars, ges)
    evidence(stars, ges, field.query("age_myr > 2000"))


if __name__ == "__main__":
    main()
