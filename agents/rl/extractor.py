"""The first layers of a policy whose observation is a Dict."""

import gymnasium as gym
import torch
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from uwsim.agents.rl.spaces import picture_keys, vector_keys

_GRID = 7  # The last feature map is pooled to at most this on a side.
_CAMERA_FEATURES = 128


class Extractor(BaseFeaturesExtractor):
    """A small CNN for each camera, whose colour, depth and mask are its channels, beside the
    other readings. Pictures belong together if their keys agree up to the last underscore.
    """

    def __init__(self, observation_space: gym.spaces.Dict) -> None:
        cameras: dict[str, list[str]] = {}
        for key in picture_keys(observation_space):
            cameras.setdefault(key.rpartition("_")[0] or key, []).append(key)
        vectors = vector_keys(observation_space)
        size = sum(gym.spaces.flatdim(observation_space[key]) for key in vectors)
        super().__init__(observation_space, size + _CAMERA_FEATURES * len(cameras))
        self._cameras, self._vectors, self._spaces = cameras, vectors, observation_space.spaces
        blank = {key: torch.zeros(1, *(space.shape or ())) for key, space in self._spaces.items()}
        self.encoders = nn.ModuleList(
            _encoder(self._stacked(blank, keys)) for keys in cameras.values()
        )

    def forward(self, observation: dict[str, torch.Tensor]) -> torch.Tensor:
        seen = [
            encoder(self._stacked(observation, keys))
            for encoder, keys in zip(self.encoders, self._cameras.values(), strict=True)
        ]
        return torch.cat([*seen, *(observation[key].flatten(1) for key in self._vectors)], 1)

    def _stacked(self, observation: dict[str, torch.Tensor], keys: list[str]) -> torch.Tensor:
        channels = []
        for key in keys:
            picture, space = observation[key], self._spaces[key]
            assert isinstance(space, gym.spaces.Box)
            if is_image_space(space):  # SB3 has scaled it, and put its channels first.
                channels.append(picture)
            elif space.dtype == "uint8":
                channels.append(picture[:, None] / float(space.high.max()))
            else:  # Depth, of which the nearest metre matters most.
                channels.append(1 / (1 + picture[:, None]))
        return torch.cat(channels, 1) - 0.5


def _encoder(example: torch.Tensor) -> nn.Sequential:
    layers = nn.Sequential(
        *(nn.Conv2d(example.shape[1], 16, 8, 4, 2), nn.ReLU()),
        *(nn.Conv2d(16, 32, 3, 2, 1), nn.ReLU()),
        *(nn.Conv2d(32, 32, 3, 2, 1), nn.ReLU()),
    )
    height, width = (min(side, _GRID) for side in layers(example).shape[2:])
    return layers.extend(
        nn.Sequential(
            nn.AdaptiveAvgPool2d((height, width)),
            nn.Flatten(),
            nn.Linear(32 * height * width, _CAMERA_FEATURES),
            nn.ReLU(),
        )
    )
