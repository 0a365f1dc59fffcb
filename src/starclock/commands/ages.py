"""`starclock ages`: one table in, one table out."""

import logging
from argparse import Namespace
from collections import Counter

from starclock.catalogues.canonical import Reader
from starclock.catalogues.counts import counting, describe_counts
from starclock.catalogues.export import check_suffix, write_table
from starclock.commands import options_of
from starclock.estimator import Estimator
from starclock.files import refuse_overwrite

log = logging.getLogger("starclock")


def main(arguments: Namespace) -> None:
    """Date the stars of `arguments.input`."""
    options = options_of(arguments)
    check_suffix(arguments.output, with_arrays=options.store_posteriors)
    refuse_overwrite([arguments.output], [arguments.input])
    estimator = Estimator(Reader(arguments.input, options), options)
    counts: Counter[str] = Counter()
    write_table(arguments.output, counting(estimator.stars(), counts), estimator.star_provenance)
    log.info("%s: %s", arguments.output, describe_counts(counts))
