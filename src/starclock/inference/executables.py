"""Compiled functions that are kept on disk, so that a later process neither traces nor compiles.

JAX's own cache spares only the compiling, and is a setting of the whole process.
"""

import copyreg
import hashlib
import inspect
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any
from uuid import uuid4

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from starclock.support.installation import PACKAGE
from starclock.support.startup import compiled_folder, kept

_JAX_SETTINGS = ("jax_default_matmul_precision", "jax_numpy_dtype_promotion")


def _default_layout() -> Any:
    return getattr(jax.typeof(np.float32(0)), "layout", None)


# JAX tells this one by its identity. With a copy, no loop over a kept function's result compiles.
if _default_layout() is not None:
    copyreg.pickle(type(_default_layout()), lambda _: (_default_layout, ()))


class Kept:
    """`jax.jit` of a function. Called from another, it is a part whose results are stored."""

    def __init__(self, function: Callable, static_argnames: Any = (), **options: Any) -> None:
        self._function, self._signature = function, inspect.signature(function)
        static = [static_argnames] if isinstance(static_argnames, str) else static_argnames
        self._static = [list(self._signature.parameters).index(name) for name in static]
        self._jit = partial(jax.jit, static_argnums=self._static, **options)
        self.jitted = self._jit(function)
        self._ready: dict[tuple, Any] = {}
        self._latest: dict[tuple, Any] = {}

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if keywords or len(arguments) < len(self._signature.parameters):
            (given := self._signature.bind(*arguments, **keywords)).apply_defaults()
            arguments = given.args
        static = tuple([arguments[place] for place in self._static])
        traced = [each for place, each in enumerate(arguments) if place not in self._static]
        # An executable checks its arguments, and far more quickly than they could be looked up.
        guess = static, *[getattr(each, "shape", type(each)) for each in traced]
        if (latest := self._latest.get(guess)) and not jax.default_device.value:
            with suppress(TypeError):
                return latest(*traced)
        if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(traced)):
            return jax.lax.optimization_barrier(self._function(*arguments))
        if jax.default_device.value:
            return self.jitted(*arguments)
        shapes = [
            a if i in self._static else jax.tree.map(_shape, a) for i, a in enumerate(arguments)
        ]
        leaves, tree = jax.tree.flatten([a for i, a in enumerate(shapes) if i not in self._static])
        if (key := (static, tree, jax.enable_x64.value, *leaves)) not in self._ready:
            self._ready[key] = self._prepare(key, shapes)
        if not (ready := self._ready[key]):
            return self.jitted(*arguments)
        self._latest[guess] = ready
        return ready(*traced)

    def _prepare(self, key: tuple, shapes: list) -> Any:
        """An executable; or None on an accelerator, for others' code, and with no cache."""
        functions = [self._function, *filter(callable, key[0])]
        is_own = all(each.__module__.startswith("starclock.") for each in functions)
        if not (is_own and jax.default_backend() == "cpu" and (folder := _folder())):
            return None
        static = [_name_of(each) if callable(each) else each for each in key[0]]
        settings = [jax.config.values.get(name) for name in _JAX_SETTINGS]
        about = _name_of(self._function), static, key[1:], settings, os.environ.get("XLA_FLAGS")
        path = folder / hashlib.sha256(repr(about).encode()).hexdigest()[:32]
        code, takes, gives = pickle.loads(kept(path, partial(self._compile, shapes)))
        return deserialize_and_load(code, takes, gives, execution_devices=jax.local_devices()[:1])

    def _compile(self, shapes: list) -> bytes:
        # What comes out of JAX's own cache loses its code if it is stored again. A new name misses.
        renamed: Any = wraps(self._function)(lambda *given: self._function(*given))
        renamed.__name__ = f"{self._function.__name__}_{uuid4().hex}"
        return pickle.dumps(serialize(self._jit(renamed).lower(*shapes).compile()))


def _shape(leaf: Any) -> jax.ShapeDtypeStruct:
    kind: Any = jax.typeof(leaf)
    return jax.ShapeDtypeStruct(kind.shape, kind.dtype, weak_type=kind.weak_type)


def _name_of(function: Any) -> tuple[str, str, int]:
    line = 0 if isinstance(function, type) else function.__code__.co_firstlineno
    return function.__module__, function.__qualname__, line


@cache
def _folder() -> Path | None:
    """One for each state of the source and version of JAX."""
    state = hashlib.sha256(f"{jax.__version__} {jax.lib.__version__}".encode())
    for path in sorted(PACKAGE.rglob("*.py")):
        state.update(path.read_bytes())
    return compiled_folder(state.hexdigest()[:12])
