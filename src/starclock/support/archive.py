"""Models on disk: named arrays and a JSON header in one NumPy archive, without pickle."""

import hashlib
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from starclock.errors import StarclockError
from starclock.support import installation
from starclock.support.files import atomic

FORMAT_VERSIONS = {"mass": 2}
"""The newest format of each kind of archive, if that is not 1."""


def save_arrays(
    path: Path, kind: str, header: dict[str, Any], arrays: dict[str, Any], compressed: bool = True
) -> None:
    """Write an archive, whole or not at all."""
    header = {"format_version": FORMAT_VERSIONS.get(kind, 1), "kind": kind, **header}
    with atomic(path) as partial, partial.open("wb") as file:
        (np.savez_compressed if compressed else np.savez)(file, header=json.dumps(header), **arrays)


def load_arrays(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Read an archive whose header has this `kind`."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
        header = json.loads(str(arrays.pop("header")))
        found, version = header["kind"], header["format_version"]
    except (OSError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise StarclockError(f"{path} is not a starclock model, or is damaged ({error})") from error
    if found != kind:
        raise StarclockError(f"{path} is a {found} model, and a {kind} model is needed")
    if version > FORMAT_VERSIONS.get(kind, 1):
        raise StarclockError(f"{path} has model format {version}; upgrade starclock to read it")
    return header, arrays


def digest_of(settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> str:
    """SHA-256 of a model's settings and of its arrays in single precision."""
    digest = hashlib.sha256(json.dumps(settings).encode())
    for array in arrays.values():
        digest.update(np.ascontiguousarray(array, "<f4").data)
    return digest.hexdigest()


def locate_model(name: str | Path, bundled_name: str) -> Path:
    """The file of the bundled model, or the one that a path to it or to its folder names."""
    path = installation.MODELS / bundled_name if name == bundled_name else Path(name).expanduser()
    if path.is_dir():
        path /= installation.MODEL_FILE
    if not path.is_file():
        raise StarclockError(f"no model at {path}; give {bundled_name} or a trained model's path")
    return path


def as_tuples(value: Any) -> Any:
    """A value of a header, with the tuples that JSON made lists of."""
    return tuple(map(as_tuples, value)) if isinstance(value, list) else value
