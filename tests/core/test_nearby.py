"""The search for neighbours finds what a comparison of all pairs finds."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from linework.nearby import within


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 999), st.sampled_from([2, 3]), st.sampled_from([0, 1, 40, 400]))
def test_each_near_pair_is_found_once(seed, ndim, count):
    rng = np.random.default_rng(seed)
    centres, places = rng.uniform(-20, 120, (count, ndim)), rng.uniform(0, 100, (300, ndim))
    reach = 2 ** rng.uniform(-1, 6, count)
    near = np.linalg.norm(centres[:, None] - places, axis=-1) <= reach[:, None]
    assert sorted(zip(*within(centres, reach, places), strict=True)) == list(
        zip(*near.nonzero(), strict=True)
    )
