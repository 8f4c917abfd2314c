"""Which places lie near which, when each has a reach of its own."""

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Floats, Ints


def _tree(places: Floats) -> KDTree:
    return KDTree(places, leafsize=24, balanced_tree=False, compact_nodes=False)


def within(centres: Floats, reach: Floats, places: Floats) -> tuple[Ints, Ints]:
    """The (centre, place) pairs within the centre's reach; both arrays are (n, ndim)."""
    tree, pairs = _tree(places), [np.empty((2, 0), np.intp)]
    # One search for each class of reach, since a tree takes one radius at a time.
    octave = np.log2(reach).astype(np.intp)
    for each in np.unique(octave):
        some = np.flatnonzero(octave == each)
        near = _tree(centres[some]).sparse_distance_matrix(
            tree, reach[some].max(), output_type="ndarray"
        )
        centre = some.take(near["i"])
        pairs.append(np.array([centre, near["j"]])[:, near["v"] <= reach.take(centre)])
    first, second = np.hstack(pairs)
    return first, second
