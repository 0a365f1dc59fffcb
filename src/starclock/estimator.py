"""Dating one table in one process, for the commands and the Python interface."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from starclock.catalogues.reader import Reader
from starclock.catalogues.repeats import merge_repeats
from starclock.catalogues.settings import ReadSettings
from starclock.catalogues.sources.base import Source
from starclock.config import Options
from starclock.lithium.model import load_model
from starclock.lithium.settings import GroupSettings, StarSettings


class Estimator:
    """Checks the table and the model at once; JAX is imported only when ages are asked for."""

    def __init__(self, source: Path | Source, options: Options) -> None:
        self.options, self.model = options, load_model(options.model)
        self.reader = Reader(source, options, inputs=self.model.inputs)
        self.reader.check()
        self._files = [source.name] if isinstance(source, Path) else []

    def provenance(self, part: type[StarSettings] | type[GroupSettings]) -> dict[str, Any]:
        """What the table of stars or of groups records of how it was made."""
        read = asdict(self.options.only(ReadSettings)) | {"repeats": self.options.repeats}
        about = self.options.only(part).provenance(self.options.model, self.model.digest)
        return about | {"read": read, "input_files": self._files}

    def groups(self, p_coeval: Path) -> Iterator[pa.Table]:
        """One row for each group, in batches. Writes the scratch file that `stars` takes."""
        from starclock.grouping import date_groups
        from starclock.lithium.groups import GroupClock

        clock = GroupClock(self.model, self.options.only(GroupSettings))
        return date_groups(self._batches(), clock, p_coeval)

    def stars(self, p_coeval: Path | None = None) -> Iterator[pa.Table]:
        """One output row for each row of the table, in batches."""
        from starclock.dating import date_stars
        from starclock.lithium.posterior import StarClock

        clock = StarClock(self.model, self.options.only(StarSettings))
        return date_stars(self._batches(), clock, p_coeval)

    def _batches(self) -> Iterator[pa.Table]:
        if self.options.repeats == "keep":
            return self.reader.batches()
        return merge_repeats(self.reader.batches(), self.reader.batches, self.options.repeats)
