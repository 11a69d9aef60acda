"""Cameras as files, mailboxes and a stream served on loopback."""

import contextlib
import http.server
import io
import resource
import socket
import subprocess
import sys
import threading
import time

import av
import cv2
import numpy as np
import pytest

from uwsim.cameras.pictures import cropped_to
from uwsim.hardware.capture import Capture
from uwsim.hardware.device.mailbox import PICTURE, Mailbox
from uwsim.hardware.device.parent import Fault
from uwsim.hardware.errors import DeviceError
from uwsim.hardware.recording import Recorder, Recording, filming
from uwsim.hardware.worker import Worker
from uwsim.io.video import write_video

PATIENCE = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def numbered(number):
    """Eight stripes, black or white."""
    bits = np.unpackbits(np.uint8([number % 256])) * np.uint8(255)
    return np.tile(bits.repeat(8)[None, :, None], (48, 1, 3))


def number_of(frame):
    return int(np.packbits(frame[24, 4::8, 0] > 127)[0])


class Stream(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.server.is_up:
            return self.send_error(503)
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with contextlib.suppress(OSError):
            while self.server.is_up:
                jpeg = cv2.imencode(".jpg", numbered(self.server.number))[1].tobytes()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                self.server.sent += 1
                time.sleep(0.02)

    def log_message(self, *_):
        pass


@pytest.fixture
def stream():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Stream) as server:
        server.is_up, server.number, server.sent = True, 1, 0
        server.url = f"http://127.0.0.1:{server.server_port}/video"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.is_up = False
        server.shutdown()


@pytest.fixture
def start():
    workers = []

    def start(sources, folder=None):
        pictures, originals = ({name: Mailbox(PICTURE) for name in sources} for _ in range(2))
        arguments = {"sources": sources, "size": (20, 20), "folder": folder and str(folder)}
        arguments |= {"pictures": pictures, "originals": originals}
        workers.append(Worker("the cameras", "uwsim.hardware.cameras:serve", arguments))
        return workers[-1], pictures, originals

    yield start
    for worker in workers:
        worker.close()


def test_a_slow_reader_gets_the_newest_frame_and_a_frozen_stream_gives_none(stream):
    with contextlib.closing(Capture("top", stream.url)) as capture:
        assert number_of(capture.next(PATIENCE).value) == 1
        assert capture.next(0.2) is None
        for stream.number in range(2, 8):
            wait_until(lambda target=stream.sent + 2: stream.sent >= target)
        wait_until(lambda: number_of(capture._newest.value) == 7)
        asked = time.monotonic()
        letter = capture.next(PATIENCE)
        assert number_of(letter.value) == 7
        assert asked - PATIENCE < letter.time < time.monotonic()


def test_a_stream_that_drops_is_reopened(stream):
    with contextlib.closing(Capture("top", stream.url)) as capture:
        capture.next(PATIENCE)
        stream.is_up = False
        assert capture.next(0.6) is None
        stream.number, stream.is_up = 9, True
        assert number_of(capture.next(PATIENCE).value) == 9


def test_an_h264_stream_can_be_joined_between_key_frames():
    data = io.BytesIO()
    with av.open(data, "w", "mpegts") as container:
        video = container.add_stream("libx264", 25, {"g": "40", "sc_threshold": "0", "bf": "0"})
        video.codec_context.height, video.codec_context.width = 48, 64
        for number in range(60):
            container.mux(video.encode(av.VideoFrame.from_ndarray(numbered(number), "rgb24")))
        container.mux(video.encode())

    def send():
        with server.accept()[0] as link:
            link.sendall(data.getvalue()[188 * 20 :])

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=send, daemon=True).start()
        url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        with contextlib.closing(Capture("top", url)) as capture:
            assert number_of(capture.next(PATIENCE).value) >= 40


def test_a_file_plays_once_and_no_faster_than_its_own_rate(tmp_path):
    write_video(tmp_path / "clip.mp4", map(numbered, range(10)), 20)
    opened, number = time.monotonic(), -1
    with contextlib.closing(Capture("top", str(tmp_path / "clip.mp4"))) as capture:
        while number < 9:
            letter = capture.next(PATIENCE)
            assert number_of(letter.value) > number
            number = number_of(letter.value)
            assert letter.time >= opened + number / 20
        assert capture.next(0.4) is None


