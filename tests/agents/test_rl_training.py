import json
import pickle
import shutil
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from uwsim import InputError
from uwsim.agents import load_policy
from uwsim.agents.evaluation import evaluate
from uwsim.agents.rl import Extractor, grasp_aids, make_vec_env, train
from uwsim.agents.rl.learner import Learner
from uwsim.agents.rl.recipes import TUNED, recipe_for
from uwsim.agents.rl.run_folder import claimed, load_state
from uwsim.agents.rl.spaces import interface_of

SMALL = {"num_envs": 16, "action_hold": 1, "net_arch": [32], "batch_size": 128}
HYPER = {
    "ppo": SMALL | {"learning_rate": 5e-3, "evaluate_every": 2048},
    "sac": SMALL | {"learning_rate": 5e-3, "learning_starts": 256, "gradient_steps": 2},
}


def run(toy, folder, algorithm="ppo", steps=512, hyper=None, **more):
    hyper = HYPER[algorithm] | (hyper or {})
    return train(toy, folder, algorithm=algorithm, steps=steps, hyper=hyper, quiet=True, **more)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("algorithm", "obs_mode"), [("ppo", "state"), ("ppo", "sensors"), ("sac", "state")]
)
def test_it_learns_and_the_files_hold_what_it_learnt(toy, tmp_path, algorithm, obs_mode):
    steps = {"ppo": 6000, "sac": 2500}[algorithm]
    result = run(toy, tmp_path, algorithm, steps, env_args={"obs_mode": obs_mode})
    env = gym.make_vec(toy, 50, obs_mode=obs_mode)
    policy = load_policy(tmp_path, env)
    assert evaluate(policy, env, 900_000).summary().items() <= result["best"].items()
    assert evaluate(policy, env, 850_000).success_rate >= 0.9
    assert evaluate(lambda _: np.zeros((50, 2)), env, 850_000).success_rate < 0.1

    single = gym.make(toy, obs_mode=obs_mode)
    action = load_policy(str(tmp_path), single)(single.reset(seed=4)[0])
    assert single.action_space.contains(action)
    assert action == pytest.approx(policy(env.reset(seed=4)[0])[0], abs=1e-5)
    tags = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Tags()["scalars"]
    assert {"rollout/reward_approach", "rollout/success_rate", "eval/success_rate"} <= set(tags)


@pytest.mark.parametrize("algorithm", ["ppo", "sac"])
def test_a_seed_gives_the_same_bytes(toy, tmp_path, algorithm):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        run(toy, tmp_path / name, algorithm, seed=seed)
    a, b, c = ((tmp_path / name / "policy.safetensors").read_bytes() for name in "abc")
    assert a == b != c


@pytest.mark.parametrize("algorithm", ["ppo", "sac"])
def test_resuming_restores_everything_learnt(toy, tmp_path, algorithm):
    first = run(toy, tmp_path, algorithm)
    saved = load_state(tmp_path)["learner"]
    recipe = recipe_for(toy, algorithm, "state", HYPER[algorithm])
    learner = Learner(make_vec_env(toy, 16), recipe, 5, "cpu")
    learner.restore(load_state(tmp_path)["learner"])
    state = learner.state()
    for name, part in saved["parameters"].items():
        torch.testing.assert_close(*(p.get("state", p) for p in (state["parameters"][name], part)))
    env = gym.make_vec(toy, 3)
    observation, _ = env.reset(seed=0)
    assert (learner.policy()(observation) == load_policy(tmp_path, env)(observation)).all()
    if algorithm == "sac":
        assert (state["entropy"], state["replay"].size()) == (saved["entropy"], 512 // 16)

    second = run(toy, tmp_path, algorithm, 1024)
    points = json.loads((tmp_path / "curve.json").read_text())["points"]
    assert [point["steps"] for point in points] == [512, 1024]
    assert second["cpu_seconds"] > first["cpu_seconds"]
    assert run(toy, tmp_path, algorithm, 1024)["best"] == second["best"]


def test_budgets(toy, tmp_path):
    result = run(toy, tmp_path / "a", steps=1e6, stop_at=0.9)
    assert (result["stopped_by"], result["steps"] < 20_000) == ("success", True)
    assert run(toy, tmp_path / "b", steps=None, minutes=0.002)["stopped_by"] == "minutes"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"seed": 1}, "seed is 0, not 1"),
        ({"algorithm": "sac"}, "algorithm is ppo, not sac"),
        ({"hyper": {"gamma": 0.5}}, "gamma is 0.96, not 0.5"),
        ({"env_args": {"speed": 0.1}}, "speed is None, not 0.1"),
    ],
)
def test_another_run_is_never_overwritten(toy, tmp_path, changes, words):
    run(toy, tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=words):
        run(toy, tmp_path, steps=1024, **changes)
    assert contents(tmp_path) == before


def test_a_folder_in_other_use_is_refused(toy, tmp_path):
    with claimed(tmp_path / "busy", {}), pytest.raises(InputError, match="another process"):
        run(toy, tmp_path / "busy")
    with pytest.raises(InputError, match="something other than a run"):
        run(toy, tmp_path)
    run(toy, tmp_path / "shared")
    (tmp_path / "shared/resume.pt").write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        run(toy, tmp_path / "shared")
    (tmp_path / "shared/resume.pt").unlink()
    with pytest.raises(InputError, match="to resume from"):
        run(toy, tmp_path / "shared")


