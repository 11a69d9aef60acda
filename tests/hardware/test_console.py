"""The keyboard over a pseudo-terminal, and the gamepad as one of SDL's virtual joysticks."""

import ctypes
import os
import pty
import select
import subprocess
import sys
import termios
import time
import tty

import pytest

from uwsim.hardware.console.service import Console
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.worker import Worker

LOCKED = {"mode": "locked", "is_asking": False}
ENABLED = {"mode": "enabled", "is_asking": False}
ASKING = {"mode": "locked", "is_asking": True}
STILL = [0] * 6
HUNG_PROGRAM = """
import time
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.worker import Worker

state = Mailbox()
state.post({"mode": "enabled", "is_asking": False})
arguments = {"terminal": (fd := __import__("os").dup(0)), "robot": "rov", "state": state}
worker = Worker("it", "uwsim.hardware.console:serve", arguments | {"pilot": Mailbox()}, None, [fd])
time.sleep(120)
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Desk:
    """A terminal with an operator at it."""

    def __init__(self):
        window, self.terminal = pty.openpty()
        self.window = os.fdopen(window, "r+b", 0)
        self.usual = self.mode()

    def mode(self):
        return termios.tcgetattr(self.terminal)

    def screen(self, awaited):
        text = ""
        while awaited not in text:
            assert select.select([self.window], [], [], 60)[0]
            text += self.window.read(4096).decode()
        return text

    def sit(self, robot="rov", state=ENABLED):
        self.console, self.state = Console(self.terminal, robot), state
        return self.console.poll(state)

    def type(self, keys):
        self.window.write(keys.encode())
        assert select.select([self.terminal], [], [], 60)[0]
        return self.console.poll(self.state)


@pytest.fixture
def desk():
    desk = Desk()
    yield desk
    desk.window.close()
    os.close(desk.terminal)


@pytest.mark.parametrize("key", [*" \x1b\rxw1Wé\x13\x1a\x7f", "\x1b[A"])
def test_any_other_key_stops_once(desk, key):
    assert desk.sit()["stops"] == 0
    pilot = desk.type(key)
    assert (pilot["stops"], pilot["answers"], pilot["axes"]) == (1, 0, STILL)
    assert pilot["reason"].startswith("the operator pressed ")
    assert pilot["reason"].isprintable()


def test_keys_drive_the_rov_only_while_taken_over_and_then_lapse(desk):
    desk.sit()
    for axis, pair in enumerate(["ad", "ws", "rf", "qe"]):
        for key, sign in zip(pair, (1, -1), strict=True):
            assert desk.type("\t" + key)["axes"] == [sign * (i == axis) for i in range(6)]
            assert not desk.type("\t")["is_manual"]
    assert [desk.type(keys)["gripper"] for keys in ("\to", "c")] == [1, -1]
    desk.screen("You have control")
    desk.type("w")
    time.sleep(0.23)  # With the poll's own period, 0.25 s.
    pilot = desk.console.poll(ENABLED)
    assert (pilot["axes"], pilot["gripper"], pilot["is_manual"]) == (STILL, 0, True)
    pilot = desk.type("w ")
    assert (pilot["axes"], pilot["stops"], pilot["is_manual"]) == (STILL, 1, True)


def test_keys_move_one_joint_of_the_arm(desk):
    desk.sit("arm")
    assert desk.type("\tw")["axes"] == [1, 0, 0, 0, 0, 0]
    assert desk.type("5")["axes"] == STILL
    assert desk.type("s")["axes"] == [0, 0, 0, 0, -1, 0]
    assert desk.type("a")["stops"] == 1


def test_a_question_is_answered_only_by_what_is_typed_after_it(desk):
    desk.sit(state=LOCKED)
    assert desk.type("y\n")["answers"] == 0
    assert desk.mode() == desk.usual
    assert os.read(desk.terminal, 9) == b"y\n"  # While locked, the keys are the program's.
    desk.type("y\n")
    desk.state = ASKING
    assert desk.console.poll(ASKING)["answers"] == 0
    pilots = [desk.type(key) for key in ("y", "n\r", "\r")]
    assert [(p["answers"], p["answer"]) for p in pilots] == [(1, True), (2, False), (2, False)]
    assert pilots[-1]["stops"] == 0
    desk.console.poll(LOCKED)
    assert desk.mode() == desk.usual


def test_ctrl_c_is_kept_and_a_closed_terminal_stops(desk):
    desk.sit()
    assert desk.mode()[tty.LFLAG] & termios.ISIG
    desk.window.close()
    pilot = desk.console.poll(ENABLED)
    assert (pilot["stops"], pilot["reason"]) == (1, "the terminal closed")
    assert "keyboard" not in pilot["devices"]
    desk.console.close()


def test_a_mode_that_the_shell_has_set_since_is_left_alone(desk):
    desk.sit()
    tty.setraw(desk.terminal, termios.TCSANOW)
    shells = desk.mode()
    desk.console.close()
    assert desk.mode() == shells


def test_the_worker_posts_keys_and_restores_the_terminal(desk):
    state, pilot = Mailbox(), Mailbox()
    arguments = {"terminal": desk.terminal, "robot": "rov", "state": state, "pilot": pilot}
    worker = Worker("it", "uwsim.hardware.console:serve", arguments, descriptors=[desk.terminal])
    assert "keyboard" in worker.receive()
    state.post(ENABLED)
    assert desk.screen("\n").startswith("Keys: Space or any other key STOPS")
    desk.window.write(b" ")
    wait_until(lambda: pilot.latest().value["reason"] == "the operator pressed Space")
    worker.close()
    assert desk.mode() == desk.usual


def test_the_terminal_is_restored_when_the_program_is_killed(desk):
    with subprocess.Popen([sys.executable, "-c", HUNG_PROGRAM], stdin=desk.terminal) as program:
        try:
            desk.screen("Keys:")
            assert desk.mode() != desk.usual
        finally:
            program.kill()
    wait_until(lambda: desk.mode() == desk.usual)


def test_without_pygame_or_a_terminal_there_are_no_devices(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    assert Console(None, "rov").poll(ENABLED)["devices"] == []


LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y, LEFT_TRIGGER, RIGHT_TRIGGER = range(6)
A, B, X, START, PAD_UP, PAD_RIGHT = 0, 1, 2, 6, 11, 14


class VirtualPad:
    def __init__(self):
        import pygame

        self.sdl = ctypes.CDLL(pygame.joystick.__file__)  # It finds the SDL that pygame loaded.
        self.sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        self.index = self.sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)
        self.handle = ctypes.c_void_p(self.sdl.SDL_JoystickOpen(self.index))
        self.move(LEFT_TRIGGER, -1)
        self.move(RIGHT_TRIGGER, -1)

    def move(self, axis, value):
        self.sdl.SDL_JoystickSetVirtualAxis(self.handle, axis, round(32767 * value))

    def hold(self, button, is_down=True):
        self.sdl.SDL_JoystickSetVirtualButton(self.handle, button, is_down)

    def tap(self, console, button, state=ENABLED):
        self.hold(button)
        console.poll(state)
        self.hold(button, False)
        return console.poll(state)

    def unplug(self):
        self.sdl.SDL_JoystickDetachVirtual(self.index)


@pytest.fixture
def plugged():
    """A console, and a gamepad that it has not yet noticed."""
    pygame = pytest.importorskip("pygame")
    pads = []

    def plugged(robot):
        console = Console(None, robot)
        if console.poll(ENABLED)["devices"]:
            pytest.skip("a real gamepad is plugged in")
        pads.append(VirtualPad())
        return console, pads[-1]

    yield plugged
    for pad in pads:
        pad.unplug()
    pygame.event.clear()


def test_a_stick_takes_over_until_it_is_handed_back(plugged):
    console, pad = plugged("rov")
    assert console.poll(ENABLED)["devices"] == ["gamepad"]
    pad.move(RIGHT_Y, -0.15)
    assert not console.poll(ENABLED)["is_manual"]
    for axis, value in {
        LEFT_X: -1,
        RIGHT_Y: -0.6,
        LEFT_Y: 1,
        RIGHT_X: 0.4,
        LEFT_TRIGGER: 1,
    }.items():
        pad.move(axis, value)
    pilot = console.poll(ENABLED)
    assert pilot["axes"] == pytest.approx([1, 0.5, -1, -0.25, 0, 0], abs=1e-3)
    assert (pilot["gripper"], pilot["is_manual"]) == (1, True)
    for axis in range(5):
        pad.move(axis, -(axis == LEFT_TRIGGER))
    pilot = console.poll(ENABLED)
    assert (pilot["axes"], pilot["gripper"], pilot["is_manual"]) == (STILL, 0, True)
    assert not pad.tap(console, START)["is_manual"]


def test_buttons_move_the_wrist_answer_and_stop_and_unplugging_stops(plugged):
    console, pad = plugged("arm")
    console.poll(ENABLED)
    pad.hold(PAD_UP)
    pad.hold(PAD_RIGHT)
    assert console.poll(ENABLED)["axes"] == [0, 0, 0, 0, 1, -1]
    pilots = [pad.tap(console, button, ASKING) for button in (A, X)]
    assert [(p["answers"], p["answer"]) for p in pilots] == [(1, True), (2, False)]
    assert pad.tap(console, B)["stops"] == 1
    pad.unplug()
    pilot = console.poll(ENABLED)
    assert (pilot["stops"], pilot["reason"]) == (2, "the gamepad was unplugged")
    assert (pilot["axes"], pilot["devices"]) == (STILL, [])


def test_a_stick_that_is_off_centre_on_plugging_in_or_enabling_does_not_drive(plugged):
    console, pad = plugged("rov")
    pad.move(RIGHT_Y, -1)
    for state in (ENABLED, ENABLED, ENABLED):
        assert not console.poll(state)["is_manual"]
    pad.move(RIGHT_Y, 0)
    console.poll(LOCKED)
    pad.move(RIGHT_Y, -1)
    for state in (LOCKED, ENABLED, ENABLED):
        assert not console.poll(state)["is_manual"]
    pad.move(RIGHT_Y, 0)
    console.poll(ENABLED)
    pad.move(RIGHT_Y, -1)
    assert console.poll(ENABLED)["axes"][1] == 1
