"""uwsim's scenes as plain MuJoCo models, so that two renderers can draw the very same triangles."""

import mujoco
import numpy as np

from uwsim.scene.objects import VARIED_OBJECT_NAMES, make_object
from uwsim.scene.place import Place
from uwsim.scene.shapes import rotation
from uwsim.scene.surface import Surface
from uwsim.vehicles import fifish
from uwsim.vehicles.fifish_look import fifish_surfaces

CONTACT_GROUP = 3  # Not drawn by either renderer.


def add_surface(spec: mujoco.MjSpec, body: mujoco.MjsBody, surface: Surface) -> None:
    """Add a geom that is only drawn. MuJoCo has no vertex colours, so it takes their mean."""
    name = f"surface{len(spec.meshes)}"
    mesh = spec.add_mesh(
        name=name,
        uservert=surface.vertices.ravel(),
        userface=surface.faces.ravel(),
        usernormal=surface.normals.ravel(),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )
    color = np.reshape(surface.colors, (-1, 3)).mean(axis=0)
    material = spec.add_material(name=name, rgba=[*color, 1], specular=surface.specular)
    if surface.texture is not None and surface.uv is not None:
        height, width, _ = surface.texture.shape
        flat = mujoco.mjtTexture.mjTEXTURE_2D
        texture = spec.add_texture(name=name, type=flat, width=width, height=height, nchannel=3)
        texture.data = surface.texture.tobytes()
        mesh.usertexcoord = surface.uv.ravel()
        material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    kind = mujoco.mjtGeom.mjGEOM_MESH
    body.add_geom(type=kind, meshname=name, material=name, contype=0, conaffinity=0, density=0)


def add_looks(spec: mujoco.MjSpec, place: Place, bodies: dict[str, Surface]) -> None:
    """Hide the contact geoms, and add what is drawn: surfaces, the ROV's cameras and a sun."""
    for geom in spec.geoms:
        geom.group = CONTACT_GROUP
    for site in spec.sites:
        site.group = CONTACT_GROUP
    for surface in place.surfaces:
        add_surface(spec, spec.worldbody, surface)
    for name, surface in (fifish_surfaces() | bodies).items():
        add_surface(spec, spec.body(name), surface)
    for name, mount in fifish.CAMERAS.items():
        right, down, _ = mount.camera_to_body.T
        top_ray = mount.lens.rays(np.array([mount.lens.cx, -0.5]))
        fovy = 2 * np.degrees(np.arccos(top_ray[2]))
        spec.body(fifish.BODY).add_camera(
            name=name, pos=mount.position, xyaxes=[*right, *-down], fovy=fovy
        )
    sun = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    spec.worldbody.add_light(type=sun, pos=[0, 0, 3], dir=[0.24, -0.29, -0.93], castshadow=True)
    spec.stat.extent, spec.visual.map.znear = 4.0, 0.002
    spec.visual.quality.shadowsize, spec.visual.quality.offsamples = 1024, 0


def scene_model(place: Place, seed: int = 0) -> mujoco.MjModel:
    """The ROV and nine objects. Its cameras are "front", "top" and "overview", which sees all."""
    spec, random = mujoco.MjSpec(), np.random.default_rng(seed)
    rov = fifish.add_fifish(spec)
    rov.pos = (-0.6, 0, 0.35)
    mujoco.mju_mat2Quat(rov.quat, rotation("y", fifish.FLIGHT_PITCH).ravel())
    surfaces = {}
    for index, kind in enumerate((VARIED_OBJECT_NAMES * 2)[:9]):
        mesh, name = make_object(kind, seed + index), f"object{index}"
        x, y = random.uniform(-0.08, 0.08, 2) + np.array(
            [0.2 + 0.35 * (index // 3), 0.3 * (index % 3 - 1)]
        )
        turn = random.uniform(0, 360)
        body = spec.worldbody.add_body(
            name=name, pos=[x, y, mesh.extents[2] / 2], euler=[0, 0, turn]
        )
        body.mocap, surfaces[name] = True, mesh.surface
    add_looks(spec, place, surfaces)
    forward = rotation("z", np.radians(30)) @ rotation("y", np.radians(17))
    xyaxes = [*-forward[:, 1], *forward[:, 2]]
    spec.worldbody.add_camera(name="overview", pos=[-1.4, -0.75, 0.7], xyaxes=xyaxes, fovy=60)
    return spec.compile()
