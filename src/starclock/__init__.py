"""Stellar ages for whole spectroscopic surveys."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from starclock.errors import StarclockError
from starclock.support.installation import VERSION

if TYPE_CHECKING:
    from starclock.api import (
        estimate_age_distribution,
        estimate_ages,
        estimate_group_ages,
        estimate_masses,
        fit_masses,
    )

__version__ = VERSION
__all__ = [
    "StarclockError",
    "estimate_age_distribution",
    "estimate_ages",
    "estimate_group_ages",
    "estimate_masses",
    "fit_masses",
]


def __getattr__(name: str) -> Any:
    """Not a lazy import: Python 3.12, which must load the numerical core, would run it at once."""
    if name in __all__:
        return getattr(import_module("starclock.api"), name)
    raise AttributeError(f"module 'starclock' has no attribute '{name}'")
