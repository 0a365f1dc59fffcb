"""The config key of the clocks that use stellar models."""

from starclock.support.settings_base import Settings, setting


class GridChoice(Settings):
    """Which isochrones are used."""

    isochrones: str | None = setting(
        None, "Official MIST `.iso` files (a glob), in place of the bundled grid."
    )

    @property
    def grid_name(self) -> str:
        """For an output's provenance."""
        return self.isochrones or "MIST v1.2, v/vcrit 0.4"
