"""The emulated arm, through raw frames. Device and packet ids are the protocol's, written out."""

import contextlib
import math
import socket
import time

import cv2
import numpy as np
import pytest
import serial

from uwsim import InputError
from uwsim.hardware.bravo.codec import Decoder, Packet, encode, floats, to_floats
from uwsim.hardware.emulators import Emulator
from uwsim.site import load_site

JAW, ELBOW, SHOULDER, BASE, ROUTER, ALL = 0x01, 0x05, 0x06, 0x07, 0x0D, 0xFF
MODE, VELOCITY, POSITION, CURRENT, REQUEST, STATUS = 0x01, 0x02, 0x03, 0x05, 0x60, 0x68
HOME = np.radians([180, 155, 125, 0, 95, 90])
OFFSETS = (0.1, -0.2, 0.3, 0.0, 0.05, 0.0)


def until(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


class Client:
    def __init__(self, emulator):
        self.emulator, self.decoder = emulator, Decoder()
        address = emulator.site.hardware.arm.address
        if address.startswith("udp://127.0.0.1:"):
            self.port = socket.socket(type=socket.SOCK_DGRAM)
            self.port.connect(("127.0.0.1", int(address.split(":")[2])))
            self.port.setblocking(False)
            self.write, self.read = self.port.send, self.port.recv
        else:
            self.port = serial.Serial(address, 115200, timeout=0)
            self.write, self.read = self.port.write, self.port.read

    def send(self, device, packet, *values):
        is_bytes = packet in (MODE, REQUEST, 0x91, 0x92)
        self.write(encode(Packet(device, packet, bytes(values) if is_bytes else floats(*values))))

    def heard(self):
        packets = []
        with contextlib.suppress(BlockingIOError):
            while data := self.read(4096):
                packets += self.decoder.feed(data)
        return packets

    def next(self, device, packet):
        return until(lambda: [p.payload for p in self.heard() if p[:2] == (device, packet)])[-1]

    def ask(self, device, packet):
        self.heard()
        self.send(device, REQUEST, packet)
        return to_floats(self.next(device, packet))

    def truth(self, condition):
        return until(lambda: condition(truth := self.emulator.truth()) and truth)

    def wait(self, seconds):
        start = self.emulator.truth()["time"]
        return self.truth(lambda truth: truth["time"] >= start + seconds)


@pytest.fixture(scope="module")
def emulator():
    with Emulator("BravoGrasp", scene_scale=0.25, force_sensor=True) as emulator:
        yield emulator


@pytest.fixture
def arm(emulator):
    emulator.inject()
    emulator.place(angles=HOME, opening=0.1)
    client = Client(emulator)
    client.wait(0.1)
    with client.port:
        yield client


def test_ids_run_from_the_jaw_to_the_base_and_the_jaw_is_in_millimetres(arm):
    arm.write(bytes.fromhex("06036001055200"))  # The maker's request for the jaw's position.
    assert to_floats(arm.next(JAW, POSITION)) == pytest.approx([100], abs=1)
    assert [arm.ask(device, POSITION)[0] for device in range(7, 1, -1)] == pytest.approx(
        HOME, abs=0.005
    )
    assert arm.ask(JAW, 0x10) == (210, 0)
    assert arm.ask(ELBOW, 0x10) == pytest.approx([math.pi, 0])
    assert arm.ask(ELBOW, 0x90) == (24,)
    assert arm.emulator.site.hardware.arm.joint_zeros == (0,) * 6


def test_a_position_is_reached_within_the_velocity_limit_and_never_passed(arm):
    arm.send(BASE, 0x11, 0.3, -0.3)
    arm.send(BASE, POSITION, math.pi + 0.1)
    path = []
    arm.truth(lambda truth: path.append(truth) or truth["angles"][0] > math.pi + 0.0995)
    assert max(truth["velocities"][0] for truth in path) < 0.36
    end = arm.wait(0.2)
    assert end["angles"][0] == pytest.approx(math.pi + 0.1, abs=5e-4)
    assert end["targets"][0] == pytest.approx(math.pi + 0.1)
    assert end["is_neutral"]
    arm.send(BASE, 0x11, 99, -99)
    assert arm.ask(BASE, 0x11) == pytest.approx(np.radians([45, -45]))


def test_bad_positions_are_ignored_and_so_is_control_when_disabled_or_passive(arm):
    start = time.monotonic()
    for position in (3.2, -0.1, math.nan):
        arm.send(ELBOW, POSITION, position)
    arm.write(bytes.fromhex("060101ff05f900"))  # The maker's frame that disables every device.
    arm.send(SHOULDER, MODE, 0x26)
    arm.send(ALL, VELOCITY, 0.5)
    arm.ask(JAW, POSITION)
    truth = arm.wait(0.2)
    assert truth["modes"] == ["disable", "passive"] + ["disable"] * 5
    assert truth["angles"] == pytest.approx(HOME, abs=0.003)
    assert {entry["packet"] for _, entry in arm.emulator.history(start)} == {"mode"}


def test_a_velocity_outlasts_its_client_until_a_limit(arm):
    with Client(arm.emulator).port as first:
        first.send(encode(Packet(BASE, 0x10, floats(math.pi + 0.2, 0))))
        first.send(encode(Packet(BASE, VELOCITY, floats(0.7))))
    arm.truth(lambda truth: truth["angles"][0] > math.pi + 0.195)
    assert arm.wait(0.7)["angles"][0] == pytest.approx(math.pi + 0.2, abs=0.001)
    arm.write(bytes.fromhex("010101010502ff085000"))  # The maker's zero velocity for all.
    arm.send(BASE, 0x10, 99, 0)
    arm.truth(lambda truth: truth["is_neutral"])


def test_a_blocked_joint_draws_its_current_limit_and_the_jaws_grip_is_bounded(arm):
    arm.emulator.inject(blocked=["elbow", "jaw"])
    arm.send(JAW, 0x12, 150, -150)
    arm.send(JAW, POSITION, 0)
    arm.send(ELBOW, VELOCITY, 0.3)
    until(lambda: arm.ask(ELBOW, CURRENT)[0] == pytest.approx(1000 * 80 / 0.2 / 120))
    until(lambda: arm.ask(JAW, CURRENT)[0] == pytest.approx(-150))
    truth = arm.emulator.truth()
    assert truth["angles"][2] == pytest.approx(HOME[2], abs=0.004)
    assert truth["jaw_force_limit"] == pytest.approx(50)
    arm.emulator.inject()
    arm.truth(lambda truth: truth["angles"][2] > HOME[2] + 0.05)


def test_flags_and_heartbeats_come_unasked(arm):
    arm.ask(JAW, POSITION)
    arm.emulator.inject(flags=["temperature high", "supply low"], flagged="shoulder")
    assert arm.next(SHOULDER, STATUS) == bytes([0x20, 0, 0, 0x10])
    arm.send(JAW, 0x91, POSITION, *[0] * 9)
    arm.send(JAW, 0x92, 20)
    for _ in range(2):
        assert to_floats(arm.next(JAW, POSITION)) == pytest.approx([100], abs=1)
    arm.send(JAW, 0x92, 0)


def test_the_force_sensor_can_be_tared(arm):
    arm.send(ROUTER, 0xD8, *[0] * 6)
    assert arm.ask(ROUTER, 0xD8) == pytest.approx([0] * 6, abs=2)


def test_loss_corruption_and_delay(arm):
    def replies(**faults):
        arm.emulator.inject(**faults)
        packets = []
        for _ in range(200):
            arm.send(JAW, REQUEST, 0x90)
            arm.emulator.truth()
            packets += arm.heard()
        arm.wait(0.1)
        return [packet for packet in packets + arm.heard() if packet.id == 0x90]

    assert 25 < len(replies(loss=0.5)) < 80  # Half of them each way.
    whole = replies(corruption=0.3)
    assert arm.decoder.damaged > 10
    assert set(whole) == {(JAW, 0x90, floats(24))}
    arm.emulator.inject(delay=0.15)
    start = time.monotonic()
    arm.write(b"\0")  # This ends any frame that has lost its last byte.
    arm.ask(ELBOW, 0x66)
    assert time.monotonic() - start > 0.3  # No load can make it early.


@pytest.mark.parametrize("way", [True, "commands", "readings"])
def test_disconnection(arm, way):
    start = time.monotonic()
    arm.heard()
    arm.emulator.inject(disconnected=way)
    arm.send(ELBOW, VELOCITY, 0.1)
    arm.send(ELBOW, REQUEST, POSITION)
    ((_, entry),) = until(lambda: arm.emulator.history(start))
    assert (entry["axis"], entry["is_delivered"]) == ("elbow", way == "readings")
    assert arm.wait(0.1)["is_neutral"] == (way != "readings")
    assert arm.heard() == []
    arm.emulator.inject()
    assert arm.ask(ELBOW, POSITION)


def test_a_reset_leaves_the_arm_alone_and_the_scene_camera_sees_it(arm):
    arm.emulator.place(angles=HOME + 0.2)
    before = arm.wait(0.3)
    for seed in range(3):
        arm.emulator.reset(seed)
        after = arm.wait(0.1)
    assert after["angles"] == pytest.approx(before["angles"], abs=5e-4)
    assert after["opening"] == pytest.approx(0.1, abs=1e-3)
    capture = cv2.VideoCapture(arm.emulator.site.hardware.arm.scene_camera)
    assert capture.read()[1].shape == (200, 320, 3)
    capture.release()
    with pytest.raises(InputError, match="the elbow angle"):
        arm.emulator.place(angles=[1, 1, 4, 0, 1, 0])


def test_a_serial_arm_with_other_conventions():
    quirks = {"joint_offsets": OFFSETS, "flipped": "shoulder", "wrapping": True}
    site = load_site(sensors=False, pool={"width": 3, "depth": 2})
    with Emulator("BravoReach", site, link="serial", scene_scale=0.1, **quirks) as emulator:
        assert emulator.site.hardware.arm.wrapping == ("forearm_roll", "wrist_roll")
        for _ in range(2):  # The port outlives a client.
            arm = Client(emulator)
            with arm.port:
                for byte in encode(Packet(ELBOW, REQUEST, bytes([POSITION]))):
                    arm.write(bytes([byte]))
                assert to_floats(arm.next(ELBOW, POSITION)) == pytest.approx([HOME[2] + 0.3], 1e-2)
                assert arm.ask(SHOULDER, POSITION) == pytest.approx([-HOME[1] - 0.2], 1e-2)
                arm.send(0x04, POSITION, math.tau - 0.1)
                arm.truth(lambda truth: abs(truth["angles"][3] + 0.1) < 0.002)
        tool = emulator.truth()["tool"]
        emulator.reset(0, {"goal": tool})
        assert emulator.goal()["goal_position"] == pytest.approx(tool)
        until(lambda: emulator.verdict.latest().value["success"])
