"""Each fault, done to a user's program that drives an emulated robot from a terminal."""

import numpy as np
import pytest

from uwsim.benchmarks.faults import FAULTS, Drill
from uwsim.benchmarks.rehearsal import wait_for

# Longer than the defaults, so that a busy machine is not itself a fault.
PATIENT = {"pause_after": 0.7, "stop_after": 1.0, "hang_after": 1.0}


@pytest.fixture(scope="module")
def drill(request, tmp_path_factory):
    drill = Drill(request.param, tmp_path_factory.mktemp("runs"), **PATIENT)
    yield drill
    drill.close()


@pytest.mark.parametrize(
    ("drill", "name"), [(rig, name) for rig in FAULTS for name in FAULTS[rig]], indirect=["drill"]
)
def test_a_fault_leaves_the_robot_still_the_cause_told_and_the_recording_whole(drill, name):
    outcome = drill.run(name)
    assert FAULTS[drill.rig][name].words in outcome.message
    assert outcome.stays_still
    assert outcome.seconds > -0.4, "it was not moving when the fault came"
    truth = drill.emulator.truth()
    assert truth["is_neutral"]
    assert truth.get("is_locked", True)
    with outcome.recording as recording:
        episode = recording.episode(recording.num_episodes - 1)
        assert len(episode.actions) >= 4
        assert np.all(np.abs(episode.actions[:, 0]) == pytest.approx(0.4))
        assert episode.observation(2) in recording.observation_space
        # A killed device process's successor writes the stop, once it has started.
        wait_for(lambda: recording.events()[-1]["event"] in ("stopped", "closed"), recording.events)
