"""One scene in twelve waters, drawn as a single batch with no MuJoCo model.

python examples/water_types.py docs/media/water-types.jpg
"""

import sys

import cv2
import numpy as np

import uwsim
from uwsim.cameras.mount import camera_axes
from uwsim.cameras.sensor import ACTION_CAMERA
from uwsim.render.batch import BatchRenderer
from uwsim.render.library import Library
from uwsim.render.scenes import Scenes
from uwsim.scene.objects import VARIED_OBJECT_NAMES, make_object
from uwsim.scene.seabed import make_seabed
from uwsim.scene.shapes import rotation
from uwsim.water import JERLOV_TYPES

WIDTH, HEIGHT, CAMERA = 400, 300, np.array([0.5, 0.2, 0.32])


def main(path: str) -> None:
    seabed, objects = make_seabed(), [make_object(name) for name in VARIED_OBJECT_NAMES]
    surfaces = [*seabed.surfaces, *(mesh.surface for mesh in objects)]
    names = [*JERLOV_TYPES, "1C at night, with a lamp", "air"]
    library, scenes = Library(), Scenes(len(names), len(surfaces), lamps=1)
    scenes.instances["surface"] = [library.add(surface) for surface in surfaces]
    scenes.instances["casts_shadow"][:, : len(seabed.ground)] = False
    for index, mesh in enumerate(objects):
        instance = scenes.instances[:, len(seabed.surfaces) + index]
        spot = 1.0 + 0.17 * index, 0.2 + 0.2 * (-1) ** index, mesh.extents[2] / 2
        instance["position"], instance["rotation"] = spot, rotation("z", 2.0 + index)

    for index, name in enumerate(names):
        daylight = uwsim.Daylight(sun=0, sky=0.004) if "night" in name else uwsim.Daylight()
        scenes.set_water(index, uwsim.Water.preset(name.split()[0]), daylight)
    axes = camera_axes(heading=0, tilt=0.12)
    scenes.lamps[-2, 0] = np.add(CAMERA, (0, 0.15, 0.1)), axes[:, 2], 0.3, 0.6

    camera = BatchRenderer(library, uwsim.Lens.from_fov(WIDTH, HEIGHT, 1.3), ACTION_CAMERA)
    poses = np.tile(CAMERA, (len(names), 1)), np.tile(axes, (len(names), 1, 1))
    pictures = camera.render(scenes, *poses).rgb
    for picture, name in zip(pictures, names, strict=True):
        cv2.putText(
            picture, name, (8, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3, 1, cv2.LINE_AA
        )
    sheet = np.vstack([np.hstack(row) for row in pictures.reshape(3, 4, HEIGHT, WIDTH, 3)])
    cv2.imwrite(path, sheet[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "water-types.jpg")
