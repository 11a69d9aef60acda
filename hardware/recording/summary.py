"""What happened in a recorded run, in a few figures."""

from collections import Counter
from typing import Any

from uwsim.hardware.recording.episode import Episode
from uwsim.hardware.recording.reader import Recording


def summarize(recording: Recording) -> dict[str, Any]:
    """Plain data. Its times count from the start of the run, s."""
    header, start = recording.header, recording.header["start_time"]
    dropped = Counter(entry["camera"] for entry in recording.entries("dropped"))
    events = recording.events()
    return {
        "recording": str(recording.folder),
        **{key: header.get(key) for key in ("date", "robot", "task", "is_emulated")},
        "seconds": round(end_time(recording) - start, 3),
        "ended_cleanly": recording.is_closed,
        "ending": next((each["reason"] for each in events if each["event"] == "closed"), None),
        "episodes": [_episode(each, start) for each in recording.episodes()],
        "stops": [
            {"time": round(each["time"] - start, 3), "reason": each["reason"]}
            for each in events
            if each["event"] == "stopped"
        ],
        "cameras": {
            name: {"frames": len(recording.footage(name)), "dropped": dropped[name]}
            for name in recording.cameras
        },
    }


def end_time(recording: Recording) -> float:
    """Of the last thing that was recorded."""
    start = recording.header["start_time"]
    lasts = [recording.footage(name).times.max(initial=start) for name in recording.cameras]
    for kind in ("reset", "step", "closed", "sample", "event"):
        lasts.append(max((each["time"] for each in recording.entries(kind)), default=start))
    return float(max(lasts))


def _episode(episode: Episode, start: float) -> dict[str, Any]:
    infos = episode.infos[1:]
    outcome = "unfinished"
    if episode.terminated[-1:].any():
        outcome = "success" if infos[-1].get("is_success") else "failure"
    elif episode.truncated[-1:].any():
        outcome = "truncated"
    counted = {"overruns": "overrun", "manual_steps": "is_manual", "limited_steps": "is_limited"}
    return {
        "start": round(episode.times[0] - start, 3),
        "steps": len(episode),
        "outcome": outcome,
        "return": float(episode.rewards.sum()),
        **{name: sum(bool(info.get(key)) for info in infos) for name, key in counted.items()},
    }
