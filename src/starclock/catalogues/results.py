"""The age columns that both clocks write."""

from typing import Any

import numpy as np

from starclock.catalogues.cells import nullable
from starclock.catalogues.schema import PERCENTILES, encode
from starclock.lithium.settings import KINDS


def percentile_columns(stem: str, quantiles: np.ndarray, dated: np.ndarray) -> dict[str, Any]:
    """`<stem>_p05` to `<stem>_p95`, null where not `dated`."""
    return {
        f"{stem}_p{p:02}": nullable(values, dated)
        for p, values in zip(PERCENTILES, quantiles, strict=True)
    }


def age_columns(
    quantiles: np.ndarray, ages_myr: np.ndarray, kind: np.ndarray, dated: np.ndarray
) -> dict[str, Any]:
    """The quantiles of log age, the peak with its bounds or the limit, and which it is."""
    names = ("age_myr", "age_myr_lo", "age_myr_hi")
    return {
        **percentile_columns("log_age", quantiles, dated),
        **{name: nullable(values, dated) for name, values in zip(names, ages_myr, strict=True)},
        "kind": encode(kind * dated, KINDS, ~dated),
    }
