"""Settings as plain dataclasses, so that the numerical core needs no pydantic.

`parsing` validates them. The command's options and the key reference come from their fields.
"""

from dataclasses import MISSING, dataclass, field, fields
from typing import Any, ClassVar, dataclass_transform


def setting(default: Any, description: str, **limits: Any) -> Any:
    """A field with a description and pydantic's constraints (`gt`, `le`, ...)."""
    metadata = {"description": description, **limits}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def required(description: str, **limits: Any) -> Any:
    """A `setting` with no default."""
    return setting(MISSING, description, **limits)


def changed(base: type, name: str, default: Any) -> Any:
    """The `setting` of that name in `base`, with another default."""
    return field(default=default, metadata=next(f for f in fields(base) if f.name == name).metadata)


@dataclass_transform(frozen_default=True, kw_only_default=True)
class _Frozen:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Settings(_Frozen):
    """The base of all settings. Each subclass is a frozen dataclass."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}
    __pydantic_config__["coerce_numbers_to_str"] = True

    def only[S: Settings](self, part: type[S]) -> S:
        """The settings that belong to the base class `part`."""
        return part(**{f.name: getattr(self, f.name) for f in fields(part)})
