"""The one exception that users are meant to see, and how they see it."""

import logging
from collections.abc import Callable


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
