"""Stellar ages for whole spectroscopic surveys."""

from typing import TYPE_CHECKING, Any

from starclock.errors import StarclockError

if TYPE_CHECKING:
    from starclock.api import estimate_ages, estimate_group_ages, estimate_masses, fit_masses

__version__ = "0.1.0"
__all__ = [
    "StarclockError",
    "__version__",
    "estimate_ages",
    "estimate_group_ages",
    "estimate_masses",
    "fit_masses",
]


def __getattr__(name: str) -> Any:
    """Import JAX only when an estimator is asked for."""
    if name in __all__:
        from starclock import api

        return getattr(api, name)
    raise AttributeError(f"module 'starclock' has no attribute '{name}'")
