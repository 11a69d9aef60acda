"""Speed against the stock MuJoCo stack. The two sides take turns, so both meet the same load."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

import uwsim
from uwsim.benchmarks.scenes import scene_model
from uwsim.benchmarks.stock import StockGraspEnv, three_pictures
from uwsim.parallel import thread_budget
from uwsim.scene.pool import make_pool

ENV = "uwsim/ROVGrasp-v0"
_ROUNDS = 7


def rates(*calls: Callable[[], object], seconds: float = 0.4) -> list[float]:
    """Calls per second of each: the median over rounds in which each runs for `seconds`."""

    def rate(call: Callable[[], object]) -> float:
        start, count = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < seconds:
            call()
            count += 1
        return count / elapsed

    for call in calls:
        call()
    rounds = [[rate(call) for call in calls] for _ in range(_ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def render_speed() -> list[dict[str, Any]]:
    """`Renderer.render` in pool water, against colour, depth and ids from mujoco.Renderer."""
    sizes = (112, 112), (224, 224), (480, 640)
    return [_render_speed(*size, camera) for size in sizes for camera in ("overview", "front")]


def _render_speed(height: int, width: int, camera: str) -> dict[str, Any]:
    model = scene_model(make_pool())
    data = mujoco.MjData(model)

    def moved() -> mujoco.MjData:
        """Every frame is new, so that nothing could be reused."""
        data.time += 0.1
        data.qpos[:2] = model.qpos0[:2] + 0.2 * np.sin(data.time * np.array([0.5, 0.3]))
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        return data

    ours, alone = (uwsim.Renderer(model, height, width, threads=n) for n in (None, 1))
    with mujoco.Renderer(model, height, width) as stock:
        fps, one_thread, stock_fps = rates(
            lambda: ours.render(moved(), camera),
            lambda: alone.render(moved(), camera),
            lambda: three_pictures(stock, moved(), camera),
        )
    return {
        "picture": f"{width}x{height} {camera}",
        "triangles": model.nmeshface,
        "frames/s": fps,
        "on one thread": one_thread,
        "stock frames/s": stock_fps,
        "ratio": fps / stock_fps,
    }


def pixel_env_speed(num_envs: int = 16) -> list[dict[str, Any]]:
    """Random actions, with two 112-pixel cameras in each world. Ours includes its resets."""
    ours = gym.make_vec(ENV, num_envs)
    stock = gym.vector.AsyncVectorEnv([StockGraspEnv] * num_envs, context="spawn")
    steps, stock_steps = rates(_random_steps(ours), _random_steps(stock), seconds=2)
    stock.close()
    return [
        {
            "envs": num_envs,
            "steps/s": steps * num_envs,
            "stock steps/s": stock_steps * num_envs,
            "ratio": steps / stock_steps,
        }
    ]


def state_env_speed(num_envs: int = 256) -> list[dict[str, Any]]:
    """A whole episode and its resets, against `Batch.step` with no water from the same states."""
    env: Any = gym.make_vec(ENV, num_envs, obs_mode="state")
    step, sim = _random_steps(env), env.unwrapped.task.robot.world.sim
    bare = mujoco.batch.Batch(sim.model, num_envs, thread_budget())
    for field in mujoco.batch.MODEL_FIELDS:
        if (per_world := sim.batch.expanded(field)) is not None and field != "body_user":
            bare.expand(field)[:] = per_world
    step()
    steps, seconds, bare_seconds = env.spec.max_episode_steps + 1, 0.0, 0.0
    for _ in range(steps):
        bare.state[:] = sim.state
        start = time.perf_counter()
        bare.step(nstep=10)
        middle = time.perf_counter()
        step()
        seconds, bare_seconds = (
            seconds + time.perf_counter() - middle,
            bare_seconds + middle - start,
        )
    return [
        {
            "envs": num_envs,
            "steps/s": steps * num_envs / seconds,
            "bare steps/s": steps * num_envs / bare_seconds,
            "ratio": bare_seconds / seconds,
        }
    ]


def hover_env_speed(num_envs: int = 1024) -> list[dict[str, Any]]:
    """Random actions with their resets, against `Batch.step` on one dry, tumbling free body."""
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.option.gravity = 0.01, (0, 0, 0)
    body = spec.worldbody.add_body()
    body.add_freejoint()
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=(0.23, 0.29, 0.13))
    bare = mujoco.batch.Batch(spec.compile(), num_envs, thread_budget())
    bare.bind("qvel")[:] = 0.1
    rows = []
    for control in ("sticks", "thrusters"):
        env = gym.make_vec("uwsim/ROVHover-v0", num_envs, obs_mode="state", control=control)
        step = _random_steps(env)
        for _ in range(300):  # Until episodes end at their steady rate.
            step()
        ours, theirs = rates(step, lambda: bare.step(nstep=10), seconds=1)
        rows.append(
            {
                "control": control,
                "x real time": 0.1 * num_envs * ours,
                "bare": 0.1 * num_envs * theirs,
                "ratio": ours / theirs,
            }
        )
    return rows


def _random_steps(env: Any) -> Callable[[], object]:
    env.reset(seed=0)
    random = np.random.default_rng(0)
    return lambda: env.step(random.uniform(-1, 1, env.action_space.shape).astype(np.float32))
