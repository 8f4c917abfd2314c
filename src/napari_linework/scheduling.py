"""Hand jobs to dask, and pass their results on as they finish."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, TypeVar
from uuid import uuid4

import psutil
from dask.local import get_async, synchronous_executor
from dask.system import CPU_COUNT

T = TypeVar("T")
Graph = dict[str, tuple[Callable[[], Any]]]
Scheduler = Any
"""``"sync"``, ``"threads"``, ``"processes"``, or a ``distributed.Client``."""

#: Seconds between signs of life, which are the caller's chances to cancel.
HEARTBEAT = 0.2
#: Below this, starting worker processes takes longer than they save.
PIXELS_FOR_PROCESSES = 2**25
#: Room for the largest plane that is worked on whole, and for Python itself.
BYTES_PER_WORKER = 2**30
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
    # Dask starts independent jobs from the greatest key down.
    numbers = {f"linework-{len(jobs) - i:09}": i for i in range(len(jobs))}
    graph = {key: (jobs[i],) for key, i in numbers.items()}
    finished = _locally if isinstance(scheduler, str) else _on_cluster
    for outcome in finished(graph, scheduler):
        yield outcome and (numbers[outcome[0]], outcome[1])


def in_background(job: Callable[[], T]) -> Generator[None, None, T]:
    """For ``yield from``: heartbeats while one job runs, and then its result."""
    results: list[T] = []
    for outcome in as_finished([job], "sync"):
        results += outcome[1:] if outcome else []
        yield None
    return results[0]


def start_workers(pixels: float) -> None:
    """If this much work will need them, let them load while the caller is still getting ready."""
    if best_scheduler(_worker_count(), pixels) == "processes":
        for _ in range(_worker_count()):
            _processes().submit(_load_detectors)


def _load_detectors() -> None:
    import_module("napari_linework.stacks")
    gc.freeze()  # Or the collector walks through every module again and again, and at the end.


def stop_workers() -> None:
    """End any worker processes at once, even in the middle of their jobs."""
    if "loky" in sys.modules:
        _processes().shutdown(kill_workers=True)


def _worker_count() -> int:
    return max(1, min(CPU_COUNT, psutil.virtual_memory().total // 2 // BYTES_PER_WORKER))


def _processes() -> Any:
    """Unlike the standard pool, loky's needs no main guard in users' scripts."""
    import loky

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


def _executor(name: str) -> tuple[Executor, int]:
    """With the number of jobs to keep in it."""
    if name == "sync":
        return synchronous_executor, 1
    if name == "threads":
        return ThreadPoolExecutor(_worker_count()), _worker_count()
    if name == "processes":
        # One job waits for each that runs, so that no worker idles while results travel.
        return _processes(), 2 * _worker_count()
    raise ValueError(
        f'scheduler must be "sync", "threads", "processes" or a dask Client, not {name!r}.'
    )


class _Cancelled(Exception):
    pass


def _locally(graph: Graph, scheduler: str) -> Iterator[tuple[str, Any] | None]:
    executor, slots = _executor(scheduler)
    outcomes: SimpleQueue[tuple[str, Any] | BaseException] = SimpleQueue()
    closed = Event()

    def before(*_: Any) -> None:
        # Nothing more is started while nobody collects the results.
        while outcomes.qsize() > slots and not closed.is_set():
            closed.wait(HEARTBEAT / 10)
        if closed.is_set():
            raise _Cancelled

    def after(key: str, value: Any, _graph: Graph, state: dict[str, Any], _worker: Any) -> None:
        outcomes.put((key, value))
        state["cache"][key] = None  # Or dask would hold every result to the end.

    def compute() -> None:
        callbacks = [(None, None, before, after, None)]
        try:
            get_async(executor.submit, slots, graph, list(graph), callbacks=callbacks, chunksize=1)
        except BaseException as error:
            outcomes.put(error)

    Thread(target=compute, name="linework", daemon=True).start()
    try:
        left = len(graph)
        while left:
            try:
                outcome = outcomes.get(timeout=HEARTBEAT)
            except Empty:
                yield None
                continue
            if isinstance(outcome, BaseException):
                raise outcome
            left -= 1
            yield outcome
    finally:
        closed.set()


def _on_cluster(graph: Graph, client: Any) -> Iterator[tuple[str, Any] | None]:
    # A cluster takes equal keys for equal work, whoever sent them.
    run = uuid4().hex
    shared = {(run, key): task for key, task in graph.items()}
    done: SimpleQueue[Any] = SimpleQueue()
    waiting = {future.key: future for future in client.get(shared, list(shared), sync=False)}
    for future in waiting.values():
        future.add_done_callback(done.put)
    try:
        while waiting:
            try:
                future = waiting.pop(done.get(timeout=HEARTBEAT).key)
            except Empty:
                yield None
                continue
            yield future.key[1], future.result()
            future.release()
    finally:
        client.cancel(list(waiting.values()))
