"""What the operator wants."""

import dataclasses

AXES = 6
GRIPPER = AXES  # Its place after the axes, in what a device demands. 1 opens.


@dataclasses.dataclass
class Pilot:
    """Stops and answers are counted, so that a reader of only the newest misses none.

    A stop does not hand the robot back: it would surprise the operator when it is enabled again.
    """

    stops: int = 0
    reason: str = ""
    is_manual: bool = False
    answers: int = 0
    answer: bool = False

    def stop(self, reason: str) -> None:
        self.stops, self.reason = self.stops + 1, reason

    def reply(self, answer: bool) -> None:
        self.answers, self.answer = self.answers + 1, answer
