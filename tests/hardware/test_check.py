"""`uwsim check`, on emulated robots that are wired otherwise than expected."""

import json
import math

import pytest

from uwsim.cli.main import main
from uwsim.hardware.check import people
from uwsim.hardware.emulators import Emulator
from uwsim.site import load_site

PATIENT = "hardware:\n  safety: {pause_after: 1, stop_after: 2}  # A busy machine.\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab.yaml").write_text(PATIENT)
    return tmp_path / "lab.yaml"


def test_it_finds_the_rovs_signs_and_offsets_and_writes_them(site, monkeypatch):
    """The emulator's person stands in for the operator of what the command takes to be real."""
    flipped = {"yaw", "lateral", "claw", "depth", "compass", "pitch", "gyro_y", "dvl_x"}
    wiring = {"compass_offset": 2.0, "depth_offset": 0.4, "depth_hold_value": 0}
    quirks = {"flipped": [*flipped], "dvl": True, "link_timeout": 0.3, **wiring}
    with Emulator("ROVGrasp", site, **quirks) as emulator:
        emulator.write_site("pool.yaml")
        file = site.with_name("pool.yaml")
        text = file.read_text().replace("stops_when_cut: true", "stops_when_cut: false")
        file.write_text(text.replace("stop_after: 2", "stop_after: 2, needs_console: false"))
        monkeypatch.setattr(people, "Person", lambda: people.EmulatedPerson(emulator))
        assert main(["check", "--site", "pool.yaml"]) == 0
    rov = load_site(file).hardware.rov
    assert {*rov.flipped} == flipped
    assert rov.compass_offset == pytest.approx(2.0, abs=math.radians(4))
    assert rov.depth_offset == pytest.approx(0.4, abs=0.04)
    assert (rov.depth_hold_value, rov.stops_when_cut) == (0, True)


@pytest.fixture
def only_the_cut(monkeypatch):
    for stage in ("senses.check_by_hand", "motion.check_depth_hold", "motion.check_sticks"):
        monkeypatch.setattr(f"uwsim.hardware.check.rov_{stage}", lambda check: None)


def test_an_rov_that_holds_its_last_command_is_not_cleared_and_a_rehearsal_writes_nothing(
    site, capsys, only_the_cut
):
    assert main(["check", "--emulate", "--site", "lab.yaml", "--json"]) == 0
    assert (
        json.loads(capsys.readouterr().out)["found"]["hardware"]["rov"]["stops_when_cut"] is False
    )
    assert site.read_text() == PATIENT


def test_a_stalled_video_does_not_pass_for_a_cut_link(site, capsys, monkeypatch, only_the_cut):
    def tell(self, instruction, **faults):
        self._emulator.inject(frozen="front")

    monkeypatch.setattr(people.EmulatedPerson, "tell", tell)
    assert main(["check", "--emulate", "--site", "lab.yaml"]) == 2
    assert "the link was not cut" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("offsets", "failures"),
    [([0] * 6, []), ([0, 0.2, 0, 0, 0, 0], ["joint zeros"]), ([0, 0, 0, 0, 0, 0.5], ["jaws"])],
)
def test_it_confirms_the_arms_zeros_only_if_they_are_right(site, capsys, offsets, failures):
    quirks = f"joint_offsets={offsets}", "scene_scale=0.25"
    status = main(
        ["check", "arm", "--emulate", "--site", "lab.yaml", "--json", "--quirks", *quirks]
    )
    result = json.loads(capsys.readouterr().out)
    failed = [row["name"] for row in result["checks"] if row["result"] == "FAIL"]
    assert (status, failed) == (len(failures), failures)
    assert ("hardware" in result["found"]) == (not failures)
