"""`starclock run`: the workflow, from an installed package, in any folder."""

import argparse
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from starclock.support import installation
from starclock.support.parsing import read_yaml
from starclock.support.startup import collect_seldom, missing, spare_pandas

_SNAKEMAKE = "from starclock.cli.run import be_snakemake; be_snakemake()"
_HELP = """\
usage: starclock run [OPTION ...] [-- TARGET ...]

Run the workflow on config.yaml, or the demo if there is none. Results go to results/.

options:
  -c, --cores N          Use N cores [all].
  -n, --dry-run          Show the plan, and change nothing.
  --configfile FILE      Use another config.
  --config KEY=VALUE     Set a top-level key, such as gpu=false or slurm_account=NAME.
  -d, --directory DIR    Work in another folder.
  --slurm                Submit the jobs to SLURM.
  -k, --keep-going       After a failure, go on with the jobs that do not need its output.
  -F, --forceall         Make everything again.
  -q, --quiet            Say less.
  --snakemake-help       List Snakemake's own options, all of which are passed on.

A target is a result, such as results/my_survey/ages. `starclock init DIR` writes a config.
"""


def be_snakemake() -> None:
    """Its command, without a third of its start-up that starclock's own Snakefile cannot need."""
    collect_seldom()
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    with missing("google"):  # for Snakefiles in Google's cloud
        import_module("smart_open")
    spare_pandas()
    with suppress(AttributeError):  # it would import pandas to ask if a text is a data frame
        records = import_module("snakemake.persistence").PersistenceBase
        records._serialize_param = records._serialize_param_builtin
    sys.argv[0] = "starclock run"
    import_module("snakemake.cli").main()


def main(words: list[str]) -> None:
    """Become Snakemake. A `config.yaml` in the working folder is used unless another is named."""
    parser = argparse.ArgumentParser("starclock run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", type=Path, default=[])
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    parser.add_argument("--slurm", action="store_true")
    parser.add_argument("--help", "-h", action="store_true")
    given, _ = parser.parse_known_args(words)
    if given.help:
        print(_HELP, end="")
        return
    own = given.directory / "config.yaml"
    defaults = [own] if own.is_file() and not given.configfile else []
    for path in given.configfile + defaults:
        read_yaml(path)  # Snakemake would answer a bad one with a traceback

    command = [sys.executable, "-P", "-c", _SNAKEMAKE]
    command += [word for path in defaults for word in ("--configfile", str(path))]
    if given.slurm:
        command += ["--profile", str(installation.ROOT / "profiles" / "slurm")]
    # Snakemake finds profiles/default beside the Snakefile. That option comes last to end the list.
    rest = ["--help" if w == "--snakemake-help" else w for w in words if w != "--slurm"]
    os.execv(sys.executable, [*command, "--snakefile", str(installation.ROOT / "Snakefile"), *rest])
