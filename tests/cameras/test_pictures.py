"""Cropping a picture as the simulator crops its lens."""

import gymnasium as gym
import numpy as np
import pytest

from uwsim import Lens
from uwsim.cameras.pictures import cropped_to


@pytest.mark.parametrize(
    ("full", "size"),
    [
        ((480, 640), (112, 112)),
        ((1080, 1920), (112, 112)),
        ((481, 853), (97, 131)),
        ((640, 361), (90, 160)),
        ((481, 640), (481, 333)),
        ((61, 80), (223, 150)),
    ],
)
def test_a_point_lands_where_the_cropped_lens_projects_it(full, size):
    random = np.random.default_rng(0)
    lens = Lens(*full[::-1], 500, 510, full[1] / 2 + 7.3, full[0] / 2 - 4.1, (-0.1, 0.02, 0, 0))
    cropped = lens.cropped_to(*size[::-1])
    spread = 2.5 * max(lens.fx / cropped.fx, 1)
    rows, columns = np.ogrid[: full[0], : full[1]]
    for pixel in random.uniform(0.2, 0.8, (4, 2)) * size[::-1]:
        u, v = lens.project(cropped.rays(pixel))
        spot = np.exp(-((columns - u) ** 2 + (rows - v) ** 2) / (2 * spread**2))
        picture = cropped_to(np.dstack([(250 * spot).round().astype(np.uint8)] * 3), size)
        assert picture.shape == (*size, 3)
        weights = picture[..., 0] / picture[..., 0].sum()
        found = weights.sum(0) @ np.arange(size[1]), weights.sum(1) @ np.arange(size[0])
        assert found == pytest.approx(pixel, abs=0.05)


def test_a_picture_of_the_right_size_is_unchanged():
    picture = np.random.default_rng(0).integers(0, 256, (31, 45, 3), np.uint8)
    assert np.array_equal(cropped_to(picture, (31, 45)), picture)


def test_a_full_size_render_once_cropped_is_the_envs_own_picture():
    def first_pictures(**settings):
        with gym.make("uwsim/ROVGrasp-v0", randomize=False, **settings) as env:
            return env.reset(seed=3)[0], env.unwrapped.task.site.vehicle.cameras

    direct, mounts = first_pictures(image_size=112)
    for name in ("front", "top"):
        lens = mounts[name].lens
        full = first_pictures(image_size=(lens.height, lens.width))[0][f"{name}_rgb"]
        cropped, own = cropped_to(full, (112, 112)).astype(float), direct[f"{name}_rgb"]
        shifted = [np.roll(cropped, step, axis) for step in (-1, 1) for axis in (0, 1)]
        error = abs(cropped - own).mean()
        assert error < 5  # Of 255. Each render has its own noise and aliasing.
        assert error < 0.7 * min(abs(each - own).mean() for each in shifted)
