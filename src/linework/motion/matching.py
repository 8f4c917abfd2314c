"""One-to-one matching among sparse candidates, and the chains that it makes."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from linework.arrays import Floats, Ints


def best_pairs(earlier: Ints, later: Ints, gain: Floats) -> Ints:
    """Which of these distinct pairs give the greatest total gain, using nothing twice."""
    worthwhile = np.flatnonzero(gain > 0)
    if len(worthwhile) == 0:
        return worthwhile
    row, col = (np.unique(side[worthwhile], return_inverse=True)[1] for side in (earlier, later))
    rows, cols = row.max() + 1, col.max() + 1
    # Each row has a column of its own for staying alone, so that a full matching exists.
    gains = sparse.hstack(
        [sparse.coo_array((1 + gain[worthwhile], (row, col))), sparse.eye_array(rows)], "csr"
    )
    partner = csgraph.min_weight_full_bipartite_matching(gains, maximize=True)[1]
    return worthwhile[(partner[row] == col) & (partner[row] < cols)]


def chains(earlier: Ints, later: Ints, count: int) -> Ints:
    """For each of ``count`` things its chain, numbered in the order of their first members."""
    links = sparse.coo_array((np.ones(len(earlier)), (earlier, later)), shape=(count, count))
    return csgraph.connected_components(links, directed=False)[1]
