"""A dask cluster for the command, which gives up in one line where dask would wait for ever."""

import logging
import time
from typing import Any, Self

#: For the scheduler to answer, and for a cluster without workers to get one.
PATIENCE_SECONDS = 20
CHECK_SECONDS = 2


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ValueError('--scheduler needs: pip install "napari-linework[cluster]"') from None
        for name in "distributed", "distributed.client":
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._address = address
        self.client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
        self._checked = self._had_workers = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: Any, error: BaseException | None, __: Any) -> None:
        is_lost = self.client.status != "running"
        self.client.close()
        if is_lost and isinstance(error, Exception):  # Whatever the jobs made of it.
            raise OSError(f"The scheduler at {self._address} was lost. Run again to continue.")

    def check(self) -> None:
        """Raise if no job can finish any more."""
        if self.client.status != "running":
            raise ConnectionError
        if (now := time.monotonic()) - self._checked < CHECK_SECONDS:
            return
        self._checked = now
        if self.client.nthreads():
            self._had_workers = now
        elif now - self._had_workers > PATIENCE_SECONDS:
            raise OSError(
                f"The cluster at {self._address} has no workers. Start some, and run again."
            )
