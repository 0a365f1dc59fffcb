"""The step that tabulates isochrones, once for all of a catalogue's jobs."""

from pathlib import Path

from starclock.clocks.isochrone.clock import IsochroneClock


def tabulate(tables: Path, model: str) -> None:
    """Write the tables of the bundled isochrones, or of a user's."""
    IsochroneClock.load(model).save(tables)
