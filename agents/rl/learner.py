"""An SB3 model on a task, set up from a recipe."""

import dataclasses
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv, VecNormalize, VecTransposeImage

from uwsim.agents.rl.aids import AIDS, Aided, HoldActions
from uwsim.agents.rl.checkpoint import CLIP, TrainedPolicy, network_arguments, statistics_of
from uwsim.agents.rl.recipes import PpoRecipe, Recipe
from uwsim.agents.rl.spaces import picture_keys, vector_keys
from uwsim.agents.rl.vec_env import BatchVecEnv
from uwsim.envs.interface import CONTROL_RATE
from uwsim.errors import InputError
from uwsim.settings import field_names

_LAST_WORLD_SEED = 800_000  # Of a batch's first world, so that all stay below those of evaluation.
_SAC_ROUND = 16  # Decisions of each world.
_LAST_RATE = 0.1  # Of the first learning rate.


class Learner:
    """It learns a round at a time, so that its owner can log, evaluate, save or stop in between."""

    def __init__(self, batch: BatchVecEnv, recipe: Recipe, seed: int, device: str) -> None:
        self._batch, self._recipe, self._seed = batch, recipe, seed
        self._env = _wrapped(batch, recipe)
        kind = "ppo" if isinstance(recipe, PpoRecipe) else "sac"
        name, network = network_arguments(kind, self._env.observation_space, recipe.net_arch)
        network["optimizer_kwargs"] = {"fused": True, "eps": 1e-5}
        shared = set(field_names(Recipe)) - {"gamma", "batch_size"}
        own = {key: value for key, value in dataclasses.asdict(recipe).items() if key not in shared}
        if isinstance(recipe, PpoRecipe):
            algorithm: Any = PPO
            network["log_std_init"], self._round = own.pop("log_std_init"), recipe.n_steps
        else:
            algorithm, self._round = SAC, _SAC_ROUND
            own["ent_coef"] = "auto_0.05"  # From 1, it would drown the reward for a long while.
        self._rate = recipe.learning_rate
        self.model = algorithm(
            name,
            self._env,
            lambda _: self._rate,
            policy_kwargs=network,
            stats_window_size=max(100, recipe.num_envs),
            seed=seed,
            device=_checked(device),
            **own,
        )
        self.model.set_logger(Logger(None, []))
        self._is_started = False

    @property
    def steps(self) -> int:
        return self.model.num_timesteps * self._recipe.action_hold

    def policy(self) -> TrainedPolicy:
        statistics = statistics_of(self._env.obs_rms) if self._env.norm_obs else {}
        return TrainedPolicy(self.model.policy, self._recipe.aids, statistics)

    def learn_round(self) -> dict[str, float]:
        """Collect and learn, and return what there is to log."""
        model, recipe = self.model, self._recipe
        self._rate = recipe.learning_rate * max(1 - self.steps / recipe.steps, _LAST_RATE)
        if not self._is_started:
            self._start()
        model.learn(self._round * recipe.num_envs, log_interval=None, reset_num_timesteps=False)
        values = dict(model.logger.name_to_value)
        if episodes := model.ep_info_buffer:
            names = {"r": "ep_rew_mean", "l": "ep_len_mean"}
            for key in episodes[0].keys() - {"t"}:
                values[f"rollout/{names.get(key, key)}"] = np.mean([each[key] for each in episodes])
            values["rollout/success_rate"] = np.mean(model.ep_success_buffer)
        return values

    def state(self) -> dict[str, Any]:
        """All that resuming needs. The episodes under way are not kept."""
        state = {
            "decisions": self.model.num_timesteps,
            "parameters": self.model.get_parameters(),
            "running": {key: rms for key, rms in vars(self._env).items() if key.endswith("_rms")},
        }
        if isinstance(self.model, SAC):
            state["entropy"] = self.model.log_ent_coef
            if not picture_keys(self._batch.observation_space):  # They would take gigabytes.
                state["replay"] = self.model.replay_buffer
        return state

    def restore(self, state: dict[str, Any]) -> None:
        model = self.model
        model.num_timesteps = state["decisions"]
        model.set_parameters(state["parameters"])
        vars(self._env).update(state["running"])
        if isinstance(model, SAC):
            model.log_ent_coef.data.copy_(state["entropy"])  # type: ignore[union-attr]
            if "replay" in state:
                model.replay_buffer, state["replay"].device = state["replay"], model.device
            else:  # It fills its buffer again before it learns.
                model.learning_starts += model.num_timesteps

    def _start(self) -> None:
        # SB3 gives world i the seed s + i, so runs with seeds 0 and 1 would share their episodes,
        # and a resumed run would meet its first ones again.
        random = np.random.default_rng([self._seed, self.steps])
        self.model.set_random_seed(int(random.integers(_LAST_WORLD_SEED)))
        self.model.learn(0, reset_num_timesteps=False)  # This resets the worlds.
        self._batch.stagger(self._batch.get_attr("spec")[0].max_episode_steps)
        self._is_started = True


def _wrapped(batch: BatchVecEnv, recipe: Recipe) -> VecNormalize:
    env: VecEnv = HoldActions(batch, recipe.action_hold)
    if recipe.aids in AIDS:
        env = Aided(env, AIDS[recipe.aids], recipe.action_hold / CONTROL_RATE)
    if picture_keys(env.observation_space):
        env = VecTransposeImage(env)  # SB3 would add it last, where SAC's buffer bypasses it.
    space = env.observation_space
    return VecNormalize(
        env,
        norm_obs=recipe.aids not in AIDS,  # Features come scaled.
        norm_obs_keys=vector_keys(space) if isinstance(space, gym.spaces.Dict) else None,
        norm_reward=isinstance(recipe, PpoRecipe),
        clip_obs=CLIP,
        gamma=recipe.gamma,
    )


def _checked(device: str) -> str:
    try:
        torch.zeros(1, device=device).item()
    except RuntimeError, AssertionError, ImportError:
        raise InputError(f"torch cannot use the device {device!r} here; try auto or cpu") from None
    return device
