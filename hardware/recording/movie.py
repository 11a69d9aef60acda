"""A recording as a video to watch: the cameras side by side, over what was sent and sensed."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from uwsim.cameras.pictures import cropped_to
from uwsim.hardware.recording.lines import Entry
from uwsim.hardware.recording.reader import Recording
from uwsim.hardware.recording.summary import end_time

FPS = 10
_VIEW_HEIGHT, _MIN_WIDTH = 360, 960
_ROW, _ROWS, _MARGIN = 20, 9, 12  # Of the panel.
_BANNER = 48
_BAR = 50  # Pixels, for an action of 1.
_STALE = 0.5  # s.
_INK, _FAINT, _GROUND = (235, 235, 235), (150, 155, 160), (22, 26, 30)
_RED, _AMBER, _GREEN, _GREY = (185, 35, 35), (170, 110, 0), (25, 110, 60), (65, 70, 78)
_BLUE = (90, 170, 255)


class Movie:
    """An iterable of RGB frames, in real time at `FPS`, of the whole run or of one episode."""

    def __init__(self, recording: Recording, episode: int | None = None) -> None:
        self._recording = recording
        if episode is None:
            firsts = (t for name in recording.cameras for t in recording.footage(name).times[:1])
            self._start = min(firsts, default=recording.header["start_time"])
            end = end_time(recording)
        else:
            self._start, end = recording.episode(episode).times[[0, -1]]
        self._count = int((end - self._start) * FPS) + 2  # The last shows how it ended.
        self._widths = {}
        for name in recording.cameras:
            if footage := recording.footage(name):
                height, width = footage[0].shape[:2]
                self._widths[name] = 2 * max(round(_VIEW_HEIGHT * width / height / 2), 1)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[np.ndarray]:
        times = self._start + np.arange(self._count) / FPS
        entries = self._recording.entries
        streams = [self._steps(), *map(entries, ("event", "sent", "sample", "fix"))]
        for now, *latest in zip(times, *(_held(each, times) for each in streams), strict=True):
            yield self._frame(now, *latest)

    def _steps(self) -> Iterator[Entry]:
        for episode in self._recording.episodes():
            for index, info in enumerate(episode.infos):
                action = episode.actions[index - 1] if index else None
                where = f"episode {episode.number}, step {index}"
                yield {"time": episode.times[index], "where": where, "action": action, "info": info}

    def _frame(
        self, now: float, step: Entry, event: Entry, sent: Entry, sample: Entry, fix: Entry
    ) -> np.ndarray:
        width, top = max(sum(self._widths.values()), _MIN_WIDTH), _VIEW_HEIGHT * bool(self._widths)
        image = np.full((top + _BANNER + _ROWS * _ROW + _MARGIN, width, 3), _GROUND, np.uint8)
        left = (width - sum(self._widths.values())) // 2
        for name, side in self._widths.items():
            self._draw_view(image[:top, left : left + side], name, now)
            left += side
        banner, panel = image[top : top + _BANNER], image[top + _BANNER :]
        banner[:], text = _condition(event, sent, step)
        clock = f"{now - self._recording.header['start_time']:.1f} s"
        is_fresh = step and now - step["time"] < _STALE
        where = "after " * (not is_fresh) + step["where"] if step else ""
        _write(banner, [clock, where], _MARGIN)
        _write(banner, textwrap.wrap(text, (width - 250) // 8, max_lines=2), 240)
        self._draw_action(panel, step["action"] if is_fresh else None)
        demand = _lines(sent.get("demand", {})) or ["neutral"]
        _write(panel, ["Sent"], 240, color=_FAINT)
        _write(panel, demand + [f"limit: {each}" for each in sent.get("limits", ())], 240, 1)
        tracked = {"tracked position": fix["position"]} if fix else {}
        _write(panel, ["Readings" + _age(now, sample.get("time", now))], 560, color=_FAINT)
        _write(panel, _lines(sample.get("readings", {}) | tracked, 7), 560, 1)
        return image

    def _draw_view(self, view: np.ndarray, name: str, now: float) -> None:
        footage = self._recording.footage(name)
        index = footage.index_at(now)
        if footage.times[index] < now + 1 / FPS:
            view[:] = cropped_to(footage[index], view.shape[:2])
        age = _age(now, footage.times[index])
        view[: _ROW + 6] = _RED if age else view[: _ROW + 6] // 2
        _write(view, [name + age], _MARGIN)

    def _draw_action(self, panel: np.ndarray, action: Any) -> None:
        names = self._recording.header["action_names"]
        _write(panel, ["Policy's action"], _MARGIN, color=_FAINT)
        _write(panel, names, _MARGIN, 1)
        values = np.zeros(len(names)) if action is None else np.nan_to_num(action).clip(-1, 1)
        for row, value in enumerate(values, 1):
            middle, y = 170, row * _ROW + 8
            cv2.rectangle(panel, (middle - _BAR, y), (middle + _BAR, y + 10), _GREY, -1)
            cv2.rectangle(panel, (middle, y), (middle + round(_BAR * value), y + 10), _BLUE, -1)


def _held(entries: Iterator[Entry], times: Iterable[float]) -> Iterator[Entry]:
    """At each time, the last entry so far, or an empty one."""
    last: Entry = {}
    coming = next(entries, None)
    for now in times:
        while coming and coming["time"] <= now:
            last, coming = coming, next(entries, None)
        yield last


def _condition(event: Entry, sent: Entry, step: Entry) -> tuple[tuple[int, int, int], str]:
    kind, reason = event.get("event", "locked"), event.get("reason")
    if kind != "enabled":
        return _RED if kind == "stopped" else _GREY, kind.upper() + f": {reason}" * bool(reason)
    info = step.get("info", {})
    notes = ", success" * bool(info.get("is_success")) + ", overrun" * bool(info.get("overrun"))
    return (_AMBER, f"OPERATOR{notes}") if sent.get("is_manual") else (_GREEN, f"ENABLED{notes}")


def _age(now: float, then: float) -> str:
    return f": {now - then:.1f} s old" if now - then > _STALE else ""


def _lines(values: dict[str, Any], per_line: int = 4) -> list[str]:
    lines = []
    for name, row in values.items():
        numbers = [f"{value:+.2f}" for value in row]
        is_long = len(numbers) > per_line
        lines += [name, "  ".join(numbers)] if is_long else ["  ".join([name, *numbers])]
    return lines


def _write(
    image: np.ndarray, lines: Sequence[str], x: int, row: int = 0, color: tuple[int, ...] = _INK
) -> None:
    for index, line in enumerate(lines, row):
        corner = x, index * _ROW + 18
        cv2.putText(image, line, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.45, color, 1, cv2.LINE_AA)
