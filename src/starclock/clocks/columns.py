"""The results that every clock writes, for stars and for groups."""

from collections.abc import Iterable
from typing import Any

from starclock.inference.settings import PERCENTILES
from starclock.support.declarations import Column, Status, flag

MIDDLE = (16, 50, 84)


def _ranges(suffix: str = "", note: str = "") -> list[Column]:
    bound = "{} 68% bound of a peak, or the 95% {} limit" + note + "."
    low, high = bound.format("Lower", "lower"), bound.format("Upper", "upper")
    percentile = "Percentile {} of log10(age/yr)" + note + "."
    return [
        Column(f"age_myr_lo{suffix}", "float", low, "Myr", "time.age;stat.min"),
        Column(f"age_myr_hi{suffix}", "float", high, "Myr", "time.age;stat.max"),
        *(
            Column(f"log_age_p{p:02}{suffix}", "float", percentile.format(p), ucd="time.age")
            for p in PERCENTILES
        ),
    ]


def _probability(name: str, description: str) -> Column:
    return Column(name, "float", description, ucd="stat.probability")


def _one_of_two(side: str) -> list[Column]:
    about = f"Where two ages are likely, the median of the {side}er."
    weight = _probability(f"p_{side}", f"Probability that the {side}er is the group's.")
    return [Column(f"age_myr_{side}", "float", about, "Myr", "time.age"), weight]


AGES = (
    Column("kind", "label", "peak, upper_limit, lower_limit or unconstrained.", ucd="meta.code"),
    Column("age_myr", "float", "The most probable age, if kind is peak.", "Myr", "time.age"),
    *_ranges(),
)
_FLAGS = (
    flag("multimodal", "The posterior has two separate modes."),
    flag("prior_dominated", "The posterior shares over half its probability with the prior."),
    flag("outside_calibration", "[Fe/H] (a group's mean) is outside the model's range."),
)
_CELLS = "Probability per dex in 820 equal cells from log_age_min to log_age_max."
_POSTERIOR = Column("posterior", "floats", _CELLS, ucd="stat.probability")
_P_COEVAL = _probability("p_coeval", "Probability of sharing the group's age.")
_INHERITED = "The group's {}, if p_coeval is over 0.5."
FROM_GROUP = (
    _P_COEVAL,
    *(c._replace(name=f"group_{c.name}", description=_INHERITED.format(c.name)) for c in AGES[1:4]),
)
CLOCKS_USED = Column("clocks_used", "label", "Such as lithium+rotation.", ucd="meta.code")
DISAGREE = flag("clocks_disagree", "The clocks do not fit one age: a binary, or a wrong period?")
STAR_RESULTS = (*AGES, CLOCKS_USED, DISAGREE, *_FLAGS, *FROM_GROUP, _POSTERIOR)
_CHI2 = "Mean squared residual of the detections in sigmas, weighted by p_coeval."
GROUP_RESULTS = (
    Column("n_stars", "int64", "Usable stars, each counted once.", ucd="meta.number"),
    Column("n_coeval", "float", "Sum of their p_coeval.", ucd="meta.number"),
    *AGES,
    CLOCKS_USED,
    DISAGREE,
    *_FLAGS,
    *_ranges("_stat", ", statistical error only"),
    Column("chi2_reduced", "float", _CHI2, ucd="stat.fit.chi2"),
    _probability(
        "p_group", "Probability that the list holds a group, and not only unrelated stars."
    ),
    *_one_of_two("young"),
    *_one_of_two("old"),
    _POSTERIOR,
)
CALIBRATION_STATUSES = {
    "subgiant": Status(
        "Its log g is too far below the main sequence's, and it lacks a young star's lithium. "
        "A group is judged by its members' mean.",
        "The clock is calibrated on unevolved stars. Check log g, or use isochrones.",
    ),
    "feh_out_of_range": Status(
        "Its [Fe/H] is too far outside the model's range. A group is judged by its members' mean.",
        "Train a model on such stars.",
    ),
}
GROUP_STATUSES = {
    "ok": Status("The group has an age or a limit."),
    "no_usable_stars": Status(
        "None of its stars can be dated, or all have `p_member` 0.", "See its stars' statuses."
    ),
    "no_common_age": Status(
        "The list more likely holds no group at all: `p_group` is under 0.5.",
        "Check the column under `group_by`; give `p_member`, or narrow the list.",
    ),
    **CALIBRATION_STATUSES,
}


def own_results(clock: str) -> tuple[Column, ...]:
    """Those of one clock among several."""
    about = "Percentile {} of log10(age/yr), by that clock alone."
    return (
        Column(f"{clock}_status", "label", "Its status by that clock.", ucd="meta.code.qual"),
        *(
            Column(f"{clock}_log_age_p{p}", "float", about.format(p), ucd="time.age")
            for p in MIDDLE
        ),
    )


def percentiles(stem: str, quantiles: Iterable[Any]) -> dict[str, Any]:
    """`<stem>_p05` to `<stem>_p95`."""
    return {f"{stem}_p{p:02}": values for p, values in zip(PERCENTILES, quantiles, strict=True)}


def age_results(quantiles: Any, ages_myr: Any, kind: Any, *flags: Any) -> dict[str, Any]:
    """The arrays of `AGES`, and of any flags, from the parts of an `inference.summary.Summary`."""
    names = ("kind", "age_myr", "age_myr_lo", "age_myr_hi", "multimodal", "prior_dominated")
    named = zip(names, (kind, *ages_myr, *flags), strict=False)
    return dict(named) | percentiles("log_age", quantiles)
