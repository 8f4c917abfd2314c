"""A body may show as two rims with a dim inside, as fibres do in a scanning electron microscope."""

import numpy as np
from scipy import ndimage

from linework.arrays import middle_half, weighted_median
from linework.evidence.planes import Plane
from linework.lines.curves.strands import Strands
from linework.vectors import normals

#: Samples to a breadth; and those at which the other rim is looked for.
_SAMPLES = 4
_RIM = np.arange(7, 23)
_STATIONS = 12
#: The other rim has at least this share of the strand's height.
_DIMMEST = 0.08
#: The inside stands above what the rims' own tails explain by this share of the dimmer one. It
#: stays below the second share of the brighter, or these are objects that lie on others.
_LEAST_INSIDE, _MOST_INSIDE = 0.05, 0.6
#: The other rim runs alongside at this share of the stations; a neighbour would come and go.
_ALONGSIDE = 0.7
_LEAST_ASPECT = 6
#: With this share of rims, the image is searched again, with valleys up to this share of their
#: distance filled, and with contrast beyond this share of their height compressed.
_MANY, _VALLEY, _KNEE = 0.25, 0.7, 0.2


def widened(strands: Strands) -> Strands:
    """Each strand that is one rim of a body, moved to the body's middle and given its width."""
    if strands.pyramid.ndim > 2 or len(strands) == 0:
        return strands
    step = (strands.traits.breadth / _SAMPLES).astype(np.float32)
    places, tangents = strands.spread(_STATIONS)
    across = np.arange(_RIM[-1] + 2 * _SAMPLES, dtype=np.float32)[:, None, None, None]
    across = across * np.array([1, -1], np.float32)[:, None, None] * step
    # Both ways from the strand: (distance, way, station, strand).
    strip = strands.sample(
        strands.traits.level, places[:, None, None] + across * normals(tangents)[:, None]
    )
    ahead = middle_half(np.moveaxis(strip, 2, 0))
    behind = ahead[:, ::-1]

    # In a row of objects the gaps outside are as high as the one inside, which then counts as none.
    beyond = np.lib.stride_tricks.sliding_window_view(ahead, 2 * _SAMPLES, axis=0).min(axis=-1)
    ground = np.maximum(np.minimum.accumulate(behind)[_RIM], beyond[_RIM])
    own, other = ahead[0] - ground, ahead[_RIM] - ground
    inside = np.minimum.accumulate(ahead)[_RIM] - ground
    tails = (own + other) * 0.5 ** (_RIM[:, None, None] / _SAMPLES) ** 2
    alongside = strip[_RIM] > strip[_RIM + _SAMPLES] + other[:, :, None] / 3
    is_body = (
        (ahead[_RIM] >= np.maximum(ahead[_RIM - 1], ahead[_RIM + 1]))
        & (other > _DIMMEST * own)
        & (
            inside - tails
            > np.maximum(_LEAST_INSIDE * np.minimum(own, other), strands.traits.noise)
        )
        & (inside < _MOST_INSIDE * np.maximum(own, other))
        & (alongside.mean(axis=2) > _ALONGSIDE)
        & (strands.length > _LEAST_ASPECT * _RIM[:, None, None] * step)
    )
    merit = np.where(is_body, other, 0).reshape(2 * len(_RIM), -1)
    if not merit.any():
        return strands
    at, way = np.divmod(merit.argmax(axis=0), 2)
    apart = _RIM[at] * step * merit.any(axis=0)
    shift = normals(strands.tangents)[:, 0] * (apart * (0.5 - way))[strands.paths.owner]
    middles = strands.paths.moved(strands.paths.vertices + shift.T)
    return strands.on(middles).having(width=strands.traits.width + apart)


def filled(strands: Strands, bodies: Strands) -> Plane | None:
    """If many of the objects are rims, the plane with the bodies filled and the rims toned down.

    A rim may end, or change sides, where its body goes on.
    """
    apart, weight = (
        bodies.traits.width - strands.traits.width,
        strands.length * strands.traits.height,
    )
    if weight[apart > 0].sum() <= _MANY * weight.sum():
        return None
    plane = strands.pyramid.plane
    size = max(int(_VALLEY * weighted_median(apart, weight * (apart > 0))) | 1, 3)
    closed = ndimage.grey_closing(strands.sign * strands.pyramid.level(0), size)
    knee = _KNEE * weighted_median(strands.traits.height, weight)
    values = np.arcsinh((closed - np.median(closed[::4, ::4])) / knee) * (strands.sign * knee)
    return plane._replace(values=values.astype(np.float32), two_valued=False)
