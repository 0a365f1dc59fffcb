"""A clock's results for groups, and which of them it refuses."""

from typing import Any, NamedTuple

import numpy as np

from starclock.clocks.base import LikelihoodClock, without
from starclock.clocks.calibration import is_flagged, outside
from starclock.inference.groups import GroupAges, GroupFit, GroupPosteriors
from starclock.inference.mixture import Listing
from starclock.inference.settings import GroupSettings
from starclock.support.intake import Arrays, Labels, Values


class DatedGroups(NamedTuple):
    """What one clock finds."""

    fit: GroupFit
    ages: GroupAges
    counts: np.ndarray
    """(stars,): which bear on their group's age."""
    faults: Arrays
    more: dict[str, Any]
    """Columns besides those of `ages`."""

    @property
    def dated(self) -> np.ndarray:
        """Which groups have no fault."""
        return without(np.ones(len(self.ages.p_group), bool), self.faults)


class GroupDater:
    """For one clock."""

    def __init__(self, clock: LikelihoodClock, settings: GroupSettings) -> None:
        self._clock, self._core = clock, GroupPosteriors(clock.likelihood(), settings)

    def date(self, stars: Values, group: np.ndarray, count: int) -> DatedGroups:
        """`group` gives each star's, from 0, in ascending order."""
        clock, ranges = self._clock, self._clock.ranges(stars)
        counts = without(np.ones(len(group), bool), outside(ranges))
        listing = Listing(group, np.minimum(stars["p_member"], 1), counts)
        fit = self._core.fit(members := clock.members(stars, group), listing, count)

        def of_members(values: np.ndarray) -> np.ndarray:
            return np.bincount(group, values * fit.p_coeval, count).astype(float)

        means = {status: each.of_groups(of_members) for status, each in ranges.items()}
        more: dict[str, Any] = {"outside_calibration": is_flagged(means, count)}
        if clock.names_itself:
            more["clocks_used"] = Labels(np.zeros(count, int), [clock.name])
        faults = outside(means) | faults_of(listing, fit)
        return DatedGroups(fit, self._core.ages(fit, members, listing), counts, faults, more)


def faults_of(listing: Listing, fit: GroupFit) -> Arrays:
    """Those that a list can have whatever the clock."""
    usable = np.bincount(listing.group, listing.counts & (listing.p_member != 0), len(fit.p_group))
    return {"no_usable_stars": usable == 0, "no_common_age": fit.p_group < 0.5}
