"""The one exception that users are meant to see, and how they see it."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class StarclockError(ValueError):
    """A bad file, setting or model. Its message is one line that names the cause."""


def exit_status(action: Callable[[], int | None]) -> int:
    """Run `action`. If the user's files or settings stop it, log one line and return 1."""
    try:
        return action() or 0
    except (StarclockError, OSError) as error:
        logging.getLogger("starclock").error("starclock: error: %s", error)
        return 1
    except KeyboardInterrupt:
        return 130


@contextmanager
def exit_on_error() -> Iterator[None]:
    """The same for a Snakefile, where any other exception would get a traceback."""
    try:
        yield
    except (StarclockError, OSError) as error:
        sys.exit(f"starclock: error: {error}")
