"""Reading photographs."""

from pathlib import Path

import numpy as np

from uwsim.errors import InputError


def read_image(path: Path, what: str, max_side: int, other_choices: str = "") -> np.ndarray:
    """Upright 8-bit RGB of at most this size, on white where it is transparent."""
    from PIL import Image, ImageOps  # Slow to import, and the built-in wallpapers do without.

    try:
        with Image.open(path) as file:
            file.draft(None, (max_side, max_side))
            image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it.
            image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
        image = image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, RuntimeError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or "not a whole image of a known format and size"
        raise InputError(
            f"cannot read the {what} {str(path)!r} ({reason}); "
            f"give a PNG or JPEG file{other_choices}"
        ) from None
    if (longest := max(image.size)) > max_side:  # `thumbnail` can leave a strip with no rows.
        width, height = (max(round(side * max_side / longest), 1) for side in image.size)
        image = image.resize((width, height), reducing_gap=2.0)
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.array(on_white.convert("RGB"))
