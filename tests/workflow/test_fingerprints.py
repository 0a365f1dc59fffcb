import shutil

import pytest

from starclock.support.installation import PACKAGE
from starclock.workflow import fingerprints

STEPS = ("shards", "network", "report")


@pytest.fixture
def changed_by(tmp_path, monkeypatch):
    """The modules of steps whose fingerprint an action changes, in a copy of the package."""
    shutil.copytree(PACKAGE, tmp_path / "starclock")
    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path / "starclock")

    def forget():
        for function in (fingerprints.fingerprint, fingerprints._state, fingerprints.imports_of):
            function.cache_clear()

    def current():
        forget()
        return {s: fingerprints.fingerprint(f"starclock.workflow.steps.{s}") for s in STEPS}

    def changed_by(action):
        before = current()
        action()
        return {step for step, after in current().items() if after != before[step]}

    yield changed_by
    forget()


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("inference/batches.py", STEPS),
        ("clocks/lithium/envelope.py", STEPS),
        ("learning/training.py", ["network"]),
        ("pipeline/members.py", ["shards", "network"]),
        ("report/page.html", ["report"]),
        ("cli/star.py", []),
    ],
)
def test_an_edit_reruns_the_steps_that_use_the_file(changed_by, tmp_path, name, steps):
    path = tmp_path / "starclock" / name
    assert changed_by(lambda: path.write_text(path.read_text() + "\n")) == set(steps)


@pytest.mark.parametrize(("library", "steps"), [("jax", STEPS), ("optax", ["network"])])
def test_so_does_an_upgrade(changed_by, monkeypatch, library, steps):
    def newer(name, version=fingerprints.version):
        return version(name) + ".1" * (name == library)

    assert changed_by(lambda: monkeypatch.setattr(fingerprints, "version", newer)) == set(steps)
