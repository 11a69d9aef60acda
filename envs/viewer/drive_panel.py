"""Driving by hand: a control and keys for each number of the action."""

import functools
from typing import Any

import viser

from uwsim.envs.controls import Buttons
from uwsim.envs.viewer.playback import Playback
from uwsim.envs.viewer.server import LocalServer

# More, then less. viser's camera has W, A, S, D, Q, E and the arrows.
_STICK_KEYS = {"forward": "IK", "yaw": "JL", "lateral": "UO", "vertical": "YH"}
_SPARE_KEYS = ("RF", "TG", "21", "43", "65", "87", "09", "VC", "NB")
_BUTTON_KEYS = dict(zip(Buttons.names, "MZ", strict=True))
_NUDGE = 0.25  # viser reports presses but not releases, so a key moves a slider, which stays.
_MANUAL, _POLICY = "manual", "policy"


class DrivePanel:
    """The controls show the policy's action, and touching one takes over from it."""

    def __init__(self, server: LocalServer, playback: Playback) -> None:
        self._playback, self._names, gui = playback, playback.task.action_names, server.gui
        has_policy = playback.policy is not None
        self._driver: Any = gui.add_dropdown("Driver", (_MANUAL, _POLICY), disabled=not has_policy)
        server.on_change(self._driver, lambda name: playback.drive(manual=name == _MANUAL))
        self._controls: list[Any] = []
        spare = iter(_SPARE_KEYS)
        for index, name in enumerate(self._names):
            keys: Any = _STICK_KEYS.get(name) or _BUTTON_KEYS.get(name) or next(spare, "")
            label = f"{name} ({'/'.join(keys[::-1])})" if keys else name
            if name in Buttons.names:
                self._controls.append(gui.add_checkbox(label, False))
                presses = {f"Toggle {name}": functools.partial(self._toggle, index)}
            else:
                self._controls.append(gui.add_slider(label, -1.0, 1.0, 0.05, 0.0, marks=(0,)))
                presses = {
                    f"More {name}": functools.partial(self._nudge, index, _NUDGE),
                    f"Less {name}": functools.partial(self._nudge, index, -_NUDGE),
                }
            server.on_change(self._controls[-1], functools.partial(self._set, index))
            for key, (title, press) in zip(keys, presses.items(), strict=False):
                gui.add_command(title, hotkey=key).on_trigger(server.queued(press))
        stop = server.queued(lambda: playback.drive(manual=True))
        gui.add_button("Stop (X)", color="red", icon=viser.Icon.HAND_STOP).on_click(stop)
        gui.add_command("Stop", hotkey="X").on_trigger(stop)

    def show(self) -> None:
        self._driver.value = _MANUAL if self._playback.is_manual else _POLICY
        for control, value in zip(self._controls, self._playback.action.tolist(), strict=True):
            is_button = isinstance(control, viser.GuiCheckboxHandle)
            shown = value > 0.5 if is_button else round(value, 2)
            if control.value != shown:
                control.value = shown

    def _set(self, index: int, value: float) -> None:
        action = self._take_over()
        if self._names[index] in Buttons.names:  # They would cancel each other.
            action[[name in Buttons.names for name in self._names]] = 0
        action[index] = min(max(value, -1), 1)

    def _nudge(self, index: int, change: float) -> None:
        self._set(index, self._take_over()[index] + change)

    def _toggle(self, index: int) -> None:
        self._set(index, not self._take_over()[index])

    def _take_over(self) -> Any:
        if not self._playback.is_manual:
            self._playback.drive(manual=True)
        return self._playback.action
