"""`starclock age-grid`: a model's ages over a grid of temperature and equivalent width."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy import numpy as np
lazy import pyarrow as pa

from starclock.cli.arguments import add_options, input_files, kinds_for, options_of, steps
from starclock.clocks.lithium.settings import TEFF_RANGE
from starclock.support.files import refuse_overwrite
lazy from starclock.catalogues.export import check_suffix, write_table
lazy from starclock.catalogues.sources.memory import MemorySource
lazy from starclock.pipeline.estimator import Estimator

_LIEW_RANGE = (-50, 800)
_UNUSED = ["id", "source_file", "source_row", "liew_is_limit", "error_assumed"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, help="The table to write.")
    add("--teff-step", type=float, default=10, help="K [10]")
    add("--liew-step", type=float, default=5, help="mÅ [5]")
    add("--liew-err", type=float, default=10, help="Error at every node, mÅ [10]")
    add_options(parser, kinds_for(), "model", "prior", "bounds", "log_age_min", "log_age_max")


def main(arguments: Namespace) -> None:
    """Date a made-up star at each node."""
    options = options_of(arguments)
    check_suffix(arguments.output)
    refuse_overwrite([arguments.output], input_files(options.reading, options))
    axes = steps(*TEFF_RANGE, arguments.teff_step), steps(*_LIEW_RANGE, arguments.liew_step)
    teff, liew = (axis.ravel() for axis in np.meshgrid(*axes, indexing="ij"))
    nodes = {"teff": teff, "liew": liew, "liew_err": np.full(len(teff), arguments.liew_err)}
    with Estimator(MemorySource(pa.table(nodes)), options) as estimator:
        rows = (t.drop_columns([*_UNUSED, "outside_calibration"]) for t in estimator.stars())
        write_table(arguments.output, rows, estimator.provenance())
