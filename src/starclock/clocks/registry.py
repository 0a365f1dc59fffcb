"""The clocks that there are."""

from starclock.clocks.base import Clock
from starclock.clocks.isochrone.clock import IsochroneClock
from starclock.clocks.joint.clock import joint_of
from starclock.clocks.lithium.clock import LithiumClock
from starclock.clocks.mass.clock import MassClock
from starclock.clocks.rotation.clock import RotationClock

CLOCKS: dict[str, type[Clock]] = {}


def register[C: type[Clock]](clock: C) -> C:
    """Add a clock under its name. This also serves as a class decorator."""
    CLOCKS[clock.name] = clock
    return clock


def clock_named(name: str) -> type[Clock]:
    """One of `CLOCKS`, or the joint clock of a name like `lithium+rotation`."""
    names = name.split("+")
    return joint_of(tuple(CLOCKS[n] for n in names if n)) if len(names) > 1 else CLOCKS[name]


def clocks_for(product: str) -> list[type[Clock]]:
    """Those that write one kind of table."""
    return [clock for clock in CLOCKS.values() if clock.product == product]


register(LithiumClock)
register(RotationClock)
register(IsochroneClock)
register(MassClock)
