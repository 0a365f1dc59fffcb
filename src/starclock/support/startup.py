"""Making short processes start and end quickly.

For commands and jobs; the library leaves JAX alone.
"""

import atexit
import ctypes
import gc
import hashlib
import os
import platform
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from starclock.support.files import atomic, remove_own

_GC_THRESHOLD = 100_000
"""Objects between looks for garbage. At Python's default these are a fifth of the start-up."""
_UNUSED_SECONDS = 30 * 24 * 3600
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def collect_seldom() -> None:
    """Spend little time on looking for garbage."""
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(gc.freeze)  # collecting JAX's modules at the exit is slow, and frees nothing


def prepare_process() -> None:
    """Call this before JAX and pyarrow are imported. It yields to their environment variables."""
    collect_seldom()
    # Batches are sized for one core's cache, and XLA's threads make them slower.
    os.environ.setdefault("PJRT_NPROC", "1")
    # Otherwise JAX reserves three quarters of a GPU, which others may be using too.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Sharing NumPy's allocator halves the page faults.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _reuse_freed_memory()
    _cache_compiled_code()


def _reuse_freed_memory() -> None:
    """Otherwise glibc hands each batch's arrays back, and the next faults their pages in again."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_TRIM_THRESHOLD, 2**27)
        mallopt(_M_MMAP_THRESHOLD, 2**25)


@contextmanager
def missing(package: str) -> Iterator[None]:
    """In this context, a package that is not yet imported seems not to be installed."""

    def find_spec(name: str, path: object, target: object = None) -> None:
        if name == package:
            raise ModuleNotFoundError(name, name=name)

    finder: Any = SimpleNamespace(find_spec=find_spec)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


def spare_pandas() -> None:
    """Keep pyarrow from importing pandas just to ask whether a list is one of its series.

    That takes a quarter as long as starting JAX. `to_pandas` still imports it.
    """
    with missing("pandas"):
        import_module("pyarrow").array([0])


def cache_folder() -> Path:
    """Where things are kept that can be made again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "starclock")


def kept(name: str | Path, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, from the cache if it was made before. Its `name` must tell it apart."""
    path = cache_folder() / name
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(data := stored[32:]).digest() == stored[:32]:
            return data
    data = make()
    with suppress(OSError), atomic(path) as partial:
        partial.write_bytes(hashlib.sha256(data).digest() + data)
    return data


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
