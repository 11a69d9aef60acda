"""The files in a recording's folder."""

VERSION = 1
HEADER = "run.json"
SITE = "site.yaml"
STEPS = "steps.jsonl"
DEVICE = "device.jsonl"
TRACKING = "tracking.jsonl"
DROPS = "dropped.jsonl"
VIDEO_SUFFIX = ".mkv"
START_TAG = "UWSIM_START"  # In a video: the `time.monotonic` of its first frame.
TICKS = 1000  # Of a video, in a second, which is as fine as Matroska goes.
PICTURE_SUFFIX = "_rgb"  # Of an observation's key, after the camera's name.
GOAL = "goal"  # It stands among the cameras' names.


def goal_file(episode: int) -> str:
    return f"goal-{episode:04d}.png"
