"""Making short processes start quickly. For commands and jobs; the library leaves JAX alone."""

import hashlib
import os
import platform
import warnings
from contextlib import suppress
from pathlib import Path


def cache_compiled_code() -> None:
    """Have JAX keep what it compiles, which takes longer than dating a million stars.

    Code is compiled for one processor, and a cluster's nodes share a home, so each kind gets a
    folder. Call this before JAX is imported; it yields to JAX's own environment variables.
    """
    with suppress(OSError):
        processor = platform.machine()
        with suppress(FileNotFoundError), open("/proc/cpuinfo") as lines:
            processor += next(
                (line for line in lines if line.startswith(("flags", "Features"))), ""
            )
        home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
        folder = home / "starclock" / hashlib.sha256(processor.encode()).hexdigest()[:12]
        folder.mkdir(parents=True, exist_ok=True)
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        # An entry that cannot be read or written is just compiled again.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
