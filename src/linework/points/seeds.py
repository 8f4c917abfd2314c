"""Short strands to start from: neighbourhoods whose points crowd into a narrow band."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import rel_entr

from linework.arrays import Floats
from linework.points.rods import Rods
from linework.points.strands import Strands

NEIGHBOURS = 24
#: Half widths of the bands, over the neighbourhood's radius: for thick lines and for fine ones.
_BANDS = np.array([1 / 5, 1 / 16, 1 / 60])
#: The log likelihood ratio of a band against an evenly filled disc. Strays seldom reach it,
#: even if they lie on a sheet in space.
_LEAST_SURPRISE = 6.5


def seeds(tree: KDTree, centres: Floats, thinning: float) -> Strands:
    """Seeds around some of a tree's points; it holds one in ``thinning`` of all points."""
    count = min(NEIGHBOURS, tree.n - 1)
    distance, index = tree.query(centres, list(range(2, count + 2)))
    radius = distance[:, -1]
    offsets = ((tree.data[index] - centres[:, None]) / radius[:, None, None]).astype(np.float32)
    # Each of the farther neighbours proposes a direction.
    units = offsets[:, count // 4 :] / np.linalg.norm(offsets[:, count // 4 :], axis=2)[..., None]
    squares = (offsets**2).sum(axis=2)[:, None] - (units @ offsets.swapaxes(1, 2)) ** 2
    inside = np.array([(squares < b * b).sum(axis=2, dtype=np.uint8) for b in _BANDS.tolist()])
    direction, inside = inside.argmax(axis=2), inside.max(axis=2)

    # The neighbour that gave the direction is no evidence for it.
    share, chance = (inside - 1.0) / (count - 1), 4 / np.pi * _BANDS[:, None]
    surprise = (count - 1) * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance))
    surprise[share < chance] = 0
    found = np.flatnonzero(surprise.max(axis=0) > _LEAST_SURPRISE)
    found = found[np.argsort(-surprise.max(axis=0)[found], kind="stable")]
    band = surprise[:, found].argmax(axis=0)
    unit = units[found, direction[band, found]].astype(float)
    return Strands(
        Rods.along(centres[found].T, unit.T, radius[found]),
        radius[found] * _BANDS[band] / 1.5,
        (inside[band, found] + 1.0) * thinning,
        np.ones(len(found)),
    )
