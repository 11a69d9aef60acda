"""The driver against a small model of an arm, on a clock of the test's own."""

import copy
import dataclasses
import heapq
import itertools

import numpy as np
import pytest

from uwsim import InputError
from uwsim.benchmarks.arm_travel import surface_points
from uwsim.control.clearance import clearance, gaps
from uwsim.control.kinematics import tool_pose
from uwsim.hardware.bravo import connecting, driver, steering, telemetry
from uwsim.hardware.bravo.codec import Decoder, Packet, encode, floats, to_floats
from uwsim.hardware.bravo.links import SerialLink
from uwsim.hardware.bravo.moves import obstacle_boxes
from uwsim.hardware.device.parent import Fault
from uwsim.site import Site
from uwsim.site.real_arm import RealArm, udp_address

SITE = Site()
HOME = np.array(SITE.arm.home)
IDS = [7, 6, 5, 4, 3, 2, 1]
TAU, TICK = 2 * np.pi, 0.01
SPEEDS = np.array([1.4] * 6 + [8.0])


class Bench:
    """The clock, the link and the arm. Its jaw's 10 mm open the fingers by 210."""

    period = 0.02

    def __init__(self, angles=HOME, jaw=5.0, delay=0.0, loss=0.0, gain=25.0, seed=0):
        self.now, self.delay, self.loss, self.gain = 100.0, delay, loss, gain
        self.positions, self.velocities = np.r_[angles, jaw], np.zeros(7)
        self.targets, self.modes = self.positions.copy(), np.zeros(7, int)
        self.limits = {
            0x10: np.array([(6.1, 0), (3.2, 0), (3.2, 0), (50, -50), (3.2, 0), (50, -50), (10, 0)]),
            0x11: np.c_[SPEEDS, -SPEEDS],
            0x12: np.tile([4000.0, -4000.0], (7, 1)),
        }
        self.stops = np.array([[-np.inf] * 7, [np.inf] * 7])
        self.currents, self.flags, self.wraps = np.zeros(7), [bytes(4)] * 7, np.zeros(7, bool)
        self.received, self.bytes, self.ignored = [], {"up": 0, "down": 0}, ()
        self.random, self.count = np.random.default_rng(seed), itertools.count().__next__
        self.up, self.down = [], []

    def monotonic(self):
        return self.now

    def sleep(self, duration):
        for _ in range(max(round(duration / TICK), 1)):
            tick = duration / max(round(duration / TICK), 1)
            while self.up and self.up[0][0] <= self.now:
                self.obey(heapq.heappop(self.up)[2])
            wanted = (self.gain * (self.targets - self.positions)).clip(-SPEEDS, SPEEDS)
            moved = (self.positions + tick * wanted * (self.modes == 2)).clip(*self.stops)
            self.velocities, self.positions = (moved - self.positions) / tick, moved
            self.now += tick

    def write(self, data):
        self.bytes["up"] += len(data) + 1
        for packet in Decoder().feed(data):
            self.post(self.up, packet)

    def read(self):
        data = b""
        while self.down and self.down[0][0] <= self.now:
            data += encode(heapq.heappop(self.down)[2])
        self.bytes["down"] += len(data)
        return data

    def close(self):
        pass

    def post(self, queue, packet):
        if self.random.random() >= self.loss:
            heapq.heappush(queue, (self.now + self.delay, self.count(), packet))

    def obey(self, packet):
        self.received.append(packet)
        device, kind, payload = packet
        if device == 0x0D:
            return self.post(self.down, Packet(device, 0xD8, floats(1, 2, 3, 4, 5, 6)))
        i = IDS.index(device)
        if kind in self.ignored:
            return None
        if kind == 0x60:
            for asked in payload:
                self.post(self.down, Packet(device, asked, self.reading(i, asked)))
        elif kind == 0x01:
            self.modes[i] = payload[0]
        elif kind == 0x12:
            self.limits[kind][i] = to_floats(payload)
        elif self.modes[i] not in (0x01, 0x26):
            (value,), (high, low) = to_floats(payload), self.limits[0x10][i]
            if kind == 0x02:
                assert value == 0
                self.modes[i] = 3
            else:
                assert kind == 0x03
                assert low <= value <= high
                turns = np.round((self.positions[i] - value) / TAU) * self.wraps[i]
                self.modes[i], self.targets[i] = 2, value + TAU * turns

    def reading(self, i, kind):
        if kind in self.limits:
            return floats(*self.limits[kind][i])
        position = self.positions[i] % TAU if self.wraps[i] else self.positions[i]
        values = {3: position, 2: self.velocities[i], 5: self.currents[i]}
        texts = {0x01: bytes([self.modes[i]]), 0x68: self.flags[i], 0x6C: bytes([1, 12, 0])}
        return texts.get(kind) or floats(values.get(kind, 24))

    def points(self):
        return surface_points(self.positions[:6], 0.021 * self.positions[6])

    def travel_if_abandoned(self, delivers):
        twin, start, furthest = copy.copy(self), self.points(), 0
        twin.up, twin.down, twin.received = list(self.up) * delivers, [], []
        twin.targets, twin.modes = self.targets.copy(), self.modes.copy()
        twin.up = [each for each in twin.up if each[2].id != 0x60]
        heapq.heapify(twin.up)
        for _ in range(10):
            twin.sleep(0.05)
            furthest = max(furthest, np.linalg.norm(twin.points() - start, axis=1).max())
        return furthest

    def connect(self, boxes=(), **settings):
        self.driver = driver.BravoDriver(SITE.arm, RealArm("mock", **settings), boxes)
        return self

    def enable(self):
        self.driver.unlock(self.driver.sample())
        while not self.driver.drive({}, self.driver.sample()).is_ready:
            self.sleep(self.period)
        return self

    def run(self, duration, velocities=(0,) * 6, gripper=0):
        """The names of all the limits that acted."""
        limits = set()
        for _ in range(round(duration / self.period)):
            self.sleep(self.period)
            self.sample = self.driver.sample()
            demand = {"joint_velocities": list(velocities), "gripper": [gripper]}
            limits.update(self.driver.drive(demand, self.sample).limits)
        return limits


