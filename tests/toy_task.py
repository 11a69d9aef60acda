"""A point that must reach a goal, with a task's surface but no physics, so it trains in seconds."""

import types
from typing import ClassVar

import gymnasium as gym
import numpy as np

from uwsim.envs.gym_envs import TaskEnv, TaskVectorEnv
from uwsim.envs.task import Outcome

# Far from 0 and 1, so that a policy fails if it loses its normalisation.
OFFSET, SCALE = 500.0, 100.0


class Point:
    REWARD_WEIGHTS: ClassVar = {"approach": 1.0, "success": 1.0}

    def __init__(self, count, obs_mode="state", control="xy", speed=0.2):
        self.num_worlds, self.obs_mode, self.speed = count, obs_mode, speed
        self.action_names, self.action_space = tuple(control), gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-1e4, 1e4, (2,))
        if obs_mode == "sensors":
            self.observation_space = gym.spaces.Dict(goal=self.observation_space)
        self.robot = types.SimpleNamespace(close=lambda: None)
        self.steps = np.zeros(count, int)
        self.last_action, self.to_goal = np.zeros((2, count, 2))

    def reset(self, worlds, randoms, options=None):
        for world, random in zip(worlds, randoms, strict=True):
            self.to_goal[world] = (options or {}).get("goal", random.uniform(-1, 1, 2))
        self.steps[worlds] = 0

    def step(self, actions, shape):
        before = np.linalg.norm(self.to_goal, axis=1)
        self.to_goal -= self.speed * np.clip(actions, -1, 1)
        self.steps += 1
        after = np.linalg.norm(self.to_goal, axis=1)
        success = after < 0.1
        terms = {"reward_approach": before - after, "reward_success": 1.0 * success}
        ended = success | (after > 1.8)
        return Outcome(sum(terms.values()), ended, ended & False, terms | {"is_success": success})

    def observe(self):
        seen = (OFFSET + SCALE * self.to_goal).astype(np.float32)
        return {"goal": seen} if self.obs_mode == "sensors" else seen


def single(**settings):
    return TaskEnv(Point(1, **settings))


def vector(num_envs, max_episode_steps=None, **settings):
    return TaskVectorEnv(Point(num_envs, **settings), max_episode_steps)


gym.register("Point-v0", single, vector_entry_point=vector, max_episode_steps=20)
