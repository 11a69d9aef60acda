import mujoco
import pytest

import uwsim
from uwsim.srgb import to_linear

_GLOW = '<material name="glow" rgba="1 1 1 1" emission="0.5" specular="0"/>'
_MATT = '<material name="matt" rgba=".7 .7 .7 1" specular="0"/>'


class Stage:
    """A small model with one camera, "eye", and its pictures in linear light."""

    AHEAD, DOWN, UP = "0 -1 0 0 0 1", "1 0 0 0 1 0", "1 0 0 0 -1 0"

    def __init__(self, geoms, position="0 0 0", axes=AHEAD, fovy=40, assets=""):
        self.model = mujoco.MjModel.from_xml_string(
            f"""<mujoco><statistic extent="2"/><asset>{_GLOW}{_MATT}{assets}</asset><worldbody>
            {geoms}<camera name="eye" pos="{position}" xyaxes="{axes}" fovy="{fovy}"/>
            </worldbody></mujoco>"""
        )
        self.data = mujoco.MjData(self.model)

    def frame(self, size=64, **settings):
        return uwsim.Renderer(self.model, size, size, **settings).render(self.data, "eye")

    def light(self, size=64, **settings):
        return to_linear(self.frame(size, **settings).rgb / 255)


@pytest.fixture
def stage():
    return Stage


@pytest.fixture
def still():
    """Deep water with no ripples or specks."""

    def water(name="pool", **fields):
        calm = {"wave_height": 0, "marine_snow": 0, "surface_height": 50}
        return uwsim.Water.preset(name, **calm | fields)

    return water
