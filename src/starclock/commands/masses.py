"""`starclock masses`: one table in, one table of masses and ages out."""

import logging
from argparse import Namespace
from collections import Counter

from starclock.catalogues.counts import counting, describe_counts
from starclock.catalogues.export import check_suffix, write_table
from starclock.commands import input_files, settings_of
from starclock.config import MassOptions
from starclock.estimator import MassEstimator
from starclock.files import refuse_overwrite

log = logging.getLogger("starclock")


def main(arguments: Namespace) -> None:
    """Weigh and date the stars of `arguments.input`."""
    options = settings_of(MassOptions, arguments)
    check_suffix(arguments.output)
    refuse_overwrite([arguments.output], input_files(arguments.input, options, options.mass_model))
    estimator = MassEstimator(arguments.input, options)
    counts: Counter[str] = Counter()
    write_table(arguments.output, counting(estimator.stars(), counts), estimator.provenance())
    log.info("%s: %s", arguments.output, describe_counts(counts))
    if scale := estimator.model.provenance.get("scale"):
        log.info("The model's features are on the scale of %s; others' may bias its masses.", scale)
