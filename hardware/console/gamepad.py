"""Gamepads, through SDL's controller layout, whose buttons have an Xbox pad's names."""

import os

import numpy as np

from uwsim.hardware.console.pilot import AXES, Pilot

os.environ |= {
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "SDL_VIDEODRIVER": "dummy",
    "SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS": "1",  # No window of ours ever has the focus.
    "SDL_NO_SIGNAL_HANDLERS": "1",
}

import pygame
from pygame._sdl2 import controller

DEAD_ZONE = 0.2
_FULL = 32767
_LEFT_X, _LEFT_Y = pygame.CONTROLLER_AXIS_LEFTX, pygame.CONTROLLER_AXIS_LEFTY
_RIGHT_X, _RIGHT_Y = pygame.CONTROLLER_AXIS_RIGHTX, pygame.CONTROLLER_AXIS_RIGHTY
_TRIGGERS = pygame.CONTROLLER_AXIS_TRIGGERLEFT, pygame.CONTROLLER_AXIS_TRIGGERRIGHT
# Left and up are positive. The ROV's sticks are laid out as on its own controller.
_STICKS = {
    "rov": (_LEFT_X, _RIGHT_Y, _LEFT_Y, _RIGHT_X),
    "arm": (_LEFT_X, _LEFT_Y, _RIGHT_Y, _RIGHT_X),
}
_WRIST_BUTTONS = (
    (pygame.CONTROLLER_BUTTON_DPAD_UP, pygame.CONTROLLER_BUTTON_DPAD_DOWN),
    (pygame.CONTROLLER_BUTTON_DPAD_LEFT, pygame.CONTROLLER_BUTTON_DPAD_RIGHT),
)
_ANSWERS = {pygame.CONTROLLER_BUTTON_A: True, pygame.CONTROLLER_BUTTON_X: False}
_STOPS = (pygame.CONTROLLER_BUTTON_B, pygame.CONTROLLER_BUTTON_BACK)


class Gamepads:
    """All that are plugged in, now or later."""

    guide = "Gamepad: B STOPS; A/X answer yes/no; the sticks take over; Start hands back"

    def __init__(self, robot: str, pilot: Pilot) -> None:
        self._robot, self._pilot = robot, pilot
        self._pads: dict[int, controller.Controller] = {}
        self._was_centered: dict[int, np.ndarray] = {}
        pygame.display.init()  # Events need it.
        controller.init()

    def __len__(self) -> int:
        return len(self._pads)

    def poll(self, may_drive: bool) -> np.ndarray:
        """Act on the buttons, and return the axes, then the gripper.

        An axis drives only once it has been seen centred since `may_drive` became true.
        """
        for event in pygame.event.get():
            if event.type == pygame.CONTROLLERDEVICEADDED:
                self._add(event.device_index)
            elif event.type == pygame.CONTROLLERDEVICEREMOVED:
                if self._pads.pop(event.instance_id, None) is not None:
                    self._pilot.stop("the gamepad was unplugged")
            elif event.type == pygame.CONTROLLERBUTTONDOWN:
                self._press(event.button)
        demand = np.zeros(AXES + 1)
        for key, pad in self._pads.items():
            values = self._read(pad)
            demand += values * self._was_centered[key] * may_drive
            self._was_centered[key] = (values == 0) | (self._was_centered[key] & may_drive)
        if demand.any():
            self._pilot.is_manual = True
        return demand

    def _add(self, index: int) -> None:
        try:
            pad = controller.Controller(index)
            key = pad.as_joystick().get_instance_id()
        except pygame.error, IndexError:  # It has gone again.
            return
        pygame.event.pump()  # Until then, its sticks read as centred wherever they are.
        self._pads[key], self._was_centered[key] = pad, np.zeros(AXES + 1, bool)

    def _press(self, button: int) -> None:
        if button in _STOPS:
            self._pilot.stop("the operator pressed the gamepad's stop button")
        elif button in _ANSWERS:
            self._pilot.reply(_ANSWERS[button])
        elif button == pygame.CONTROLLER_BUTTON_START:
            self._pilot.is_manual = False

    def _read(self, pad: controller.Controller) -> np.ndarray:
        sticks = np.array([-pad.get_axis(axis) / _FULL for axis in _STICKS[self._robot]])
        sticks = np.sign(sticks) * ((abs(sticks) - DEAD_ZONE) / (1 - DEAD_ZONE)).clip(0, 1)
        wrist = [
            (pad.get_button(more) - pad.get_button(less)) * (self._robot == "arm")
            for more, less in _WRIST_BUTTONS
        ]
        opens, closes = (pad.get_axis(axis) > _FULL / 2 for axis in _TRIGGERS)
        return np.array([*sticks, *wrist, opens - closes])
