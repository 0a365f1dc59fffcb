"""`starclock isochrones`: a model's mean and scatter at chosen ages."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy import numpy as np

from starclock.cli.arguments import add_options, input_files, kinds_for, options_of, steps
from starclock.clocks.lithium.intake import LIEW
from starclock.clocks.lithium.settings import TEFF_RANGE
from starclock.errors import StarclockError
from starclock.inference.settings import LOG_AGE_RANGE
from starclock.support.declarations import Column, field_named
from starclock.support.files import refuse_overwrite
lazy from starclock.catalogues.export import check_suffix, write_table
lazy from starclock.catalogues.schema import assemble, schema_of
lazy from starclock.report.plots import check_image_suffix, save
lazy from starclock.report.plots.diagrams import ISOCHRONES_MYR, model_figure

_COLUMNS = (
    Column("age_myr", "double", "Age of the isochrone.", "Myr", "time.age"),
    field_named("teff").column,
    LIEW.column._replace(description="Mean equivalent width of Li 6708."),
    Column("liew_scatter", "double", "Its scatter.", LIEW.unit, f"stat.stdev;{LIEW.ucd}"),
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, help="The table to write.")
    add("--plot", type=Path, metavar="IMAGE", help=".png, .pdf or .svg.")
    add("--ages", type=float, nargs="+", metavar="MYR", help="Ages in Myr.")
    add("--teff-step", type=float, default=10, help="K [10]")
    add_options(parser, kinds_for(), "model")


def main(arguments: Namespace) -> None:
    """Write the table, the figure or both."""
    options, ages = options_of(arguments), tuple(arguments.ages or ISOCHRONES_MYR)
    youngest, oldest = 10 ** (np.array(LOG_AGE_RANGE) - 6)
    if not all(youngest <= age <= oldest for age in ages):
        raise StarclockError(f"--ages must be from {youngest:.0f} to {oldest:.0f} Myr")
    if not (outputs := list(filter(None, [arguments.output, arguments.plot]))):
        raise StarclockError("give -o TABLE, --plot IMAGE or both")
    refuse_overwrite(outputs, input_files(options.reading, options))
    clock = options.clock("ages")
    if arguments.plot:
        check_image_suffix(arguments.plot)
    if arguments.output:
        check_suffix(arguments.output)
        temperatures = steps(*TEFF_RANGE, arguments.teff_step)
        age_myr, teff = np.reshape(np.meshgrid(ages, temperatures, indexing="ij"), (2, -1))
        mean, scatter = clock.model.predict(teff, np.log10(age_myr) + 6)
        columns = {"age_myr": age_myr, "teff": teff, "liew": mean, "liew_scatter": scatter}
        write_table(arguments.output, [assemble(schema_of(_COLUMNS), columns)], clock.provenance())
    if arguments.plot:
        save(model_figure(clock.model, clock.diagram, ages), arguments.plot)
