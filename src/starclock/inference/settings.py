"""The range of ages, the priors, and the terms in which a result is given."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from starclock.errors import StarclockError
from starclock.support.settings_base import Settings, setting

Prior = Literal["age", "log-age"]
Systematic = tuple[tuple[float, ...], ...]
"""Log ages, each with the error (dex) of a model that gives that age.

A third number is the error toward older ages, where that is larger. Either way is as likely.
"""

LOG_AGE_RANGE = (6.0, 10.1)
PERCENTILES = (5, 16, 50, 84, 95)
KINDS = ("peak", "upper_limit", "lower_limit", "unconstrained")


class AgeRange(Settings):
    """The support of the age prior, and the rule for bounds within it."""

    log_age_min: float = setting(6.0, "Youngest age allowed, log10(age/yr).", ge=6.0, le=10.1)
    log_age_max: float = setting(10.1, "Oldest age allowed, log10(age/yr).", ge=6.0, le=10.1)
    bounds: Literal["data", "posterior"] = setting(
        "data",
        "`data`: `kind` and `age_myr*` claim only what the measurements support, with the model's "
        "systematic error. `posterior`: they are the posterior's own, as in EAGLES.",
    )

    def __post_init__(self) -> None:
        if self.log_age_max - self.log_age_min < 0.05:
            raise StarclockError("log_age_max must be at least 0.05 above log_age_min")

    def provenance(self) -> dict[str, Any]:
        """What an output file records of these settings."""
        return {key.removeprefix("group_"): value for key, value in asdict(self).items()}


class StarSettings(AgeRange):
    """How single stars are dated."""

    prior: str = setting(
        "age",
        "A star's prior: flat in `age` or in `log-age`; the catalogue's own `population`; or the "
        "path of a table with `log_age_lo`, `log_age_hi` and `fraction`.",
    )
    store_posteriors: bool = setting(False, "Write each star's full posterior (3.3 kB a star).")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior_table and not self.prior_table.exists():
            raise StarclockError(
                f"prior should be age, log-age, population or a table's path, not {self.prior!r}"
            )

    @property
    def prior_table(self) -> Path | None:
        """The file that `prior` names, if it does."""
        is_named = self.prior in ("age", "log-age", "population")
        return None if is_named else Path(self.prior or "?").expanduser()


class GroupSettings(AgeRange):
    """How groups are dated."""

    group_prior: Prior = setting("log-age", "A group's prior: flat in `age` or in `log-age`.")
    group_method: Literal["mixture", "product"] = setting(
        "mixture",
        "`mixture` allows for non-members. `product` is the papers' method: it takes every star "
        "for a member, and gives the posterior's own bounds.",
    )
