"""The work of a dock, as its background thread does it."""

import time
from collections.abc import Callable, Generator, Iterator
from typing import Any, Protocol, TypeVar

from napari_linework.stacks import Progress

T = TypeVar("T")
#: Between two reports of progress. Each repaints the window, which takes time from the work.
PROGRESS_SECONDS = 0.4


class Steps(Protocol):
    """Work in steps, such as a `stacks.Run`."""

    def __iter__(self) -> Iterator[tuple[int, int, float]]: ...
    def cancel(self) -> None: ...


class Job:
    def __init__(self, work: Callable[[], T], show: Callable[[T], Any], run: Steps | None) -> None:
        self.work, self.show, self.run = work, show, run
        self.dropped = False

    def drop(self) -> None:
        self.dropped = True
        if self.run is not None:
            self.run.cancel()

    def steps(self) -> Generator[Progress, None, tuple[Any, Exception | None]]:
        """Returns any error, since the worker would take a RuntimeError for its own deletion."""
        try:
            if self.run is not None and not self.dropped:
                due = 0.0
                for progress in self.run:
                    if time.monotonic() >= due:
                        due = time.monotonic() + PROGRESS_SECONDS
                        yield Progress(*progress)
            return None if self.dropped else self.work(), None
        except Exception as error:
            return None, error