def test_a_policy_needs_two_files_and_no_pickle(toy, tmp_path, monkeypatch):
    run(toy, tmp_path / "run")
    for name in "policy.json", "policy.safetensors":
        shutil.copy(tmp_path / "run" / name, tmp_path)
    for module, name in (pickle, "loads"), (pickle, "load"), (torch, "load"):
        monkeypatch.delattr(module, name)
    env, numbers = gym.make(toy), torch.get_rng_state()
    load_policy(tmp_path, env)
    assert torch.equal(numbers, torch.get_rng_state())
    load_policy(tmp_path, make_vec_env(toy, 2))

    with pytest.raises(InputError, match=r"action names .*\['x', 'y'\].*\['y', 'x'\]"):
        load_policy(tmp_path, gym.make(toy, control="yx"))
    with pytest.raises(InputError, match=r"observation .*\(2,\).*goal.*obs_mode='state'"):
        load_policy(tmp_path, gym.make(toy, obs_mode="sensors"))
    (tmp_path / "policy.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="damaged"):
        load_policy(tmp_path, env)
    (tmp_path / "policy.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="version 2"):
        load_policy(tmp_path, env)
    with pytest.raises(InputError, match="folder of a training run"):
        load_policy(tmp_path / "missing", env)


@pytest.mark.parametrize(
    ("algorithm", "obs_mode"), [("ppo", "state"), ("ppo", "rgb"), ("sac", "rgbd")]
)
def test_the_simulators_observations_train_and_load(tmp_path, algorithm, obs_mode):
    arguments = {"obs_mode": obs_mode, "image_size": (16, 24), "max_episode_steps": 5}
    hyper = {"num_envs": 2, "evaluation_episodes": 2, "batch_size": 8}
    hyper |= {"ppo": {"n_steps": 8}, "sac": {"learning_starts": 24}}[algorithm]
    result = train(
        "ROVGrasp", tmp_path, algorithm=algorithm, steps=16, env_args=arguments, hyper=hyper
    )
    env = gym.make_vec(result["env"], 2, **arguments)
    again = evaluate(load_policy(tmp_path, env), env, 900_000)
    assert again.summary().items() <= result["best"].items()
    single = gym.make(result["env"], **arguments)
    assert single.action_space.contains(load_policy(tmp_path, single)(single.reset(seed=0)[0]))


def test_the_extractor_reads_every_key():
    env = make_vec_env("ROVGrasp", 1, obs_mode="rgbd", image_size=16)
    model = PPO("MultiInputPolicy", env, policy_kwargs={"features_extractor_class": Extractor})
    observation = env.reset()
    action = model.predict(observation, deterministic=True)[0]
    for key, value in observation.items():
        changed = model.predict(observation | {key: value + 1}, deterministic=True)[0]
        assert (changed != action).any(), key


def test_every_tuned_recipe_is_valid_and_of_a_registered_task():
    for env_id in TUNED:
        assert env_id in gym.registry
        for algorithm in "ppo", "sac":
            recipe_for(env_id, algorithm, "state", {})


def test_agents_and_the_command_line_import_no_torch():
    code = "import sys, uwsim.agents.evaluation, uwsim.cli.main; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_sticks_carry_over_to_another_vehicle_but_thrusters_do_not():
    def interface(vehicle, control):
        env = gym.make("uwsim/ROVHover-v0", obs_mode="state", vehicle=vehicle, control=control)
        return interface_of(env)

    assert interface("fifish", "sticks") == interface("bluerov2_heavy", "sticks")
    assert interface("fifish", "thrusters")["vehicle"] == "fifish"


def test_grasp_shaping_favours_the_expert_and_its_features_are_scaled():
    """It fails if the state's columns move."""
    env = gym.make_vec("uwsim/ROVGrasp-v0", 4, obs_mode="state")
    expert, (state, _) = load_policy("expert", env), env.reset(seed=0)
    total, is_running = np.zeros(4), np.ones(4, bool)
    while is_running.any():
        before, (state, _, terminated, truncated, _) = state, env.step(expert(state))
        total += is_running * grasp_aids.shaping(before, state, 0.1)
        is_running &= ~(terminated | truncated)
        assert np.abs(grasp_aids.features(state)).max() < 6
    # For nearness, for holding, and for 0.3 m of retreat.
    assert (total > 3 + 2 + 1.5).all()


def test_a_run_keeps_its_recipe_when_the_defaults_change(toy, tmp_path, monkeypatch):
    run(toy, tmp_path)
    monkeypatch.setitem(TUNED, toy, {"gamma": 0.5})
    assert run(toy, tmp_path, steps=1024)["steps"] == 1024
    with pytest.raises(InputError, match=r"gamma is 0\.96, not 0\.5"):
        run(toy, tmp_path, hyper={"gamma": 0.5})


def test_sac_resumes_without_storing_its_pictures(tmp_path):
    arguments = {"obs_mode": "rgb", "image_size": 16, "max_episode_steps": 5}
    hyper = {"num_envs": 2, "evaluation_episodes": 2, "batch_size": 8, "learning_starts": 24}
    for steps in 32, 64:
        result = train(
            "ROVHover", tmp_path, algorithm="sac", steps=steps, env_args=arguments, hyper=hyper
        )
        assert result["steps"] == steps
        assert "replay" not in load_state(tmp_path)["learner"]


def test_every_kind_of_vector_env_tells_what_its_actions_mean():
    env_id, arguments = "uwsim/ROVHover-v0", {"obs_mode": "state", "control": "thrusters"}
    single = interface_of(gym.make(env_id, **arguments))
    assert (single["vehicle"], len(single["action names"])) == ("bluerov2_heavy", 8)
    for envs in (
        gym.make_vec(env_id, 2, **arguments),
        gym.make_vec(env_id, 2, "sync", **arguments),
        VecNormalize(make_vec_env(env_id, 2, **arguments)),
        DummyVecEnv([lambda: gym.make(env_id, **arguments)]),
    ):
        assert interface_of(envs) == single
