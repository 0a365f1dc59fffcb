"""One fit for `masses.py`, by either package: python forest_worker.py WHO TASK RESULT"""

import sys
import time
from collections.abc import Callable

import numpy as np

if sys.argv[1] == "starclock":
    from starclock.clocks.mass.correction import Correction
    from starclock.clocks.mass.forest import Features, Forest
    from starclock.clocks.mass.growth import grow
    from starclock.clocks.mass.model import Predictor
    from starclock.clocks.mass.rows import STARS_PER_BATCH
    from starclock.clocks.mass.settings import ForestSettings
    from starclock.clocks.mass.walk import tree_samples
    from starclock.clocks.mass.weighing import Weigher
    from starclock.inference.batches import map_batches
else:
    import prfr

TREES = 250
who, task_path, result_path = sys.argv[1:]
task = dict(np.load(task_path))
training, validation, test = (
    {k: v[task["part"] == part] for k, v in task.items()} for part in range(3)
)


def starclock_steps() -> list[Callable]:
    def features(stars: dict) -> Features:
        return Features(stars["values"], stars["errors"])

    def calibrate(forest: Forest) -> Weigher:
        samples = tree_samples(forest, features(validation))
        correction = Correction.fit(samples, validation["values"], validation["mass"])
        return Weigher(Predictor(forest, correction))

    def predict(weigher: Weigher) -> np.ndarray:
        found = map_batches(weigher.posterior, features(test), STARS_PER_BATCH)
        return np.exp(found.log_samples.T)

    rng, leaf_size = np.random.default_rng(0), ForestSettings.leaf_size
    labels = training["mass"], training["mass_err"]
    return [lambda _: grow(features(training), *labels, TREES, leaf_size, rng), calibrate, predict]


def prfr_steps() -> list[Callable]:
    """With the single scale factor that its paper describes."""
    model = prfr.ProbabilisticRandomForestRegressor(n_estimators=TREES, n_jobs=1)

    def calibrate(_: object) -> None:
        known = validation["values"], validation["mass"][:, None]
        model.fit_bias(*known, eX=validation["errors"])
        model.calibrate(*known, eX=validation["errors"], simple=True, verbose=False)

    labels = {"y": training["mass"][:, None], "eY": training["mass_err"][:, None]}
    return [
        lambda _: model.fit(training["values"], eX=training["errors"], **labels),
        calibrate,
        lambda _: model.predict(test["values"], eX=test["errors"])[:, 0],
    ]


fit, calibrate, predict = starclock_steps() if who == "starclock" else prfr_steps()
value, seconds = None, []
for step in (fit, calibrate):
    start = time.process_time()
    value = step(value)
    seconds.append(time.process_time() - start)
predict(value)  # which compiles
start = time.process_time()
value = predict(value)
seconds.append(time.process_time() - start)
times = {
    "fit s": seconds[0],
    "fit + calibration s": sum(seconds[:2]),
    "µs a star": 1e6 * seconds[2] / len(value),
}
np.savez(result_path, samples=value, **times)
