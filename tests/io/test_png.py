import io

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from uwsim.io.png import encode_png

SIDES = st.integers(1, 9)
IMAGES = st.one_of(
    arrays(np.uint8, st.tuples(SIDES, SIDES)),
    arrays(np.uint16, st.tuples(SIDES, SIDES)),
    arrays(np.uint8, st.tuples(SIDES, SIDES, st.just(3))),
)


@settings(derandomize=True, deadline=None)
@given(IMAGES)
def test_pillow_and_opencv_read_back_the_same_pixels(image):
    image = image.swapaxes(0, 1)  # It need not be contiguous.
    png = encode_png(image)
    assert np.array_equal(Image.open(io.BytesIO(png)), image)
    decoded = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(decoded[..., ::-1] if image.ndim == 3 else decoded, image)
