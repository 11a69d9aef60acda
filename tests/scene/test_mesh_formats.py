"""Each format, written as exporters write it, gives the same 40 x 20 x 10 mm block."""

import io
import itertools
import json
import re
import struct
import zipfile

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from uwsim import InputError, load_mesh
from uwsim.scene.cad.formats import part
from uwsim.scene.cad.formats.polygons import triangulate
from uwsim.scene.topology import area_vectors

# pycollada still uses np.matrix.
pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass")

SIDES = np.array([40.0, 20.0, 10.0])
POINTS = np.array(list(itertools.product((0, 1), repeat=3))) * SIDES
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
TRIANGLES = [triangle for a, b, c, d in QUADS for triangle in ((a, b, c), (a, c, d))]
RED, GREEN, BLUE = np.eye(3)


def block():
    return trimesh.Trimesh(POINTS, TRIANGLES)


def words(rows):
    return " ".join(f"{value:g}" for value in np.ravel(rows))


def png(top, bottom):
    buffer = io.BytesIO()
    pixels = np.repeat([[top] * 16, [bottom] * 16], 8, axis=0) * 255
    Image.fromarray(pixels.astype(np.uint8)).save(buffer, "png")
    return buffer.getvalue()


def obj(shift=0, polygons=QUADS):
    """Relative indices; the texture's v follows z."""
    lines = [f"v {x + shift} {y} {z}\nvt 0.5 {0.25 + z / 20}" for x, y, z in POINTS]
    lines += ["f " + " ".join(f"{k - 8}/{k - 8}" for k in polygon) for polygon in polygons]
    return "\n".join(lines) + "\n"


def ply(encoding="ascii", comment=""):
    """Quads and triangles mixed; red at the top and blue at the bottom."""
    polygons = QUADS[1:] + TRIANGLES[:2]
    properties = [f"float {name}" for name in "xyzst"] + ["uchar red", "uchar green", "uchar blue"]
    header = (
        f"ply\nformat {encoding} 1.0\ncomment {comment}\nelement vertex 8\n"
        + "".join(f"property {text}\n" for text in properties)
        + "element face 7\nproperty list uchar int vertex_indices\nend_header\n"
    )
    rows = [
        ("5f3B", (*p, 0.5, 0.25 + p[2] / 20, *((255, 0, 0) if p[2] else (0, 0, 255))))
        for p in POINTS
    ] + [(f"B{len(polygon)}i", (len(polygon), *polygon)) for polygon in polygons]
    if encoding == "ascii":
        return (header + "".join(words(row) + "\n" for _, row in rows)).encode()
    order = ">" if "big" in encoding else "<"
    return header.encode() + b"".join(struct.pack(order + kinds, *row) for kinds, row in rows)


def dae(up="Z_UP", diffuse="<color>0 1 0 1</color>"):
    def source(name, rows, axes):
        params = "".join(f'<param name="{axis}" type="float"/>' for axis in axes)
        return f"""<source id="{name}">
        <float_array id="{name}-a" count="{np.size(rows)}">{words(rows)}</float_array>
        <technique_common><accessor source="#{name}-a" count="8" stride="{len(axes)}">{params}
        </accessor></technique_common></source>"""

    return f"""<?xml version="1.0" encoding="utf-8"?>
    <COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
    <asset><unit name="millimeter" meter="0.001"/><up_axis>{up}</up_axis></asset>
    <library_images><image id="i"><init_from>my%20skin.png</init_from></image></library_images>
    <library_effects><effect id="e"><profile_COMMON>
    <newparam sid="f"><surface type="2D"><init_from>i</init_from></surface></newparam>
    <newparam sid="s"><sampler2D><source>f</source></sampler2D></newparam>
    <technique sid="c"><lambert><diffuse>{diffuse}</diffuse></lambert></technique>
    </profile_COMMON></effect></library_effects>
    <library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
    <library_geometries><geometry id="g"><mesh>
    {source("p", POINTS, "XYZ")}{source("t", [(0.5, 0.25 + z / 20) for z in POINTS[:, 2]], "ST")}
    <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
    <polylist material="m" count="6"><input semantic="VERTEX" source="#v" offset="0"/>
    <input semantic="TEXCOORD" source="#t" offset="0" set="0"/>
    <vcount>4 4 4 4 4 4</vcount><p>{words(QUADS)}</p></polylist>
    </mesh></geometry></library_geometries>
    <library_visual_scenes><visual_scene id="w"><node><scale>-1 1 1</scale>
    <instance_geometry url="#g"><bind_material><technique_common>
    <instance_material symbol="m" target="#m"/></technique_common></bind_material>
    </instance_geometry></node></visual_scene></library_visual_scenes>
    <scene><instance_visual_scene url="#w"/></scene></COLLADA>""".encode()