@pytest.fixture
def bench(monkeypatch):
    def make(*arguments, **keywords):
        made = Bench(*arguments, **keywords)
        for module in (connecting, driver, steering, telemetry):
            monkeypatch.setattr(module, "time", made)
        monkeypatch.setattr(driver, "open_link", lambda address: made)
        return made

    return make


def test_each_joint_goes_its_own_way_at_the_speed_asked(bench):
    arm, velocities = bench().connect().enable(), np.array([0.03, -0.06, 0.09, -0.12, 0.15, -0.18])
    assert arm.run(2, velocities) == set()
    assert arm.sample.readings["joint_velocities"] == pytest.approx(velocities, rel=0.2)
    arm.run(0.5)
    assert arm.positions[:6] == pytest.approx(HOME + 2 * velocities, abs=0.003)
    assert arm.sample.readings["joint_positions"] == pytest.approx(arm.positions[:6], abs=1e-5)
    assert arm.sample.readings["jaw"] == pytest.approx([0.105])
    assert (arm.sample.status["supply"], arm.driver.facts["firmware"]) == (24, ["1.12.0"])
    assert {packet.id for packet in arm.received} == {0x02, 0x03, 0x12, 0x60}


def test_a_fast_demand_is_slowed_as_a_whole(bench):
    arm, velocities = bench().connect().enable(), np.array([0.1, 0, 0.2, 0.4, -0.3, 0.8])
    assert "joint speed" in arm.run(1, velocities)
    assert arm.velocities[:6] == pytest.approx(velocities * 0.35 / 0.8, rel=0.15)
    arm, start = bench().connect(max_tool_speed=0.05).enable(), tool_pose(HOME).position
    assert arm.run(1, np.eye(6)[0]) == {"tool speed"}
    arm.run(0.3)
    distance = np.linalg.norm(tool_pose(arm.positions[:6]).position - start)
    assert distance == pytest.approx(0.05, abs=0.002)


