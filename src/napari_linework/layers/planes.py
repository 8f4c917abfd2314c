"""One job for each plane, with the progress and cancel of a `stacks.Run`."""

from collections.abc import Callable, Iterator, Mapping
from threading import Event
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from napari_linework.scheduling import as_finished
from napari_linework.stacks import Plane, Progress

T = TypeVar("T")


class PlaneRun(Generic[T]):
    """Work that is done by iterating over it. ``found`` has the outcome of each finished plane."""

    def __init__(self, jobs: Mapping[Plane, Callable[[], T]]) -> None:
        self._jobs = jobs
        self._cancelled = Event()
        self.found: dict[Plane, T] = {}
        self.total = len(jobs)

    def __iter__(self) -> Iterator[Progress]:
        planes = list(self._jobs)
        for outcome in as_finished(list(self._jobs.values()), "sync"):
            if outcome is not None:
                self.found[planes[outcome[0]]] = outcome[1]
            yield Progress(len(self.found), self.total, len(self.found) / self.total)
            if self._cancelled.is_set():
                return

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def finished(self) -> list[Plane]:
        return list(self.found)

    def coordinates(self, name: str, corners: int, ndim: int) -> NDArray:
        """The outcomes' arrays of this name, (n, corners, 2), joined and led by their planes."""
        parts = [np.empty((0, corners, ndim))]
        for plane, outcome in self.found.items():
            flat = getattr(outcome, name)
            parts.append(np.dstack([np.broadcast_to(plane, (len(flat), corners, ndim - 2)), flat]))
        return np.concatenate(parts)

    def features(self) -> dict[str, NDArray]:
        """The outcomes' features, joined."""
        outcomes: list[Any] = list(self.found.values())
        names = outcomes[0].features if outcomes else ()
        return {name: np.concatenate([each.features[name] for each in outcomes]) for name in names}
