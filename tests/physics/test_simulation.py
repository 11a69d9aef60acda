"""Any model, many worlds, and what happens when things go wrong."""

import ctypes
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
import trimesh
from PIL import Image

from uwsim import Hydro, InputError, Renderer, Simulation, Water
from uwsim.physics.health import DivergenceWarning
from uwsim.physics.model import prepare_model

GYM_MODELS = sorted((Path(gymnasium.__file__).parent / "envs/mujoco/assets").glob("*.xml"))
NONE = (0,) * 6
HEAVY = Hydro(0, None, [3, 5, 7, 1, 1, 1], NONE, NONE)
SCENE = """
    <geom type="plane" size="1 1 1"/>
    <body name="post" pos="1 0 0"><geom size=".1"/></body>
    <body name="marker" mocap="true" pos="0 1 0"><geom size=".1"/></body>
    <body name="rock" pos="0 0 .1"><freejoint/><geom type="box" size=".1 .1 .05" mass="5"/></body>
    <body name="float" pos="0 0 .9"><freejoint/><geom type="box" size=".1 .1 .05" mass="1"/>
      <body pos=".2 0 0"><joint/><geom size=".05"/></body></body>"""


def gusty(world):
    return Water(density=990 + 10 * world, current=(0.05 * world, 0, 0), gust_speed=0.1)


def scene_run(model, worlds, threads=1):
    sim = Simulation(model, [gusty(w) for w in worlds], num_worlds=len(worlds), threads=threads)
    sim.reset(seeds=worlds)
    sim.scale_hydro("float", added_mass=1 + np.array(worlds) / 10, damping=0.8)
    sim.batch.expand("body_mass")[:, model.body("rock").id] += worlds
    sim.batch.set_const()
    for _ in range(20):
        sim.step(10, {"rock": np.outer(worlds, [5, 0, 0, 0, 0, 0.1])})
    return sim


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_world_of_a_batch_equals_a_single_world(build, threads):
    model = build(SCENE)
    batch = scene_run(model, list(range(8)), threads)
    for world in (0, 3, 7):
        single = scene_run(model, [world])
        np.testing.assert_array_equal(batch.state[world], single.state[0])
        np.testing.assert_array_equal(batch.xquat[world], single.xquat[0])


def test_python_threads_do_not_disturb_each_other_or_plain_mujoco(build):
    model = build(SCENE)

    def job(world):
        if world % 2:
            return scene_run(model, [world, world + 1], threads=2).qpos[0].copy()
        data = mujoco.MjData(model)
        for _ in range(50):
            mujoco.mj_step(model, data, 20)
        return data.qpos

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(job, range(8))), list(map(job, range(8))))


@pytest.mark.parametrize("kind", ["python", "c"])
def test_users_control_callback_is_put_back(lone, kind):
    model, calls = lone('size=".1"'), []
    sim, data = Simulation(model), mujoco.MjData(model)

    def control(*_):
        calls.append(1)

    as_c = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(control)
    mujoco.set_mjcb_control(control if kind == "python" else as_c)
    try:
        sim.step(3)
        mujoco.mj_step(model, data)
    finally:
        mujoco.set_mjcb_control(None)
    assert calls == [1]


def test_resized_model_is_the_one_that_mujoco_would_compile(build):
    bodies = """<body {0}><freejoint/><geom size=".1"/></body>
        <body><joint type="slide"/><joint type="slide" axis="1 0 0"/><geom size=".1"/></body>
        <body {0}><joint type="ball"/><geom size=".1"/></body>"""
    resized = prepare_model(build(bodies.format("")), np.array([0, 1, 0, 1], bool), 2, 3)
    expected = build(bodies.format('simple="false"'), extra='<size nuser_body="2" nuserdata="3"/>')
    for field in expected._all_fields:
        np.testing.assert_array_equal(getattr(resized, field), getattr(expected, field), field)


def test_simple_body_keeps_its_added_mass_and_the_model_is_untouched(lone):
    model = lone('size=".1" mass="1"', option='gravity="0 0 0" density="1000" viscosity="1"')
    before = pickle.dumps(model)
    sim = Simulation(model, hydro={"body": HEAVY})
    sim.qpos[0, 3:] = [np.cos(0.4), 0, 0, np.sin(0.4)]
    sim.step(100, {"body": [0, 6, 0, 0, 0, 0]})
    np.testing.assert_allclose(sim.qvel[0], [-np.sin(0.8), np.cos(0.8), 0, 0, 0, 0], atol=1e-9)
    assert model.body_simple[1] and pickle.dumps(model) == before


