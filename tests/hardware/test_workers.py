"""Worker processes, and the mailboxes between them."""

import sys

import numpy as np
import pytest

from uwsim.errors import InputError
from uwsim.hardware.device.mailbox import PICTURE, Mailbox
from uwsim.hardware.errors import DeviceError
from uwsim.hardware.worker import Worker

JOBS = """
import numpy as np

def flood(parent, box):
    parent.send("ready")
    for number in range(1, 10**9):
        box.post(np.full((60 + number % 7, 80, 3), number % 251, np.uint8), when=number)
        parent.receive(0)

def list_modules(parent):
    import sys
    parent.send(list(sys.modules))
    import no_such_module
"""


@pytest.fixture(autouse=True)
def jobs(tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def test_a_reader_never_sees_half_of_a_picture():
    box = Mailbox(PICTURE)
    assert box.latest() is None
    worker = Worker("the flood", "jobs:flood", {"box": box}, python=sys.executable)
    assert worker.receive() == "ready"
    seen = set()
    while len(seen) < 200:
        if letter := box.latest():
            seen.add(letter.number)
            assert letter.time == letter.number
            assert letter.value.shape == (60 + letter.number % 7, 80, 3)
            assert np.all(letter.value == letter.number % 251)
    worker.close()
    assert worker.process.returncode == 0


def test_the_sdks_interpreter_loads_none_of_the_simulator_and_reports_its_errors():
    worker = Worker("the job", "jobs:list_modules", {}, python=sys.executable)
    assert not {"gymnasium", "uwsim.registration"} & {*worker.receive()}
    with pytest.raises(DeviceError, match="the job failed: ModuleNotFoundError"):
        worker.receive()
    worker.close()


def test_a_killed_worker_and_a_missing_interpreter_are_named():
    worker = Worker("the flood", "jobs:flood", {"box": Mailbox(PICTURE)})
    worker.receive()
    worker.process.kill()
    worker.process.wait()
    with pytest.raises(DeviceError, match="the process of the flood has ended"):
        worker.check()
    worker.close()
    with pytest.raises(InputError, match="cannot run no-such-python"):
        Worker("the job", "jobs:flood", {}, python="no-such-python")
