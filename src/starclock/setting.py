"""Settings as plain dataclasses, so that the numerical core needs no pydantic.

`starclock.config` validates them, and the command's options and the key reference are built from
the metadata of their fields.
"""

from dataclasses import MISSING, dataclass, field, fields
from typing import Any, ClassVar, TypeVar

S = TypeVar("S", bound="Settings")


def setting(default: Any, description: str, **limits: Any) -> Any:
    """A field with a description and pydantic's constraints (`gt`, `le`, ...)."""
    metadata = {"description": description, **limits}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def required(description: str, **limits: Any) -> Any:
    """A `setting` with no default."""
    return setting(MISSING, description, **limits)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The base of all settings."""

    __pydantic_config__: ClassVar = {
        "extra": "forbid",
        "allow_inf_nan": False,
        "coerce_numbers_to_str": True,
    }

    def only(self, part: type[S]) -> S:
        """The settings that belong to the base class `part`."""
        return part(**{f.name: getattr(self, f.name) for f in fields(part)})
