"""Making short processes start and end quickly.

For commands and jobs; the library leaves JAX alone.
"""

import atexit
import gc
import hashlib
import os
import platform
import warnings
from contextlib import suppress
from pathlib import Path

GC_THRESHOLD = 100_000
"""Objects between looks for garbage. At Python's default these are a fifth of the start-up."""


def prepare_process() -> None:
    """Call this before JAX and pyarrow are imported. It yields to their environment variables."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # collecting JAX's modules at the exit is slow, and frees nothing
    # Batches are sized for one core's cache, and XLA's threads make them slower.
    os.environ.setdefault("PJRT_NPROC", "1")
    # Otherwise JAX reserves three quarters of a GPU, which others may be using too.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Sharing NumPy's allocator halves the page faults.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _cache_compiled_code()


def cache_folder() -> Path:
    """Where things are kept that can be made again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "starclock")


def _cache_compiled_code() -> None:
    """Have JAX keep what it compiles, which takes longer than dating a million stars.

    Code is compiled for one processor, and a cluster's nodes share a home, so each kind gets a
    folder.
    """
    with suppress(OSError):
        processor = platform.machine()
        with suppress(FileNotFoundError), open("/proc/cpuinfo") as lines:
            processor += next((n for n in lines if n.startswith(("flags", "Features"))), "")
        folder = cache_folder() / hashlib.sha256(processor.encode()).hexdigest()[:12]
        folder.mkdir(parents=True, exist_ok=True)
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        # An entry that cannot be read or written is just compiled again.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
