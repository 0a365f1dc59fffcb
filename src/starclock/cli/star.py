"""`starclock star`: the age of one star, in words."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

lazy import pyarrow as pa

from starclock.cli.arguments import add_options, kinds_for, options_of
from starclock.clocks.registry import clocks_for
from starclock.errors import StarclockError
from starclock.inference.settings import AgeRange
from starclock.report.age_text import describe_age, describe_prior, has_median, myr
from starclock.support.declarations import Column
lazy from starclock.catalogues.sources.memory import MemorySource
lazy from starclock.pipeline.estimator import Estimator
lazy from starclock.report.plots import check_image_suffix, save
lazy from starclock.report.plots.results import star_figures


def _measurements() -> dict[str, Column]:
    """What can be said of a star, for any clock."""
    intakes = (clock.intake() for clock in clocks_for("ages"))
    return {c.name: c for i in intakes for c in i.columns if c.name in {*i.names} - {"p_member"}}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    for name, column in _measurements().items():
        option, unit = f"--{name.replace('_', '-')}", column.unit.replace("1e-13m", "mÅ")
        about = f"{column.description} {unit}".replace("%", "%%")
        if column.type == "bool":
            add(option, *["--limit"] * (name == "liew_is_limit"), action="store_true", help=about)
        else:
            add(option, type=float, help=about)
    own = (field.name for clock in clocks_for("ages") for field in fields(clock.options))
    add_options(
        parser,
        kinds_for(),
        *own,
        "prior",
        *(f.name for f in fields(AgeRange)),
        "liew_unit",
        "prot_unit",
    )
    add("--input", action="append", default=[], metavar="NAME=VALUE", help="A model's extra input.")
    add("--plot", type=Path, metavar="IMAGE", help="Plot the posterior.")


def main(arguments: Namespace) -> None:
    """Print the age of the star that `arguments` describe, by each clock that they suffice for."""
    given = {n: [value] for n in _measurements() if (value := getattr(arguments, n)) is not None}
    if not (clocks := [c.name for c in clocks_for("ages") if c.intake().can_date(given)]):
        needs = (clock.intake().needs for clock in clocks_for("ages"))
        choices = (" and ".join(f"--{name}" for name in needed) for needed in needs)
        more = "with --logg, --mass, or --kmag and --parallax"
        raise StarclockError(f"give {', or '.join(choices).replace('_', '-')} {more}")
    options = options_of(arguments, clocks=clocks)
    clock = options.clock("ages")
    inputs = clock.taken.inputs.names
    for name, _, value in (pair.partition("=") for pair in arguments.input):
        if name not in inputs:
            raise StarclockError(f"--input {name}: the model takes {', '.join(inputs) or 'none'}")
        given[name] = [value]
    with Estimator(MemorySource(pa.table(given)), options, clock=clock) as estimator:
        (row,) = (table := next(estimator.stars())).to_pylist()
    if (status := row["status"]) != "ok":
        raise StarclockError(f"{status}: {_meaning(clock, status)}")
    if arguments.plot:
        check_image_suffix(arguments.plot)
        shown = dict.fromkeys(name for part in clock.parts for name in part.taken.needs)
        name = ", ".join(f"{n} {'<' * bool(row.get(f'{n}_is_limit'))}{row[n]:g}" for n in shown)
        save(next(star_figures(clock, table.to_pandas().assign(id=name))), arguments.plot)
    print(f"age     {describe_age(row)}")
    if has_median(row):
        print(f"median  {_median(row)}")
    for name in clocks if len(clocks) > 1 else ():
        status = row[f"{name}_status"]
        own = f"{status}: {_meaning(clock, status)}" if status != "ok" else _median(row, f"{name}_")
        print(f"alone   {name}: {own}")
    for name in ("mass", "radius"):
        if row.get(f"{name}_p50"):
            sizes = (row[f"{name}_p{p}"] for p in (50, 16, 84))
            print("{:8}{:.3g} solar (68%: {:.3g} to {:.3g})".format(name, *sizes))
    models = " and ".join(part.provenance()["model"] for part in clock.parts)
    print(f"model   {models}, with {describe_prior(options.stars.prior)}")
    for field in table.schema:
        if row[field.name] is True and field.name not in given and "_error_" not in field.name:
            print(f"flag    {field.name}: {field.metadata[b'description'].decode()}")


def _meaning(clock: Any, status: str) -> str:
    return str(clock.taken.statuses[status].meaning).replace("`", "")


def _median(row: dict[str, Any], prefix: str = "") -> str:
    low, median, high = (myr(10 ** (row[f"{prefix}log_age_p{p}"] - 6)) for p in (16, 50, 84))
    return f"{median} Myr (16th to 84th percentile: {low} to {high})"
