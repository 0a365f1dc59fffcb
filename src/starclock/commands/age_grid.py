"""`starclock age-grid`: a model's ages over a grid of temperature and equivalent width."""

from argparse import Namespace

import numpy as np
import pyarrow as pa

from starclock.catalogues.canonical import TEFF_RANGE
from starclock.catalogues.export import check_suffix, write_table
from starclock.catalogues.sources.memory import MemorySource
from starclock.commands import input_files, options_of, steps
from starclock.estimator import Estimator
from starclock.files import refuse_overwrite
from starclock.lithium.settings import StarSettings

_LIEW_RANGE = (-50, 800)
_UNUSED = [
    "id",
    "source_file",
    "source_row",
    "liew_is_limit",
    "error_assumed",
    "outside_calibration",
]


def main(arguments: Namespace) -> None:
    """Date a made-up star at each node."""
    options = options_of(arguments)
    check_suffix(arguments.output)
    refuse_overwrite([arguments.output], input_files(None, options, options.model))
    axes = steps(*TEFF_RANGE, arguments.teff_step), steps(*_LIEW_RANGE, arguments.liew_step)
    teff, liew = (axis.ravel() for axis in np.meshgrid(*axes, indexing="ij"))
    table = pa.table(
        {"teff": teff, "liew": liew, "liew_err": np.full(len(teff), arguments.liew_err)}
    )
    estimator = Estimator(MemorySource(table), options)
    rows = (batch.drop_columns(_UNUSED) for batch in estimator.stars())
    write_table(arguments.output, rows, estimator.provenance(StarSettings))
