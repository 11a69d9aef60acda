"""Reinforcement learning with Stable-Baselines3. Unlike `uwsim.agents`, this imports torch."""

from uwsim.errors import require_extra

require_extra("learn", "torch", "stable_baselines3", "safetensors", "tensorboard")

from uwsim.agents.rl.extractor import Extractor  # noqa: E402
from uwsim.agents.rl.training import train  # noqa: E402
from uwsim.agents.rl.vec_env import BatchVecEnv, make_vec_env  # noqa: E402

__all__ = ["BatchVecEnv", "Extractor", "make_vec_env", "train"]
