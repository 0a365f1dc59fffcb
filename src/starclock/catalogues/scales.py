"""Telling from a sample of rows that a column is not in the unit that it is taken to be in."""

import numpy as np
import pyarrow as pa

from starclock.catalogues.canonical import Converter
from starclock.catalogues.mapping import milliangstroms_in
from starclock.catalogues.settings import Measurement
from starclock.errors import StarclockError


def check_scales(converter: Converter, raw: pa.Table) -> None:
    """Stop if the equivalent widths, temperatures or probabilities cannot be what they should."""
    for columns in converter.mapping.measurements:
        _check_liew(converter, raw, columns)
    fields, teff = converter.mapping.fields, converter.field(raw, "teff")
    if np.any(teff > 0) and not np.any(teff > 100):
        raise StarclockError(
            f"column {fields['teff']} is not in kelvin: it peaks at {np.nanmax(teff):g}"
        )
    chance = converter.numbers(raw, fields.get("p_member"))
    if len(np.unique(chance[(chance > 1.001) & (chance <= 100)])) > 1 or np.any(chance == 100):
        raise StarclockError(f"column {fields['p_member']} is not a probability from 0 to 1")


def _check_liew(converter: Converter, raw: pa.Table, columns: Measurement) -> None:
    value, error, _, _ = converter.measurement(raw, columns)
    # Distinct values, so that an undeclared null marker counts once.
    distinct, errors = np.unique(value[np.abs(value) > 0]), error[error > 0]
    if not distinct.size:
        return
    sizes, unit = np.abs(distinct), converter.mapping.liew_units[columns.liew]
    too_large = np.mean(sizes > 1200) > 0.3 and (milliangstroms_in(unit) != 1 or sizes.size > 9)
    too_small = np.mean(sizes < 1) > 0.8 and (
        np.median(errors) < 0.2 if errors.size else sizes.size > 2
    )
    if too_large or too_small:
        raise StarclockError(
            f"column {columns.liew} cannot be in {unit}: its typical line would be "
            f"{np.median(sizes):.3g} mÅ; set liew_unit (--liew-unit) to mA, A or pm"
        )
    if np.sum(distinct < -100) >= 10 and np.sum(distinct < -100) > 5 * np.sum(distinct > 50):
        raise StarclockError(
            f"column {columns.liew} is mostly negative; absorption must be positive"
        )
