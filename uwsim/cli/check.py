"""`uwsim check`."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any, Literal

from tyro.conf import Positional

from uwsim.cli.train_rl import Pairs, parse_pairs
from uwsim.errors import InputError, require_extra


@dataclasses.dataclass(frozen=True)
class PreDiveCheck:
    """Check a real robot before a dive, step by step, and write what is found into its site."""

    robot: Positional[Literal["rov", "arm"] | None] = None
    """By default, the arm if the site gives its address, and otherwise the ROV."""
    site: Path | None = None
    """The site file."""
    quick: bool = False
    """Only the link, the status and the cameras. Nothing moves."""
    emulate: bool = False
    """Rehearse on an emulator, which also plays the operator. The site file is not changed."""
    quirks: Pairs = ()
    """The emulator's, such as flipped=[yaw,depth] link_timeout=0.5."""
    recordings: Path = Path("recordings")
    """The folder for the recordings, and a picture from each camera."""
    json: bool = False
    """Print the result as one JSON object."""

    def run(self) -> dict[str, Any]:
        require_extra("hardware", "ruamel", "cobs")
        from uwsim.envs.ids import task_class
        from uwsim.hardware.check.arm import check_arm
        from uwsim.hardware.check.check import Check
        from uwsim.hardware.check.people import EmulatedPerson, Person
        from uwsim.hardware.check.rov import check_rov
        from uwsim.hardware.emulators import Emulator
        from uwsim.site import load_site
        from uwsim.site.writing import update_site_file

        if not (self.site or self.emulate):
            raise InputError("give the site file with --site, or rehearse with --emulate")
        if self.quirks and not self.emulate:
            raise InputError("--quirks are an emulator's; add --emulate")
        robot = self.robot or ("arm" if load_site(self.site).hardware.arm.address else "rov")
        task = task_class({"rov": "ROVGrasp", "arm": "BravoGrasp"}[robot])
        site, person = load_site(self.site, task.site_defaults()), Person()
        with contextlib.ExitStack() as stack:
            if self.emulate:
                emulator = Emulator(task, site, **parse_pairs("--quirks", self.quirks))
                site, person = stack.enter_context(emulator).site, EmulatedPerson(emulator)
            check = Check(site, person, self.recordings)
            {"rov": check_rov, "arm": check_arm}[robot](check, self.quick)
        has_passed = check.report.has_passed
        written = self.site if has_passed and check.found and not self.emulate else None
        if written:
            update_site_file(written, check.found)
        result = {"success": has_passed, "robot": robot, "checks": check.report.rows}
        return result | {"found": check.found, "written": written and str(written)}

    def summary(self, result: dict[str, Any]) -> str:
        if failed := [row["name"] for row in result["checks"] if row["result"] == "FAIL"]:
            return f"Do not dive. Failed: {', '.join(failed)}. Nothing was written."
        written = f" The findings are in {result['written']}." * bool(result["written"])
        return f"The {'emulated ' * self.emulate}{result['robot']} has passed.{written}"
