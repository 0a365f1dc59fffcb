"""What several clocks take from a table together."""

from typing import ClassVar

from starclock.support.declarations import Column, Status, flag
from starclock.support.intake import Inputs, Intake, Values


class JointIntake(Intake):
    """The declarations of its `parts`, each of which screens the stars for itself."""

    kinds: ClassVar[dict[str, type[Intake]]]

    def __init__(self, parts: dict[str, Intake] | None = None) -> None:
        parts = parts or {name: kind() for name, kind in self.kinds.items()}
        super().__init__(Inputs(tuple(n for part in parts.values() for n in part.inputs.names)))
        self.parts = parts
        fields = [field for part in self.parts.values() for field in part.fields]
        kept = {field.name for field in fields if field.kept in ("always", "if_given")}
        self.fields = tuple(f for f in fields if f.kept != "until_dated" or f.name not in kept)

    @property
    def names(self) -> tuple[str, ...]:
        own = (f"{clock}_{name}" for clock in self.parts for name in ("status", "teff"))
        return *dict.fromkeys(name for part in self.parts.values() for name in part.names), *own

    @property
    def columns(self) -> tuple[Column, ...]:
        every = {c.name: c for part in self.parts.values() for c in part.columns}
        for clock in self.parts:
            name, about = f"{clock}_teff", f"The temperature on the scale of the {clock} clock."
            every[name] = every["teff"]._replace(name=name, description=about)
            name = f"{clock}_error_assumed"
            every[name] = flag(name, f"The {clock} clock assumed an error.")
        return tuple(every.values())

    @property
    def statuses(self) -> dict[str, Status]:
        return {
            n: s for part in reversed(self.parts.values()) for n, s in part.statuses.items()
        } | GIANTS_ONLY

    def view(self, stars: Values, clock: str) -> Values:
        """The stars as that clock has screened them."""
        own = {name: stars[name] for name in self.parts[clock].names if name in stars}
        own |= {name: stars[name] for name in ("p_member",) if name in stars}
        if f"{clock}_teff" in stars:
            own["teff"] = stars[f"{clock}_teff"]
        return Values(stars.count, own)


GIANTS_ONLY = {
    "not_a_giant": Status("Beside other clocks, the mass clock dates only stars of log g < 3.5.")
}
