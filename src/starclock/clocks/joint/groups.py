"""A group's age from several clocks.

All of them together say which stars are members. Then each dates those, with its own systematic
error, which no number of stars averages out. The group's likelihood is the product.
"""

from typing import Any

import numpy as np

from starclock.clocks.base import without
from starclock.clocks.calibration import outside
from starclock.clocks.columns import MIDDLE
from starclock.clocks.groups import DatedGroups, GroupDater, faults_of
from starclock.clocks.joint.clock import JointClock, first_faults
from starclock.inference.batches import take
from starclock.inference.groups import GroupPosteriors
from starclock.inference.joint import JointStars
from starclock.inference.joint_stars import MAX_TENSION
from starclock.inference.mixture import Listing
from starclock.inference.settings import GroupSettings
from starclock.support.intake import Arrays, Labels, Values

_WRONG = 0.05
"""The chance that a clock is wrong about a whole group, by far more than its systematic error."""


class JointGroupDater:
    """Like `GroupDater`."""

    def __init__(self, clock: JointClock, settings: GroupSettings) -> None:
        self._clock = clock
        self._core = GroupPosteriors(clock.likelihood(with_systematics=True), settings)
        self._own = {name: GroupDater(part, settings) for name, part in clock.multiplied.items()}

    def date(self, stars: Values, group: np.ndarray, count: int) -> DatedGroups:
        """`group` gives each star's, from 0, in ascending order."""
        views = {name: self._clock.taken.view(stars, name) for name in self._own}
        together = self._together(stars, views, group)
        listing = Listing(group, np.minimum(stars["p_member"], 1), together.has.any(1))
        fit = self._core.fit(together, listing, count)

        clocks = np.sum([np.bincount(group, each, count) > 0 for each in together.has.T], axis=0)
        p_member = np.where((clocks > 1)[group] & listing.counts, fit.p_coeval, stars["p_member"])
        found = {}
        for name, dater in self._own.items():
            rows, views[name]["p_member"] = stars[f"{name}_status"], p_member
            found[name] = dater.date(views[name].take(rows), group[rows], count)
        statistical, _ = _product([(e.fit.statistical, e.dated) for e in found.values()], fit.like)
        like, tension = _product([(e.fit.like, e.dated) for e in found.values()], fit.like)
        fit = fit._replace(statistical=statistical, like=like)

        ages = self._core.ages(fit, together, listing)._replace(chi2_reduced=_mean_chi2(found))
        more = _columns(found) | {"clocks_disagree": tension > MAX_TENSION}
        faults = _faults(found, faults_of(listing, fit), count)
        return DatedGroups(fit, ages, together.has.any(1), faults, more)

    def _together(self, stars: Values, views: dict[str, Values], group: np.ndarray) -> JointStars:
        has, members = {}, {}
        for name, part in self._clock.multiplied.items():
            rows = stars[f"{name}_status"]
            has[name] = without(rows, outside(part.ranges(views[name])))
            some = rows | ~rows.any()
            own = part.members(views[name].take(some), group[some])
            members[name] = take(own, np.cumsum(some) - 1)
        return self._clock.together(stars, members, has)


def _columns(found: dict[str, DatedGroups]) -> dict[str, Any]:
    """Those that tell of the single clocks."""
    flagged = [each.more["outside_calibration"] & each.dated for each in found.values()]
    columns: dict[str, Any] = {"outside_calibration": np.any(flagged, axis=0)}
    columns["clocks_used"] = Labels.of_sets({name: each.dated for name, each in found.items()})
    for name, each in found.items():
        columns[f"{name}_status"] = each.faults
        middle = np.where(each.dated, each.ages.summary.quantiles[1:4], np.nan)
        columns |= {f"{name}_log_age_p{p}": row for p, row in zip(MIDDLE, middle, strict=True)}
    return columns


def _mean_chi2(found: dict[str, DatedGroups]) -> np.ndarray:
    chi2 = [np.where(each.dated, each.ages.chi2_reduced, np.nan) for each in found.values()]
    return np.asarray(np.ma.masked_invalid(chi2).mean(0).filled(np.nan))


def _faults(found: dict[str, DatedGroups], of_lists: Arrays, count: int) -> Arrays:
    """Those `of_lists`, and the first clock's reason where none dates a group."""
    reasons = {n: e.faults | {"no_usable_stars": np.zeros(count, bool)} for n, e in found.items()}
    undated = without(np.ones(count, bool), {name: each.dated for name, each in found.items()})
    refused = first_faults(reasons, undated)
    return refused | {s: where | refused.get(s, False) for s, where in of_lists.items()}


def _product(likes: list[tuple[np.ndarray, np.ndarray]], shaped: np.ndarray) -> tuple[Any, Any]:
    """Of each clock's (groups, ages), where it is used; and the sigmas of tension between them."""
    product, fit = np.ones((2, *shaped.shape), np.float32)
    wrong = np.float32(_WRONG) * (np.sum([used for _, used in likes], axis=0) > 1)[..., None]
    for like, used in likes:
        like = np.where(used[:, None], like, 1)
        product *= (1 - wrong) * like / like.mean(1, keepdims=True) + wrong
        fit *= like / like.max(1, keepdims=True)
    return product, np.sqrt(-2 * np.log(fit.max(1).clip(1e-30, 1)))
