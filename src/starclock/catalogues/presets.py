"""Finding and reading survey presets."""

from pathlib import Path
from typing import Any

from starclock.catalogues.settings import Preset
from starclock.errors import StarclockError
from starclock.support import installation
from starclock.support.parsing import read_yaml, split


def bundled_presets() -> dict[str, Path]:
    """The file of each preset that comes with starclock."""
    return {path.stem: path for path in sorted(installation.PRESETS.glob("*.yaml"))}


def preset_path(name: str) -> Path:
    """The file of a bundled preset, or of the user's own."""
    path = bundled_presets().get(name.casefold(), Path(name).expanduser())
    if not path.is_file():
        raise StarclockError(f"no preset {name}; give {', '.join(bundled_presets())} or a path")
    return path


def load_preset(name: str | None, *quirks: type) -> dict[type, Any]:
    """The `Preset` of that name or path, and each clock's `quirks` in it; empty ones for None."""
    path = preset_path(name) if name else None
    return split([Preset, *quirks], (path and read_yaml(path)) or {}, str(path))