@pytest.mark.parametrize("path", GYM_MODELS, ids=lambda path: path.stem)
def test_gymnasium_model_is_plain_mujoco_in_air_and_stable_in_water(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The compiler logs a deprecation for one of them.
    model = mujoco.MjModel.from_xml_path(str(path))
    sim, data = (
        Simulation(model, ["air", Water(surface_height=1.1)], num_worlds=2),
        mujoco.MjData(model),
    )
    for index, ctrl in enumerate(np.random.default_rng(0).uniform(-0.4, 0.4, (40, model.nu))):
        sim.ctrl = data.ctrl = ctrl
        sim.step(5)
        assert not sim.diverged.any()
        mujoco.mj_step(model, data, 5)
        if index == 5:  # Before chaos has grown the rounding errors.
            np.testing.assert_allclose(sim.qpos[0], data.qpos, atol=1e-6)
    assert np.abs(sim.qpos[0] - sim.qpos[1]).max() > 1e-3


def test_model_with_asset_files_a_flex_and_a_plugin(tmp_path):
    trimesh.creation.box((0.4, 0.4, 0.1)).export(tmp_path / "raft.stl")
    Image.new("RGB", (4, 4), "red").save(tmp_path / "red.png")
    (tmp_path / "scene.xml").write_text("""
        <mujoco><extension><plugin plugin="mujoco.pid"/></extension>
        <asset><mesh file="raft.stl"/><texture type="2d" file="red.png"/></asset>
        <worldbody><body pos="0 0 1"><freejoint/><geom type="mesh" mesh="raft" mass="4"/></body>
          <body pos="2 0 0"><joint name="j"/><geom size=".1"/></body>
          <flexcomp name="net" count="3 3 1" spacing=".1 .1 .1" dim="2" pos="5 0 0">
            <edge equality="true"/></flexcomp></worldbody>
        <actuator><plugin plugin="mujoco.pid" joint="j"><config key="kp" value="1"/></plugin>
        </actuator></mujoco>""")
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "scene.xml"))
    sim = Simulation(model, Water(density=1000), num_worlds=2)
    for _ in range(30):
        sim.step(100)
    np.testing.assert_allclose(sim.qpos[:, 2], 1.025, atol=1e-4)
    np.testing.assert_array_equal(sim.model.tex_data, model.tex_data)


def test_users_own_forces_add_to_wrenches_which_last_one_call(lone):
    sim = Simulation(lone('size=".1" mass="1"', option='gravity="0 0 0"'), hydro={"body": HEAVY})
    sim.qfrc_applied[0, 0], sim.xfrc_applied[0, 1, 0] = 1, 2
    sim.step(100, {"body": [5, 0, 0, 0, 0, 0]})
    assert sim.qvel[0, 0] == pytest.approx(8 / 4)
    sim.step(100)
    assert sim.qvel[0, 0] == pytest.approx(8 / 4 + 3 / 4)


def test_model_with_actuation_off_still_feels_the_water(build):
    model = build(
        '<body><joint name="j" type="slide"/><geom size=".1" density="998"/></body>',
        flags='actuation="disable" sleep="enable"',
        extra='<actuator><motor joint="j"/></actuator>',
    )
    sim = Simulation(model)
    sim.ctrl = 100
    sim.step(100)
    assert sim.qpos[0, 0] == pytest.approx(0, abs=1e-9)


def test_dry_body_and_empty_model(lone, build):
    sim = Simulation(lone('size=".1" mass="1"'), hydro={"body": None})
    sim.step(100, {"body": [1, 0, 0, 0, 0, 0]})
    np.testing.assert_allclose(sim.qvel[0, :3], [1, 0, -9.81], atol=1e-9)
    empty = Simulation(build(""))
    empty.step(100)
    assert empty.time[0] == pytest.approx(1)


def test_chosen_worlds_step_reset_and_replay(build):
    sim = scene_run(build(SCENE), [0, 1, 2])
    saved = sim.state.copy()
    sim.step(20, worlds=[False, True, False])
    np.testing.assert_array_equal(sim.state[[0, 2]], saved[[0, 2]])
    np.testing.assert_array_equal(sim.xpos[1, 4], sim.qpos[1, 7:10])
    later, sim.state = sim.state[1].copy(), saved
    sim.reset(2)
    np.testing.assert_array_equal(sim.xpos[2, 4], [0, 0, 0.9])
    for _ in range(20):
        sim.step()
    np.testing.assert_array_equal(sim.state[1], later)


@pytest.mark.parametrize("integrator", ["Euler", "RK4"])
@pytest.mark.parametrize(
    ("field", "value"),
    [("qpos", np.nan), ("qvel", 1e9), ("qvel", np.inf), ("qfrc_applied", np.nan)],
)
def test_diverged_world_is_reported_and_reset_alone(
    build, field, value, integrator, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    model = build(SCENE, option=f'integrator="{integrator}"')
    sim, healthy = (Simulation(model, gusty(1), num_worlds=3, threads=2) for _ in range(2))
    getattr(sim, field)[1] = value
    with pytest.warns(DivergenceWarning, match=r"worlds \[1\]"):
        sim.step(10)
    assert sim.diverged.tolist() == [False, True, False]
    healthy.step(10, worlds=[0, 2])
    sim.step(10)
    healthy.step(10)
    np.testing.assert_array_equal(sim.state, healthy.state)
    assert not sim.diverged.any()
    assert not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "")


