"""Bringing a real camera's picture to the size of an observation."""

import numpy as np
from PIL import Image


def cropped_to(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """What `Lens.cropped_to` sees of a uint8 image: its middle, scaled to (height, width)."""
    (rows, columns), (height, width) = image.shape[:2], size
    scale = max(width / columns, height / rows)
    left, top = max(columns - width / scale, 0) / 2, max(rows - height / scale, 0) / 2
    # OpenCV cuts only at whole pixels, which would shift or stretch the picture.
    window = left, top, columns - left, rows - top
    return np.array(
        Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC, window, 3)
    )
