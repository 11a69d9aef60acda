"""Writing PNG files. OpenCV takes seven times as long over a mask, and three over a depth map."""

import struct

import numpy as np
from zlib_ng import zlib_ng

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _RGB = 0, 2
_LESS_THE_ROW_ABOVE = 2
_LEVEL = 2


def encode_png(image: np.ndarray) -> bytes:
    """From (H, W) or (H, W, 3) of uint8 or uint16."""
    height, width = image.shape[:2]
    big_endian = np.ascontiguousarray(image, image.dtype.newbyteorder(">"))
    rows = big_endian.view(np.uint8).reshape(height, -1)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _LESS_THE_ROW_ABOVE, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    kind = _RGB if image.ndim == 3 else _GREY
    header = struct.pack(">2I5B", width, height, 8 * image.itemsize, kind, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib_ng.compress(filtered.data, _LEVEL), b"IEND"
    return _SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib_ng.crc32(chunk))
        for chunk in chunks
    )
