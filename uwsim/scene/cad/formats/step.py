"""STEP, tessellated by OpenCASCADE through cascadio."""

import re
from pathlib import Path

import numpy as np

from uwsim.scene.cad.formats.gltf import read_parts
from uwsim.scene.cad.formats.part import Model, damaged
from uwsim.scene.cad.native import run_native
from uwsim.scene.units import METERS_PER_UNIT, short_unit

# Relative to each edge, so that the count of triangles does not depend on the part's size.
_TESSELLATION = {"tol_linear": 0.01, "tol_relative": True, "tol_angular": 0.25}


def read(path: Path) -> Model:
    data = path.read_bytes()
    if b"END-ISO-10303-21" not in data:
        raise damaged("it does not end with END-ISO-10303-21")
    glb, log = run_native("step", data, merge_primitives=False, use_parallel=False, **_TESSELLATION)
    if not glb or "ERR StepFile" in log:
        raise damaged("OpenCASCADE cannot read it as STEP")
    # cascadio gives metres; `units` overrides the meaning of the file's own numbers.
    unit = _meters_per_unit(data)
    to_file_units = np.diag([1 / unit] * 3 + [1])
    return Model([part.moved(to_file_units) for part in read_parts(path, glb)], unit)


def _meters_per_unit(data: bytes) -> float:
    named = re.findall(rb"CONVERSION_BASED_UNIT\s*\(\s*'(\w+)'", data)
    prefixes = re.findall(rb"SI_UNIT\s*\(\s*(?:\.(\w+)\.|\$)\s*,\s*\.METRE\.", data)
    for name in named + [prefix + b"meter" for prefix in prefixes]:
        if (unit := short_unit(name.decode())) in METERS_PER_UNIT:
            return METERS_PER_UNIT[unit]
    return METERS_PER_UNIT["mm"]
