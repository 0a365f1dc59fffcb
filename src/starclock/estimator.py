"""Dating one table in one process, for the commands and the Python interface."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from starclock.catalogues.canonical import Reader
from starclock.catalogues.settings import ReadSettings
from starclock.config import Options
from starclock.lithium.model import load_model
from starclock.lithium.settings import StarSettings


class Estimator:
    """Checks the table and the model at once; JAX is imported only when ages are asked for."""

    def __init__(self, reader: Reader, options: Options) -> None:
        reader.check()
        self.reader, self.options = reader, options
        self.model = load_model(options.model)

    @property
    def star_provenance(self) -> dict[str, Any]:
        """What the table of stars records of how it was made."""
        return {
            "model": self.options.model,
            "model_digest": self.model.digest,
            **asdict(self.options.only(StarSettings)),
            "read": asdict(self.options.only(ReadSettings)),
        }

    def stars(self) -> Iterator[pa.Table]:
        """One output row for each row of the table, in batches."""
        from starclock.dating import date_stars
        from starclock.lithium.posterior import StarClock

        clock = StarClock(self.model, self.options.only(StarSettings))
        return date_stars(self.reader.batches(), clock)
