"""The version, and where the workflow and resources are: in a wheel, or at the top of a clone."""

from pathlib import Path

VERSION = "0.1.0"
PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parents[1]
SNAKEFILE = ROOT / "workflow" / "Snakefile"
"""For the `module` statement of another workflow."""
RESOURCES = ROOT / "resources"
MODELS, PRESETS = RESOURCES / "models", RESOURCES / "presets"
MODEL_FILE = "model.npz"
"""In a model's folder."""
