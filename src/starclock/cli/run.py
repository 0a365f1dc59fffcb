"""`starclock run`: the workflow, from an installed package, in any folder."""

import argparse
import os
import sys
from pathlib import Path

from starclock.support import installation
from starclock.support.parsing import read_yaml
from starclock.support.startup import GC_THRESHOLD

_SNAKEMAKE = (
    f"import gc, sys; gc.set_threshold({GC_THRESHOLD}); sys.argv[0] = 'starclock run';"
    "from snakemake.cli import main; main()"
)


def main(words: list[str]) -> None:
    """Become Snakemake. A `config.yaml` in the working folder is used unless another is named."""
    parser = argparse.ArgumentParser("starclock run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", type=Path, default=[])
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    parser.add_argument("--slurm", action="store_true")
    given, _ = parser.parse_known_args(words)
    own = given.directory / "config.yaml"
    defaults = [own] if own.is_file() and not given.configfile else []
    for path in given.configfile + defaults:
        read_yaml(path)  # Snakemake would answer a bad one with a traceback

    command = [sys.executable, "-P", "-c", _SNAKEMAKE]
    command += [word for path in defaults for word in ("--configfile", str(path))]
    if given.slurm:
        command += ["--profile", str(installation.ROOT / "profiles" / "slurm")]
    # Snakemake finds profiles/default beside the Snakefile. That option comes last to end the list.
    rest = [word for word in words if word != "--slurm"]
    os.execv(sys.executable, [*command, "--snakefile", str(installation.ROOT / "Snakefile"), *rest])
