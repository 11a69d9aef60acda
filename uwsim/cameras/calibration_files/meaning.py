"""What a camera's entry says, in OpenCV's terms. Whatever could be misread is refused."""

import re
from typing import NamedTuple

from uwsim.cameras.calibration_files.entries import COEFFICIENTS, Entry, Field, plain
from uwsim.errors import InputError

_PINHOLES = ("pinhole", "plumb_bob", "rational_polynomial", "radtan", "none")
_FISHEYES = ("equidistant", "fisheye")
_IS_FISHEYE = {
    **dict.fromkeys(map(plain, _PINHOLES), False),
    **dict.fromkeys(("", "brownconrady", "pinholeplane", "pinholeplanecameramodel"), False),
    **dict.fromkeys((*_FISHEYES, "equi", "kannalabrandt", "kannalabrandt4"), True),
}
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Calibration(NamedTuple):
    """A `Lens`'s fields, and what else decides its size. Equal ones are one camera.

    Attributes:
        size: (height, width), if the file states it.
        size_key: The key that states it as a pair, whose order is only a convention.
        is_spelled_out: Whether it has fx, fy, cx and cy by name, as uwsim's own lenses do.
        window: ROS's region of interest: x, y, width, height. All 0 for the whole image.
        binning: Across and down.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    skew: float
    distortion: tuple[float, ...]
    fisheye: bool
    port_index: float
    size: tuple[int, int] | None
    size_key: str | None
    is_spelled_out: bool
    window: tuple[int, ...]
    binning: tuple[int, ...]


def calibration_of(entry: Entry) -> Calibration:
    fields, fisheye = entry.fields, _is_fisheye(entry)
    size, size_key = _size(fields)
    bins = [_whole(fields[key]) if key in fields else 0 for key in ("binningx", "binningy")]
    return Calibration(
        *_intrinsics(fields),
        distortion=_trimmed(_coefficients(entry, fisheye), fisheye),
        fisheye=fisheye,
        port_index=_port_index(entry),
        size=size,
        size_key=size_key,
        is_spelled_out="matrix" not in fields,
        window=_window(fields.get("roi")),
        binning=tuple(max(each, 1) for each in bins),
    )


def _is_fisheye(entry: Entry) -> bool:
    advice = f"calibrate with one of: {', '.join(_PINHOLES + _FISHEYES)}"
    for model in entry.models:
        if plain(model.word()) not in _IS_FISHEYE:
            raise InputError(f"its {model.key} {model.word()!r} is not supported; {advice}")
    if "xi" in entry.fields:
        raise InputError(f"its xi belongs to an omnidirectional model; {advice}")
    flag = entry.fields.get("fisheye", Field("", "no"))
    if plain(flag.word()) not in _FLAGS:
        raise InputError(f"{flag.key} must be true or false, not {flag.word()!r}")
    return _FLAGS[plain(flag.word())] or any(_IS_FISHEYE[plain(m.word())] for m in entry.models)


def _intrinsics(fields: dict[str, Field]) -> tuple[float, float, float, float, float]:
    """fx, fy, cx, cy and skew."""
    if "matrix" not in fields:
        if missing := [key for key in ("fy", "cx", "cy") if key not in fields]:
            raise InputError(f"it gives fx without {', '.join(missing)}; add what is missing")
        fx, fy, cx, cy = (fields[key].number() for key in ("fx", "fy", "cx", "cy"))
        return fx, fy, cx, cy, fields["skew"].number() if "skew" in fields else 0.0
    key = fields["matrix"].key
    is_listed = re.search("intrinsics|params", plain(key))  # Kalibr and BOP list only the four.
    k = fields["matrix"].numbers(4, 9) if is_listed else fields["matrix"].numbers(9)
    if not any(k):
        raise InputError(f"{key} is all zeros, so the camera is not calibrated; calibrate it")
    if len(k) == 4:
        return k[0], k[1], k[2], k[3], 0.0
    if k[2] == k[5] == 0 and (k[6] or k[7]):
        raise InputError(
            f"{key} is transposed, with cx and cy in its last row; transpose it, "
            "and if it is from MATLAB, which counts pixels from 1, take 1 from both"
        )
    if [k[3], *k[6:]] != [0, 0, 0, 1]:
        raise InputError(f"{key} is not a camera matrix; it must be fx 0 cx, 0 fy cy, 0 0 1")
    return k[0], k[4], k[2], k[5], k[1]


def _coefficients(entry: Entry, fisheye: bool) -> list[float]:
    fields, listed = entry.fields, entry.fields.get("distortion")
    if listed and isinstance(listed.value, dict) and listed.value.keys() & set(COEFFICIENTS):
        fields = {plain(key): Field(listed.key, value) for key, value in listed.value.items()}
    elif listed and listed.value != "":
        return listed.numbers()
    if named := {key: fields[key].number() for key in COEFFICIENTS if key in fields}:
        order = sorted(COEFFICIENTS) if fisheye else COEFFICIENTS
        count = next(n for n in (4, 5, 8, 12) if n == 12 or named.keys() <= set(order[:n]))
        return [named.get(key, 0.0) for key in order[:count]]
    # A file that is cut short, or that has a name of its own for them, must not pass as a pinhole.
    unread = [key for name, key in entry.keys.items() if re.search("dist(?!ance)|coef", name)]
    is_bop = entry.keys.keys() & {"camk", "projectionparams"}
    if unread or ("matrix" in fields and not is_bop):
        unread = [key for key in unread if "model" not in key.casefold()]
        raise InputError(
            "it gives no distortion coefficients"
            + (f" that can be read from {unread[-1]}" if unread else "")
            + "; list them as distortion_coefficients (k1, k2, p1, p2, k3), with zeros for none"
        )
    return []


def _trimmed(coefficients: list[float], fisheye: bool) -> tuple[float, ...]:
    """Without the zeros that pad them past what the model takes."""
    most, count = 4 if fisheye else 12, len(coefficients)
    if not any(coefficients[most:]) and count in (0, 4, 5, 8, 12, 14):
        return tuple(coefficients[:most])
    if count == 14 and not fisheye:
        raise InputError("its sensor is tilted; calibrate without CALIB_TILTED_MODEL")
    takes = "a fisheye takes 4" if fisheye else "OpenCV's pinhole takes 4, 5, 8, 12 or 14"
    raise InputError(f"it has {count} distortion coefficients, but {takes}")


def _port_index(entry: Entry) -> float:
    if "portindex" in entry.fields:
        return entry.fields["portindex"].number()
    for name, key in entry.keys.items():
        if name.startswith("port") and "matrix" not in entry.fields:
            raise InputError(f"{key} is not a lens's key; for a flat port give port_index: 1.333")
    return 1.0


def _size(fields: dict[str, Field]) -> tuple[tuple[int, int] | None, str | None]:
    width, height, key = 0, 0, None
    if "width" in fields and "height" in fields:
        width, height = _whole(fields["width"]), _whole(fields["height"])
    elif pair := fields.get("size"):
        if isinstance(pair.value, dict) and {"width", "height"} <= pair.value.keys():
            sides = [pair.value["width"], pair.value["height"]]
        else:
            sides, key = pair.numbers(2), pair.key
        width, height = (_whole(Field(pair.key, side)) for side in sides)
    elif side := fields.get("width") or fields.get("height"):
        raise InputError(f"it gives {side.key} alone; give both the width and the height")
    return (height, width) if width and height else None, key


def _window(roi: Field | None) -> tuple[int, ...]:
    # OpenCV's tutorial saves an `roi` too, a list, which is of the undistorted image.
    sides = roi.value if roi and isinstance(roi.value, dict) and "x_offset" in roi.value else {}
    keys = "x_offset", "y_offset", "width", "height"
    return tuple(_whole(Field(f"roi's {key}", sides.get(key, 0))) for key in keys)


def _whole(field: Field) -> int:
    if (number := field.number()) < 0 or not number.is_integer():
        raise InputError(f"{field.key} must be a whole number of pixels, not {number:g}")
    return int(number)
