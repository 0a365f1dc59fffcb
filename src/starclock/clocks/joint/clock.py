"""The clock that is made of others."""

__lazy_modules__ = ["numpy", "starclock.clocks.joint", "starclock.inference"]

from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np

from starclock.clocks.base import Clock, LikelihoodClock, Screened, without
from starclock.clocks.columns import (
    AGES,
    MIDDLE,
    STAR_RESULTS,
    age_results,
    own_results,
    percentiles,
)
from starclock.clocks.joint import coupling
from starclock.clocks.joint.intake import JointIntake
from starclock.inference import joint, joint_stars
from starclock.inference.settings import StarSettings
from starclock.support.intake import Arrays, Labels, Values

_GIANT_LOGG = 3.5


class JointClock(LikelihoodClock):
    """A star's age from all its likelihoods. A giant that the mass clock dates takes that age.

    The mass clock's posterior already uses the isochrones, so it is never multiplied.
    """

    made_of: ClassVar[tuple[type[Clock], ...]]
    intake: ClassVar[type[JointIntake]]
    taken: JointIntake

    def __init__(self, parts: list[Clock], ages: StarSettings = StarSettings()) -> None:
        self._parts, self.ages, self.model = tuple(parts), ages, None
        self.taken = self.intake({part.name: part.taken for part in parts})
        self.multiplied = {p.name: p for p in parts if isinstance(p, LikelihoodClock)}
        """Those that give a likelihood."""
        both = self.multiplied.keys() >= {"lithium", "rotation"}
        self._is_coupled = both and "prot" not in self.multiplied["lithium"].model.inputs

    @classmethod
    def kinds(cls) -> tuple[type[Clock], ...]:
        return cls.made_of

    @property
    def parts(self) -> tuple[Clock, ...]:
        return self._parts

    def provenance(self) -> dict[str, Any]:
        found: dict[str, Any] = {"clocks": [part.name for part in self.parts]}
        for part in self.parts:
            found |= {f"{part.name}_{key}": value for key, value in part.provenance().items()}
        return found

    def likelihood(self, *, with_systematics: bool = False) -> "joint.JointLikelihood":
        return joint.JointLikelihood(self._likelihoods, with_systematics=with_systematics)

    @cached_property
    def _likelihoods(self) -> list[Any]:
        found: dict[str, Any] = {n: p.posteriors.likelihood for n, p in self.multiplied.items()}
        if self._is_coupled:
            model = coupling.given_period(found["lithium"].model, found["rotation"])
            found["lithium"] = type(found["lithium"])(model)
        return list(found.values())

    def together(self, stars: Values, measured: dict[str, Any], has: Arrays) -> "joint.JointStars":
        """From what each of `multiplied` has `measured`, and which stars it `has`."""
        if self._is_coupled:
            lithium, rotators = measured["lithium"], measured["rotation"]
            period = np.where(has["rotation"] & ~rotators.is_limit, rotators.value, np.nan)
            extras = np.column_stack([lithium.extras, period])
            measured = measured | {"lithium": lithium._replace(extras=extras)}
        masks = np.array([has[name] for name in self.multiplied])
        own = tuple(measured[name] for name in self.multiplied)
        return joint.JointStars(own, masks.T, np.fmax(stars["teff_err"], 0).astype("f4"))

    def measurements(self, stars: Values) -> "joint.JointStars":
        own = {
            n: part.measurements(self.taken.view(stars, n)) for n, part in self.multiplied.items()
        }
        return self.together(stars, own, {name: stars[f"{name}_status"] for name in own})

    def refusals(self, stars: Values, usable: "np.ndarray") -> Screened:
        return self._screen(stars, usable)[0]

    def _screen(self, stars: Values, usable: "np.ndarray") -> tuple[Screened, dict[str, Screened]]:
        """For all of `multiplied` together, and for each."""
        each = {
            name: part.refusals(self.taken.view(stars, name), usable & stars[f"{name}_status"])
            for name, part in self.multiplied.items()
        }
        measured = {name: own.measured for name, own in each.items()}
        together = self.together(stars, measured, {name: own.dated for name, own in each.items()})
        flagged = np.any([own.outside_calibration & own.dated for own in each.values()], axis=0)
        return Screened(together, {}, together.has.any(1), flagged), each

    def use_prior(self, prior: Any) -> None:
        super().use_prior(prior)
        for part in self.multiplied.values():
            part.use_prior(prior)
        self._posteriors = joint_stars.JointPosteriors(self.likelihood(), self.ages, prior)

    @cached_property
    def _posteriors(self) -> "joint_stars.JointPosteriors":
        return joint_stars.JointPosteriors(self.likelihood(), self.ages)

    def date(self, stars: Values, usable: "np.ndarray") -> tuple[Arrays, Arrays]:
        (together, _, has_any, flagged), each = self._screen(stars, usable)
        measured = {name: own.measured for name, own in each.items()}
        faults = {name: own.faults for name, own in each.items()}
        has = {name: own.dated for name, own in each.items()}
        several = together.has.sum(1) > 1
        costly = [n for n, part in enumerate(self.multiplied.values()) if part.is_costly]
        ages = self._posteriors.date(together, several, costly)
        found: dict[str, Any] = age_results(*ages.summary)
        tension = np.maximum(ages.tension, self._refused_tension(stars, measured, has))
        found["clocks_disagree"] = tension > joint_stars.MAX_TENSION
        found["outside_calibration"], used = flagged, dict(has)
        for number, (name, part) in enumerate(self.multiplied.items()):
            alone = has[name] & ~several
            own = part.ages_of(measured[name], alone if part.is_costly else has[name])
            if part.is_costly:
                _copy(percentiles("log_age", ages.own[number]), own, several)
            _copy(own, found, alone)
            found |= _own(name, own, has[name]) | {n: own[n] for n in own.keys() - found.keys()}
        for name, other in ((p.name, p) for p in self.parts if p.name not in self.multiplied):
            own, has[name], faults[name] = self._giants(other, stars, usable)
            _overrule(found, own, has[name], has_any)
            used = {n: where & ~has[name] for n, where in used.items()} | {name: has[name]}
            found |= _own(name, own, has[name])
        if self.ages.store_posteriors:
            found["posterior"] = self._densities(together, used)
        found["clocks_used"] = Labels.of_sets(used)
        for name, own in faults.items():
            found[f"{name}_status"] = own | {"repeat": stars[f"{name}_status"] & ~usable}
        return found, first_faults(faults, without(usable, has))

    def _refused_tension(self, stars: Values, measured: dict, has: Arrays) -> Any:
        """A subgiant's period gives it no age, but may still show that it is a binary."""
        if "rotation" not in has:
            return 0
        wider = {name: stars[f"{name}_status"] for name in self.multiplied}
        is_refused = wider["rotation"] & ~has["rotation"] & np.any(list(has.values()), axis=0)
        if not is_refused.any():
            return 0
        return self._posteriors.date(self.together(stars, measured, wider), is_refused).tension

    def _giants(
        self, part: Clock, stars: Values, usable: "np.ndarray"
    ) -> tuple[Arrays, Any, Arrays]:
        own = usable & stars[f"{part.name}_status"]
        view, faults = self.taken.view(stars, part.name), {"not_a_giant": own & ~_is_giant(stars)}
        found, more = part.date(view, without(own, faults))
        faults |= {status: without(own, faults) & where for status, where in more.items()}
        return found, without(own, faults), faults

    def _densities(self, together: "joint.JointStars", used: Arrays) -> "np.ndarray":
        """Of the dated stars. A giant's is NaN."""
        is_dated = np.any(list(used.values()), axis=0)
        found = self.posteriors.densities(together, is_dated)
        found[without(is_dated, {name: used[name] for name in self.multiplied})[is_dated]] = np.nan
        return found


