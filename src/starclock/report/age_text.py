"""Results in words."""

from typing import Any


def myr(age: float) -> str:
    """An age to three figures, without an exponent."""
    return f"{float(f'{age:.3g}'):g}"


def describe_age(row: dict[str, Any]) -> str:
    """The peak or limit of an output row, or else its status."""
    if not row["kind"]:
        return f"no age ({row['status']})"
    age, low, high = (row[n] and myr(row[n]) for n in ("age_myr", "age_myr_lo", "age_myr_hi"))
    return {
        "peak": f"{age} Myr (68%: {low} to {high})",
        "upper_limit": f"< {high} Myr (95% upper limit)",
        "lower_limit": f"> {low} Myr (95% lower limit)",
        "unconstrained": "unconstrained",
    }[row["kind"]]


def describe_two_ages(row: dict[str, Any]) -> str:
    """Those of a group, if it has two."""
    sides = ("young", "old") if row.get("p_young") else ()
    return " or ".join(f"{myr(row[f'age_myr_{s}'])} Myr ({row[f'p_{s}']:.0%})" for s in sides)


def has_median(row: dict[str, Any]) -> bool:
    """Whether a row's median is worth showing. That of a limit is mostly the prior's."""
    return bool(row["kind"] == "peak")


def describe_prior(prior: str) -> str:
    """'a prior flat in log age'."""
    if prior in ("age", "log-age"):
        return f"a prior flat in {prior.replace('-', ' ')}"
    return (
        "the catalogue's own ages as the prior" if prior == "population" else f"the prior {prior}"
    )
