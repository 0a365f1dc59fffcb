"""The likelihood of a star's age by several clocks.

It is the product of theirs, summed over the Teff error that they share. Each may be wrong about a
star: with the chance `Likelihood.wrong`, it reads an age that is flat in log age instead.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add, mul
from typing import Any, NamedTuple, cast

import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.inference import normal
from starclock.inference.age_grid import error_density
from starclock.inference.kernels import compiled, exact, times, to_device
from starclock.inference.likelihood import Likelihood
from starclock.inference.settings import Systematic

TEFF_OFFSETS, _TEFF_WEIGHTS = normal.samples(7)
"""Where a Teff error is sampled, in standard deviations."""
_TINY = 1e-30


class JointStars(NamedTuple):
    """Stars as each clock takes them."""

    own: tuple[Any, ...]
    has: np.ndarray
    """(stars, clocks): which can date each."""
    teff_err: np.ndarray


class JointCase(NamedTuple):
    """What the stars of a batch have in common."""

    cases: tuple[tuple[int, Any], ...]
    """The number of each clock that they have, and its own case."""
    has_teff_err: bool


class JointTables(NamedTuple):
    """At chosen ages."""

    own: tuple[Any, ...]
    widths: Array
    """The share of the range of log age that each stands for."""
    blurs: tuple[Array, ...]
    """(ages, ages): each clock's systematic error."""


class Readings(NamedTuple):
    """Of one clock: (offsets, stars, ages) with a mean of 1, and its chance of being wrong."""

    like: Array
    wrong: float


class JointLikelihood(Likelihood):
    """`with_systematics` blurs each clock by its own systematic error, before the product."""

    def __init__(self, parts: Sequence[Likelihood], *, with_systematics: bool = False) -> None:
        self.parts, self._with_systematics = parts, with_systematics
        self.plateau_log_age = min(part.plateau_log_age for part in parts)

    def tabulate(self, log_age: np.ndarray) -> JointTables:
        is_own = np.append(True, log_age[1:] > np.maximum.accumulate(log_age)[:-1])
        widths = np.zeros(len(log_age))
        widths[is_own] = np.gradient(log_age[is_own]) / np.ptp(log_age)
        blurs = tuple(_blur(part.systematic, log_age, widths) for part in self.parts)
        own = tuple(part.tabulate(log_age) for part in self.parts)
        return JointTables(own, to_device(widths), blurs)

    def prepare(self, stars: JointStars) -> JointStars:
        own = (p.at_teff(p.prepare(each), 0) for p, each in zip(self.parts, stars.own, strict=True))
        return stars._replace(own=tuple(own))

    def cases(self, stars: JointStars) -> dict[JointCase, np.ndarray]:
        found = {JointCase((), is_set): (stars.teff_err > 0) == is_set for is_set in (False, True)}
        for number, (part, has) in enumerate(zip(self.parts, stars.has.T, strict=True)):
            options = {((number, c),): w & has for c, w in part.cases(stars.own[number]).items()}
            found = {
                case._replace(cases=case.cases + more): both
                for case, where in found.items()
                for more, also in (options | {(): ~has}).items()
                if (both := where & also).any()
            }
        return found

    def readings(self, tables: JointTables, stars: JointStars, case: JointCase) -> list[Readings]:
        """Of each clock that the stars have."""
        found = []
        for number, own_case in case.cases:
            part, own = self.parts[number], stars.own[number]
            offsets = TEFF_OFFSETS if case.has_teff_err else ()
            shifted = [part.at_teff(own, offset * stars.teff_err) for offset in offsets] or [own]
            like = [part.density(tables.own[number], each, own_case) for each in shifted]
            wrong = part.wrong if len(case.cases) > 1 else 0.0
            found.append(Readings(_normalised(like, tables.widths), wrong))
        return found

    def blurred(self, tables: JointTables, found: list[Readings], case: JointCase) -> list[Any]:
        """`readings` with the systematic errors."""
        blurs = (tables.blurs[number] for number, _ in case.cases)
        return [r._replace(like=times(r.like, b)) for r, b in zip(found, blurs, strict=True)]

    def density(self, tables: Any, stars: Any, case: JointCase, weights: Any = 1.0) -> Array:
        if not (found := self.readings(tables, stars, case)):
            return jnp.ones((len(stars.has), len(tables.widths))) * weights
        found = self.blurred(tables, found, case) if self._with_systematics else found
        return cast(Array, product(found, tables.widths, weights))

    def log_density(self, tables: JointTables, stars: JointStars, case: JointCase) -> Array:
        return jnp.log(self.density(tables, stars, case))

    def selection(self, log_age: np.ndarray, stars: JointStars) -> np.ndarray | None:
        each = zip(self.parts, stars.own, stars.has.T, strict=True)
        found = ((part.selection(log_age, own), has) for part, own, has in each)
        factors = [np.where(has[:, None], f, 1) for f, has in found if f is not None]
        return reduce(mul, factors) if factors else None

    def pace(self, log_age: np.ndarray, *, with_errors: bool) -> np.ndarray:
        return reduce(np.hypot, (p.pace(log_age, with_errors=with_errors) for p in self.parts))


def _blur(systematic: Systematic, log_age: np.ndarray, widths: np.ndarray) -> Array:
    blur = error_density(systematic, log_age, log_age) * widths[:, None]
    blur /= blur.sum(0)  # which keeps a flat likelihood flat, and so a limit a limit
    return to_device(np.where(blur > 1e-9, blur, 0))


def over_offsets(like: Any) -> Array:
    """The mean of (offsets, ...) over a Teff error."""
    return cast(Array, like[0] if len(like) == 1 else reduce(add, map(mul, _TEFF_WEIGHTS, like)))


@compiled
def _normalised(like: list[Array], widths: Array) -> Array:
    like = [each + _TINY for each in like]
    return jnp.stack(like) / exact(over_offsets(like), widths)[:, None] + 1e-12


@compiled
def product(found: list[Readings], widths: Array, weights: Any) -> Array:
    """The joint likelihood times `weights`."""
    each = (
        (1 - wrong) * like + wrong * (exact(like, widths)[..., None] if len(like) > 1 else 1)
        for like, wrong in found
    )
    return over_offsets(reduce(mul, each)) * weights
