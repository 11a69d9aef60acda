import json
import subprocess
import sys
from pathlib import Path

import pytest

from uwsim.agents.rl.learner import Learner
from uwsim.cli.main import main
from uwsim.cli.train_rl import parse_pairs

HYPER = ["--hyper", "num_envs=16", "action_hold=1", "learning_rate=5e-3", "net_arch=[32]"]
HYPER += ["batch_size=128", "evaluate_every=1024"]


def curve_steps(folder):
    return [point["steps"] for point in json.loads((folder / "curve.json").read_text())["points"]]


def test_train_then_evaluate(toy, tmp_path, capsys):
    command = ["train", "rl", toy, str(tmp_path), "--env-args", "obs_mode=sensors", *HYPER]
    assert main([*command, "--steps", "512", "--stop-at", "1"]) == 1
    assert "uwsim evaluate" in capsys.readouterr().out
    assert main([*command, "--steps", "6e3", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["steps"] == 6144
    assert "Resuming" in printed.err
    assert "min left" in printed.err

    command = ["evaluate", toy, str(tmp_path), "--seed", "850000", "--json"]
    assert main(command) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["episodes"] == 100
    assert 0.8 < result["interval"][0] < result["success_rate"]
    assert main([*command, "--env-args", "speed=0"]) == 0
    assert json.loads(capsys.readouterr().out)["success_rate"] < 0.1


def test_the_expert_can_be_evaluated(capsys):
    assert main(["evaluate", "ROVGrasp", "expert", "--episodes", "2", "--seed", "0"]) == 0
    assert "2 of 2 episodes succeed" in capsys.readouterr().out


def test_ctrl_c_loses_nothing(toy, tmp_path, monkeypatch, capsys):
    def interrupted(self, learn=Learner.learn_round):
        if self.steps == 1536:
            raise KeyboardInterrupt
        return learn(self)

    command = ["train", "rl", toy, str(tmp_path), "--steps", "2048", *HYPER]
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "learn_round", interrupted)
        assert main(command) == 130
    assert main(command) == 0
    assert "from 1,536 steps" in capsys.readouterr().err
    assert curve_steps(tmp_path) == [1024, 2048]


def test_a_killed_run_resumes(toy, tmp_path):
    command = ["train", "rl", toy, str(tmp_path), *HYPER]
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "uwsim", *command],
        cwd=Path(__file__).parent.parent,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        first = process.stderr.readline()
        process.kill()
    assert "1,024 steps" in first
    (tmp_path / f".{'0' * 32}.pt").write_text("half a checkpoint")
    steps = curve_steps(tmp_path)[-1] + 2048
    assert main([*command, "--steps", str(steps)]) == 0
    assert curve_steps(tmp_path) == list(range(1024, steps + 1, 1024))
    assert not list(tmp_path.glob(".*.pt"))


def test_an_edited_site_file_is_another_run(tmp_path, capsys):
    site = tmp_path / "lab.yaml"
    command = [
        "train",
        "rl",
        "ROVGrasp",
        str(tmp_path / "run"),
        "--site",
        str(site),
        "--steps",
        "1",
    ]
    command += ["--env-args", "max_episode_steps=2", "--hyper", "num_envs=2", "n_steps=2"]
    command += ["batch_size=4", "evaluation_episodes=1"]
    for water, status in ("pool", 0), ("3C", 2):
        site.write_text(f"water: {water}")
        assert main(command) == status
    assert "site file" in capsys.readouterr().err


def test_pairs():
    words = "a=3e-4", "b=3C", "c.d=false", "c.e=[rock,duck]", "f=x=y"
    expected = {"a": 3e-4, "b": "3C", "c": {"d": False, "e": ["rock", "duck"]}, "f": "x=y"}
    assert parse_pairs("--hyper", words) == expected


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--hyper", "learning_rat=1"], "did you mean 'learning_rate'"),
        (["--hyper", "tau=0.1"], "unknown ppo key"),
        (["--hyper", "gamma=2"], "between 0 and 1"),
        (["--hyper", "num_envs=0"], "num_envs"),
        (["--hyper", "net_arch=wide"], "net_arch"),
        (["--hyper", "gamma"], "KEY=VALUE"),
        (["--hyper", "gamma=[1"], "cannot read"),
        (["--hyper", "gamma=1", "gamma=0"], "twice"),
        (["--hyper", "aids=grasp", "--env-args", "obs_mode=rgb"], "do not fit"),
        (["--env-args", "watr=3C"], "did you mean 'water'"),
        (["--env-args", "num_envs=3"], "hyperparameter"),
        (["--env-args", "max_episode_steps=-1"], "max_episode_steps"),
        (["--site", "missing.yaml"], "missing.yaml"),
        (["--steps", "0"], "steps"),
        (["--minutes", "nan"], "minutes"),
        (["--stop-at", "90"], "between 0 and 1"),
        (["--seed", "-1"], "seed"),
        (["--device", "abacus"], "abacus"),
    ],
)
def test_a_mistake_gives_one_line_and_leaves_no_folder(arguments, words, tmp_path, capsys):
    assert main(["train", "rl", "ROVGrasp", str(tmp_path / "run"), *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert not list(tmp_path.iterdir())
