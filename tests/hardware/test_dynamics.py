import dataclasses
import functools
import itertools
import json

import numpy as np
import pytest
from PIL import Image

from uwsim.cli.main import main
from uwsim.envs.sim.conditions import draw_conditions
from uwsim.envs.sim.parts.claw import Claw
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.robot import SimulatedRobot
from uwsim.envs.sim.world import World
from uwsim.errors import InputError
from uwsim.hardware import DeviceError
from uwsim.hardware.device.journal import Journal
from uwsim.hardware.dynamics.fit import fit_response
from uwsim.hardware.dynamics.flight import fly, read_run
from uwsim.hardware.dynamics.manoeuvre import Manoeuvre
from uwsim.hardware.dynamics.run import Run, Series
from uwsim.hardware.recording import Recorder
from uwsim.site import load_site
from uwsim.site.real_rov import RealRov

PILOT = {"yaw_rate": 1.0, "climb_rate": 0.2, "forward_thrust": 6.2, "lateral_thrust": 4.0}
PILOT |= {"attitude_bandwidth": 8.0, "depth_bandwidth": 5.0}
ROV = {"drag": 0.8, "command_latency": 0.1, "sensor_latency": 0.1}
WIRE = RealRov(dead_band=0.04, compass_offset=1.0)  # In force during the runs.
DEAD_BAND, COMPASS_ERROR, CURRENT = 0.12, 0.15, (0.02, -0.01)
ONLY = np.arange(1)


class Vehicle(SimulatedRobot):
    """With a dead band, a compass that is off, and a tracker that is noisy and 0.1 s late."""

    def __init__(self, site, seed=0, signs=1, start=(0.3, 0.1, 0.6)):
        self.hull, self.random, self.signs = Hull(site), np.random.default_rng(seed), signs
        world = World(site, [self.hull, Claw(site.vehicle)], 1, 1)
        world.begin(ONLY, [draw_conditions(site, self.random, {})])
        self.hull.place(ONLY, start, self.random.uniform(-3, 3, 1))
        super().__init__(world, ["compass", "pressure"], (), (8, 8))
        self.start(ONLY)
        self.log, self.truth = [], [np.r_[start, 0, 0, 0]] * 2

    def read(self):
        readings = super().read()
        return {**readings, "compass": readings["compass"] - COMPASS_ERROR}

    def locate(self):
        noisy = self.truth[-2] + self.random.normal(0, [0.015] * 3 + [0.03] * 3)
        return {"position": noisy[:3], "velocity": noisy[3:]}

    def execute(self, command):
        sticks, readings = command["sticks"], self.read()
        sensed = readings["compass"][0], readings["pressure"][0], self.locate()["position"][:2]
        self.log.append(np.r_[0.1 * len(self.log), sticks[0], *sensed])
        pulses = WIRE.dead_band + (1 - WIRE.dead_band) * np.abs(sticks)
        heeded = np.sign(sticks) * (pulses - DEAD_BAND).clip(0) / (1 - DEAD_BAND)
        super().execute({**command, "sticks": self.signs * heeded})
        self.truth.append(np.r_[self.hull.pose[0, :3], self.hull.velocity[0, :3]])


def true_site(**changes):
    changes.setdefault("rov", ROV | {"autopilot": PILOT})
    sensors, water = {"compass": {"bias": 0}}, {"current": (*CURRENT, 0), "gust_speed": 0.003}
    return load_site(randomize=False, sensors=sensors, **{"water": water} | changes)


@functools.cache
def flown(is_tracked, **pilot):
    vehicle = Vehicle(true_site(rov=ROV | {"autopilot": PILOT | pilot}))
    list(Manoeuvre(vehicle, load_site(), 0, vehicle.locate if is_tracked else None))
    time, sticks, heading, depth, position = np.split(np.array(vehicle.log), [1, 5, 6, 7], axis=1)
    signals = {"heading": np.unwrap(heading, axis=0), "depth": depth}
    signals |= {"position": position} if is_tracked else {}
    signals = {name: Series(time[:, 0], values) for name, values in signals.items()}
    return Run(Series(time[:, 0], sticks), signals, WIRE)


def recorded(root, is_emulated=False, manual_from=np.inf, seconds=np.inf):
    """The run without tracking, in the files that a real env would leave."""
    run, start = flown(False), 100.0
    header = {"robot": "rov", "action_names": [], "is_emulated": is_emulated}
    recorder = Recorder(root, header)
    recorder.close()
    wire = {"stick_range": 200, "output_limit": 50, "flipped": [], "dead_band": WIRE.dead_band}
    mark = {"format_version": 1, "start": start - 1e-3, "is_tracked": False, "wire": wire}
    (recorder.folder / "manoeuvre.json").write_text(json.dumps(mark))
    journal = Journal(recorder.folder / "device.jsonl")
    columns = *run.sticks, *(each.values for each in run.signals.values())
    for time, sticks, heading, depth in zip(*columns, strict=True):
        if time < seconds:
            readings = {"compass": (heading + np.pi) % (2 * np.pi) - np.pi, "pressure": depth}
            journal.write("sample", start + time, readings=readings, status={})
            doing = {"demand": {"sticks": sticks}, "is_manual": bool(time >= manual_from)}
            journal.write("sent", start + time, limits=[], **doing)
    journal.close()
    return recorder.folder


