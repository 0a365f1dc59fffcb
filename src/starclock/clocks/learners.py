"""For each tabulated clock, the module with its `train` and `build_model`.

They are apart from the registry, so that a change to training dates no catalogue again.
"""

from typing import Any

from starclock.clocks.lithium import training as lithium
from starclock.clocks.rotation import training as rotation

LEARNERS: dict[str, Any] = {"lithium": lithium, "rotation": rotation}
