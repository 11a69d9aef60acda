import pytest

from uwsim.hardware import RealBravoEnv, RealROVEnv

# Longer than the defaults, so that a busy machine is not itself a fault.
PATIENT = {"pause_after": 2, "stop_after": 5, "hang_after": 60, "command_life": 1}


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """Makes an emulated env of a task, on whichever robot does it."""

    def make(task, hardware=None, **arguments):
        kind = RealBravoEnv if task.startswith("Bravo") else RealROVEnv
        arguments = {"emulate": True, "recordings": tmp_path_factory.mktemp("runs")} | arguments
        return kind(task, hardware={"safety": PATIENT} | (hardware or {}), **arguments)

    return make
