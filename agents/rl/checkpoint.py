"""A trained policy, and its two files. Neither can hold code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import safetensors
import safetensors.torch
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecTransposeImage

from uwsim.agents.rl.aids import AIDS
from uwsim.agents.rl.extractor import Extractor
from uwsim.agents.rl.spaces import first_difference, interface_of, single_spaces
from uwsim.errors import InputError
from uwsim.io.atomic import atomic_path

FORMAT_VERSION = 1
CARD, WEIGHTS = "policy.json", "policy.safetensors"
CLIP = 10.0  # Of a normalised observation.
_WHOLE = ""  # The key of an observation that is not a Dict.

Statistics = Mapping[str, tuple[np.ndarray, np.ndarray]]  # Mean and deviation, by key.


class TrainedPolicy:
    """The mean action of a network, for a single or a vector env. It has no memory."""

    def __init__(self, network: BasePolicy, aids: str, statistics: Statistics) -> None:
        self.network, self._aids, self._statistics = network, AIDS.get(aids), statistics

    def reset(self, mask: np.ndarray | None = None) -> None:
        pass

    def __call__(self, observation: Any) -> np.ndarray:
        if self._aids:
            features = self._aids.features(np.atleast_2d(observation))
            observation = features.reshape(*np.shape(observation)[:-1], -1)
        parts = dict(observation) if isinstance(observation, Mapping) else {_WHOLE: observation}
        for key, (mean, deviation) in self._statistics.items():
            parts[key] = ((parts[key] - mean) / deviation).clip(-CLIP, CLIP).astype(np.float32)
        return self.network.predict(parts.get(_WHOLE, parts), deterministic=True)[0]

    def save(self, folder: Path) -> None:
        """The statistics share the weights' file, so that the two cannot be out of step."""
        tensors = {
            f"network/{name}": tensor.cpu().clone(memory_format=torch.contiguous_format)
            for name, tensor in self.network.state_dict().items()
        }
        for key, (mean, deviation) in self._statistics.items():
            tensors[f"normalize/{key}"] = torch.from_numpy(np.stack([mean, deviation]))
        with atomic_path(folder / WEIGHTS) as partial:
            partial.write_bytes(safetensors.torch.save(tensors))


def statistics_of(running: Any) -> Statistics:
    """From the `obs_rms` of a `VecNormalize`."""
    parts = running if isinstance(running, dict) else {_WHOLE: running}
    return {key: (each.mean, np.sqrt(each.var + 1e-8)) for key, each in parts.items()}


def network_arguments(
    algorithm: str, space: gym.Space[Any], net_arch: Any
) -> tuple[str, dict[str, Any]]:
    """SB3's name of the policy class, and the arguments that fix its shape."""
    activation = {"ppo": torch.nn.ELU, "sac": torch.nn.ReLU}[algorithm]
    arguments = {"net_arch": list(net_arch), "activation_fn": activation}
    if isinstance(space, gym.spaces.Dict):
        return "MultiInputPolicy", arguments | {"features_extractor_class": Extractor}
    return "MlpPolicy", arguments


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        version = content["version"]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged, or was not written by uwsim") from None
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has version {version}, but this uwsim reads {FORMAT_VERSION}")
    return content


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with atomic_path(path) as partial:
        partial.write_text(json.dumps({"version": FORMAT_VERSION, **content}, indent=1), "utf-8")


def load_checkpoint(folder: Path, env: Any) -> TrainedPolicy:
    card = read_json(folder / CARD)
    if not (folder / WEIGHTS).exists():
        raise InputError(f"{folder} has no {WEIGHTS}; a run writes it at its first evaluation")
    try:
        if difference := first_difference(card["interface"], interface_of(env)):
            arguments = ", ".join(f"{key}={value!r}" for key, value in card["env_args"].items())
            raise InputError(
                "the policy's {} is {}, but this env's is {}".format(*difference)
                + f"; {folder} was trained on {card['env']} with {arguments}"
            )
        return _built(card, safetensors.torch.load((folder / WEIGHTS).read_bytes()), env)
    except InputError:
        raise
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"the policy in {folder} is damaged: {cause}") from None


def _built(card: dict[str, Any], tensors: dict[str, torch.Tensor], env: Any) -> TrainedPolicy:
    space, actions = single_spaces(env)
    aids = card["recipe"]["aids"]
    if aids != "none":
        space = AIDS[aids].space(space)
    if isinstance(space, gym.spaces.Dict):
        space = gym.spaces.Dict({key: _channels_first(part) for key, part in space.items()})
    name, arguments = network_arguments(card["algorithm"], space, card["recipe"]["net_arch"])
    algorithm: Any = {"ppo": PPO, "sac": SAC}[card["algorithm"]]
    with torch.random.fork_rng([]):  # Drawing weights must not disturb the caller's numbers.
        network = algorithm.policy_aliases[name](space, actions, lambda _: 0.0, **arguments)
    groups: dict[str, dict[str, Any]] = {"network": {}, "normalize": {}}
    for path, tensor in tensors.items():
        group, _, key = path.partition("/")
        groups[group][key] = tensor
    network.load_state_dict(groups["network"])
    statistics = {key: tuple(pair.numpy()) for key, pair in groups["normalize"].items()}
    return TrainedPolicy(network, aids, statistics)


def _channels_first(space: Any) -> Any:
    return VecTransposeImage.transpose_space(space) if is_image_space(space) else space
