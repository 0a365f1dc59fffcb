"""`starclock masses`: one table in, one table of masses and ages out."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter

from starclock.cli.arguments import add_table, input_files, options_of
from starclock.support.files import refuse_overwrite
lazy from starclock.catalogues.export import check_suffix, write_table
lazy from starclock.catalogues.statuses import counting, describe_counts
lazy from starclock.pipeline.estimator import Estimator

log = logging.getLogger("starclock")


def add_arguments(parser: ArgumentParser) -> None:
    add_table(parser, "masses")
    parser.add_argument("--model", dest="mass_model", default="giants", help="A path [giants]")


def main(arguments: Namespace) -> None:
    """Give the stars of `arguments.input` masses and ages."""
    options, output, counts = options_of(arguments, "masses"), arguments.output, Counter[str]()
    check_suffix(output)
    refuse_overwrite([output], [arguments.input, *input_files(options.reading, options)])
    with Estimator(arguments.input, options, output.parent) as estimator:
        write_table(output, counting(estimator.stars(), counts), estimator.provenance())
    log.info("%s: %s", output, describe_counts(counts))
    if scale := estimator.provenance().get("scale"):
        log.info("The model's features are on the scale of %s; others' may bias its masses.", scale)
