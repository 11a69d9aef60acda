"""How light becomes pixel values."""

import dataclasses

from uwsim.errors import check_field


@dataclasses.dataclass(frozen=True)
class Sensor:
    """The defaults are an ideal camera: linear light, encoded as sRGB.

    Attributes:
        exposure: Gain on linear light.
        auto_exposure: Whether each frame is first scaled to a mid-grey mean, by up to 16 times.
        vignetting: Share of the light lost in the corners.
        noise: Standard deviation as a share of full scale. It grows with the root of the gain.
    """

    exposure: float = 1.0
    auto_exposure: bool = False
    vignetting: float = 0.0
    noise: float = 0.0

    def __post_init__(self) -> None:
        check_field(self, "exposure", low=0)
        check_field(self, "vignetting", low=0, high=1)
        check_field(self, "noise", low=0, high=1)


ACTION_CAMERA = Sensor(auto_exposure=True, vignetting=0.3, noise=0.006)
