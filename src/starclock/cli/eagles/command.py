"""`starclock eagles`: a drop-in for the EAGLES script."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from starclock.catalogues.reader import Reader
from starclock.catalogues.sources.memory import MemorySource
from starclock.cli.eagles import tables
from starclock.cli.eagles.arguments import model_of, parse
from starclock.cli.eagles.cluster import fit_cluster
from starclock.clocks.lithium.clock import LithiumClock
from starclock.config import Options
from starclock.errors import StarclockError
from starclock.inference.age_grid import cell_centres
from starclock.inference.settings import GroupSettings, Prior, StarSettings
from starclock.pipeline.requests import request_of
from starclock.pipeline.stars import date_stars, values_of
from starclock.report.age_text import describe_age
from starclock.support.files import file_stem, refuse_overwrite
lazy from starclock.inference.groups import GroupPosteriors
lazy from starclock.report.plots import diagrams, save

log = logging.getLogger("starclock")


def main(words: list[str]) -> None:
    """Date each row, and the cluster if asked, and write EAGLES's files."""
    arguments = parse(words)
    stem, model = arguments.stem, model_of(arguments)
    refuse_overwrite([Path(f"{stem}.csv"), Path(f"{stem}_pos.csv")], [arguments.input])
    given = tables.read_input(arguments.input)
    reader = Reader(MemorySource(given), request_of(LithiumClock, Options.parse({}).reading))
    reader.check()
    prior: Prior = "age" if arguments.prior else "log-age"
    ages = {"log_age_min": arguments.lagesmin, "log_age_max": arguments.lagesmax}
    ages["bounds"] = "posterior"
    clock = LithiumClock(ages=StarSettings(prior=prior, **ages), model=model)
    table = pa.concat_tables(date_stars(reader.batches(), clock))
    table = table.set_column(0, "id", given["id"])  # as it is, even if it reads like a blank
    frame, stars = table.to_pandas(), clock.measurements(values_of(table, clock.taken.names))
    for name, status in frame.loc[frame.status != "ok", ["id", "status"]].itertuples(index=False):
        log.warning("%s has no age: %s", name, status)

    if len(frame) == 1 or arguments.every:
        for index in np.flatnonzero(frame.status == "ok").tolist():
            (row,) = table.slice(index, 1).to_pylist()
            row["posterior"] = clock.posteriors.densities(stars.take([index]))[0]
            own = f"{stem}_{file_stem(row['id'])}"
            _write(row["id"], row, stem if len(frame) == 1 else own, own, arguments, clock)
            if len(frame) == 1:
                _show(row)

    cluster, usable = None, frame.status.isin(["ok", "inconsistent"]).to_numpy()
    if arguments.cluster and usable.any():
        settings = GroupSettings(group_prior=prior, group_method="product", **ages)
        posteriors = GroupPosteriors(clock.likelihood(), settings, arguments.z)
        fitted, kept = fit_cluster(stars.take(usable), model, posteriors, arguments.clip)
        (row,), members, cluster = fitted.to_pylist(), frame[usable], fitted.to_pandas()
        if not kept.all():
            print(f"{(~kept).sum()} clipped: {', '.join(members.id[~kept])}")
        chi2 = row["chi2"] if row["kind"] == "peak" and kept.sum() > 1 else tables.UNSET
        print(f"Cluster of {kept.sum()} stars\nchi-squared of fit = {chi2:6.2f}")
        _show(row)
        _write("Cluster", row, stem, stem, arguments, clock)
        if arguments.save:
            shown = members.assign(p_coeval=kept * 1.0)
            figure = diagrams.isochrone_figure("Cluster", row, shown, model, clock.diagram)
            save(figure, Path(f"{stem}_iso.pdf"))

    tables.write_results(Path(f"{stem}.csv"), frame, cluster)
    if cluster is None and not (frame.status == "ok").any():
        raise StarclockError(f"no row of {arguments.input} could be dated")


def _write(
    name: str, row: dict, stem: str, plot_stem: str, arguments: Namespace, clock: LithiumClock
) -> None:
    """Write a posterior on EAGLES's grid (cell centres, or nodes with -m), and its plot."""
    ours, theirs = cell_centres(clock.ages), cell_centres(clock.ages, arguments.nage)
    if arguments.machine:
        theirs = np.linspace(arguments.lagesmin, arguments.lagesmax, arguments.nage + 1)
    density = np.interp(theirs, ours, row["posterior"])
    tables.write_posterior(Path(f"{stem}_pos.csv"), theirs, density)
    if arguments.save:
        save(diagrams.posterior_figure(name, row, ours), Path(f"{plot_stem}_prob.pdf"))


def _show(row: dict[str, Any]) -> None:
    age, young, old = (row[name] for name in ("age_myr", "age_myr_lo", "age_myr_hi"))
    peak, low, high = (myr and np.log10(myr) + 6 for myr in (age, young, old))
    if peak:
        print(f"most probable log (Age/yr) = {peak:.3f} +{high - peak:.3f}/-{peak - low:.3f}")
        print(f"most probable Age (Myr) = {age:6.1f} +{old - age:6.1f}/-{age - young:6.1f}")
    elif low or high:
        print(f"log (Age/yr) {'>' if low else '<'} {low or high:.3f} (95 per cent limit)")
        print(f"Age {describe_age(row)}")
    else:
        print("The age is unconstrained")
    print(f"median log (Age/yr) = {row['log_age_p50']:.3f}")
    print(f"median Age (Myr) = {10 ** (row['log_age_p50'] - 6):6.1f}")
