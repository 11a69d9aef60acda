"""Sharing a set's scenes among processes or Dask workers. Each yields the scenes as they land."""

import collections
import os
import signal
import threading
import time
import warnings
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from typing import Any, NamedTuple

import cloudpickle
import cv2
import loky

from uwsim.datasets.dataset import Dataset
from uwsim.datasets.folder import SetFolder
from uwsim.datasets.formats.entry import File, Record
from uwsim.datasets.formats.layout import Layout, SceneFiles
from uwsim.errors import InputError, require_extra

_QUEUED = 3  # Scenes for each worker, so that none waits for its next.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "UWSIM_THREADS"), "1")
_job: Any = None  # A worker process's own.


class Job(NamedTuple):
    dataset: Dataset
    layout: Layout
    folder: SetFolder


def in_processes(job: Job, scenes: Sequence[int], workers: int) -> Generator[int]:
    """This process is one of the workers, as it is already warm."""
    if workers == 1:
        yield from (_write(job, scene) for scene in scenes)
        return
    waiting, running = collections.deque(scenes), set[Any]()
    arguments = cloudpickle.dumps(job), os.getpid()
    pool = loky.ProcessPoolExecutor(
        workers - 1, initializer=_start, initargs=arguments, env=_ONE_THREAD
    )
    try:
        while waiting:
            while waiting and len(running) < min(_QUEUED * (workers - 1), len(waiting)):
                running.add(pool.submit(_write_here, waiting.popleft()))
            if waiting:
                yield _write(job, waiting.popleft())
            done = {each for each in running if each.done()}
            running -= done
            yield from (each.result() for each in done)
        yield from (each.result() for each in as_completed(running))
    except BrokenExecutor:
        raise OSError(
            "a worker died, perhaps for lack of memory; run this again with fewer workers, "
            "to go on from here"
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def on_dask(job: Job, scenes: Sequence[int], scheduler: str) -> Generator[int]:
    """The files come back to this process, so the workers need not see its disk."""
    require_extra("cluster", "distributed")
    import distributed

    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"no Dask scheduler answers at {scheduler}") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # As a task, and not as scattered data, it outlives any worker.
        shared = client.submit(cloudpickle.loads, cloudpickle.dumps(job), pure=False)
        waiting, running = collections.deque(scenes), distributed.as_completed(loop=client.loop)
        if not client.nthreads():
            warnings.warn(f"waiting for workers to join {scheduler}", stacklevel=2)
        try:
            while waiting or not running.is_empty():
                room = _QUEUED * max(sum(client.nthreads().values()), 1) - running.count()
                for _ in range(min(room, len(waiting))):
                    running.add(client.submit(_make, shared, waiting.popleft(), pure=False))
                files, record = cloudpickle.loads(next(running).result())
                job.folder.keep(record, job.folder.store(files))
                yield record["scene"]
        except ImportError as error:
            raise InputError(f"the Dask workers need the same packages: {error}") from None
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise OSError(f"Dask gave up; run this again, to go on from here ({error})") from None


def _pictures(job: Job, scene: int) -> tuple[SceneFiles, Iterable[File]]:
    dataset = job.dataset
    files = SceneFiles(job.layout, scene, dataset.split_of(scene))
    return files, (f for index in dataset.images_of(scene) for f in files.add(dataset.view(index)))


def _write(job: Job, scene: int) -> int:
    files, pictures = _pictures(job, scene)
    stored = job.folder.store(pictures)
    last, record = files.close()
    job.folder.keep(record, stored + job.folder.store(last))
    return scene


def _make(job: Job, scene: int) -> bytes:
    files, pictures = _pictures(job, scene)
    made = list(pictures)
    last, record = files.close()
    result: tuple[list[File], Record] = made + last, record
    return cloudpickle.dumps(result)


def _start(pickled: bytes, parent: int) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    cv2.setNumThreads(1)
    _job = cloudpickle.loads(pickled)


def _write_here(scene: int) -> int:
    return _write(_job, scene)


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot end its workers."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