def threemf(unit="millimeter", items='<item objectid="3"/>'):
    """A green block, kept in a second model file as slicers do."""
    start = (
        f'<model unit="{unit}" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02" '
        'xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06"><resources>'
    )
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in POINTS)
    triangles = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in TRIANGLES)
    files = {
        "_rels/.rels": '<Relationships><Relationship Target="/3D/3dmodel.model" Type="'
        'http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>',
        "3D/3dmodel.model": f'{start}<object id="3"><components><component objectid="2" '
        f'p:path="/3D/Part.model"/></components></object></resources><build>{items}</build></model>',
        "3D/Part.model": f'{start}<basematerials id="1"><base displaycolor="#FF0000"/>'
        '<base displaycolor="#00FF00FF"/></basematerials><object id="2" pid="1" pindex="1"><mesh>'
        f"<vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh></object>"
        "</resources><build/></model>",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def step(inches=False):
    """A faceted solid."""
    entities = []

    def add(text):
        entities.append(f"#{len(entities) + 1}={text};")
        return f"#{len(entities)}"

    def triple(kind, values):
        return add(f"{kind}('',({','.join(f'{value:.6f}' for value in values)}))")

    points, faces = [triple("CARTESIAN_POINT", point) for point in POINTS], []
    for quad in QUADS:
        a, b, c, _ = POINTS[list(quad)]
        axes = [triple("DIRECTION", axis) for axis in (np.cross(b - a, c - a), b - a)]
        frame = add(f"AXIS2_PLACEMENT_3D('',{points[quad[0]]},{axes[0]},{axes[1]})")
        loop = add(f"POLY_LOOP('',({','.join(points[k] for k in quad)}))")
        bound, plane = add(f"FACE_OUTER_BOUND('',{loop},.T.)"), add(f"PLANE('',{frame})")
        faces.append(add(f"FACE_SURFACE('',({bound}),{plane},.T.)"))
    shell = add(f"CLOSED_SHELL('',({','.join(faces)}))")
    solid = add(f"FACETED_BREP('',{shell})")
    unit = add("(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))")
    if inches:
        measure = add(f"LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),{unit})")
        exponents = add("DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.)")
        unit = add(f"(CONVERSION_BASED_UNIT('INCH',{measure})LENGTH_UNIT()NAMED_UNIT({exponents}))")
    context = add(
        f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT(({unit}))"
        "REPRESENTATION_CONTEXT('',''))"
    )
    shape = add(f"FACETED_BREP_SHAPE_REPRESENTATION('',({solid}),{context})")
    field = add("APPLICATION_CONTEXT('design')")
    kind = add(f"PRODUCT_CONTEXT('',{field},'mechanical')")
    product = add(f"PRODUCT('block','block','',({kind}))")
    version = add(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
    stage = add(f"PRODUCT_DEFINITION_CONTEXT('part definition',{field},'design')")
    definition = add(f"PRODUCT_DEFINITION('','',{version},{stage})")
    outline = add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")
    add(f"SHAPE_DEFINITION_REPRESENTATION({outline},{shape})")
    header = (
        "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION((''),'2;1');\n"
        "FILE_NAME('','',(''),(''),'','','');\nFILE_SCHEMA(('AUTOMOTIVE_DESIGN'));\nENDSEC;\nDATA;"
    )
    return "\n".join([header, *entities, "ENDSEC;\nEND-ISO-10303-21;\n"]).encode()


def gltf_scene():
    """In metres with y up, and textured red above blue."""
    mesh = trimesh.Trimesh(POINTS[:, [0, 2, 1]] * (1e-3, 1e-3, -1e-3), TRIANGLES)
    mesh.visual = trimesh.visual.TextureVisuals(
        uv=[(0.5, 0.25 + z / 20) for z in POINTS[:, 2]],
        material=trimesh.visual.material.PBRMaterial(
            baseColorTexture=Image.open(io.BytesIO(png(RED, BLUE)))
        ),
    )
    return trimesh.Scene(mesh)


ASCII_STL = block().export(file_type="stl_ascii").encode()
BINARY_STL = block().export(file_type="stl")
UNITLESS = {
    "binary.stl": BINARY_STL,
    "solid header.STL": b"solid part".ljust(80) + BINARY_STL[80:],
    "ascii.stl": ASCII_STL,
    "pièce windows.stl": b"\xef\xbb\xbf" + ASCII_STL.upper().replace(b"\n", b"\r\n"),
    "latin-1.stl": ASCII_STL.replace(b"solid", b"solid vertex facet \xe9"),
    "commas.stl": ASCII_STL.replace(b".", b","),
    "plain.obj": obj().encode(),
    "mixed.obj": obj(polygons=QUADS[1:]).encode() + b"f 1//1 2//1 4//1 # half\nf 1 4 \\\n 3",
    "windows.obj": b"\xef\xbb\xbf" + obj().replace("\n", "\r\n").replace(" ", "\t").encode(),
    "commas.obj": b"# pi\xe8ce\n" + obj().replace(".", ",").encode(),
    "ascii.ply": ply(),
    "windows.ply": ply().replace(b"\n", b"\r\n").replace(b"comment", b"comment \xe9"),
    "little.ply": ply("binary_little_endian"),
    "big.ply": ply("binary_big_endian"),
    "triangles.ply": block().export(file_type="ply"),
}
WITH_UNITS = {
    "block.glb": gltf_scene().export(file_type="glb"),
    "block.gltf": gltf_scene().export(file_type="gltf", embed_buffers=True)["model.gltf"],
    "block.dae": dae(),
    "block.3mf": threemf(),
    "block.step": step(),
}
FILES = UNITLESS | WITH_UNITS


@pytest.fixture
def load(tmp_path):
    def write_and_load(name, data, **options):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return load_mesh(tmp_path / name, **options)

    return write_and_load


def albedo(mesh):
    surface = mesh.surface
    colors = np.broadcast_to(surface.colors, surface.vertices.shape)
    if surface.texture is None:
        return colors
    column, row = (surface.uv % 1 * surface.texture.shape[1::-1]).astype(int).T
    return colors * surface.texture[row, column] / 255


def assert_red_above_blue(mesh, where=slice(None)):
    expected = np.where(mesh.surface.vertices[:, 2:] > 0, RED, BLUE)
    np.testing.assert_allclose(albedo(mesh)[where], expected[where], atol=0.02)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_block(load, capfd, name):
    mesh = load(name, FILES[name], units="mm" if name in UNITLESS else None)
    np.testing.assert_allclose(mesh.extents, SIDES / 1000, rtol=1e-6)
    assert mesh.volume == pytest.approx(8e-6, rel=1e-5)
    assert (len(mesh.surface.faces), mesh.assumptions) == (12, ())
    assert (np.einsum("ij,ij->i", mesh.surface.normals, mesh.surface.vertices) > 0).all()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(".obj")])