def test_a_source_that_cannot_be_opened_is_named_without_its_password(stream, start, capfd):
    stream.is_up = False
    worker, *_ = start({"front": Mailbox(PICTURE), "top": stream.url.replace("//", "//me:pw@")})
    with pytest.raises(DeviceError, match=f"^cannot open the top camera at '{stream.url}'; check"):
        worker.receive()
    assert capfd.readouterr().err == ""


def test_a_missing_file_cannot_be_opened(tmp_path):
    with pytest.raises(Fault, match=r"cannot open the scene camera at .*gone\.mp4"):
        Capture("scene", str(tmp_path / "gone.mp4"))


def test_the_worker_posts_rgb_at_both_sizes_and_its_videos_survive_a_kill(stream, start, tmp_path):
    recorder = Recorder(tmp_path, {"action_names": []})
    source, frame = Mailbox(PICTURE), np.full((49, 65, 3), (200, 100, 0), np.uint8)
    source.post(frame, 5.0)
    worker, pictures, originals = start({"front": source, "top": stream.url}, recorder.folder)
    assert worker.receive() == {"front": (49, 65), "top": (48, 64)}
    assert np.array_equal(originals["front"].latest().value, frame[..., ::-1])
    assert np.array_equal(pictures["front"].latest().value, cropped_to(frame[..., ::-1], (20, 20)))
    assert pictures["front"].latest().time == 5.0
    for number in range(1, 10):
        source.post(frame + np.uint8(5 * number), 5 + number / 7)
        wait_until(lambda: originals["front"].latest().time == source.latest().time)

    def recorded():
        with Recording(recorder.folder) as recording:
            footage = recording.footage("front")
            return footage.times, list(footage)

    wait_until(lambda: len(recorded()[0]) == 9)  # All but the last.
    worker.process.kill()
    recorder.close()
    times, frames = recorded()
    assert times == pytest.approx(5 + np.arange(9) / 7, abs=6e-4)
    for number, found in enumerate(frames):
        assert abs(found - (frame[..., ::-1] + 5.0 * number)).max() <= 3


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux limits another process")
def test_a_video_that_cannot_be_written_ends_the_worker(start, tmp_path):
    source, random = Mailbox(PICTURE), np.random.default_rng(0)
    source.post(numbered(0))
    worker, *_ = start({"front": source}, tmp_path)
    worker.receive()
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
    wait_until(
        lambda: (
            source.post(random.integers(0, 256, (48, 64, 3), np.uint8))
            or worker.process.poll() is not None
        )
    )
    with pytest.raises(DeviceError, match=r"^cannot write .*front\.mkv: File too large$"):
        worker.check()


def test_a_stalled_disk_drops_frames_from_the_recording_and_counts_them(tmp_path, monkeypatch):
    recorder, is_free = Recorder(tmp_path, {"action_names": []}), threading.Event()
    monkeypatch.setattr(filming.os, "fsync", lambda _: is_free.wait(PATIENCE))
    film = filming.Filming(recorder.folder, "top")
    for number in range(60):
        film.add(numbered(number), 2.0 * number)
    is_free.set()
    film.close()
    recorder.close()
    with Recording(recorder.folder) as recording:
        dropped = [entry["time"] for entry in recording.entries("dropped")]
        assert len(dropped) > 30
        assert sorted([*dropped, *recording.footage("top").times]) == list(range(0, 120, 2))


def test_the_workers_imports_are_light():
    code = "import sys, uwsim.hardware.cameras, uwsim.hardware.console; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "mujoco", "scipy", "pygame"} & {*modules}


def test_a_camera_that_comes_back_at_another_size_is_still_recorded(tmp_path):
    recorder = Recorder(tmp_path, {"action_names": []})
    film = filming.Filming(recorder.folder, "top")
    for number, scale in enumerate((1, 2, 1)):
        film.add(numbered(number).repeat(scale, 0).repeat(scale, 1), number)
    film.close()
    recorder.close()
    with Recording(recorder.folder) as recording:
        assert recording.footage("top").times.tolist() == [0, 1, 2]
        assert list(map(number_of, recording.footage("top"))) == [0, 1, 2]
