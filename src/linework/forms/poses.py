"""The poses in which a form is worth weighing: those fixed by points that contours join."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linework.arrays import Bools, Floats, Ints
from linework.forms.form import Form
from linework.ragged import runs, starts

#: Degrees by which a measured turn may be off.
TURN_SLACK = 3.0


class Poses(NamedTuple):
    places: Floats  # (n, parts, 2)
    size: Floats  # in pixels; of a stretched form, the geometric mean of height and width
    turn: Floats  # degrees, either way
    log_prior: Floats


def poses(form: Form, points: Floats, fits: Bools, joined: Ints, chunk: int) -> Iterator[Poses]:
    """The poses that put some anchor of the form on joined points, about ``chunk`` at a time."""
    degree = np.bincount(joined[0], minlength=len(points))
    first_link = starts(degree)
    step = max(chunk // 4, 1) if form.stretch else chunk
    for anchor in form.anchors:
        suited = joined[:, fits[anchor[0], joined[0]] & fits[anchor[1], joined[1]]]
        for start in range(0, suited.shape[1], step):
            chosen = suited[:, start : start + step]
            if form.stretch:
                pair, link = runs(degree[chosen[0]])
                third = joined[1, first_link[chosen[0, pair]] + link]
                chosen = np.vstack([chosen[:, pair], third])[:, fits[anchor[2], third]]
            yield _through(form, form.places[list(anchor), None], points[chosen])


def _through(form: Form, sources: Floats, targets: Floats) -> Poses:
    """The allowed ones of the maps that take two or three sources to each set of targets."""
    maps = _axes(targets) @ np.linalg.inv(_axes(sources))
    heights, widths = np.hypot(maps[:, 0], maps[:, 1]).T
    area = maps[:, 0, 0] * maps[:, 1, 1] - maps[:, 0, 1] * maps[:, 1, 0]
    # Mirror images, whose area is negative, get a skew of 90 degrees.
    skew = np.degrees(np.arccos(np.clip(area / np.maximum(heights * widths, 1e-30), 0, 1)))
    turn = np.abs(np.degrees(np.arctan2(maps[:, 1, 0] - maps[:, 0, 1], np.trace(maps, 0, 1, 2))))
    # Past half the angle of its symmetry, a form only repeats itself.
    most_turn = min(form.turn, 180 / form.symmetry) + TURN_SLACK
    allowed = (skew <= form.skew) & (turn <= most_turn)
    places = targets[0, allowed, None] + (form.places - sources[0]) @ maps[allowed].mT
    size = np.sqrt(area[allowed]) * np.ptp(form.places, axis=0).max()
    return Poses(places, size, turn[allowed], -2 * (skew[allowed] / form.skew) ** 2)


def _axes(corners: Floats) -> Floats:
    """Matrices whose columns lead from the first corner to the next two, or at right angles."""
    first = corners[1] - corners[0]
    second = corners[2] - corners[0] if len(corners) > 2 else first[:, ::-1] * [1, -1]
    return np.stack([first, second], axis=-1)
