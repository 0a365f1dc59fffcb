"""`starclock star`: the age of one star, in words."""

from argparse import Namespace
from dataclasses import replace

import pyarrow as pa

from starclock.catalogues.schema import STARS
from starclock.catalogues.sources.memory import MemorySource
from starclock.catalogues.statuses import STATUSES
from starclock.commands import options_of
from starclock.errors import StarclockError
from starclock.estimator import Estimator
from starclock.lithium.model import load_model
from starclock.wording import describe_age, myr

_FLAGS = ("error_assumed", "multimodal", "prior_dominated", "outside_calibration")


def main(arguments: Namespace) -> None:
    """Print the age of the star that `arguments` describe."""
    options = replace(options_of(arguments), store_posteriors=bool(arguments.plot))
    names = ("teff", "liew", "liew_err", "teff_err", "logg", "feh")
    columns = {name: pa.array([getattr(arguments, name)], pa.float64()) for name in names}
    inputs = load_model(options.model).inputs
    for pair in arguments.input:
        name, _, value = pair.partition("=")
        if name not in inputs:
            raise StarclockError(
                f"--input {pair}: the model's inputs are {', '.join(inputs) or 'none'}"
            )
        columns[name] = pa.array([value])
    table = pa.table(columns | {"liew_is_limit": [arguments.limit]})
    (row,) = next(Estimator(MemorySource(table), options).stars()).to_pylist()
    if row["status"] != "ok":
        raise StarclockError(f"{row['status']}: {STATUSES[row['status']].replace('`', '')}")
    if arguments.plot:
        from starclock.lithium.summary import cell_centres
        from starclock.plots import check_image_suffix, lithium, save

        check_image_suffix(arguments.plot)
        name = f"{row['teff']:g} K, {'<' * arguments.limit}{row['liew']:g} mÅ"
        save(lithium.posterior_figure(name, row, cell_centres(options)), arguments.plot)
    low, median, high = (myr(10 ** (row[f"log_age_p{p}"] - 6)) for p in (16, 50, 84))
    print(f"age     {describe_age(row)}")
    print(f"median  {median} Myr (16th to 84th percentile: {low} to {high})")
    print(f"model   {options.model}, with a prior flat in {options.prior.replace('-', ' ')}")
    for flag in filter(row.get, _FLAGS):
        print(f"flag    {flag}: {STARS.field(flag).metadata[b'description'].decode()}")
