import mujoco
import numpy as np
import pytest


@pytest.fixture(scope="session")
def build():
    """Compile a model from the inside of its worldbody."""

    def compile_model(bodies, timestep=0.01, option="", flags="", extra=""):
        return mujoco.MjModel.from_xml_string(f"""
            <mujoco><compiler angle="radian"/>
            <option timestep="{timestep}" {option}><flag {flags}/></option>
            {extra}<worldbody>{bodies}</worldbody></mujoco>""")

    return compile_model


@pytest.fixture(scope="session")
def lone(build):
    """Compile a model of one free body, "body", from its geom's attributes."""

    def compile_model(geom, height=0, **settings):
        body = f'<body name="body" pos="0 0 {height}"><freejoint/><geom {geom}/></body>'
        return build(body, **settings)

    return compile_model


@pytest.fixture(scope="session")
def record():
    """Step world 0, and return a field of it at even intervals."""

    def run(sim, seconds, field="qpos", interval=0.05, **inputs):
        rows = []
        for _ in range(round(seconds / interval)):
            sim.step(round(interval / sim.model.opt.timestep), **inputs)
            assert not sim.diverged.any()
            rows.append(getattr(sim, field)[0].copy())
        return np.array(rows)

    return run
