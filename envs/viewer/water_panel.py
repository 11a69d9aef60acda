"""The controls of water and light."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from uwsim.envs.viewer.playback import Playback
from uwsim.envs.viewer.server import LocalServer
from uwsim.errors import InputError
from uwsim.water import JERLOV_TYPES, Water

_TASKS_OWN = "the task's"
# Not the density, for which the vehicle was ballasted.
_PRESET_FIELDS = ("absorption", "scattering", "diffuse_attenuation", "marine_snow")


class _Slider(NamedTuple):
    label: str
    group: str  # "water" or "daylight".
    low: float
    high: float
    step: float
    hint: str
    unit: float = 1.0  # In SI.


_DEGREE = math.radians(1)
_SLIDERS = {
    "turbidity": _Slider("Turbidity, 1/m", "water", 0, 4, 0.05, "Scattering by silt"),
    "sun": _Slider("Sun", "daylight", 0, 1.5, 0.05, "Casts the shadows and caustics"),
    "sky": _Slider("Sky", "daylight", 0, 1.5, 0.05, "The diffuse light"),
    "sun_elevation": _Slider("Sun height, °", "daylight", 1, 90, 1, "Above the horizon", _DEGREE),
    "wave_height": _Slider("Ripples, mm", "water", 0, 20, 0.5, "They make the caustics", 0.001),
    "swell_height": _Slider("Swell, m", "water", 0, 1.5, 0.05, "It moves the water, unseen"),
}


class WaterPanel:
    """A control shows what each episode drew until a person moves it, and then it stays."""

    def __init__(
        self, server: LocalServer, playback: Playback, changed: Callable[[], None]
    ) -> None:
        self._server, self._playback, self._changed, gui = server, playback, changed, server.gui
        self._preset: Any = gui.add_dropdown(
            "Preset", (_TASKS_OWN, "pool", *JERLOV_TYPES), hint="Jerlov types, clearest first"
        )
        server.on_change(self._preset, self._set_preset)
        self._sliders = {
            field: gui.add_slider(
                each.label, float(each.low), each.high, each.step, each.low, hint=each.hint
            )
            for field, each in _SLIDERS.items()
        }
        for field, slider in self._sliders.items():
            server.on_change(slider, functools.partial(self._set_field, field))
        swell = self._sliders["swell_height"]  # Waves would break in shallow water.
        swell.max = min(swell.max, playback.world.place.surface_height / 2)
        self._speed = gui.add_slider("Current, m/s", 0.0, 1.0, 0.01, 0.0)
        self._heading: Any = gui.add_slider(
            "Current to, °", -180, 180, 5, 0, hint="Its heading, anticlockwise from x"
        )
        for slider in (self._speed, self._heading):
            server.on_change(slider, self._set_current)
        self.show()

    def show(self) -> None:
        conditions = self._playback.conditions
        for field, each in _SLIDERS.items():
            value = getattr(getattr(conditions, each.group), field) / each.unit
            _show(self._sliders[field], value)
        x, y, _ = conditions.water.current
        _show(self._speed, math.hypot(x, y))
        if x or y:
            self._heading.value = round(math.degrees(math.atan2(y, x)))
        if _PRESET_FIELDS[0] not in self._playback.fixed["water"]:
            self._preset.value = _TASKS_OWN

    def _set_preset(self, name: str) -> None:
        water = self._playback.task.site.water if name == _TASKS_OWN else Water.preset(name)
        self._fix("water", {field: getattr(water, field) for field in _PRESET_FIELDS})
        if name == _TASKS_OWN:  # Later episodes draw their own again.
            for field in _PRESET_FIELDS:
                del self._playback.fixed["water"][field]

    def _set_field(self, field: str, value: float) -> None:
        self._fix(_SLIDERS[field].group, {field: value * _SLIDERS[field].unit})

    def _set_current(self, _: float) -> None:
        speed, heading = self._speed.value, math.radians(self._heading.value)
        rise = self._playback.conditions.water.current[2]
        self._fix(
            "water", {"current": (speed * math.cos(heading), speed * math.sin(heading), rise)}
        )

    def _fix(self, group: str, fields: dict[str, Any]) -> None:
        try:
            self._playback.fix(**{"water": {}, "daylight": {}, group: fields})
        except InputError as error:
            for client in self._server.get_clients().values():
                client.add_notification("The water is unchanged", str(error), color="red")
            self.show()
        self._changed()


def _show(slider: Any, value: float) -> None:
    """A site may go beyond the usual range."""
    slider.max = max(slider.max, round(value, 2))
    slider.value = round(value, 2)
