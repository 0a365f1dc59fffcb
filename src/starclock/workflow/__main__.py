"""One job: python -m starclock.workflow MODULE.STEP THREADS LOG SETTINGS_JSON --NAME PATH..."""

import json
import logging
import os
import sys
from importlib import import_module
from inspect import signature
from typing import Any

from pydantic import validate_call

from starclock.errors import exit_status
from starclock.startup import prepare_process


def run(name: str, threads: str, log: str, settings: str, *paths: str) -> None:
    """Call the step `name` with its settings and paths."""
    # XLA sizes its thread pool by the machine and reserves most of a GPU unless it is told not to.
    os.environ["PJRT_NPROC"] = os.environ["OMP_NUM_THREADS"] = threads
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    module, _, function = name.partition(".")
    if module != "model_steps":  # those use a GPU if JAX has one
        os.environ["JAX_PLATFORMS"] = "cpu"
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # looking for them reads every package's metadata
    prepare_process()

    screen = logging.StreamHandler()
    screen.setLevel(logging.INFO)
    logger = logging.getLogger("starclock")
    logger.setLevel(logging.DEBUG)
    logger.handlers, logger.propagate = [screen, logging.FileHandler(log, "w", "utf-8")], False

    step = getattr(import_module(f"starclock.workflow.{module}"), function)
    arguments: dict[str, Any] = json.loads(settings)
    arguments.pop("fingerprint", None)
    for word in paths:
        if word.startswith("--"):
            key = word[2:]
        elif str(signature(step).parameters[key].annotation).startswith("list["):
            arguments.setdefault(key, []).append(word)
        else:
            arguments[key] = word
    validate_call(step)(**arguments)


status = exit_status(lambda: run(*sys.argv[1:]))
logging.shutdown()
sys.stdout.flush()
os._exit(status)  # every file is closed, and taking JAX's modules apart is slow
