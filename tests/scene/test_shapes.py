import numpy as np
import pytest

from uwsim.scene import shapes
from uwsim.scene.mass import mass_properties
from uwsim.scene.objects import OBJECT_NAMES, make_object
from uwsim.scene.pool import make_pool
from uwsim.scene.seabed import make_seabed
from uwsim.vehicles.fifish_look import fifish_surfaces

GREY = (0.5, 0.5, 0.5)
SOLIDS = {
    "rod": (shapes.rod((1, 2, 3), (1, -1, 7), 0.5, GREY, 64), np.pi * 0.25 * 5),
    "ellipsoid": (shapes.blob((1, 0, 0), (1, 2, 3), GREY, 64), 4 / 3 * np.pi * 6),
    "cone": (shapes.lathe([(0, 0), (2, 0), (0, 3)], 64), np.pi * 4),
    "tube": (shapes.sweep([(0, 0, 0), (1, 0, 0), (2, 0, 0)], (0.2, 0.1), GREY, 64), np.pi * 0.04),
}
BUILT = {
    "fifish": lambda: fifish_surfaces().values(),
    "pool": lambda: make_pool().surfaces,
    "seabed": lambda: make_seabed().surfaces,
    **{name: lambda name=name: [make_object(name).surface] for name in OBJECT_NAMES},
}


@pytest.mark.parametrize("name", SOLIDS)
def test_solids_and_their_mirror_images_enclose_their_volume(name):
    solid, volume = SOLIDS[name]
    for surface in (solid, shapes.mirrored(solid)):
        enclosed = mass_properties(surface.vertices, surface.faces).volume
        assert enclosed == pytest.approx(volume, rel=0.01)


def test_stretching_keeps_normals_square_to_the_surface():
    radii = np.array([1.0, 2.0, 3.0])
    ellipsoid = shapes.placed(shapes.blob((0, 0, 0), (1, 1, 1), GREY, 64), matrix=np.diag(radii))
    exact = shapes.unit(ellipsoid.vertices / radii**2)
    assert (ellipsoid.normals * exact).sum(axis=1).min() > 0.98


def test_icosphere_is_closed_and_round():
    points, faces = shapes.icosphere(3)
    assert len(points) - len(faces) / 2 == 2  # Euler's formula.
    assert mass_properties(points, faces).volume == pytest.approx(4 / 3 * np.pi, rel=0.01)


def test_spline_passes_through_its_points():
    points = np.random.default_rng(0).normal(size=(5, 3))
    assert shapes.spline(points, 17)[::4] == pytest.approx(points)


@pytest.mark.parametrize("name", BUILT)
def test_built_in_surfaces_wind_the_way_their_normals_point(name):
    for surface in BUILT[name]():
        a, b, c = np.moveaxis(surface.vertices[surface.faces], 1, 0)
        areas = np.cross(b - a, c - a)
        agrees = (areas * surface.normals[surface.faces].sum(axis=1)).sum(axis=1) > 0
        assert np.average(agrees, weights=np.linalg.norm(areas, axis=1)) > 0.995
        assert np.linalg.norm(surface.normals[surface.faces], axis=2) == pytest.approx(1)
        assert 0 <= surface.colors.min() <= surface.colors.max() <= 1
        assert surface.texture is None or surface.uv.shape == (len(surface.vertices), 2)