def test_zeros_signs_the_jaws_range_and_the_force_sensor(bench):
    zeros, signs = np.array([0.1, 0.2, 3.0, 1.0, -0.5, -2.0]), np.array([1, 1, -1, 1, 1, -1])
    arm = bench(zeros + signs * HOME, jaw=7.0)
    settings = {"flipped": ["elbow", "wrist_roll"], "jaw_range": (8, 1), "has_force_sensor": True}
    sample = arm.connect(joint_zeros=zeros, **settings).driver.sample()
    assert sample.readings["joint_positions"] == pytest.approx(HOME, abs=1e-5)
    assert sample.status["raw_angles"] == pytest.approx(zeros + signs * HOME)
    assert sample.readings["jaw"] == pytest.approx([0.03])
    assert sample.readings["wrist_force"] + sample.readings["wrist_torque"] == [1, 2, 3, 4, 5, 6]
    arm.enable().run(0.5, [0.05] * 6, gripper=1)
    assert np.sign(arm.velocities).tolist() == [*signs, -1]
    assert arm.sample.readings["joint_velocities"] == pytest.approx([0.05] * 6, abs=0.01)


def test_the_tighter_limit_stops_a_joint_and_the_others_carry_on(bench):
    arm = bench(np.r_[HOME[0], 3.0, HOME[2:]])
    arm.limits[0x10][4], arm.limits[0x11][5] = (HOME[4] + 0.1, 0), (0.1, -0.1)
    limits = arm.connect().enable().run(3, [0, 0.1, 0, 0, 0.1, 0.2])
    arm.run(1, [0, 0.1, 0, 0, 0.1, 0.2])
    assert limits == {"joint limit", "joint speed"}
    assert arm.positions[[1, 4]] == pytest.approx([np.pi, HOME[4] + 0.1], abs=1e-4)
    assert arm.velocities[5] == pytest.approx(0.1, rel=0.15)
    assert arm.run(0.3, [0, -0.1, 0, 0, -0.1, 0]) == set()


@pytest.mark.parametrize("wrapping", [(), ("forearm_roll",)])
def test_a_roll_passes_its_seam_only_if_it_is_known_to_go_the_short_way(bench, wrapping):
    arm = bench(np.r_[HOME[:3], 0.1, HOME[4:]])
    arm.wraps[3], arm.limits[0x10][3] = True, (TAU, 0)
    arm.connect(wrapping=wrapping).enable().run(2, -0.2 * np.eye(6)[3])
    arm.run(0.5)
    expected = -0.3 if wrapping else 0
    assert arm.sample.readings["joint_positions"][3] == pytest.approx(expected, abs=0.005)
    assert arm.positions[3] == pytest.approx(expected, abs=0.005)
    again = arm.connect(wrapping=wrapping).driver.sample()
    assert again.readings["joint_positions"][3] == pytest.approx(expected, abs=0.005)


