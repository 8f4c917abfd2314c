"""Which places lie near which, when each has a reach of its own.

A k-d tree takes one reach at a time, and needed a quarter of the detector's time.
"""

import math

import numpy as np
from scipy.spatial.distance import cdist

from linework import ragged
from linework.arrays import Floats, Ints

#: So many pairs are sooner all tried than sorted.
_FEW_PAIRS = 2**16
#: A lane is so many usual reaches wide: looking one up costs as much as trying many places.
_LANE_REACHES = 5


def within(centres: Floats, reach: Floats, places: Floats) -> tuple[Ints, Ints]:
    """The (centre, place) pairs within the centre's reach; both arrays are (n, ndim).

    The places are sorted into lanes along the last axis, so those near a centre are a few runs.
    """
    if len(centres) == 0 or len(places) == 0:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    if len(centres) * len(places) <= _FEW_PAIRS:
        near = cdist(centres, places, "sqeuclidean") <= (reach * reach)[:, None]
        return np.divmod(near.ravel().nonzero()[0], len(places))
    side = _LANE_REACHES * math.exp(np.log(reach).sum() / len(reach))
    places, centres = np.array(places.T, float, order="C"), np.array(centres.T, float, order="C")
    low = places.min(axis=1, keepdims=True)
    places -= low
    centres -= low
    *extents, length = places.max(axis=1).tolist()

    centre, lane, own_lane = np.arange(len(reach)), np.zeros(len(reach)), 0
    for own, middle, extent in zip(places, centres, extents, strict=False):
        lanes = extent // side + 1
        own_lane = own_lane * lanes + np.floor(own / side)
        first = np.maximum(np.floor((middle - reach) / side), 0)
        count = np.maximum(np.minimum(np.floor((middle + reach) / side) + 1, lanes) - first, 0)
        run, step = ragged.runs(count.astype(np.intp).take(centre))
        centre, lane = centre.take(run), (lane * lanes + first.take(centre)).take(run) + step

    pitch = length + 1
    keys = own_lane * pitch + places[-1]
    order = keys.argsort()
    ends = np.array([centres[-1] - reach, centres[-1] + reach]).clip(-0.5, length + 0.5)
    sought = lane * pitch + ends.take(centre, axis=1)
    # Sought in order, each key is found where the last one left the cache.
    turn = sought[0].argsort()
    first, past = keys.take(order).searchsorted(sought.take(turn, axis=1))
    run, step = ragged.runs(past - first)
    centre, place = centre.take(turn).take(run), order.take(first.take(run) + step)
    room = (reach * reach).take(centre)
    for own, other in zip(centres, places, strict=True):
        room -= (own.take(centre) - other.take(place)) ** 2
    kept = (room >= 0).nonzero()[0]
    return centre.take(kept), place.take(kept)
