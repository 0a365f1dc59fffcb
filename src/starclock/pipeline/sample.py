"""The stars that stand for a very large catalogue in its age distribution.

A costly clock is then evaluated for those that a quick one finds young, and for a random few of the
rest, which weigh more. Whether a star is drawn depends neither on its batch nor on its shard.
"""

from collections.abc import Iterable
from typing import cast

import numpy as np
import pyarrow as pa

from starclock.catalogues.statuses import is_ok
from starclock.clocks.base import LikelihoodClock
from starclock.clocks.joint.clock import JointClock
from starclock.config import SAMPLED_STARS
from starclock.pipeline.stars import values_of
lazy from starclock.inference.census import CensusTaker


def count_usable(batches: Iterable[pa.Table]) -> int:
    """The canonical stars that have no fault."""
    return sum(int(is_ok(table).sum()) for table in batches)


def is_costly(clock: LikelihoodClock) -> bool:
    """Whether a sample would save much."""
    return any(isinstance(part, LikelihoodClock) and part.is_costly for part in clock.parts)


class Sample:
    """Of a catalogue with so many `usable` stars."""

    def __init__(self, clock: LikelihoodClock, usable: int) -> None:
        self._clock, self._one_in = clock, usable // SAMPLED_STARS * is_costly(clock)
        parts = clock.multiplied.values() if isinstance(clock, JointClock) else ()
        self._quick = [
            (part, CensusTaker(part.posteriors.likelihood, clock.ages))
            for part in parts
            if self._one_in > 1 and not part.is_costly
        ]

    def of(self, table: pa.Table) -> tuple[pa.Table, np.ndarray]:
        """The chosen rows of a batch, and the number of stars that each stands for."""
        if self._one_in <= 1:
            return table, np.ones(len(table))
        stars, usable = values_of(table, self._clock.taken.names), is_ok(table)
        lots = _lots(table["source_row"].to_numpy(), stars["teff"])
        weights = self._one_in * (usable & (lots % self._one_in == 0))
        for part, taker in self._quick:
            view = cast(JointClock, self._clock).taken.view(stars, part.name)
            found = part.refusals(view, usable & stars[f"{part.name}_status"])
            weights[taker.are_young(found.measured, found.dated)] = 1
        return table.filter(weights > 0), weights[weights > 0]


def _lots(row: np.ndarray, teff: np.ndarray) -> np.ndarray:
    """Random bits, by SplitMix64's mixing. The temperature keeps like rows of many files apart."""
    bits = row.astype(np.uint64) + np.nan_to_num(teff).astype(float).view(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> shift) * np.uint64(factor)
    return bits ^ bits >> 31
