"""`starclock fit-masses`: train a mass model."""

import logging
from argparse import Namespace
from pathlib import Path

from starclock.commands import input_files, settings_of
from starclock.config import MassModelSettings
from starclock.files import refuse_overwrite
from starclock.mass_training import MassTrainingSet

log = logging.getLogger("starclock")


def main(arguments: Namespace) -> None:
    """Train on `arguments.table`, and say how the model does on the test stars."""
    settings, path = settings_of(MassModelSettings, arguments), Path(arguments.table)
    output = arguments.output / "model.npz" if arguments.output.is_dir() else arguments.output
    refuse_overwrite([output], input_files(path, settings))
    model, _ = MassTrainingSet(path, settings).model()
    model.save(output)
    about = model.provenance
    log.info("%s: %d stars; dropped: %s", output, about["stars"], about["dropped"] or "none")
    log.info("test stars: %s", about.get("held_out", "none"))
