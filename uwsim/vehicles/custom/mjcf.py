"""A vehicle's hull from an MJCF file."""

import re
from pathlib import Path

import mujoco
import numpy as np

from uwsim.errors import InputError
from uwsim.physics.geoms import solid_geoms
from uwsim.render.model.bodies import body_surface
from uwsim.render.model.shapes import geom_shape
from uwsim.scene.shapes import placed
from uwsim.vehicles.custom.hull import Hull, Primitive

_GEOM = mujoco.mjtGeom
_SECOND_GROUP = re.compile(rb"(?ms)\A(?>.*?^f\s)(?>.*?^[og]\s).*?^f\s")


def hull_from_mjcf(path: Path) -> Hull:
    """Its one top-level body and the bodies fixed to it, in that body's frame."""
    model = _compile(path)
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    kinds = model.geom_type
    is_solid = (kinds != _GEOM.mjGEOM_PLANE.value) & (kinds != _GEOM.mjGEOM_HFIELD.value)
    geoms = np.flatnonzero((model.geom_bodyid == 1) & is_solid)
    if not len(geoms):
        raise InputError(f"{path} has no geoms in its body; give it a shape")

    rotations = data.geom_xmat.reshape(-1, 3, 3)
    pieces, primitives = [], []
    for geom in solid_geoms(model, 1):
        kind, pose = _GEOM(kinds[geom]), (data.geom_xpos[geom].copy(), rotations[geom].copy())
        points = placed(geom_shape(model, geom), *pose).vertices
        if kind in (_GEOM.mjGEOM_MESH, _GEOM.mjGEOM_SDF):
            pieces.append(np.unique(points, axis=0))
        else:
            primitives.append(Primitive(kind, model.geom_size[geom].copy(), *pose, points))
    axes, mass = data.ximat[1].reshape(3, 3), float(model.body_mass[1])
    if mass == 0:
        raise InputError(f"{path} has no mass in its body; give it an <inertial> or dense geoms")
    return Hull(
        surface=body_surface(model, geoms),
        mass=mass,
        center_of_mass=data.xipos[1].copy(),
        gyration=axes * model.body_inertia[1] @ axes.T / mass,
        up="z",
        pieces=pieces,
        primitives=primitives,
        sites={
            model.site(site).name: (data.site_xpos[site].copy(), data.site_xmat[site, 2::3].copy())
            for site in np.flatnonzero(model.site_bodyid == 1)
            if model.site(site).name
        },
    )


def _compile(path: Path) -> mujoco.MjModel:
    """A model whose only body is the vehicle, free and at the origin."""
    if path.suffix != ".xml":
        raise InputError(f"{path} must be MJCF, with a name that ends in .xml")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        root = _rigid_root(spec, path)
        # Whatever names a body would keep it from being fused with its parent.
        for element in [*spec.actuators, *spec.sensors, *spec.excludes, *spec.keys]:
            spec.delete(element)
        spec.compiler.fusestatic = True
        root.pos, root.quat, root.alt.type = np.zeros(3), np.eye(4)[0], mujoco.mjtOrientation(0)
        root.set_frame(spec.worldbody.add_frame())
        for joint in root.joints or [root.add_freejoint()]:
            joint.align = False
        model = spec.compile()
        _check_whole(spec, path)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    if model.nbody > 2:
        name = model.body(2).name
        raise InputError(f"{path}: body {name!r} cannot be fused to the hull; drop what names it")
    return model


def _rigid_root(spec: mujoco.MjSpec, path: Path) -> mujoco.MjsBody:
    roots = spec.worldbody.bodies
    if len(roots) != 1:
        raise InputError(
            f"{path} has {len(roots)} bodies in its worldbody; keep one, which is the vehicle"
        )
    for joint in spec.joints:
        if joint.type != mujoco.mjtJoint.mjJNT_FREE:
            raise InputError(
                f"{path} has a joint {joint.name!r} in body {joint.parent.name!r}, but a vehicle "
                "is one rigid body; remove every joint but its free joint"
            )
    return roots[0]


def _check_whole(spec: mujoco.MjSpec, path: Path) -> None:
    """Of an OBJ file, MuJoCo reads the first object or group alone, without a word."""
    for mesh in spec.meshes:
        file = path.parent / spec.compiler.meshdir / mesh.file
        if file.suffix.lower() == ".obj" and _SECOND_GROUP.search(file.read_bytes()):
            raise InputError(
                f"{file} has several objects or groups, and MuJoCo reads only the first; "
                "export it as one, or as STL, or give it as the vehicle's mesh"
            )
