"""`starclock ages`: one table in, one table out."""

import logging
from argparse import Namespace
from collections import Counter, deque
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from starclock.catalogues.counts import counting, describe_counts
from starclock.catalogues.export import check_suffix, write_table
from starclock.commands import input_files, options_of
from starclock.errors import StarclockError
from starclock.estimator import Estimator
from starclock.files import atomic, refuse_overwrite
from starclock.lithium.settings import GroupSettings, StarSettings
from starclock.threads import made_ahead

log = logging.getLogger("starclock")


def main(arguments: Namespace) -> None:
    """Date the stars of `arguments.input`, and its groups if asked."""
    options, output, groups_out = options_of(arguments), arguments.output, arguments.groups_out
    check_suffix(output, with_arrays=options.store_posteriors)
    if groups_out:
        check_suffix(groups_out)
        if not options.group_by:
            raise StarclockError("--groups-out needs --group-by COLUMN")
    refuse_overwrite(
        filter(None, [output, groups_out]), input_files(arguments.input, options, options.model)
    )
    estimator = Estimator(arguments.input, options)
    plots = None
    if arguments.plots:
        from starclock.plots.results import ResultPlots

        arguments.plots.mkdir(parents=True, exist_ok=True)
        plots = ResultPlots(estimator.model, options.only(StarSettings))

    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        p_coeval = None
        if options.group_by:
            output.parent.mkdir(parents=True, exist_ok=True)
            scratch = TemporaryDirectory(prefix=".starclock-", dir=output.parent)
            p_coeval = Path(stack.enter_context(scratch), "p_coeval")
            groups = estimator.groups(p_coeval)
            groups = plots.watch_groups(groups) if plots else groups
            if groups_out:  # put in place only once the stars are written too
                partial = stack.enter_context(atomic(groups_out))
                write_table(partial, groups, estimator.provenance(GroupSettings))
            deque(groups, maxlen=0)
        stars = counting(made_ahead(estimator.stars(p_coeval)), counts)
        stars = plots.watch_stars(stars) if plots else stars
        write_table(output, stars, estimator.provenance(StarSettings))
    log.info("%s: %s", output, describe_counts(counts))
    if plots:
        plots.save(arguments.plots, arguments.plot_format)
