"""Finding and reading survey presets."""

from functools import cache
from pathlib import Path

from starclock import bundled
from starclock.catalogues.settings import Preset
from starclock.errors import StarclockError
from starclock.validation import read_yaml, validate


def bundled_presets() -> dict[str, Path]:
    """The file of each preset that comes with starclock."""
    return {path.stem: path for path in sorted(bundled.PRESETS.glob("*.yaml"))}


def preset_path(name: str) -> Path:
    """The file of a bundled preset, or of the user's own."""
    path = bundled_presets().get(name.casefold(), Path(name).expanduser())
    if not path.is_file():
        raise StarclockError(
            f"no preset {name}; give {', '.join(bundled_presets())} or a file's path"
        )
    return path


def load_preset(name: str | None) -> Preset:
    """The preset of that name or path; an empty one for None."""
    if name is None:
        return Preset()
    path = preset_path(name)
    return _read_preset(path, path.stat().st_mtime_ns)


@cache
def _read_preset(path: Path, _modified: int) -> Preset:
    preset = validate(Preset, read_yaml(path) or {}, str(path))
    for field in preset.columns.keys() & {"liew", "liew_err", "liew_is_limit"}:
        raise StarclockError(f"{path}: {field} belongs under measurements, not columns")
    return preset
