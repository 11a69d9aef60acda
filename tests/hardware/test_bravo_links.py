import os
import select
import socket
import time

import pytest

from uwsim.hardware.bravo.links import open_link
from uwsim.hardware.device.parent import Fault


def test_a_udp_link_is_silent_while_nothing_listens_and_hears_only_the_arm():
    with (
        socket.socket(type=socket.SOCK_DGRAM) as arm,
        socket.socket(type=socket.SOCK_DGRAM) as other,
    ):
        arm.bind(("127.0.0.1", 0))
        arm.settimeout(30)
        link = open_link(f"127.0.0.1:{arm.getsockname()[1]}")
        link.write(b"ask")
        data, peer = arm.recvfrom(99)
        other.sendto(b"stray", peer)
        arm.sendto(data, peer)
        while not (heard := link.read()):
            time.sleep(0.01)
        assert heard == b"ask"
    for _ in range(3):
        link.write(b"ask")
        assert link.read() == b""
    link.close()


def plug_in(path):
    near, far = os.openpty()
    path.unlink(missing_ok=True)
    path.symlink_to(os.ttyname(far))
    return near, far


def test_a_serial_link_never_waits_is_not_shared_and_survives_replugging(tmp_path):
    path = tmp_path / "adapter"
    with pytest.raises(Fault, match=r"cannot open .*adapter.* No such file"):
        open_link(str(path))
    old, link = plug_in(path), open_link(str(path))
    with pytest.raises(Fault, match="exclusively"):
        open_link(str(path))
    for _ in range(2000):  # Far more than the line holds.
        link.write(bytes(200))
    new, deadline = plug_in(path), time.monotonic() + 30
    for end in old:
        os.close(end)
    while not select.select(new[:1], [], [], 0.05)[0]:
        assert link.read() == b""
        assert time.monotonic() < deadline
        link.write(b"ask")
    assert os.read(new[0], 4) == b"\0ask"
    link.close()
    for end in new:
        os.close(end)
