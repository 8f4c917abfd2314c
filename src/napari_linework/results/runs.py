"""The runs and pauses of the tracks in a kymograph."""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linework import Paths, Runs, find_runs

DIRECTIONS = pd.CategoricalDtype(["backward", "still", "forward", "both", "none"])
AT_REST, BOTH_WAYS, NO_WAY = 1, 3, 4
#: A straight track that covers fewer pixels than this stands still.
STILL = 2
#: A path that was drawn over more frames than this is looked at in as many places.
MAX_SAMPLES = 20_000


def run_columns(tracks: Paths, sign: int) -> dict[str, NDArray | pd.Categorical]:
    """For (frame, place) paths in pixels: the direction, and the way and the speed in runs.

    ``sign`` is -1 if the place's or the time's scale is negative.
    """
    frames, moved = np.diff(tracks.ends, axis=1)[:, 0].T
    way = sign * np.sign(moved * frames) * (abs(moved) >= STILL)
    code = np.where(frames == 0, NO_WAY, AT_REST + way).astype(int)
    distance, running = abs(moved), abs(frames)
    runs, pauses = (code != AT_REST).astype(int), (code == AT_REST).astype(int)
    for row in np.flatnonzero(tracks.counts > 2).tolist():
        found = runs_of(tracks[row])[1]
        if len(found.direction):
            moves = found.direction != 0
            ways = set(found.direction[moves])
            code[row] = BOTH_WAYS if len(ways) == 2 else AT_REST + sign * sum(ways)
            runs[row], pauses[row] = moves.sum(), (~moves).sum()
            distance[row], running[row] = found.distance @ moves, found.duration @ moves
    speed = np.divide(
        distance, running, out=np.where(code == AT_REST, 0, np.nan), where=running > 0
    )
    direction = pd.Categorical.from_codes(code, dtype=DIRECTIONS)
    counts = {"run_count": runs, "pause_count": pauses}
    return {"distance": distance, "speed": speed, "direction": direction, **counts}


def runs_of(track: NDArray) -> tuple[NDArray, Runs]:
    """A (frame, place) path, drawn either way, with a vertex in each frame; and its runs."""
    frames, places = np.asarray(track, float).T
    order, span = frames.argsort(kind="stable"), np.ptp(frames)
    every = np.linspace(frames.min(), frames.max(), min(round(span), MAX_SAMPLES) + 1)
    places = np.interp(every, frames[order], places[order])
    return np.column_stack([every, places]), remembered_runs(every, places)


def remembered_runs(times: NDArray, values: NDArray, pixel: float = 1) -> Runs:
    """`find_runs`. After an edit, only the tracks that it changed are cut up again."""
    return _runs(np.array([times, values], float).tobytes(), float(np.float32(pixel)))


@lru_cache(maxsize=8192)
def _runs(track: bytes, pixel: float) -> Runs:
    times, values = np.frombuffer(track).reshape(2, len(track) // 16)
    return find_runs(times, values, pixel)
