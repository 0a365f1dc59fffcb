"""Results in words."""

from typing import Any


def myr(age: float) -> str:
    """An age to three figures, without an exponent."""
    return f"{float(f'{age:.3g}'):g}"


def describe_age(row: dict[str, Any]) -> str:
    """The peak or limit of an output row."""
    age, low, high = (row[n] and myr(row[n]) for n in ("age_myr", "age_myr_lo", "age_myr_hi"))
    return {
        "peak": f"{age} Myr (68%: {low} to {high})",
        "upper_limit": f"< {high} Myr (95% upper limit)",
        "lower_limit": f"> {low} Myr (95% lower limit)",
        "unconstrained": "unconstrained",
    }[row["kind"]]
