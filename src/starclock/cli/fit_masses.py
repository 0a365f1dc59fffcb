"""`starclock fit-masses`: train a mass model."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from starclock.cli.arguments import add_columns, add_options, input_files, keys_of
from starclock.clocks.mass.settings import MassTraining
from starclock.config import Model, Reading
from starclock.support.files import refuse_overwrite
lazy from starclock.pipeline.known_masses import MassTrainingSet

log = logging.getLogger("starclock")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table")
    add("--features", type=_names, required=True, metavar="A,B,...")
    add("-o", "--output", type=Path, required=True, metavar="MODEL")
    add_columns(parser)
    add_options(parser, [*Reading.kinds(), MassTraining])


def main(arguments: Namespace) -> None:
    """Train on `arguments.table`, and say how the model does on the test stars."""
    settings = Model.parse(keys_of(arguments, [*Reading.kinds(), MassTraining]) | {"kind": "mass"})
    output = arguments.output / "model.npz" if arguments.output.is_dir() else arguments.output
    refuse_overwrite([output], [Path(arguments.table), *input_files(settings.tables[0][1])])
    model, _ = MassTrainingSet(settings).model()
    model.save(output)
    about = model.provenance
    log.info("%s: %d stars; dropped: %s", output, about["stars"], about["dropped"] or "none")
    log.info("test stars: %s", about.get("held_out", "none"))


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]
