"""Hand jobs to threads, processes or a cluster, and pass their results on as they finish."""

import gc
import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import islice
from threading import Event, Thread
from typing import Any, TypeVar

import psutil

T = TypeVar("T")
Scheduler = Any
"""``"sync"``, ``"threads"``, ``"processes"``, or a ``distributed.Client``."""

#: Seconds between signs of life, which are the caller's chances to cancel.
HEARTBEAT = 0.2
#: Below this, starting worker processes takes longer than they save.
PIXELS_FOR_PROCESSES = 2**25
#: Room for the largest plane that is worked on whole, and for Python itself.
BYTES_PER_WORKER = 2**30
#: A cluster that grows with its queue needs some jobs to wait.
MIN_CLUSTER_JOBS = 64
# Each worker has a core of its own, so numpy's threads would only get in each other's way.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Or glibc hands each plane's memory back, and the next pays a seventh of its time to get it again.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**28), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


def best_scheduler(jobs: int, pixels: float) -> str:
    """Never threads: they wait so often for Python's lock that two are slower than one."""
    worthwhile = jobs > 1 and pixels >= PIXELS_FOR_PROCESSES and _worker_count() > 1
    return "processes" if worthwhile else "sync"


def as_finished(
    jobs: Sequence[Callable[[], T]], scheduler: Scheduler
) -> Iterator[tuple[int, T] | None]:
    """Yield each job's number and result, and None at each heartbeat in which none finished.

    Once the generator is closed, no further job starts. A job's error is raised here.
    """
    submit, slots = _executor(scheduler)
    waiting = enumerate(jobs)
    running: dict[Future[T], int] = {}
    done: list[tuple[int, Future[T]]] = []
    some_finished = Event()
    try:
        while True:
            for number, job in islice(waiting, slots - len(running)):
                running[future := submit(job)] = number
                future.add_done_callback(lambda _: some_finished.set())
            yield from ((number, future.result()) for number, future in done)
            if not running:
                return
            some_finished.wait(HEARTBEAT)
            some_finished.clear()
            done = [(running.pop(future), future) for future in list(running) if future.done()]
            if not done:
                yield None
    finally:
        for future in running:
            if not future.done():
                future.cancel()


def in_background(job: Callable[[], T]) -> Generator[None, None, T]:
    """For ``yield from``: heartbeats while one job runs, and then its result."""
    future = _in_thread(job)
    while not wait([future], HEARTBEAT).done:
        yield None
    return future.result()


def start_workers(pixels: float) -> None:
    """If this much work will need them, let them load while the caller is still getting ready."""
    if best_scheduler(2, pixels) == "processes":
        for _ in range(_worker_count()):
            _processes().submit(_load_detectors)


def _load_detectors() -> None:
    import_module("napari_linework.stacks.lines")
    gc.freeze()  # Or the collector walks through every module again and again, and at the end.


def stop_workers() -> None:
    """End any worker processes at once, even in the middle of their jobs."""
    if "loky" in sys.modules:
        _processes().shutdown(kill_workers=True)


def _worker_count() -> int:
    from dask.system import CPU_COUNT  # Slow to import, and one small image never asks.

    return max(1, min(CPU_COUNT, psutil.virtual_memory().total // 2 // BYTES_PER_WORKER))


def _processes() -> Any:
    """Unlike the standard pool, loky's needs no main guard in users' scripts."""
    import loky

    # Workers keep their memory on purpose, and loky replaces a large one without losing a job.
    warnings.filterwarnings("ignore", "A worker was restarted while", UserWarning, "loky")
    return loky.get_reusable_executor(
        _worker_count(),
        env=_ONE_THREAD | _KEEP_MEMORY,
        initializer=_follow,
        initargs=(os.getpid(),),
    )


def _follow(parent: int) -> None:
    """A worker leaves Ctrl+C to its parent, and ends with it even if that is killed."""

    def end_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()


def _executor(scheduler: Scheduler) -> tuple[Callable[[Callable[[], T]], Future[T]], int]:
    """What starts a job, and how many to keep started.

    Where results must travel, one job waits for each that runs, so that no worker idles.
    """
    if not isinstance(scheduler, str):
        slots = max(2 * sum(scheduler.nthreads().values()), MIN_CLUSTER_JOBS)
        return partial(_on_cluster, scheduler), slots
    if scheduler == "processes":
        return _processes().submit, 2 * _worker_count()
    if scheduler in ("sync", "threads"):
        return _in_thread, 1 if scheduler == "sync" else _worker_count()
    raise ValueError(
        f'scheduler must be "sync", "threads", "processes" or a dask Client, not {scheduler!r}.'
    )


def _on_cluster(client: Any, job: Callable[[], T]) -> Future[T]:
    """Not by the client's executor, whose futures never end if a result cannot be fetched."""
    import cloudpickle

    # Pickling may read pixels through this very client, which would deadlock within its submit.
    return client.submit(_run_pickled, cloudpickle.dumps(job), pure=False)


def _run_pickled(job: bytes) -> Any:
    return pickle.loads(job)()


def _in_thread(job: Callable[[], T]) -> Future[T]:
    """Unlike a pool's threads, this one does not keep Python from ending after a cancel."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    Thread(target=work, name="linework", daemon=True).start()
    return future
