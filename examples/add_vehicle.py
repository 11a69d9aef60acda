"""A vehicle of your own, described in my_rov/my_rov.yaml, keeps station in a current."""

from pathlib import Path

import gymnasium as gym

import uwsim
from uwsim.agents import load_policy

vehicle = uwsim.load_vehicle(Path(__file__).parent / "my_rov/my_rov.yaml")
print(vehicle, "controlling", ", ".join(vehicle.autopilot.axes))

env = gym.make("uwsim/ROVHover-v0", vehicle=vehicle, obs_mode="state")  # The path would do too.
policy = load_policy("expert", env)
observation, info = env.reset(seed=0)
policy.reset()
terminated = truncated = False
while not (terminated or truncated):
    observation, _, terminated, truncated, info = env.step(policy(observation))
print("success:", info["is_success"])
