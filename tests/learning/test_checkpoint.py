import numpy as np
import pytest
from helpers import model_with, paper_with

from starclock.clocks.lithium.stars import Stars
from starclock.clocks.lithium.training import train
from starclock.clocks.tabulated.stars import KnownAges
from starclock.learning import checkpoint, training


def test_interrupted_training_resumes_to_the_same_network(survey, tmp_path, monkeypatch):
    known = KnownAges.of(
        Stars.of(survey.teff, survey.liew, survey.liew_err), np.log10(survey.age_myr) + 6
    )
    settings = paper_with(hidden=(8,), epochs=10, ensemble=2)
    expected, history = train(known, settings)

    epochs, run_epoch = [], training._run_epoch

    def counted(*arguments):
        epochs.append(None)
        if len(epochs) == 14:
            raise KeyboardInterrupt
        return run_epoch(*arguments)

    monkeypatch.setattr(checkpoint, "INTERVAL_SECONDS", 0)
    monkeypatch.setattr(training, "_run_epoch", counted)
    with pytest.raises(KeyboardInterrupt):
        train(known, settings, checkpoints=tmp_path)
    resumed, again = train(known, settings, checkpoints=tmp_path)
    assert (len(epochs), again) == (21, history)
    points = np.array([[5000, 8.0]])
    assert model_with(resumed, 1)(points).mean == model_with(expected, 1)(points).mean