def test_a_roll_that_jitters_over_its_seam_or_loses_a_turn_is_not_sent_round(bench):
    arm = bench(np.r_[HOME[:3], 0.001, HOME[4:]])
    arm.wraps[3], arm.limits[0x10][3] = True, (TAU, 0)
    arm.connect().enable()
    arm.stops[:, 3] = -0.001
    arm.run(0.2)
    assert arm.sample.readings["joint_positions"][3] == pytest.approx(-0.001, abs=1e-5)
    assert max(to_floats(p.payload)[0] for p in arm.received if p[:2] == (4, 3)) < 0.002
    arm.driver.halt()
    arm.positions[5] -= TAU
    arm.sleep(0.1)
    arm.enable().run(0.2)
    assert arm.targets[5] == pytest.approx(HOME[5] - TAU, abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_the_arm_can_never_travel_two_centimetres_unattended(bench, seed):
    random = np.random.default_rng(seed)
    link = {"delay": [0, 0.03, 0.1, 0.2][seed % 4], "loss": 0.1 * (seed >= 4), "seed": seed}
    start = HOME + random.uniform(-0.4, 0.4, 6) + (0, -0.4, 0.5, 0, 0.5, 0)
    arm = bench(start, gain=random.uniform(10, 80), **link)
    arm.connect(max_joint_speed=1.3, max_tool_speed=1, jaw_speed=0.5).enable()
    travels, demand = [], np.zeros(7)
    for _ in range(25):
        demand = -demand if random.random() < 0.5 and demand.any() else random.uniform(-1, 1, 7)
        arm.run(random.uniform(0.02, 0.5), 1.3 * demand[:6], demand[6])
        travels += [arm.travel_if_abandoned(delivers) for delivers in (False, True)]
    assert 0.005 < max(travels) < 0.02


@pytest.mark.parametrize(
    ("settings", "velocities", "name"),
    [
        ({}, [0, -0.3, 0, 0, 0, 0], "obstacle"),
        ({"obstacles": [[(0.1, 0.15, 0.2), (0.3, 0.4, 0.6)]]}, [-0.3, 0, 0, 0, 0, 0], "obstacle"),
        ({}, [0, 0, -0.3, 0, -0.3, 0], "self-collision"),
        ({"workspace": [(0, -0.1, -1), (1, 0.1, 1)]}, [0.3, 0, 0, 0, 0, 0], "workspace"),
    ],
)
def test_motion_stops_at_the_margin_and_may_leave(bench, settings, velocities, name):
    hardware = dataclasses.replace(SITE.hardware, arm=RealArm(**settings))
    boxes = obstacle_boxes(dataclasses.replace(SITE, hardware=hardware))
    boxes = () if name == "self-collision" else boxes
    arm = bench().connect(boxes, margin=0.01, **settings).enable()
    assert name in arm.run(8, velocities)
    stopped = arm.positions[:6]
    if name == "workspace":
        assert abs(tool_pose(stopped).position[1]) == pytest.approx(0.1, abs=0.001)
    else:
        assert clearance(stopped, 0.105, boxes) == pytest.approx(0.01, abs=0.001)
    assert name not in arm.run(0.5, np.negative(velocities))
    assert np.abs(arm.positions[:6] - stopped).max() > 0.05


def test_starting_too_near_one_obstacle_is_no_licence_to_near_another(bench):
    tip = tool_pose(HOME).position
    boxes = [[(-1, -1, -1), (1, 1, tip[2])], [(tip[0] - 0.1, 0.2, -1), (1, 1, 1)]]
    arm = bench().connect(boxes).enable()
    assert arm.run(0.3, [0, -0.1, 0, 0, 0, 0]) == {"obstacle"}
    assert arm.positions[:6] == pytest.approx(HOME, abs=1e-6)
    arm.run(4, [-0.2, 0, 0, 0, 0, 0])
    assert gaps(arm.positions[:6], 0.105, boxes)[2] == pytest.approx(0.005, abs=0.001)


def test_a_grip_is_weak_and_outlasts_a_halt_and_a_new_connection(bench):
    arm = bench()
    arm.stops[0, 6] = 3.0
    arm.connect().enable().run(1, gripper=-1)
    assert arm.limits[0x12][6].tolist() == [300, -300]
    squeeze = arm.targets[6]
    assert squeeze < arm.positions[6] - 0.5 == 2.5
    for interruption in (lambda: None, arm.driver.halt, arm.connect):
        interruption()
        arm.enable().run(0.2, [0.1] * 6)
        arm.run(0.02, gripper=-1)
        arm.sleep(0.02)
        assert (arm.modes[6], arm.targets[6]) == (2, pytest.approx(squeeze))
    arm.run(0.2, gripper=1)
    arm.driver.halt()
    arm.sleep(0.02)
    assert arm.positions[6] > 3.5
    assert arm.modes.tolist() == [3] * 7


def test_a_blocked_joint_stops_the_arm(bench):
    arm = bench().connect().enable()
    arm.stops[1, 2] = HOME[2] + 0.02
    with pytest.raises(Fault, match=r"overload: the elbow .* does not follow"):
        arm.run(1, [0.1] * 6)


def test_a_lasting_current_stops_the_arm_and_it_may_back_away(bench):
    arm = bench().connect().enable()
    for current in (2600, 0, -2600):
        arm.currents[1] = current
        arm.run(0.1)
    with pytest.raises(Fault, match=r"overload: the shoulder .* 2600 mA"):
        arm.run(0.3)
    arm.driver.halt()
    arm.enable().run(0.5)
    arm.currents[1] = -3000
    with pytest.raises(Fault, match="3000 mA"):
        arm.run(0.3)


def test_flags_stop_the_arm_by_name_but_warnings_do_not(bench):
    arm = bench().connect().enable()
    arm.flags[0] = bytes([0x08, 0, 0x08, 0])
    arm.run(0.2)
    assert arm.sample.status["flags"][1] == "the base (axis G): service due"
    arm.flags[4] = bytes([0x40, 0, 0, 0x10])
    with pytest.raises(Fault, match=r"wrist bend .* humidity high, supply low"):
        arm.run(0.2)
    with pytest.raises(Fault, match="humidity high"):
        arm.enable()


@pytest.mark.parametrize("wrong", [np.nan, np.inf, 1e30, 0.0, HOME[1] + 0.3])
def test_a_wrong_position_that_passes_the_crc_is_not_believed(bench, wrong):
    arm = bench().connect()
    for step in (arm.enable, lambda: arm.run(0.02), lambda: arm.run(0.02)):
        arm.sleep(0.02)
        arm.post(arm.down, Packet(6, 3, floats(wrong)))
        arm.post(arm.down, Packet(6, 2, b"abc"))
        assert arm.driver.sample().readings["joint_positions"] == pytest.approx(HOME, abs=1e-5)
        step()
    assert arm.targets[:6] == pytest.approx(HOME, abs=1e-4)


def test_a_true_jump_is_believed_and_stops_the_arm(bench):
    arm = bench().connect().enable()
    arm.positions[0] += 0.8
    with pytest.raises(Fault, match=r"the base .* does not follow"):
        arm.run(0.1)


def test_limp_joints_are_woken_by_enabling_alone(bench):
    arm = bench()
    arm.modes[[1, 6]] = 0x26, 0x01
    arm.connect().sleep(0.1)
    assert arm.modes[[1, 6]].tolist() == [0x26, 0x01]
    arm.enable().run(0.3, [0.05] * 6, gripper=1)
    assert (arm.velocities > 0).all()
    arm.modes[2] = 0x01
    with pytest.raises(Fault, match=r"elbow .* has been disabled"):
        arm.run(0.2)


def test_what_would_be_unsafe_is_refused_by_name(bench):
    arm = bench()
    arm.ignored = (0x12,)
    with pytest.raises(Fault, match="jaw does not take its current limit"):
        arm.connect().enable()
    arm.limits[0x10][2] = 1.0, 0
    with pytest.raises(Fault, match=r"elbow .* outside its limits"):
        arm.connect().enable()
    with pytest.raises(Fault, match=r"delayed by 0\.7 s"):
        bench(delay=0.34).connect().enable().run(1)
    with pytest.raises(Fault, match="no reply from the arm at mock"):
        bench(loss=1).connect()


def test_silence_ages_the_sample_and_the_targets_wait(bench):
    arm = bench().connect().enable()
    arm.run(0.3, 0.3 * np.eye(6)[0])
    arm.loss, start = 1, arm.points()
    arm.run(1, 0.3 * np.eye(6)[0])
    assert arm.now - arm.sample.time > 0.95
    arm.loss = 0
    arm.run(0.5)
    assert np.linalg.norm(arm.points() - start, axis=1).max() < 0.02


def test_the_traffic_fits_a_serial_link_however_often_it_is_sampled(bench):
    arm = bench()
    arm.period = SerialLink.period
    arm.connect(has_force_sensor=True).enable()
    arm.bytes = {"up": 0, "down": 0}
    for pause in [0.025, 0.025, 0.025, 0.015, 0.01] * 35:  # Commands bring samples forward.
        arm.sleep(pause)
        arm.driver.drive({"gripper": [0.1]}, arm.driver.sample())
    assert max(arm.bytes.values()) / 3.5 < 0.85 * 115200 / 10


def test_addresses():
    for text in ("udp://arm.lab:7000", "arm.lab:7000", "UDP://arm.lab:7000/"):
        assert udp_address(text) == ("arm.lab", 7000)
    assert (udp_address("127.0.0.1"), udp_address("/dev/ttyUSB0")) == (("127.0.0.1", None), None)
    for text in ("tcp://arm", "arm:port", "arm:70000", "udp://", "dev/ttyUSB0", "arm 7000"):
        with pytest.raises(InputError, match=r"udp://HOST\[:PORT\]"):
            RealArm(address=text)
    with pytest.raises(InputError, match="no default address"):
        driver.BravoDriver(SITE.arm, RealArm(), ())


@pytest.mark.parametrize(
    "bad",
    [
        {"obstacles": [(0, 0, 0), (1, 1, 1)]},
        {"workspace": [(0, 0, 0), (500, 500, 500)]},
        {"wrapping": "elbow"},
        {"jaw_range": (3, 3)},
        {"max_joint_speed": 20},
        {"has_force_sensor": "false"},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        RealArm(**bad)
