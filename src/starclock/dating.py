"""Canonical stars in, output rows out: where the tables meet the lithium clock."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from starclock.catalogues.cells import to_bool, to_floats
from starclock.catalogues.results import age_columns
from starclock.catalogues.schema import STARS, assemble, decode, encode
from starclock.catalogues.statuses import STATUSES
from starclock.lithium.model import LithiumModel
from starclock.lithium.posterior import StarClock
from starclock.lithium.stars import Stars
from starclock.lithium.summary import Summary

_ROWS_WITH_POSTERIORS = 8000


def column_or(table: pa.Table, name: str, default: float) -> np.ndarray:
    """A column of floats, with `default` wherever the table has no value."""
    if name not in table.column_names:
        return np.full(len(table), default, np.float32)
    return to_floats(table[name].fill_null(default))


def to_stars(table: pa.Table, model: LithiumModel) -> Stars:
    """The measurements in a table of canonical stars that `model` takes."""
    teff, liew, error = (to_floats(table[name]) for name in ("teff", "liew", "liew_err"))
    is_limit = to_bool(table["liew_is_limit"])
    extras = np.reshape(
        [column_or(table, n, np.nan) for n in model.inputs], (len(model.inputs), len(table))
    ).T
    return Stars.of(teff, liew, error, is_limit, column_or(table, "teff_err", 0.0), extras)


def is_outside(feh: np.ndarray, model: LithiumModel) -> np.ndarray:
    """Where [Fe/H] is known, and beyond the model's range by more than single precision."""
    return (feh < model.feh_range[0] - 1e-6) | (feh > model.feh_range[1] + 1e-6)


def summary_columns(summary: Summary[np.ndarray], dated: np.ndarray) -> dict[str, Any]:
    """The output columns of a `Summary`, empty where not `dated`."""
    return age_columns(summary.quantiles, summary.ages_myr, summary.kind, dated) | {
        "multimodal": summary.multimodal & dated,
        "prior_dominated": summary.prior_dominated & dated,
    }


def posterior_column(density: np.ndarray, dated: np.ndarray) -> pa.Array:
    """A list column from the posteriors of the `dated` rows, null elsewhere."""
    offsets = np.append(0, np.cumsum(dated * density.shape[1])).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, density.ravel(), mask=pa.array(~dated))


def date_stars(batches: Iterable[pa.Table], clock: StarClock) -> Iterator[pa.Table]:
    """One output row for each canonical star."""
    for batch in batches:
        step = _ROWS_WITH_POSTERIORS if clock.settings.store_posteriors else len(batch) + 1
        for start in range(0, max(len(batch), 1), step):
            yield _date(batch.slice(start, step), clock)


def _date(table: pa.Table, clock: StarClock) -> pa.Table:
    status = decode(table["status"], list(STATUSES))
    stars = to_stars(table, clock.model)
    summary, inconsistent = clock.date(stars, where=status == 0)
    status[inconsistent] = list(STATUSES).index("inconsistent")
    dated = status == 0
    columns = dict(zip(table.column_names, table.columns, strict=True))
    columns |= summary_columns(summary, dated)
    columns["status"] = encode(status, list(STATUSES))
    columns["outside_calibration"] = is_outside(column_or(table, "feh", np.nan), clock.model)
    if clock.settings.store_posteriors:
        columns["posterior"] = posterior_column(clock.posteriors(stars.take(dated)), dated)
    return assemble(STARS, columns)
