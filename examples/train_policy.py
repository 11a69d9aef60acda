"""Train ROVHover with PPO for a few seconds, then fly the policy."""

import gymnasium as gym

from uwsim.agents import load_policy
from uwsim.agents.evaluation import evaluate
from uwsim.agents.rl import train

# Without `steps` it trains to the end, which takes under a minute on two cores.
result = train("ROVHover", "runs/hover", steps=40_000)

envs = gym.make_vec(result["env"], num_envs=20, obs_mode="state")
policy = load_policy("runs/hover", envs)
print(evaluate(policy, envs, first_seed=950_000).summary())
