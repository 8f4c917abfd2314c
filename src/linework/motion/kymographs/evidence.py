"""What each row of a kymograph says about where a spot, or the border of an area, is.

Rows are filtered one by one, because a track has one position in each and may be very fast.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from linework.arrays import Bools, Floats

WIDTH_IN_SIGMAS = 2.355
_SIGMAS = 2 ** np.arange(0.5, 3.1, 0.5)
_WORTH_BLURRING = 1.25
#: A spot is compared with surroundings this many times as wide.
_SURROUND = 4
#: The strongest responses count as so many times the noise at most: in a clean image the noise
#: is no measure of what matters.
_SPOT_RANGE, _BORDER_RANGE = 10, 6
#: A spot is 1.4 times as wide as its flank, whatever its size. A filled area is far wider.
_FILLED_FROM = 2.7
#: The share of the variance that two levels must explain; of normal noise they explain 0.64.
_TWO_LEVELS = 0.7
#: Rows and columns over which the noise is averaged away.
_CALM = 7, 3


class Evidence(NamedTuple):
    response: Floats
    """On a track about its contrast, in the image's gray values."""
    noise: float
    persistence: float
    """The negative log probability that one track ends and another starts at a given place."""


def spot_evidence(values: Floats, sign: int, sigma: float) -> Evidence:
    response = sign * _spots(values, sigma)
    # Every column has a background of its own. Only one that stands out is a spot that stands.
    still = np.median(response, axis=0)
    texture = 2.5 * _noise(still)
    response -= still.clip(-texture, texture)
    # Noise that lasts for several rows, as after smoothing, looks more like a track.
    lasting = _noise(response[1:] + response[:-1]) / _noise(np.diff(response, axis=0))
    noise = _noise(response) * float(np.clip(lasting, 1, 4)) ** 0.4
    noise = max(noise, float(np.percentile(response, 99.7)) / _SPOT_RANGE)
    return Evidence(response, noise, 12.5)


def border_evidence(values: Floats, sigma: float) -> list[Evidence]:
    """For the falling and for the rising steps along a row."""
    change = values - _empty(values)
    # A row that the area fills from side to side has no ground to level it by.
    highest = float(np.percentile(change, [10, 90]) @ [0.7, 0.3])
    smooth = ndimage.gaussian_filter(_levelled(change, highest), 1)
    middle = threshold_otsu(smooth)
    empty, filled = np.median(smooth[smooth <= middle]), np.median(smooth[smooth >= middle])
    # Speckles within the area, and shading outside it, are no borders.
    share = ((smooth - empty) / max(filled - empty, 1e-6)).clip(0.15, 0.75) / 0.6
    slope = ndimage.gaussian_filter1d(share * (filled - empty), sigma, axis=1, order=1)
    step = slope * sigma * np.sqrt(2 * np.pi)
    noise = max(_noise(step), (filled - empty) / _BORDER_RANGE)
    return [Evidence(sign * step, noise, 20) for sign in (-1, 1)]


def spot_sign(values: Floats) -> int:
    """1 if the spots are bright, and -1 if they are dark."""
    return 1 if _skew(values, 2) >= 0 else -1


def spot_sigma(values: Floats, sign: int) -> float:
    """The finest scale at which spots answer more than at the next."""
    values = values - np.median(values, axis=0)  # The background has a texture of its own.
    for finer, coarser in pairwise(_SIGMAS):
        if sign * _skew(values, coarser) < sign * _skew(values, finer) * _WORTH_BLURRING:
            return float(finer)
    return float(_SIGMAS[-1])


def _skew(values: Floats, sigma: float) -> float:
    """The third moment of the spots' response, to which noise adds nothing."""
    response = _spots(values, sigma)
    return float(np.mean(response * response * response))


def shows_areas(values: Floats, sign: int) -> bool:
    """Whether what changes is much wider than its own flanks."""
    change = sign * values - ndimage.uniform_filter(sign * values, _CALM).min(axis=0)
    smooth = ndimage.gaussian_filter(_levelled(change), 1.5)
    inside = smooth > threshold_otsu(smooth)
    rim = inside[:, 1:] != inside[:, :-1]
    if not rim.any() or not _has_two_levels(smooth, inside):
        return False
    height = smooth[inside].mean() - np.median(smooth[~inside])
    flank = height / np.abs(np.diff(smooth))[rim].mean()
    run = ndimage.label(inside, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])[0][inside]
    ratio = np.median(np.bincount(run)[run]) / flank
    return bool(ratio > _FILLED_FROM)


def _has_two_levels(values: Floats, upper: Bools) -> bool:
    """Smooth noise, too, has patches above a threshold, but they explain less of its variance."""
    between = np.mean(upper * (values - values.mean())) ** 2 / max(upper.var(), 1e-12)
    return bool(between > _TWO_LEVELS * values.var())


def _spots(values: Floats, sigma: float) -> Floats:
    centre, surround = (
        ndimage.gaussian_filter1d(values, scale, axis=1) for scale in (sigma, _SURROUND * sigma)
    )
    return (centre - surround) / (2**-0.5 - (1 + _SURROUND**2) ** -0.5)


def _empty(values: Floats) -> Floats:
    """What each column shows without the area: the lowest that it keeps for a while."""
    calm = ndimage.uniform_filter(values, _CALM)
    low, reach = calm.min(axis=0), np.ptp(calm, axis=0)
    reach -= np.percentile(reach, 10)
    moving = reach >= np.percentile(reach, 90) / 2
    # A column that is as bright throughout as the others are when filled is itself filled.
    filled = np.minimum(low - np.median(low[moving]), np.median(reach[moving]) - reach)
    return low - filled.clip(0)


def _levelled(change: Floats, highest: float = np.inf) -> Floats:
    """Without the changes in brightness of whole frames."""
    ground = np.percentile(ndimage.uniform_filter(change, (3, 9)), 10, axis=1)[:, None]
    return change - ground.clip(max=highest)


def _noise(response: Floats) -> float:
    spread = 1.48 * np.median(np.abs(response - np.median(response)))
    return float(max(spread, np.abs(response).max() / 200, 1e-6))
