"""One job: python -m starclock.workflow THREADS LOG SETTINGS_JSON --NAME PATH..."""

import json
import logging
import os
import sys
from importlib import import_module
from inspect import signature
from typing import Any, get_origin

from pydantic import validate_call

from starclock.errors import exit_status
from starclock.support.startup import prepare_process


def run(threads: str, log: str, settings: str, *paths: str) -> None:
    """Call the step that `settings` name, with its settings and paths."""
    # XLA sizes its thread pool by the machine and reserves most of a GPU unless it is told not to.
    os.environ["PJRT_NPROC"] = os.environ["OMP_NUM_THREADS"] = threads
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    arguments: dict[str, Any] = json.loads(settings)
    module, function = arguments.pop("step").split(".")
    del arguments["fingerprint"]
    if module != "network":  # those use a GPU if JAX has one
        os.environ["JAX_PLATFORMS"] = "cpu"
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # looking for them reads every package's metadata
    prepare_process()

    screen = logging.StreamHandler()
    screen.setLevel(logging.INFO)
    logger = logging.getLogger("starclock")
    logger.setLevel(logging.DEBUG)
    logger.handlers, logger.propagate = [screen, logging.FileHandler(log, "w", "utf-8")], False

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
