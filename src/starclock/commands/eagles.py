"""`starclock eagles`: a drop-in for the EAGLES script."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from starclock.catalogues.reader import Reader
from starclock.catalogues.settings import ReadSettings
from starclock.catalogues.sources.memory import MemorySource
from starclock.dating import date_stars, to_stars
from starclock.eagles import tables
from starclock.eagles.arguments import model_of, parse
from starclock.eagles.cluster import fit_cluster
from starclock.errors import StarclockError
from starclock.files import file_stem, refuse_overwrite
from starclock.lithium.groups import GroupClock
from starclock.lithium.posterior import StarClock
from starclock.lithium.settings import GroupSettings, Prior, StarSettings
from starclock.lithium.summary import cell_centres
from starclock.wording import describe_age

log = logging.getLogger("starclock")


def main(words: list[str]) -> None:
    """Date each row, and the cluster if asked, and write EAGLES's files."""
    arguments = parse(words)
    stem, model = arguments.stem, model_of(arguments)
    refuse_overwrite([Path(f"{stem}.csv"), Path(f"{stem}_pos.csv")], [arguments.input])
    reader = Reader(MemorySource(tables.read_input(arguments.input)), ReadSettings())
    reader.check()
    prior: Prior = "age" if arguments.prior else "log-age"
    ages = {"log_age_min": arguments.lagesmin, "log_age_max": arguments.lagesmax}
    clock = StarClock(model, StarSettings(prior=prior, **ages))
    table = pa.concat_tables(date_stars(reader.batches(), clock))
    frame, stars = table.to_pandas(), to_stars(table, model)
    for name, status in frame.loc[frame.status != "ok", ["id", "status"]].itertuples(index=False):
        log.warning("%s has no age: %s", name, status)

    if len(frame) == 1 or arguments.every:
        for index in np.flatnonzero(frame.status == "ok").tolist():
            (row,) = table.slice(index, 1).to_pylist()
            row["posterior"] = clock.posteriors(stars.take([index]))[0]
            own = f"{stem}_{file_stem(row['id'])}"
            _write(row["id"], row, stem if len(frame) == 1 else own, own, arguments, clock)
            if len(frame) == 1:
                _show(row)

    cluster, usable = None, frame.status.isin(["ok", "inconsistent"]).to_numpy()
    if arguments.cluster and usable.any():
        settings = GroupSettings(group_prior=prior, group_method="product", **ages)
        group_clock = GroupClock(model, settings, arguments.z)
        fitted, kept = fit_cluster(stars.take(usable), group_clock, arguments.clip)
        (row,), members, cluster = fitted.to_pylist(), frame[usable], fitted.to_pandas()
        if not kept.all():
            print(f"{(~kept).sum()} clipped: {', '.join(members.id[~kept])}")
        chi2 = row["chi2_reduced"] if row["kind"] == "peak" and kept.sum() > 1 else tables.UNSET
        print(f"Cluster of {kept.sum()} stars\nchi-squared of fit = {chi2:6.2f}")
        _show(row)
        _write("Cluster", row, stem, stem, arguments, clock)
        if arguments.save:
            from starclock.plots import lithium, save

            figure = lithium.isochrone_figure(
                "Cluster", row, members.assign(p_coeval=kept * 1.0), model
            )
            save(figure, Path(f"{stem}_iso.pdf"))

    tables.write_results(Path(f"{stem}.csv"), frame, cluster)
    if cluster is None and not (frame.status == "ok").any():
        raise StarclockError(f"no row of {arguments.input} could be dated")


def _write(
    name: str,
    row: dict[str, Any],
    stem: str,
    plot_stem: str,
    arguments: Namespace,
    clock: StarClock,
) -> None:
    """Write a posterior on EAGLES's grid (cell centres, or nodes with -m), and its plot."""
    ours, theirs = cell_centres(clock.settings), cell_centres(clock.settings, arguments.nage)
    if arguments.machine:
        theirs = np.linspace(arguments.lagesmin, arguments.lagesmax, arguments.nage + 1)
    tables.write_posterior(
        Path(f"{stem}_pos.csv"), theirs, np.interp(theirs, ours, row["posterior"])
    )
    if arguments.save:
        from starclock.plots import lithium, save

        save(lithium.posterior_figure(name, row, ours), Path(f"{plot_stem}_prob.pdf"))


def _show(row: dict[str, Any]) -> None:
    peak, low, high = (
        row[n] and np.log10(row[n]) + 6 for n in ("age_myr", "age_myr_lo", "age_myr_hi")
    )
    if peak:
        print(f"most probable log (Age/yr) = {peak:.3f} +{high - peak:.3f}/-{peak - low:.3f}")
        age, young, old = (row[name] for name in ("age_myr", "age_myr_lo", "age_myr_hi"))
        print(f"most probable Age (Myr) = {age:6.1f} +{old - age:6.1f}/-{age - young:6.1f}")
    elif low or high:
        print(f"log (Age/yr) {'>' if low else '<'} {low or high:.3f} (95 per cent limit)")
        print(f"Age {describe_age(row)}")
    else:
        print("The age is unconstrained")
    print(f"median log (Age/yr) = {row['log_age_p50']:.3f}")
    print(f"median Age (Myr) = {10 ** (row['log_age_p50'] - 6):6.1f}")
