"""Where the workflow and its resources are: inside an installed wheel, or at the top of a clone."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parents[1]
MODELS = ROOT / "resources" / "models"
PRESETS = ROOT / "resources" / "presets"