@pytest.fixture
def lab(tmp_path):
    path = tmp_path / "lab.yaml"
    path.write_text("# Ours.\nrov:\n  drag: 0.8\n")
    return path


def calibrate(*arguments):
    return main(["calibrate", "dynamics", *map(str, arguments)])


@pytest.mark.parametrize(
    ("seed", "size"), [(0, (4, 2, 1)), (1, (4, 2, 1)), (2, (2, 1.5, 0.7)), (3, (3, 8, 2))]
)
def test_a_strong_slippery_late_vehicle_touches_nothing(seed, size):
    pool = dict(zip(("length", "width", "depth"), size, strict=True))
    pilot = {"yaw_rate": 1.04, "climb_rate": 0.325}
    rov = ROV | {"thrust": 1.3, "drag": 0.7, "added_mass": 1.3, "autopilot": pilot}
    vehicle = Vehicle(true_site(pool=pool, rov=rov), seed, start=(0.3, 0.1, size[2] / 2))
    manoeuvre = Manoeuvre(vehicle, load_site(pool=pool), seed, vehicle.locate)
    sticks = np.array(list(manoeuvre))
    path = np.array(vehicle.truth)[:, :3]
    assert len(sticks) == len(manoeuvre) <= 1200
    assert (np.abs(path[:, :2]).max(axis=0) + 0.4 < np.array(size[:2]) / 2).all()  # With its claw.
    assert path[:, 2].min() > 0.17 and path[:, 2].max() < size[2] - 0.12
    for stick in sticks.T:  # Each is pushed both ways, weakly and strongly.
        size = np.abs(stick) / np.abs(stick).max()
        assert np.histogram(size, [0.2, 0.4, 0.6, 1])[0].min() >= 5
        assert stick.min() < -0.2 and stick.max() > 0.2


def test_without_tracking_it_is_seeded_and_never_drives_level():
    def asked(seed):
        return np.array(list(Manoeuvre(Vehicle(true_site()), load_site(), seed)))

    assert (asked(0) == flown(False).sticks.values).all()
    assert (asked(1) != flown(False).sticks.values).any()
    assert not flown(False).sticks.values[:, [1, 3]].any()


@pytest.mark.parametrize("stick", range(4))
def test_it_gives_up_on_a_vehicle_that_goes_the_wrong_way(stick):
    signs = np.where(np.arange(4) == stick, -1, 1)
    vehicle = Vehicle(true_site(), signs=signs)
    with pytest.raises(DeviceError, match="strayed"):
        list(Manoeuvre(vehicle, load_site(), 0, vehicle.locate))


def test_limits_that_leave_no_room_are_refused():
    site = load_site(hardware={"rov": {"min_depth": 0.3, "max_depth": 0.5}})
    with pytest.raises(InputError, match="min_depth and max_depth"):
        Manoeuvre(None, site)


def test_a_tracked_run_gives_the_vehicle_back_within_its_errors():
    fit = fit_response(load_site(), flown(True))
    truth = PILOT | {"drag": ROV["drag"], "added_mass": 1.0, "dead_band": DEAD_BAND}
    truth |= {"compass_offset": WIRE.compass_offset + COMPASS_ERROR}
    truth |= {"latency": 0.22, "tracking_latency": 0.2}  # The compass itself is 20 ms late.
    assert not fit.faults
    assert truth.keys() - fit.values.keys() <= {"added_mass"}
    for name, value in fit.values.items():
        assert abs(value - truth[name]) < 3.5 * fit.errors[name], name
        assert fit.errors[name] < 0.25 * truth[name], name
    assert fit.current == pytest.approx(CURRENT, abs=0.004)
    assert {"thrust", "buoyancy"} <= fit.unidentified.keys()


def test_noise_hides_the_fast_loops_but_not_the_rates():
    run, random = flown(False, attitude_bandwidth=20), np.random.default_rng(0)
    noisy = {
        name: Series(time, values + random.normal(0, size, values.shape))
        for (name, (time, values)), size in zip(run.signals.items(), (0.2, 0.003), strict=True)
    }
    fit = fit_response(
        load_site(rov={"drag": ROV["drag"]}), dataclasses.replace(run, signals=noisy)
    )
    assert fit.values["yaw_rate"] == pytest.approx(PILOT["yaw_rate"], rel=0.1)
    assert "faster readings" in fit.unidentified["attitude_bandwidth"]
    assert "attitude_bandwidth" not in fit.values


