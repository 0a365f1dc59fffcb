import errno
import fcntl
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from starclock.support import scratch
from starclock.support.files import atomic
from starclock.support.scratch import scratch_folder, sweep

WRITER = """
import pathlib, sys
from starclock.support.files import atomic
with atomic(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("theirs")
    print(flush=True)
    input()
"""


@pytest.fixture
def writer(tmp_path):
    """A process that is half way through writing `out`."""
    command = [sys.executable, "-c", WRITER, tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


def write(path, text):
    with atomic(path) as partial:
        partial.write_text(text)


def test_a_live_process_keeps_its_files(tmp_path, writer):
    write(tmp_path / "out", "ours")
    writer.communicate(b"\n")
    assert writer.returncode == 0
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_a_killed_ones_go_and_a_users_stay(tmp_path, writer):
    writer.kill()
    writer.wait()
    (tmp_path / ".starclock-settings").mkdir()
    write(tmp_path / "other", "ours")
    assert sorted(os.listdir(tmp_path)) == [".starclock-settings", "other"]


@pytest.mark.parametrize("locks", ["local", "none"])
def test_where_locks_cannot_tell_only_old_scratch_goes(tmp_path, monkeypatch, locks):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "no locks")

    if locks == "none":
        monkeypatch.setattr(fcntl, "flock", refuse)
    else:
        monkeypatch.setattr(scratch, "_MOUNTS", tmp_path / "mounts")
        (tmp_path / "mounts").write_text(f"a / ext4 rw\nb {tmp_path} lustre rw,localflock\n")
    new, old = (tmp_path / f".starclock-{digit * 16}" for digit in "01")
    new.mkdir()
    old.mkdir()
    os.utime(old, (0, 0))
    write(tmp_path / "out", "ours")
    assert list(tmp_path.glob(".starclock-*")) == [new]


def test_sweeping_never_takes_a_folder_that_is_being_made(tmp_path):
    def work(number):
        with scratch_folder(tmp_path) as folder:
            (folder / "n").write_text(str(number))
            sweep(tmp_path)
            return int((folder / "n").read_text())

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(200))) == list(range(200))
    sweep(tmp_path)
    assert os.listdir(tmp_path) == []
