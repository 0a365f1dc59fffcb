"""Dating one table in one process, for the commands and the Python interface."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from starclock.catalogues.reader import Reader
from starclock.catalogues.repeats import merge_repeats
from starclock.catalogues.settings import ReadSettings, Wanted
from starclock.catalogues.sources.base import Source
from starclock.chances import with_chances
from starclock.config import MassOptions, Options, TableOptions
from starclock.lithium.model import load_model
from starclock.lithium.settings import GroupSettings, StarSettings
from starclock.masses.model import load_mass_model


class _Table:
    """A checked table of stars."""

    def __init__(self, source: Path | Source, options: TableOptions, wanted: Wanted) -> None:
        self._reader, self._repeats = Reader(source, options, wanted), options.repeats
        self._reader.check()
        self._origin = {
            "read": asdict(options.only(ReadSettings)) | {"repeats": options.repeats},
            "input_files": [source.name] if isinstance(source, Path) else [],
        }

    def _batches(self) -> Iterator[pa.Table]:
        if self._repeats == "keep":
            return self._reader.batches()
        return merge_repeats(self._reader.batches(), self._reader.batches, self._repeats)


class MassEstimator(_Table):
    """The mass clock on one table."""

    def __init__(self, source: Path | Source, options: MassOptions) -> None:
        self.options, self.model = options, load_mass_model(options.mass_model)
        super().__init__(source, options, self.model.settings.wanted())

    def provenance(self) -> dict[str, Any]:
        """What the output records of how it was made."""
        from starclock.weighing import provenance

        return (
            provenance(self.options.mass_model, self.model, self.options.isochrones) | self._origin
        )

    def stars(self) -> Iterator[pa.Table]:
        """One output row for each row of the table, in batches."""
        from starclock.masses.clock import MassClock
        from starclock.masses.isochrones import load_isochrones
        from starclock.weighing import weigh_stars

        return weigh_stars(
            self._batches(), MassClock(self.model, load_isochrones(self.options.isochrones))
        )


class Estimator(_Table):
    """The lithium clock on one table. JAX is imported only when ages are asked for."""

    def __init__(self, source: Path | Source, options: Options) -> None:
        self.options, self.model = options, load_model(options.model)
        super().__init__(source, options, Wanted(inputs=self.model.inputs))

    def provenance(self, part: type[StarSettings] | type[GroupSettings]) -> dict[str, Any]:
        """What the table of stars or of groups records of how it was made."""
        return (
            self.options.only(part).provenance(self.options.model, self.model.digest) | self._origin
        )

    def groups(self, p_coeval: Path | None = None) -> Iterator[pa.Table]:
        """One row for each group, in batches. Can write the scratch file that `stars` takes."""
        from starclock.grouping import date_groups
        from starclock.lithium.groups import GroupClock

        clock = GroupClock(self.model, self.options.only(GroupSettings))
        return date_groups(self._batches(), clock, p_coeval)

    def stars(self, p_coeval: Path | None = None) -> Iterator[pa.Table]:
        """One output row for each row of the table, in batches."""
        from starclock.dating import date_stars
        from starclock.lithium.posterior import StarClock

        clock = StarClock(self.model, self.options.only(StarSettings))
        batches = with_chances(self._batches(), [p_coeval]) if p_coeval else self._batches()
        return date_stars(batches, clock)