def test_a_truncated_file_is_refused(load, name):
    data = FILES[name]
    for length in [*range(1, len(data) - 25, len(data) // 23), len(data) - 25]:
        with pytest.raises(InputError, match=r"^[^\n]*truncated or damaged[^\n]*$"):
            load(name, data[:length], size=0.1)


def test_a_truncated_obj_is_refused_or_reported(load):
    with pytest.raises(InputError, match="truncated"):
        load("cut.obj", obj()[:-4], units="mm")
    with pytest.raises(InputError, match="mid-line"):
        load("cut.obj", obj(polygons=QUADS[:1]).rstrip(), units="mm")
    with pytest.warns(UserWarning, match="is it truncated"):
        load("cut.obj", obj(polygons=QUADS[:1]), units="mm")


@pytest.mark.parametrize("suffix", ["stl", "obj", "ply", "glb", "gltf", "dae", "3mf", "stp"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
        (np.random.default_rng(0).bytes(2000), "damaged"),
        (b"<!DOCTYPE html>\n<html>Not found</html>\n", "damaged|no triangles"),
    ],
    ids=["empty", "lfs", "garbage", "web page"],
)
def test_a_file_that_is_no_mesh_gets_one_line(load, suffix, data, cause):
    with pytest.raises(InputError, match=rf"^[^\n]*part\.{suffix}: [^\n]*({cause})[^\n]*$"):
        load(f"part.{suffix}", data, units="mm")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("part.fbx", "Kaydara", r"'\.fbx'.*\.stl, \.obj"),
        ("nan.obj", obj().replace("40.0", "nan", 1), "NaN"),
        ("inf.stl", ASCII_STL.replace(b"40.0", b"inf", 1), "NaN or infinite"),
        ("cloud.obj", obj(polygons=[]), "point cloud"),
        ("cloud.ply", trimesh.PointCloud(POINTS).export(file_type="ply"), "point cloud"),
        ("index.obj", obj() + "f 1 2 9\n", "vertex that is not in the file"),
        ("line.obj", "v 0 0 0\nv 8 0 0\nv 16 0 0\nf 1 2 3\n", "area"),
        ("huge.ply", ply().replace(b"face 7", b"face 5000001"), "limit of 5,000,000"),
        ("draco.gltf", json.dumps({"extensionsRequired": ["KHR_draco_mesh_compression"]}), "draco"),
        ("hole.step", step().replace(b"\n#3=", b"\n#999="), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_an_unusable_mesh_is_refused_with_its_cause(load, name, data, cause):
    with pytest.raises(InputError, match=cause):
        load(name, data, units="mm")


@pytest.mark.parametrize("name", ["binary.stl", "ascii.stl", "plain.obj", "big.ply", *WITH_UNITS])
def test_every_format_has_the_triangle_limit(load, monkeypatch, name):
    monkeypatch.setattr(part, "MAX_TRIANGLES", 11)
    with pytest.raises(InputError, match="12 triangles, past the limit of 11"):
        load(name, FILES[name], size=0.1)


def test_units_in_the_file_are_believed_and_can_be_overridden(load):
    for name, data in {"inch.step": step(inches=True), "inch.3mf": threemf("inch")}.items():
        np.testing.assert_allclose(load(name, data).extents, SIDES * 0.0254, rtol=1e-6)
        np.testing.assert_allclose(load(name, data, units="cm").extents, SIDES / 100, rtol=1e-6)


def test_a_gltf_in_millimetres_is_not_believed(load):
    with pytest.raises(InputError, match=r"own units make it 40 x 20 x 10 m.*10 mm if 'mm'"):
        load("mm.glb", block().export(file_type="glb"))


def test_the_stated_up_axis_becomes_z_unless_overridden(load):
    np.testing.assert_allclose(load("y.dae", dae("Y_UP")).extents, (0.04, 0.01, 0.02))
    np.testing.assert_allclose(load("y.dae", dae("Y_UP"), up="z").extents, SIDES / 1000)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.obj", "mtllib my looks.mtl\nusemtl skin\n" + obj()),
        ("a.dae", dae(diffuse='<texture texture="s" texcoord="t"/>')),
        ("a.ply", ply(comment="TextureFile my skin.png")),
        ("a.glb", FILES["block.glb"]),
    ],
    ids=["obj", "dae", "ply", "glb"],
)
def test_textures_are_the_right_way_up(load, tmp_path, name, data):
    (tmp_path / "My Skin.PNG").write_bytes(png(RED, BLUE))
    mtl = "newmtl skin\nKd 0 0 0\nmap_Kd -s 1 1 1 -clamp on C:\\Users\\me\\my skin.png\n"
    (tmp_path / "my looks.mtl").write_text(mtl)
    mesh = load(name, data, size=0.1)
    assert mesh.surface.texture is not None
    assert_red_above_blue(mesh)


def test_colours_are_kept(load):
    assert_red_above_blue(load("a.ply", FILES["little.ply"], units="mm"))
    as_triangles = dae().replace(b"polylist", b"triangles").replace(b'count="6"', b'count="12"')
    as_triangles = as_triangles.replace(words(QUADS).encode(), words(TRIANGLES).encode())
    assert (albedo(load("a.dae", as_triangles)) == GREEN).all()
    for name in ("block.dae", "block.3mf"):
        assert (albedo(load(name, FILES[name])) == GREEN).all()


def test_a_3mf_texture_is_the_right_way_up(load):
    with zipfile.ZipFile(io.BytesIO(threemf())) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    rows = "".join(f'<m:tex2coord u="0.5" v="{0.25 + z / 20}"/>' for z in POINTS[:, 2])
    space = 'xmlns:m="http://schemas.microsoft.com/3dmanufacturing/material/2015/02"'
    looks = (
        f'<m:texture2d {space} id="7" path="/3D/Textures/skin.png" contenttype="image/png"/>'
        f'<m:texture2dgroup {space} id="8" texid="7">{rows}</m:texture2dgroup><object'
    )
    files["3D/Part.model"] = re.sub(
        r'v1="(.)" v2="(.)" v3="(.)"',
        r'\g<0> pid="8" p1="\1" p2="\2" p3="\3"',
        files["3D/Part.model"].replace("<object", looks),
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in (files | {"3D/Textures/skin.png": png(RED, BLUE)}).items():
            archive.writestr(name, data)
    mesh = load("a.3mf", buffer.getvalue())
    assert mesh.surface.texture is not None
    assert_red_above_blue(mesh)


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_ply_face_colours_are_kept(load, encoding):
    shape = block()
    shape.visual.face_colors = np.uint8(np.abs(shape.face_normals) * 255)
    surface = load("a.ply", shape.export(file_type="ply", encoding=encoding), units="mm").surface
    np.testing.assert_allclose(surface.colors, np.abs(surface.normals), atol=1e-6)


@pytest.mark.parametrize("holder", ["polylist", "triangles", "vertices"])
def test_dae_vertex_colours_are_kept(load, holder):
    colors = words([(*(RED if z else BLUE), 1) for z in POINTS[:, 2]])
    params = "".join(f'<param name="{name}" type="float"/>' for name in "RGBA")
    source = f"""<source id="k"><float_array id="k-a" count="32">{colors}</float_array>
    <technique_common><accessor source="#k-a" count="8" stride="4">{params}</accessor>
    </technique_common></source><vertices"""
    text = dae().decode().replace("<vertices", source)
    if holder == "vertices":
        text = text.replace("</vertices>", '<input semantic="COLOR" source="#k"/></vertices>')
    else:
        text = text.replace("<vcount>", '<input semantic="COLOR" source="#k" offset="0"/><vcount>')
    if holder == "triangles":
        text = text.replace("polylist", holder).replace(words(QUADS), words(TRIANGLES))
    assert_red_above_blue(load("a.dae", text))


def test_parts_keep_their_own_textures_and_colours(load, tmp_path):
    (tmp_path / "a.png").write_bytes(png(RED, BLUE))
    (tmp_path / "b.png").write_bytes(png(BLUE, RED))
    mtl = "newmtl a\nmap_Kd a.png\nnewmtl b\nmap_Kd b.png\nnewmtl c\nKd 0 1 0\n"
    (tmp_path / "m.mtl").write_text(mtl)
    repeating = obj(50).replace("0.5 0.25", "0.5 -1.25").replace("0.5 0.75", "3.5 1.25")
    text = f"mtllib m.mtl\nusemtl a\n{obj()}usemtl b\n{repeating}usemtl c\n{obj(100)}"
    mesh = load("three.obj", text, units="mm")
    in_third = mesh.surface.vertices[:, 0] > 0.025
    assert mesh.volume == pytest.approx(3 * 8e-6, rel=1e-5)
    assert_red_above_blue(mesh, ~in_third)
    assert (albedo(mesh)[in_third] == GREEN).all()


def test_a_missing_material_or_texture_is_reported_and_passed_over(load, tmp_path):
    text = "mtllib m.mtl\nusemtl a\n" + obj()
    with pytest.warns(UserWarning, match=r"'m\.mtl' is missing"):
        load("a.obj", text, units="mm")
    (tmp_path / "m.mtl").write_text("newmtl a\nKd 0 1 0\nmap_Kd gone.png\n")
    with pytest.warns(UserWarning, match=r"'gone\.png' is missing"):
        assert (albedo(load("a.obj", text, units="mm")) == GREEN).all()


def test_a_dae_with_a_broken_material_keeps_its_shape(load):
    with pytest.warns(UserWarning, match="'#gone' is missing"):
        mesh = load("a.dae", dae().replace(b'target="#m"', b'target="#gone"'))
    assert mesh.volume == pytest.approx(8e-6)


def test_instances_are_placed_and_mirrored(load):
    scene = gltf_scene()
    mirror = trimesh.transformations.reflection_matrix((-0.01, 0, 0), (1, 0, 0))
    scene.graph.update("twin", matrix=mirror, geometry=next(iter(scene.geometry)))
    items = '<item objectid="3"/><item objectid="3" transform="-1 0 0 0 1 0 0 0 1 -20 0 0"/>'
    for name, data in {
        "a.glb": scene.export(file_type="glb"),
        "a.3mf": threemf(items=items),
    }.items():
        mesh = load(name, data)
        np.testing.assert_allclose(mesh.extents, (0.1, 0.02, 0.01), rtol=1e-6)
        assert mesh.volume == pytest.approx(16e-6, rel=1e-5)


def test_a_gltf_needs_its_buffer_file(load, tmp_path):
    files = gltf_scene().export(file_type="gltf")
    with pytest.raises(InputError, match=r"\.bin', which is missing"):
        load("model.gltf", files["model.gltf"])
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert_red_above_blue(load_mesh(tmp_path / "model.gltf"))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.floats(0.1, 1), min_size=4, max_size=12), st.permutations(range(3)))
def test_triangles_cover_a_star_shaped_polygon_exactly(radii, axes):
    turn = 2 * np.pi / len(radii)
    flat = radii * np.exp(1j * turn * np.arange(len(radii)))
    corners = np.column_stack([flat.real, flat.imag, np.zeros(len(flat))])[:, axes]
    areas = area_vectors(corners, triangulate(corners, np.array([len(corners)])))
    expected = np.dot(radii, np.roll(radii, 1)) * np.sin(turn) / 2
    assert np.linalg.norm(areas, axis=1).sum() == pytest.approx(expected)
