import numpy as np
import pytest
from PIL import Image

from uwsim.errors import InputError
from uwsim.scene.wallpapers import MAX_IMAGE_SIDE, WALLPAPER_NAMES, load_wallpaper


@pytest.mark.parametrize("name", WALLPAPER_NAMES)
def test_built_in_patterns_tile_without_a_seam(name):
    texture = load_wallpaper(name).texture
    assert texture.dtype == np.uint8
    assert texture.shape in {(256, 256, 3), (512, 512, 3)}
    for image in (texture.astype(int), texture.astype(int).swapaxes(0, 1)):
        steps = np.abs(image - np.roll(image, 1, axis=0)).mean(axis=(1, 2))
        assert steps[0] <= 1.5 * np.percentile(steps[1:], 90)


def test_built_in_patterns_all_differ():
    textures = [load_wallpaper(name).texture for name in WALLPAPER_NAMES]
    looks = np.array([[*t.mean(axis=(0, 1)), *t.std(axis=(0, 1))] for t in textures])
    distances = np.linalg.norm(looks[:, None] - looks, axis=2)
    assert distances[np.triu_indices(len(looks), 1)].min() > 10


@pytest.mark.parametrize(
    ("pixel", "expected"),
    [
        (np.uint8([200, 100, 50]), (200, 100, 50)),
        (np.uint8(77), (77, 77, 77)),
        (np.uint16(0x8080), (128, 128, 128)),
        (np.uint8([255, 0, 0, 102]), (255, 153, 153)),
    ],
    ids=["rgb", "grey", "16-bit", "rgba"],
)
def test_images_become_8_bit_rgb(tmp_path, pixel, expected):
    path = tmp_path / "壁紙 é.png"
    Image.fromarray(np.full((4, 8, *pixel.shape), pixel)).save(path)
    wallpaper = load_wallpaper(str(path), width=0.5)
    assert wallpaper.texture.shape == (4, 8, 3)
    assert (wallpaper.texture == expected).all()
    assert wallpaper.tile_size == pytest.approx((0.5, 0.25))


def test_a_large_sideways_photo_comes_out_small_and_upright(tmp_path):
    pixels = np.zeros((2000, 4000, 3), np.uint8)
    pixels[:, :2000] = 255
    exif = Image.Exif()
    exif[0x0112] = 6  # Turn clockwise to view, so that the left becomes the top.
    Image.fromarray(pixels).save(tmp_path / "photo.jpg", exif=exif)
    texture = load_wallpaper(tmp_path / "photo.jpg").texture
    assert texture.shape == (MAX_IMAGE_SIDE, MAX_IMAGE_SIDE // 2, 3)
    assert texture[:500].min() > 250 > 5 > texture[-500:].max()


@pytest.mark.parametrize("fault", ["name", "type", "missing", "folder", "text", "truncated"])
def test_a_bad_source_gives_one_line_with_the_built_in_names(tmp_path, fault):
    path = tmp_path / "paper.png"
    Image.fromarray(load_wallpaper("wood").texture[:64]).save(path)
    path.write_bytes(path.read_bytes()[:2000] if fault == "truncated" else b"no picture")
    sources = {"name": "tyles", "type": 3, "missing": "nowhere.png", "folder": tmp_path}
    with pytest.raises(InputError, match=", ".join(WALLPAPER_NAMES)) as raised:
        load_wallpaper(sources.get(fault, path))
    assert "\n" not in str(raised.value)
