"""The ROV's check, from its link to whether it stops when that is cut."""

import math
import time

import numpy as np

from uwsim.frames import wrapped
from uwsim.hardware.check import rov_motion, rov_senses
from uwsim.hardware.check.check import Check
from uwsim.hardware.check.watch import check_link_and_cameras
from uwsim.hardware.errors import DeviceError, SafetyStop
from uwsim.hardware.rigs import Rig, rov_rig
from uwsim.site import load_site

_SPIN, _LEAST_SPIN = 0.3, 0.08  # Of the stick, and rad/s.
_IN_TRANSIT, _CUT, _LONGEST_COAST, _PATIENCE = 0.5, 4.5, 2.0, 60.0  # s.


def check_rov(check: Check, is_quick: bool) -> None:
    """Each stage relies on the last, so a failure ends the check before anything more moves."""
    with check.connected(_rig(check, status_jitters=False)) as robot:
        watch = check_link_and_cameras(robot, check.report, check.folder)
        rov_senses.check_status(check, watch)
        if is_quick or not check.report.has_passed:
            return
        rov_senses.check_by_hand(check)
    for stage in (rov_motion.check_depth_hold, rov_motion.check_sticks):
        if check.report.has_passed:
            with check.connected(_rig(check)):
                stage(check)
    if check.report.has_passed:
        with check.connected(rov_rig(check.site, ())) as robot:
            robot.enable()
            pitch = math.degrees(check.reading("attitude")[1])
            check.report.add("held pitch", True, f"{pitch:.1f} degrees nose down")
            _check_cut(check)


def _rig(check: Check, **changes: bool) -> Rig:
    site = load_site(check.site, hardware={"rov": changes})
    return rov_rig(site, ("top",) * (site.hardware.rov.top_camera is not None), is_checked=False)


def _check_cut(check: Check) -> None:
    """It is left turning. How far it has turned when the link is back tells when it stopped."""
    robot, person = check.robot, check.person
    if not person.agrees("Test a cut link, as unattended runs need? The ROV will turn slowly."):
        check.report.add("cut link", None, "not tested")
        return
    check.hold(1.5, sticks=(_SPIN, 0, 0, 0))
    first = robot.state
    check.hold(1.5, sticks=(_SPIN, 0, 0, 0))
    person.tell("Unplug the link to the ROV now, and wait.", disconnected=True)
    try:
        check.hold(_PATIENCE, sticks=(_SPIN, 0, 0, 0))
        raise DeviceError("the link was not cut, and nothing was written")
    except SafetyStop:
        time.sleep(_IN_TRANSIT)
    last, (frame, heard, _) = robot.state, robot.picture("front")

    def streams_back() -> list[bool]:
        return [robot.state["readings"] != last["readings"], robot.picture("front").number > frame]

    with person.watching():
        time.sleep(_CUT)
    if any(streams_back()):  # Then our own halt may have reached it.
        raise DeviceError(f"the link was not cut, and nothing was written; {last['stop']}")
    person.tell("Plug the link in again.")
    deadline = time.monotonic() + _PATIENCE
    while not all(streams_back()):
        if time.monotonic() > deadline:
            raise DeviceError("the link did not come back, and nothing was written")
        time.sleep(0.02)
    back = robot.state
    turned = math.tau * (last["status"]["turns"] - first["status"]["turns"])
    rate = turned / max(min(last["sample_time"], heard) - first["sample_time"], 1)
    further = wrapped(np.subtract(back["readings"]["compass"], last["readings"]["compass"]))[0]
    coast = abs(further) / max(rate, _LEAST_SPIN)
    # A whole turn reads as none, so the operator must agree.
    has_stopped = bool(rate > _LEAST_SPIN and coast < _LONGEST_COAST) and person.saw(
        "Did it stop turning by itself?", lambda _, after: after["is_neutral"]
    )
    check.learn("hardware", "rov", stops_when_cut=has_stopped)
    detail = f"the ROV stops within about {coast:.1f} s"
    if not has_stopped:
        detail = "the ROV was not seen to stop, so stay within reach of its power switch"
    check.report.add("cut link", has_stopped or None, detail)
