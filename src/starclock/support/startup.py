"""Making short processes start and end quickly.

For commands and jobs; the library leaves JAX alone.
"""

import atexit
import gc
import hashlib
import os
import platform
import sys
import time
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from starclock.support.files import remove_own

GC_THRESHOLD = 100_000
"""Objects between looks for garbage. At Python's default these are a fifth of the start-up."""
_UNUSED_SECONDS = 30 * 24 * 3600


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


class _NoPandas:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def spare_pandas() -> None:
    """Keep pyarrow from importing pandas just to ask whether a list is one of its series.

    That takes a quarter as long as starting JAX. `to_pandas` still imports it.
    """
    sys.meta_path.insert(0, _NoPandas)
    try:
        import_module("pyarrow").array([0])
    finally:
        sys.meta_path.remove(_NoPandas)


def cache_folder() -> Path:
    """Where things are kept that can be made again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "starclock")


def compiled_folder(name: str) -> Path | None:
    """A folder for compiled code, or None if there can be none. Those long unused are removed.

    Code is compiled for one processor, and a cluster's nodes share a home, so each kind has one.
    """
    with suppress(OSError):
        processor = platform.machine()
        with suppress(FileNotFoundError), open("/proc/cpuinfo") as lines:
            processor += next((n for n in lines if n.startswith(("flags", "Features"))), "")
        every = cache_folder() / "compiled"
        folder = every / f"{hashlib.sha256(processor.encode()).hexdigest()[:12]}-{name}"
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            for other in every.iterdir():
                if time.time() - other.stat().st_mtime > _UNUSED_SECONDS:
                    remove_own(other, r"[\w<>-]+")
        os.utime(folder)
        return folder
    return None


def _cache_compiled_code() -> None:
    """Have JAX keep what `inference.executables` does not: training, and code for a GPU."""
    if folder := compiled_folder("jax"):
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        # An entry that cannot be read or written is just compiled again.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
