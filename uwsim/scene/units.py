"""How long one unit of a mesh file is."""

import numpy as np

from uwsim.errors import InputError

METERS_PER_UNIT = {"um": 1e-6, "mm": 1e-3, "cm": 1e-2, "in": 0.0254, "ft": 0.3048, "m": 1.0}
UNIT_NAMES = {
    "micron": "um",
    "millimeter": "mm",
    "centimeter": "cm",
    "inch": "in",
    "inche": "in",
    "foot": "ft",
    "feet": "ft",
    "meter": "m",
}
# Of the longest side, m. Outside these, a size is taken for a mistake in the units.
MIN_SIZE, MAX_SIZE = 0.001, 15.0


def short_unit(name: str) -> str:
    """The symbol for a unit however it is spelt: "mm" for "Millimetres"."""
    word = str(name).lower()
    return UNIT_NAMES.get(word.replace("metre", "meter").removesuffix("s"), word)


def format_extents(extents: np.ndarray) -> str:
    """Three lengths in metres as, for instance, "127 x 63.5 x 34.9 mm"."""
    unit = "mm" if extents.max() < 0.9995 else "m"
    sides = (format_number(side / METERS_PER_UNIT[unit]) for side in extents)
    return f"{' x '.join(sides)} {unit}"


def format_number(value: float) -> str:
    """Three significant digits, with no exponent on thousands."""
    return f"{float(f'{value:.3g}'):g}"


def choose_scale(
    extents: np.ndarray, stated: float | None, units: str | None, size: float | None
) -> float:
    """Metres per file unit: from `size`, else `units`, else the scale that the file `stated`."""
    if size is not None:
        return size / extents.max()
    scale = stated if units is None else METERS_PER_UNIT[units]
    if scale is None:
        problem = "the file does not state its units"
    elif MIN_SIZE <= scale * extents.max() * (1 + 1e-6) <= MAX_SIZE * (1 + 2e-6):
        return scale
    else:
        source = "the file's own units make" if units is None else f"units {units!r} make"
        problem = (
            f"{source} it {format_extents(extents * scale)}, but the longest side must be "
            f"{MIN_SIZE * 1000:g} mm to {MAX_SIZE:g} m"
        )
    sizes = ", ".join(
        f"{format_extents(extents * meters)} if {name!r}"
        for name, meters in METERS_PER_UNIT.items()
    )
    raise InputError(
        f"{problem}; it is {sizes}; "
        "set units to one of these, or size to the longest side in metres"
    )
