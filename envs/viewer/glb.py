"""Surfaces as the GLB files that browsers draw."""

import functools

import numpy as np
import trimesh
from PIL import Image

from uwsim.scene.surface import Surface
from uwsim.srgb import to_linear


@functools.lru_cache(maxsize=64)
def glb_of(surface: Surface, glows: bool = False) -> bytes:
    """Cached, because episodes share objects and a tether repeats one piece."""
    colors = to_linear(np.broadcast_to(surface.colors, surface.vertices.shape))
    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=None if surface.texture is None else Image.fromarray(surface.texture),
        emissiveFactor=0.5 * glows * colors.mean(axis=0),
        metallicFactor=0.0,
        roughnessFactor=float(np.clip(1 - 1.5 * surface.specular, 0.35, 1)),
        doubleSided=surface.two_sided,
    )
    # trimesh counts v from the bottom of the image.
    uv = None if surface.uv is None else (0, 1) + surface.uv * (1, -1)
    visual = trimesh.visual.TextureVisuals(uv=uv, material=material)
    opaque = np.c_[colors, np.ones(len(colors))]
    visual.vertex_attributes["color"] = (255 * opaque).round().astype(np.uint8)
    mesh = trimesh.Trimesh(
        surface.vertices,
        surface.faces,
        vertex_normals=surface.normals,
        visual=visual,
        process=False,
    )
    return trimesh.exchange.gltf.export_glb(trimesh.Scene(mesh), include_normals=True)
