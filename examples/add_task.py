"""A task of your own: dive to a given depth and stay there for 3 s."""

import gymnasium as gym
import numpy as np

import uwsim
from uwsim.envs.kit import Hull, RovTask, Score, SimulatedReferee


class DiveReferee(SimulatedReferee):
    """Sets episodes up and judges them. Every array has a row for each world."""

    def build(self):
        self.rov = Hull(self.site, self.settings.has_autopilot)
        self.depth, self.steps_there = self.memory(), self.memory(dtype=int)
        return [self.rov]

    def arrange(self, worlds, randoms, options):
        self.rov.place(worlds, positions=(0, 0, self.site.surface_height - 0.5), headings=0)
        self.depth[worlds] = [random.uniform(1, 3) for random in randoms]

    def score(self):
        self.steps_there[:] = (self.steps_there + 1) * (np.abs(self.error()) < 0.05)
        return Score(success=self.steps_there > 30, failure=self.rov.pose[:, 2] < 0.3)

    def progress(self):
        return {"approach": -np.abs(self.error())}

    def state(self):
        return np.column_stack([self.error(), self.rov.state()])

    def goal(self):
        return {"wanted_depth": self.depth[:, None]}

    def error(self):
        return self.site.surface_height - self.rov.pose[:, 2] - self.depth


class Dive(RovTask):
    REFEREE = DiveReferee
    GOAL_SPACES = {"wanted_depth": gym.spaces.Box(0, 10, (1,))}
    REWARD_WEIGHTS = {"approach": 5.0, "effort": -0.01, "success": 10.0, "failure": -5.0}


uwsim.register_task("lab/Dive-v0", Dive, max_episode_steps=200)

if __name__ == "__main__":
    env = gym.make("lab/Dive-v0", obs_mode="sensors")
    observation, info = env.reset(seed=0)
    terminated = truncated = False
    while not (terminated or truncated):
        too_deep = (observation["vehicle_depth"] - observation["wanted_depth"]).item()
        observation, _, terminated, truncated, info = env.step([0, 0, 3 * too_deep, 0])
    print("success:", info["is_success"])