def test_finite_blow_up_counts_as_divergence(lone):
    sim = Simulation(lone('size=".1"'), "air", num_worlds=2, warn=False)
    sim.qvel[:, 3] = [500, 5000]
    sim.step()
    assert sim.diverged.tolist() == [False, True]


def test_mujoco_error_resets_its_world(lone, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sim = Simulation(lone('size=".1" mass="9"'), num_worlds=2, warn=False)
    sim.step(5)
    sim.batch.expand("opt.integrator")[0] = 99
    sim.step(5)
    assert sim.diverged.tolist() == [True, False]
    np.testing.assert_allclose(sim.time, [0, 0.1])
    assert not list(tmp_path.iterdir())


FORK = """
import gc, os, signal, sys, mujoco, uwsim
model = mujoco.MjModel.from_xml_string(
    '<mujoco><worldbody><body><freejoint/><geom size=".1"/></body></worldbody></mujoco>')
single, threaded = uwsim.Simulation(model), uwsim.Simulation(model, num_worlds=4, threads=2)
threaded.step()
if os.fork():
    threaded.step()
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
signal.alarm(20)
single.step()
uwsim.Simulation(model, num_worlds=4, threads=2).step()
try:
    threaded.step()
except uwsim.InputError as error:
    print(error)
del threaded
gc.collect()
"""


def test_forked_child_steps_one_world_and_exits():
    result = subprocess.run([sys.executable, "-c", FORK], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "threads=1" in result.stdout


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"added_mass": [-6, 1, 1, 1, 1, 1]}, "positive semi-definite"),
        ({"added_mass": np.eye(6) + 2 * np.eye(6)[::-1]}, "positive semi-definite"),
        ({"added_mass": np.triu(np.ones((6, 6)))}, "symmetric"),
        ({"added_mass": np.eye(3)}, "6 x 6"),
        ({"added_mass": [[1, 2], [3]]}, "6 numbers"),
        ({"linear_damping": [np.nan] * 6}, "finite"),
        ({"quadratic_damping": [-1] * 6}, "at least 0"),
        ({"volume": -1}, "at least 0"),
        ({"center_of_buoyancy": 0.1}, "3 numbers"),
        ({"shape": "box"}, "Shape"),
    ],
)
def test_bad_hydro(fields, message):
    with pytest.raises(InputError, match=message):
        Hydro(**fields)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda sim: Simulation("rov.xml"), "MjModel"),
        (lambda sim: Simulation(sim.model, hydro={"rok": HEAVY}), "post, marker, rock, float"),
        (lambda sim: Simulation(sim.model, hydro=HEAVY), "dict by body name"),
        (lambda sim: Simulation(sim.model, hydro={"rock": {"volume": 1}}), "must be a Hydro"),
        (lambda sim: Simulation(sim.model, num_worlds=0), "num_worlds"),
        (lambda sim: Simulation(sim.model, "soup"), "pool"),
        (lambda sim: sim.set_water(["pool"] * 3), "each of 2 worlds"),
        (lambda sim: sim.step(0.5), "whole number"),
        (lambda sim: sim.step(1, {"rok": NONE}), "did you mean 'rock'"),
        (lambda sim: sim.step(1, {"post": NONE}), "cannot move"),
        (lambda sim: sim.step(1, {"float": [9] * 6, "rock": [np.nan] * 6}), "finite"),
        (lambda sim: sim.step(1, {"rock": np.zeros((3, 6))}), r"\(6,\) or \(2, 6\)"),
        (lambda sim: sim.step(1, {"rock": "up"}), "6 numbers"),
        (lambda sim: sim.step(1, commands={"rock": [1]}), "body with thrusters"),
        (lambda sim: sim.step(1, sticks={"rock": [0] * 4}), "body with an autopilot"),
        (lambda sim: sim.step(worlds=[2]), "below 2"),
        (lambda sim: sim.reset(seeds=[1, 2, 3]), "seeds"),
        (lambda sim: sim.scale_hydro("rock", damping=-1), "at least 0"),
    ],
)
def test_mistake_is_named_and_changes_nothing(build, mistake, message):
    sim, untouched = (Simulation(build(SCENE), num_worlds=2) for _ in range(2))
    with pytest.raises(InputError, match=message):
        mistake(sim)
    sim.step()
    untouched.step()
    np.testing.assert_array_equal(sim.state, untouched.state)


def test_a_world_can_be_rendered_with_the_users_model(build):
    model = build('<camera name="top" pos="0 0 3"/><body><freejoint/><geom size=".2"/></body>')
    sim, renderer = Simulation(model, num_worlds=2), Renderer(model, 16, 16, water="air")
    sim.qpos[1, 0] = 5
    sim.step(3)
    worlds = [sim.get_data(world) for world in range(2)]
    np.testing.assert_array_equal([data.xpos for data in worlds], sim.xpos)
    assert [renderer.render(data, camera="top").segmentation[8, 8] for data in worlds] == [0, -1]
    with pytest.raises(InputError, match="below 2"):
        sim.get_data(2)
