"""The work of a dock, as its background thread does it."""

from collections.abc import Callable, Generator, Iterator
from typing import Any, Protocol, TypeVar

from napari_linework.stacks import Progress

T = TypeVar("T")


class Steps(Protocol):
    """Work in steps, such as a `stacks.Run`."""

    def __iter__(self) -> Iterator[Progress]: ...
    def cancel(self) -> None: ...


class Failure:
    """Carries an error out of a worker, which would take a RuntimeError for its own deletion."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Job:
    def __init__(self, work: Callable[[], T], show: Callable[[T], Any], run: Steps | None) -> None:
        self.work, self.show, self.run = work, show, run
        self.dropped = False

    def drop(self) -> None:
        self.dropped = True
        if self.run is not None:
            self.run.cancel()

    def steps(self) -> Generator[Progress, None, Any]:
        try:
            if self.run is not None and not self.dropped:
                yield from self.run
            return None if self.dropped else self.work()
        except Exception as error:
            return Failure(error)
