"""`starclock star`: the age of one star, in words."""

from argparse import Namespace
from typing import Any

import pyarrow as pa

from starclock.catalogues.canonical import Reader
from starclock.catalogues.schema import STARS, STATUSES
from starclock.catalogues.sources.memory import MemorySource
from starclock.commands import options_of
from starclock.errors import StarclockError
from starclock.estimator import Estimator

_FLAGS = ("error_assumed", "multimodal", "prior_dominated", "outside_calibration")


def myr(age: float) -> str:
    """An age to three figures, without an exponent."""
    return f"{float(f'{age:.3g}'):g}"


def describe_age(row: dict[str, Any]) -> str:
    """The peak or limit of an output row."""
    age, low, high = (
        row[name] and myr(row[name]) for name in ("age_myr", "age_myr_lo", "age_myr_hi")
    )
    return {
        "peak": f"{age} Myr (68%: {low} to {high})",
        "upper_limit": f"< {high} Myr (95% upper limit)",
        "lower_limit": f"> {low} Myr (95% lower limit)",
        "unconstrained": "unconstrained",
    }[row["kind"]]


def main(arguments: Namespace) -> None:
    """Print the age of the star that `arguments` describe."""
    options = options_of(arguments)
    names = ("teff", "liew", "liew_err", "teff_err", "logg", "feh")
    columns = {name: pa.array([getattr(arguments, name)], pa.float64()) for name in names}
    table = pa.table(columns | {"liew_is_limit": [arguments.limit]})
    (row,) = next(Estimator(Reader(MemorySource(table), options), options).stars()).to_pylist()
    if row["status"] != "ok":
        raise StarclockError(f"{row['status']}: {STATUSES[row['status']].replace('`', '')}")
    low, median, high = (myr(10 ** (row[f"log_age_p{p}"] - 6)) for p in (16, 50, 84))
    print(f"age     {describe_age(row)}")
    print(f"median  {median} Myr (16th to 84th percentile: {low} to {high})")
    print(f"model   {options.model}, with a prior flat in {options.prior.replace('-', ' ')}")
    for flag in filter(row.get, _FLAGS):
        print(f"flag    {flag}: {STARS.field(flag).metadata[b'description'].decode()}")
