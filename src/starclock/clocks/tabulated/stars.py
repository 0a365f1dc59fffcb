"""What the measurements of any tabulated clock have in common."""

from typing import Any, NamedTuple, Self

import numpy as np

from starclock.inference.batches import take


def as_columns(types: str, *values: Any, extras: Any = None) -> list[np.ndarray]:
    """Arrays or scalars as equally long arrays of these NumPy `types`; then the extra inputs."""
    columns = np.broadcast_arrays(*np.atleast_1d(*map(np.asarray, values, types)))
    more = np.zeros((len(columns[0]), 0)) if extras is None else extras
    return [*columns, np.asarray(more, np.float32)]


def besides(fields: Any, inputs: tuple[str, ...]) -> tuple[Any, Any]:
    """The Teff error and the extra `inputs` in a mapping of screened columns."""
    teff_err = np.fmax(fields["teff_err"], 0) if "teff_err" in fields else 0.0
    return teff_err, np.transpose([fields[name] for name in inputs]) if inputs else None


class Origins(NamedTuple):
    """How stars came by their ages and their measurements."""

    age_myr: np.ndarray
    """(stars, 3): the given age and its 68% bounds. Each is NaN where it is unknown."""
    source: np.ndarray
    """Stars with one number above 0 share a zero point."""
    detection_limit: np.ndarray
    """Of a table that lists only detections; else NaN."""


class KnownAges(NamedTuple):
    """Stars of known age."""

    stars: Any
    log_age: np.ndarray
    group: np.ndarray
    """Each star's group, numbered from 1; 0 for a field star."""
    weight: np.ndarray
    origins: Origins | None = None
    """Without them, the ages are exact and the measurements on one scale."""

    @classmethod
    def of(cls, stars: Any, log_age: np.ndarray) -> Self:
        """Field stars of equal weight."""
        return cls(stars, np.asarray(log_age), np.zeros(len(log_age), int), np.ones(len(log_age)))

    def take(self, rows: np.ndarray) -> Self:
        """The stars at `rows`."""
        return take(self, rows)
