"""Each mistake in a vehicle file gets one line with the file, the key and the cause."""

import contextlib
import copy
import re
import subprocess
import sys

import numpy as np
import pytest

import uwsim

THRUSTERS = [
    {"position": [0.15 * x, 0.1 * y, 0.1], "direction": [x, -y, 0]}
    for x in (1, -1)
    for y in (1, -1)
] + [{"position": [0, y, 0.2], "direction": [0, 0, 1]} for y in (0.1, -0.1)]
LENS = {"width": 64, "height": 48, "fx": 50, "fy": 50, "cx": 32, "cy": 24, "distortion": [0] * 4}


def third(**changes):
    return {"thrusters": [*THRUSTERS[:2], THRUSTERS[2] | changes, *THRUSTERS[3:]]}


FULL = third(voltage=14, diameter=0.07) | {
    "version": 1,
    "mesh": "hull.obj",
    "units": "mm",
    "max_hulls": 1,
    "forward": "x",
    "up": "z",
    "frame": "cad",
    "mass": 11,
    "volume": 0.011,
    "center_of_buoyancy": [0, 0, 0.15],
    "inertia": [0.2, 0.2, 0.3],
    "added_mass": [5, 7, 15, 0.1, 0.1, 0.1],
    "linear_damping": [5, 5, 5, 0.1, 0.1, 0.1],
    "quadratic_damping": [50, 50, 50, 1, 1, 1],
    "thruster_defaults": {"curve": {"forward": 40, "reverse": 30}, "time_constant": 0.1},
    "autopilot": {"axes": ["surge", "heave", "yaw"], "climb_rate": 0.2, "yaw_rate_deg": 40},
    "cameras": {"top": {"tilt_deg": 20, "lens": LENS, "sensor": {"noise": 0}}},
    "lamps": [{"position": [0.2, 0, 0.1], "direction": [1, 0, 0]}],
    "lamp_beam_angle": 2,
    "tether_point": [-0.2, 0, 0.1],
    "claw": {"position": [0.4, 0, 0]},
    "arm": {"position": [0.2, 0, 0], "direction": [1, 0, 0]},
}


def entries(node, path=()):
    """The path to every key of a mapping, at any depth."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(key, str):
            yield (*path, key)
        if isinstance(value, dict | list):
            yield from entries(value, (*path, key))


def holder(path):
    """A copy of the full file, and the mapping in it that holds this key."""
    node = fields = copy.deepcopy(FULL)
    for key in path[:-1]:
        node = node[key]
    return fields, node


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"version": 2, "fins": 3}, "reads vehicle files of version 1, not 2"),
        ({"mesh": None}, "^mesh is missing"),
        ({"mesh": "hul.obj"}, "^mesh: there is no file .*hul.obj; paths count from"),
        ({"mjcf": "rov.xml"}, "^mesh and mjcf conflict"),
        ({"units": None}, "^mesh: .* does not state its units"),
        ({"units": "cm"}, "^mesh is 4.4 x 3.4 x 2.4 m, .* check its units"),
        ({"mass": None}, "^mass is missing"),
        ({"mass": 11000}, "^mass is 11000 kg, .* give kg"),
        ({"mass": 0.011}, "^mass is 0.011 kg"),
        ({"mass": "11 kg"}, "^mass must be a number"),
        ({"volume": 11}, "^mass and volume leave it .* light, .* 0.01102 m³ is neutral"),
        ({"volume": 0.002}, "^mass and volume leave it 88.3 N heavy"),
        ({"inertia": [2e5, 2e5, 3e5]}, "^inertia .* give kg·m²"),
        ({"inertia": [0.1, 0.1, 0.3]}, "^inertia is no rigid body's"),
        ({"added_mass": [-5, -7, -15, 0, 0, 0]}, "^added_mass .* give magnitudes"),
        ({"center_of_buoyancy": [0, 0, 0.1]}, "^center_of_buoyancy is 20 mm under"),
        ({"center_of_buoyancy": [0, 0, 0.12]}, "^center_of_buoyancy must be at least 1 mm over"),
        ({"center_of_buoyancy": [0.05, 0, 0.14]}, "^center_of_buoyancy is 50 mm off .* pitch"),
        ({"forward": "y"}, "^frame is missing"),
        ({"forward": "-z"}, "^forward is -z and up is z"),
        ({"thrusters": []}, "^thrusters is empty"),
        ({"thrusters": THRUSTERS[:4]}, "^thrusters cannot control heave"),
        (third(position=[-150, 100, 100]), r"^thrusters\[2\].position is .* give metres"),
        (third(position=[1, 2]), r"^thrusters\[2\].position must be 3 numbers"),
        (third(direction=None), r"^thrusters\[2\].direction is missing"),
        (third(direction=[0, 0, 0]), r"^thrusters\[2\].direction must not be zero"),
        (third(voltage=48), r"^thrusters\[2\].voltage: T200 voltage must be between 10 and 20"),
        (third(curve={"reverse": 9}), r"^thrusters\[2\].curve.forward is missing"),
        (third(position=None, site="aft"), r"^thrusters\[2\].site needs an mjcf"),
        ({"autopilot": {"axes": ["surge", "heave", "pitch"]}}, "^thrusters cannot control pitch"),
        ({"autopilot": {"axes": ["surge", "jaw"]}}, r"^autopilot.axes\[1\]: .* mean 'yaw'"),
        ({"autopilot": {"pitch_deg": 10}}, "^autopilot.pitch cannot be held"),
        ({"autopilot": {"density": 1.025}}, "^autopilot.density must be between"),
    ],
)
def test_a_mistake_is_named(refusal, changes, expected):
    assert re.search(expected, refusal(**changes))


def test_a_typo_in_any_key_is_named_with_its_place(load, refusal):
    load(**FULL)
    for path in entries(FULL):
        fields, node = holder(path)
        node[f"{path[-1]}s"] = node.pop(path[-1])
        message = refusal(**fields)
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path[:-1])
        assert message.startswith(place[1:]), message
        assert f"'{path[-1]}s' (did you mean '{path[-1]}'?)" in message


def test_no_value_gives_anything_but_a_vehicle_or_an_input_error(load):
    junk = [True, -1, 0, 1e300, np.nan, "x", "", [], [[]], [1, [2]], ["a"] * 3, {}, {1: 2}, [{}]]
    rng = np.random.default_rng(0)
    for path in entries(FULL):
        fields, node = holder(path)
        node[path[-1]] = junk[rng.integers(len(junk))]
        with contextlib.suppress(uwsim.InputError):
            load(**fields)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("bluerov2", "did you mean 'bluerov2_heavy'"),
        ("hull.stl", "a .yaml file's path"),
        ("nowhere/rov.yaml", "cannot read nowhere.rov.yaml"),
        (None, "vehicle must be a name"),
    ],
)
def test_an_unknown_vehicle_is_refused(source, expected):
    with pytest.raises(uwsim.InputError, match=expected):
        uwsim.load_vehicle(source)


def test_built_in_vehicles_need_no_file_readers():
    code = "import sys, uwsim; uwsim.load_vehicle('carrier'); assert 'PIL' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
