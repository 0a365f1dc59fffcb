"""`starclock isochrones`: a model's mean and scatter at chosen ages."""

from argparse import Namespace
from pathlib import Path

import numpy as np
import pyarrow as pa

from starclock.catalogues.canonical import TEFF_RANGE
from starclock.catalogues.export import check_suffix, write_table
from starclock.catalogues.schema import ISOCHRONES, assemble
from starclock.commands import options_of, steps
from starclock.errors import StarclockError
from starclock.files import refuse_overwrite
from starclock.lithium.model import load_model
from starclock.lithium.settings import LOG_AGE_RANGE
from starclock.plots import check_image_suffix, save
from starclock.plots.lithium import ISOCHRONES_MYR, model_figure


def main(arguments: Namespace) -> None:
    """Write the table, the figure or both."""
    name, ages = options_of(arguments).model, tuple(arguments.ages or ISOCHRONES_MYR)
    youngest, oldest = 10 ** (np.array(LOG_AGE_RANGE) - 6)
    if not all(youngest <= age <= oldest for age in ages):
        raise StarclockError(f"--ages must be from {youngest:.0f} to {oldest:.0f} Myr")
    if not (arguments.output or arguments.plot):
        raise StarclockError("give -o TABLE, --plot IMAGE or both")
    refuse_overwrite(filter(None, [arguments.output, arguments.plot]), [Path(name).expanduser()])
    model = load_model(name)
    if arguments.plot:
        check_image_suffix(arguments.plot)
    if arguments.output:
        check_suffix(arguments.output)
        grid = np.meshgrid(ages, steps(*TEFF_RANGE, arguments.teff_step), indexing="ij")
        age_myr, teff = (axis.ravel().astype(float) for axis in grid)
        mean, scatter = model.predict(teff, np.log10(age_myr) + 6)
        columns = {"age_myr": age_myr, "teff": teff, "liew": mean, "liew_scatter": scatter}
        table = assemble(ISOCHRONES, {key: pa.array(values) for key, values in columns.items()})
        write_table(arguments.output, [table], {"model": name, "model_digest": model.digest})
    if arguments.plot:
        save(model_figure(model, ages), arguments.plot)
