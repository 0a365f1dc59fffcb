"""`starclock ages`: one table in, one table out."""

import logging
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections import Counter, deque
from contextlib import ExitStack
from pathlib import Path

from starclock.cli.arguments import add_table, input_files, options_of
from starclock.errors import StarclockError
from starclock.support.files import atomic, refuse_overwrite
lazy from starclock.catalogues.export import check_suffix, write_table
lazy from starclock.catalogues.statuses import counting, describe_counts
lazy from starclock.pipeline.estimator import Estimator
lazy from starclock.report.plots.results import ResultPlots
lazy from starclock.support.threads import made_ahead


def add_arguments(parser: ArgumentParser) -> None:
    add_table(parser, "ages")
    add = parser.add_argument
    about = "Any of lithium,rotation,isochrone,mass; or all [lithium if the table has it, else all]"
    add("--clocks", default=SUPPRESS, help=about)
    add("--mass-model", default=SUPPRESS, help="The mass clock's model, for giants [giants]")
    add("--distribution-out", type=Path, help="Where to write the stars' age distribution.")
    add("--groups-out", type=Path, help="Where to write the groups of --group-by.")
    add("--plots", type=Path, metavar="DIR", help="Plot the first 50 groups or stars.")
    add("--plot-format", choices=("png", "pdf", "svg"), default="png")


def main(arguments: Namespace) -> None:
    """Date the stars of `arguments.input`, and its groups if asked."""
    options, output, groups_out = options_of(arguments), arguments.output, arguments.groups_out
    check_suffix(output, with_arrays=options.stars.store_posteriors)
    if groups_out:
        check_suffix(groups_out)
        if not options.is_grouped:
            raise StarclockError("--groups-out needs --group-by COLUMN")
    if distribution_out := arguments.distribution_out:
        check_suffix(distribution_out)
    inputs = [arguments.input, *input_files(options.reading, options)]
    refuse_overwrite(filter(None, [output, groups_out, distribution_out]), inputs)
    counts: Counter[str] = Counter()
    with Estimator(arguments.input, options, output.parent) as estimator, ExitStack() as stack:
        if plots := arguments.plots and ResultPlots(estimator.clock):
            arguments.plots.mkdir(parents=True, exist_ok=True)
        if options.is_grouped:
            groups = made_ahead(estimator.groups(for_stars=True))
            groups = plots.watch_groups(groups) if plots else groups
            if groups_out:  # put in place only once the stars are written too
                partial = stack.enter_context(atomic(groups_out))
                write_table(partial, groups, estimator.provenance(options.groups))
            deque(groups, maxlen=0)
        if distribution_out:
            table, about = estimator.distribution
            write_table(stack.enter_context(atomic(distribution_out)), [table], about)
        stars = counting(made_ahead(estimator.stars()), counts)
        write_table(output, plots.watch_stars(stars) if plots else stars, estimator.provenance())
    logging.getLogger("starclock").info("%s: %s", output, describe_counts(counts))
    if plots:
        plots.save(arguments.plots, arguments.plot_format)