def _is_giant(stars: Values) -> "np.ndarray":
    return np.asarray(stars["logg"] < _GIANT_LOGG)


def _copy(source: Arrays, target: Arrays, where: "np.ndarray") -> None:
    for name in source.keys() & target.keys() - {"posterior"}:
        np.copyto(target[name], source[name], where=where, casting="unsafe")


def _own(clock: str, found: Arrays, dated: "np.ndarray") -> Arrays:
    names = (f"log_age_p{percent}" for percent in MIDDLE)
    return {f"{clock}_{name}": np.where(dated, found[name], np.nan) for name in names}


def _overrule(found: Arrays, own: Arrays, where: "np.ndarray", had: "np.ndarray") -> None:
    """Put a posterior in place of the joint one, which the stars that `had` one may contradict."""
    (a16, a50, a84), (b16, b50, b84) = ([e[f"log_age_p{p}"] for p in MIDDLE] for e in (found, own))
    reach = np.where(a50 < b50, np.hypot(a84 - a50, b50 - b16), np.hypot(a50 - a16, b84 - b50))
    flags = {"clocks_disagree": had & (np.abs(a50 - b50) > joint_stars.MAX_TENSION * reach)}
    flags |= dict.fromkeys(("multimodal", "prior_dominated", "outside_calibration"), np.False_)
    _copy({column.name: own[column.name] for column in AGES} | flags, found, where)


def first_faults(faults: dict[str, Arrays], undated: "np.ndarray") -> Arrays:
    """Of the stars that no clock dates, each under the status of the first that refused it."""
    found: Arrays = {}
    for own in faults.values():
        for status, where in own.items():
            found[status] = found.get(status, np.False_) | (where & undated)
            undated = undated & ~where
    return found


@cache
def joint_of(kinds: tuple[type[Clock], ...]) -> type[JointClock]:
    """The clock that is made of these. Its name has a + even if there is only one."""
    intake = type("Intake", (JointIntake,), {"kinds": {kind.name: kind.intake for kind in kinds}})
    more = (c for kind in kinds if issubclass(kind, LikelihoodClock) for c in kind.results)
    own = (column for kind in kinds for column in own_results(kind.name))
    results = *STAR_RESULTS[:-1], *own, *more
    name = "+".join(kind.name for kind in kinds) + "+" * (len(kinds) == 1)
    declared = {"name": name, "made_of": kinds, "intake": intake, "results": results}
    return type("JointClock", (JointClock,), declared)
