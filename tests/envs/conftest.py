import gymnasium as gym
import pytest

import uwsim  # noqa: F401


@pytest.fixture
def make():
    """`make(**settings)` is a single env, and `make(n, **settings)` a vector env."""

    def build(num_envs=None, **settings):
        settings = {"obs_mode": "state", "image_size": 32} | settings
        if num_envs is None:
            return gym.make("uwsim/ROVGrasp-v0", **settings)
        return gym.make_vec("uwsim/ROVGrasp-v0", num_envs, **settings)

    return build
