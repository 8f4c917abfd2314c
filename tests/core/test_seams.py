"""Lines cut up by overlapping tiles come back as they were."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from linework.lines.seams import TileLines, clip, join_tiles

SIZE, MARGIN = 100, 20


def tiles_of(lines, jitter=0.0):
    """What 3 x 3 tiles would each find of these lines."""
    lines, rng, tiles = np.array(lines, float).reshape(-1, 2, 2), np.random.default_rng(0), []
    for place in np.ndindex(3, 3):
        owned = SIZE * (np.array(place) + np.array([[0.0], [1.0]]))
        seen = owned + np.array([[-MARGIN], [MARGIN]])
        pieces = clip(lines, seen)
        pieces = pieces[np.linalg.norm(pieces[:, 1] - pieces[:, 0], axis=1) > 8]
        pieces += rng.uniform(-jitter, jitter, pieces.shape)
        features = {"width": np.full(len(pieces), 3.0), "significance": np.ones(len(pieces))}
        tiles.append(TileLines(pieces, features, seen, owned))
    return tiles


def assert_same_lines(found, expected, tolerance):
    assert len(found) == len(expected)
    for line in np.array(expected, float):
        errors = [np.abs(found - ends).max(axis=(1, 2)).min() for ends in (line, line[::-1])]
        assert min(errors) <= tolerance


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.tuples(*[st.integers(1, 299)] * 4).filter(lambda e: np.hypot(e[0] - e[2], e[1] - e[3]) > 12)
)
def test_any_line_comes_back_once(ends):
    line = np.reshape(ends, (1, 2, 2))
    segments, features = join_tiles(tiles_of(line, jitter=0.2))
    assert_same_lines(segments, line, 1)
    np.testing.assert_allclose(features["width"], 3)


def test_lines_along_a_seam_and_through_a_corner():
    lines = [[[100, 10], [100, 290]], [[10, 10], [290, 290]], [[150, 200], [260, 200]]]
    assert_same_lines(join_tiles(tiles_of(lines, jitter=0.3))[0], lines, 1)


def test_neighbours_stay_apart():
    side_by_side = [[[50, 30], [50, 170]], [[52, 30], [52, 170]]]
    in_a_row = [[[150, 30], [150, 97]], [[150, 103], [150, 170]]]
    crossing = [[[240, 40], [260, 160]], [[260, 40], [240, 160]]]
    lines = side_by_side + in_a_row + crossing
    assert_same_lines(join_tiles(tiles_of(lines))[0], lines, 1e-6)


def test_what_only_the_outsider_saw_is_dropped():
    tiles = tiles_of([[[50, 104], [50, 119]]])
    tiles[1] = tiles_of([])[1]
    assert len(join_tiles(tiles)[0]) == 0


def test_no_lines():
    segments, features = join_tiles(tiles_of([]))
    assert segments.shape == (0, 2, 2)
    assert features["width"].shape == (0,)
