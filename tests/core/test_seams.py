"""Lines cut up by overlapping tiles come back as they were."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from linework import Paths, measure
from linework.lines.seams import TileLines, join_tiles

SIZE, MARGIN = 100, 20


def opened(line, seen):
    """A ring starts outside the tile if it can, since a tile would not find it parted within."""
    if not measure.is_ring([line])[0]:
        return line
    rolled = np.roll(line[:-1], -((line < seen[0]) | (line > seen[1])).any(axis=1).argmax(), axis=0)
    return np.vstack([rolled, rolled[:1]])


def tiles_of(lines, jitter=0.0, axes=2):
    """What three tiles along each axis would find of these lines, in either direction."""
    lines, rng, tiles = Paths.of(lines, axes), np.random.default_rng(0), []
    for place in np.ndindex((3,) * axes):
        owned = SIZE * (np.array(place) + np.array([[0.0], [1.0]]))
        seen = owned + np.array([[-MARGIN], [MARGIN]])
        pieces = measure.clip(Paths.of([opened(line, seen) for line in lines], axes), *seen)[1]
        pieces = pieces[pieces.lengths() > 8]
        pieces = pieces.moved(pieces.vertices + rng.uniform(-jitter, jitter, axes))
        pieces = pieces.reversed(rng.random(len(pieces)) < 0.5)
        features = {"width": np.full(len(pieces), 3.0), "significance": np.ones(len(pieces))}
        tiles.append(TileLines(pieces, features, seen, owned))
    return tiles


def assert_same_lines(found, expected, tolerance):
    assert len(found) == len(expected)
    assert (found.counts == 2).all()
    for line in np.array(expected, float):
        errors = [np.abs(found.ends - ends).max(axis=(1, 2)).min() for ends in (line, line[::-1])]
        assert min(errors) <= tolerance


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.tuples(*[st.integers(1, 299)] * 4).filter(lambda e: np.hypot(e[0] - e[2], e[1] - e[3]) > 12)
)
@example((1, 194, 96, 195))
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
    assert segments.ends.shape == (0, 2, 2)
    assert features["width"].shape == (0,)


def assert_same_curve(found, curve):
    (path,) = found
    np.testing.assert_allclose(found.lengths(), measure.lengths([curve]), rtol=0.01, atol=1)
    assert KDTree(Paths.of([curve]).resampled(0.2).vertices).query(path)[0].max() < 0.7


@pytest.mark.parametrize("axes", [2, 3])
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10_000))
def test_any_curve_comes_back_once(axes, seed):
    rng = np.random.default_rng(seed)
    phase = np.linspace(0, 1, 120)[:, None] * rng.uniform(2, 6, axes) + rng.uniform(0, 7, axes)
    curve = 150 + rng.uniform(60, 140, axes) * np.sin(phase)
    curve[:, 0] = np.linspace(*rng.uniform((5, 200), (100, 295)), 120)
    assert_same_curve(join_tiles(tiles_of([curve], 0.3, axes))[0], curve)


@pytest.mark.parametrize("centre", [(150, 150), (100, 100), (100, 140), (108, 150), (145, 145)])
@pytest.mark.parametrize("radius", [10, 48, 90])
def test_a_ring_stays_closed(centre, radius):
    turn = np.radians(np.arange(0, 361, 5) % 360)
    ring = centre + radius * np.column_stack([np.sin(turn), np.cos(turn)])
    found = join_tiles(tiles_of([ring], 0.2))[0]
    assert_same_curve(found, ring)
    assert measure.is_ring(found).all()


def test_a_straight_line_through_blocks_keeps_two_vertices():
    line = [[[10, 280, 30], [290, 20, 260]]]
    assert_same_lines(join_tiles(tiles_of(line, 0.3, axes=3))[0], line, 1)


def test_a_gentle_bend_of_straight_pieces_is_kept_unless_straight_lines_are_asked_for():
    tiles = tiles_of([[[50, 10], [50, 120]]])[:1] + tiles_of([[[47, 80], [63, 190]]])[1:2]
    assert join_tiles(tiles)[0].counts.tolist() == [3]
    assert join_tiles(tiles, straight=True)[0].counts.tolist() == [2]
