"""The worker that reads the cameras, posts their pictures and records them."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import cv2

from uwsim.cameras.pictures import cropped_to
from uwsim.hardware.capture import Capture
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.device.parent import Fault, Parent
from uwsim.hardware.recording.filming import Filming

_FIRST_FRAME_TIME = 20.0  # s. A vehicle's own camera starts only once it has connected.
_PERIOD = 0.05


def serve(
    parent: Parent,
    sources: Mapping[str, int | str | Mailbox],
    size: tuple[int, int],
    pictures: Mapping[str, Mailbox],
    originals: Mapping[str, Mailbox],
    folder: str | None,
) -> None:
    """Post RGB frames at `size` in `pictures`, and as they came in `originals`.

    It sends each camera's (height, width) once all have given a frame.
    """
    cv2.setNumThreads(1)
    shapes: dict[str, tuple[int, int]] = {}
    ending = Event()

    def relay(name: str) -> None:
        capture = Capture(name, sources[name])
        deadline = time.monotonic() + _FIRST_FRAME_TIME
        while not ending.is_set():
            if letter := capture.next(_PERIOD):
                frame = cv2.cvtColor(letter.value, cv2.COLOR_BGR2RGB)
                pictures[name].post(cropped_to(frame, size), letter.time)
                originals[name].post(frame, letter.time)
                shapes[name] = frame.shape[:2]
                if name in films:
                    films[name].add(frame, letter.time)
            elif name not in shapes and time.monotonic() > deadline:
                raise Fault(f"the {name} camera has given no picture in {_FIRST_FRAME_TIME:g} s")

    films = {name: Filming(Path(folder), name) for name in sources} if folder else {}
    threads = ThreadPoolExecutor(len(sources) or 1)
    relays = [threads.submit(relay, name) for name in sources]

    def watch() -> None:
        parent.receive(_PERIOD)
        for each in relays:
            if each.done():
                each.result()
        for film in films.values():
            if film.failure:
                raise Fault(film.failure)

    try:
        while len(shapes) < len(sources):
            watch()
        parent.send(dict(shapes))
        while True:
            watch()
    finally:
        ending.set()
        for film in films.values():
            film.close()
