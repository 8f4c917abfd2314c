"""The edits of a layer, to undo and redo. Each is the result before it and the one after."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from napari_linework.results.edits import ID
from napari_linework.results.record import Result

#: The oldest steps are forgotten beyond so many, or once they hold about so many numbers.
MAX_STEPS, MAX_NUMBERS = 1000, 40_000_000


class Step(NamedTuple):
    before: Result
    after: Result
    moved: NDArray
    """The ids of the objects whose vertices changed."""


class History:
    def __init__(self) -> None:
        self.done: list[Step] = []
        self.undone: list[Step] = []

    def note(self, step: Step) -> None:
        """Add an edit. What was undone before it can no longer be redone."""
        self.done.append(step)
        self.undone.clear()
        numbers = step.before.paths.vertices.size + step.before.features.size
        kept = np.clip(MAX_NUMBERS // (numbers + 1), 1, MAX_STEPS)
        del self.done[:-kept]

    def travel(self, now: Result, *, back: bool) -> tuple[Result, NDArray, bool] | None:
        """Undo or redo a step, if there is one.

        Gives the result, which of its rows are new or moved, and whether those lack readings.
        Only the objects go back: the pixel size, the filters and what was read since stay.
        """
        source, target = (self.done, self.undone) if back else (self.undone, self.done)
        if not source:
            return None
        step = source.pop()
        target.append(step)
        left, wanted = (step.after, step.before) if back else (step.before, step.after)
        features = wanted.features.copy()
        rows = pd.Index(now.features[ID]).get_indexer(features[ID])
        own = [name for name in now.features if name not in now.derived]
        since = [name for name in own if not now.features[name].equals(left.features.get(name))]
        for name in since:
            features[name] = now.features[name].reindex(rows).array
        gone = [name for name in left.features if name not in (*now.features, *left.derived)]
        objects = {
            name: getattr(wanted, name)
            for name in ("paths", "shape_types", "ticked", "by_hand", "derived")
        }
        result = replace(now, features=features.drop(columns=gone, errors="ignore"), **objects)
        return result, (rows < 0) | np.isin(features[ID], step.moved), bool(since)
