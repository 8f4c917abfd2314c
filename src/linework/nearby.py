"""Which places lie near which, when each has a reach of its own.

A k-d tree takes one reach at a time, and needed a quarter of the detector's time.
"""

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints


def within(centres: Floats, reach: Floats, places: Floats) -> tuple[Ints, Ints]:
    """The (centre, place) pairs within the centre's reach; both arrays are (n, ndim).

    The places are sorted into lanes along the last axis, so those near a centre are a few runs.
    """
    if len(centres) == 0 or len(places) == 0:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    side = 1.5 * np.exp(np.log(reach).mean())
    places, centres = np.array(places.T, float, order="C"), np.array(centres.T, float, order="C")
    low = places.min(axis=1, keepdims=True)
    places, centres = places - low, centres - low
    extent = places.max(axis=1)

    centre, lane, own_lane = np.arange(len(reach)), np.zeros(len(reach)), np.zeros(places.shape[1])
    for axis in range(len(places) - 1):
        lanes = extent[axis] // side + 1
        own_lane = own_lane * lanes + np.floor(places[axis] / side)
        first = np.floor((centres[axis] - reach) / side).clip(0).take(centre)
        past = np.ceil((centres[axis] + reach) / side).clip(max=lanes).take(centre)
        run, step = ragged.runs((past - first).clip(0).astype(np.intp))
        centre, lane = centre.take(run), (lane * lanes + first).take(run) + step

    pitch = extent[-1] + 1
    keys = own_lane * pitch + places[-1]
    order = keys.argsort()
    first, past = (
        keys.take(order).searchsorted(lane * pitch + end.clip(-0.5, pitch - 0.5).take(centre))
        for end in (centres[-1] - reach, centres[-1] + reach)
    )
    run, step = ragged.runs(past - first)
    centre, place = centre.take(run), order.take(first.take(run) + step)
    room = (reach * reach).take(centre)
    for own, other in zip(centres, places, strict=True):
        room -= (own.take(centre) - other.take(place)) ** 2
    near = np.flatnonzero(room >= 0)
    return centre.take(near), place.take(near)