@pytest.mark.parametrize(("stick", "axis"), [(0, "yaw"), (1, "forward"), (2, "vertical")])
def test_a_wrong_sign_is_named(stick, axis):
    run = flown(True)
    sticks = Series(run.sticks.time, run.sticks.values * np.where(np.arange(4) == stick, -1, 1))
    fit = fit_response(load_site(), dataclasses.replace(run, sticks=sticks))
    assert len(fit.faults) == 1 and f"against the {axis}" in fit.faults[0]
    assert not fit.values


def test_a_knock_is_refused_with_its_time():
    run = flown(False)
    time, headings = run.signals["heading"]
    knocked = Series(time, headings + 0.4 * np.exp(-(((time[:, None] - 20) / 0.4) ** 2)))
    fit = fit_response(
        load_site(), dataclasses.replace(run, signals=run.signals | {"heading": knocked})
    )
    assert len(fit.faults) == 1 and "heading leaves the fit near 20 s" in fit.faults[0]


def test_the_command_writes_what_a_recording_identifies_and_no_more(lab, tmp_path, capsys):
    folder = recorded(tmp_path)
    assert calibrate("--site", lab, "--recording", folder) == 0
    site, shown = load_site(lab), capsys.readouterr().out
    assert site.rov.autopilot.yaw_rate == pytest.approx(PILOT["yaw_rate"], rel=0.02)
    assert site.rov.autopilot.climb_rate == pytest.approx(PILOT["climb_rate"], rel=0.02)
    assert site.hardware.rov.dead_band == pytest.approx(DEAD_BAND, abs=0.01)
    # The link's 0.2 s, and half of the 0.1 s between readings, less half of the compass's 20 ms.
    assert site.rov.command_latency + site.rov.sensor_latency == pytest.approx(0.24, abs=0.02)
    assert site.rov.command_latency / site.rov.sensor_latency == pytest.approx(3 / 8)
    assert (site.rov.drag, site.rov.autopilot.forward_thrust) == (0.8, 5.0)
    assert site.hardware.rov.compass_offset is None and "# Ours." in lab.read_text()
    assert "drag, added_mass: needs external tracking" in shown
    assert Image.open(folder / "dynamics.png").width > 1000


def test_an_emulated_run_goes_only_to_another_file(lab, tmp_path, capsys):
    folder, text, out = recorded(tmp_path, is_emulated=True), lab.read_text(), tmp_path / "o.yaml"
    assert calibrate("--site", lab, "--recording", folder, "--json") == 0
    assert json.loads(capsys.readouterr().out)["written"] is None
    assert calibrate("--site", lab, "--recording", folder, "--out", lab) == 2
    assert calibrate("--site", lab, "--emulate", "--out", lab) == 2
    assert calibrate("--site", lab, "--recording", folder, "--out", out) == 0
    assert lab.read_text() == text and load_site(out).hardware.rov.dead_band > 0.1


def test_a_run_that_someone_took_over_writes_nothing(lab, tmp_path, capsys):
    text = lab.read_text()
    assert calibrate("--site", lab, "--recording", recorded(tmp_path, manual_from=12)) == 1
    assert "took over at 12 s" in capsys.readouterr().out and lab.read_text() == text


def test_mistakes_get_one_line(lab, tmp_path, capsys):
    def complaint(*arguments):
        assert calibrate(*arguments) == 2
        return capsys.readouterr().err.splitlines()[-1]

    folder = recorded(tmp_path)
    assert "--site" in complaint()
    assert "no folder" in complaint("--emulate", "--out", tmp_path / "none" / "o.yaml")
    assert "a fit needs" in complaint("--recording", recorded(tmp_path, seconds=10))
    lab.write_text("hardware: {rov: {stick_range: 300}}\n")
    assert "stick_range was 200" in complaint("--site", lab, "--recording", folder)
    (folder / "manoeuvre.json").write_text("{")
    assert "damaged" in complaint("--recording", folder)
    (folder / "manoeuvre.json").unlink()
    assert "did not fly it" in complaint("--recording", folder)


def test_a_flight_is_read_back_as_it_was_sent(real):
    asked = []
    with real("ROVGrasp", obs_mode="sensors") as env:
        env.emulator.place(position=(0, 0, 0.25))
        fly(env, watch=lambda steps: map(asked.append, itertools.islice(steps, 20)))
        assert env.robot.state["mode"] == "locked"
    run = read_run(env.recording)
    assert run.is_emulated and not run.faults and run.signals.keys() == {"heading", "depth"}
    assert run.sticks.values[:, 2].max() == pytest.approx(np.max(asked, axis=0)[2])
    assert np.ptp(run.signals["depth"].values) > 0.05
