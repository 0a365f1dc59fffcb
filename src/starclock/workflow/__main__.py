"""One job: python -m starclock.workflow THREADS GPUS RESULTS LOG SETTINGS_JSON --NAME PATH..."""

import json
import logging
import os
import sys
from importlib import import_module
from inspect import signature
from typing import Any, get_origin

from pydantic import validate_call

from starclock.errors import exit_status
from starclock.support.startup import prepare_process, spare_pandas
from starclock.workflow.ledger import Ledger


def run(threads: str, gpus: str, results: str, log: str, settings: str, *paths: str) -> None:
    """Call the step that `settings` name, with its settings and paths."""
    # XLA sizes its thread pool by the machine, and takes any GPU that it sees.
    os.environ["PJRT_NPROC"] = os.environ["OMP_NUM_THREADS"] = threads
    if not int(gpus):
        os.environ["JAX_PLATFORMS"] = "cpu"
    arguments: dict[str, Any] = json.loads(settings)
    module, function = arguments.pop("step").split(".")
    del arguments["fingerprint"]
    if module == "shards":  # its other threads read and write
        os.environ["PJRT_NPROC"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # looking for them reads every package's metadata
    prepare_process()
    if module in ("shards", "results", "report"):
        spare_pandas()

    screen = logging.StreamHandler()
    screen.setLevel(logging.INFO)
    logger = logging.getLogger("starclock")
    logger.setLevel(logging.DEBUG)
    logger.handlers, logger.propagate = [screen, logging.FileHandler(log, "w", "utf-8")], False
    logger.debug("JAX may use: %s", os.environ.get("JAX_PLATFORMS") or "any device")
    Ledger(results)  # so that globs match what they did in the plan

    step = getattr(import_module(f"starclock.workflow.steps.{module}"), function)
    for word in paths:
        if word.startswith("--"):
            key = word[2:]
            if is_list := get_origin(signature(step).parameters[key].annotation) is list:
                arguments[key] = []
        elif is_list:
            arguments[key].append(word)
        else:
            arguments[key] = word
    validate_call(step)(**arguments)


raise SystemExit(exit_status(lambda: run(*sys.argv[1:])))
