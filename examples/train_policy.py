"""Teach an ROV to follow a path in a current, with a few seconds of PPO, then try the policy."""

import gymnasium as gym

from uwsim.agents import load_policy
from uwsim.agents.evaluation import evaluate
from uwsim.agents.rl import train

# Without `steps`, it trains on to the task's own budget.
result = train("ROVTrack", "runs/track", steps=49_000)

envs = gym.make_vec(result["env"], num_envs=20, obs_mode="state")
policy = load_policy("runs/track", envs)
print(f"{evaluate(policy, envs, first_seed=950_000).successes} of 20 episodes succeed")
