"""Join the lines of overlapping tiles or blocks, so that a line which crosses seams is one line.

A tile sees least well near its rim, so its lines are cut back to a little beyond its own ground.
Pieces that coincide in the band about a seam are one object. Each such link says how distances
along one piece carry over to the other, which lays all the pieces of an object on one ruler.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linework import measure
from linework.arrays import Floats, Ints
from linework.lines.overlaps import Link, find_links
from linework.paths import Paths

# The share of a tile's margin in which its lines are compared with its neighbour's.
TRUSTED = 0.25
# Two fits of one object differ by up to this much across the line: in pixels, and in widths.
SIDEWAYS_PIXELS = 2.0
SIDEWAYS_WIDTHS = 0.35
# Long objects may be slightly bent, so the fits of their halves part in step with their length.
SIDEWAYS_LENGTHS = 0.004
# Where straight lines are asked for, one may bend by this many times as much before it is cut.
STRAIGHT_SLACKS = 2


class TileLines(NamedTuple):
    """What one tile found, in the whole's coordinates. A box is its low and its high corner."""

    paths: Any
    features: Mapping[str, NDArray[Any]]
    seen: Floats
    owned: Floats
    """The part of ``seen`` that no other tile owns."""


class _Object(NamedTuple):
    """Linked pieces. The distance s along one is at ``sign * s + shift`` on the common ruler."""

    pieces: Ints
    signs: Floats
    shifts: Floats
    slip: float
    """How far the links disagree. Around a ring, that is its length."""


def join_tiles(
    tiles: Sequence[TileLines], *, straight: bool = False, spacing: ArrayLike | None = None
) -> tuple[Paths, dict[str, NDArray[Any]]]:
    """The whole's paths, and their features as means over the pieces.

    ``significance`` is that of the strongest piece. Geometric features are the caller's to renew.
    With ``straight`` a bend is cut into chords. ``spacing`` is the unit of ``width``, if not px.
    """
    owned = np.array([tile.owned for tile in tiles], float)
    trusted = owned + TRUSTED * (np.array([tile.seen for tile in tiles]) - owned)
    found = [Paths.of(tile.paths, owned.shape[2]) for tile in tiles]
    paths, tile = Paths.joined(found), np.arange(len(tiles)).repeat([len(f) for f in found])
    features = {
        name: np.concatenate([t.features[name] for t in tiles]) for name in tiles[0].features
    }
    width = features["width"] / np.min(np.asarray(1 if spacing is None else spacing))
    slack = np.fmax(SIDEWAYS_WIDTHS * width, SIDEWAYS_LENGTHS * paths.lengths())
    slack = np.maximum(slack, SIDEWAYS_PIXELS)

    source, pieces = measure.clip(paths, *trusted[tile].transpose(1, 0, 2))
    links = find_links(pieces, slack[source], tile[source], trusted)
    # A line that no neighbour shares is kept whole, unless it lies mostly on a neighbour's ground:
    # it was judged there, with the better view.
    lone = np.ones(len(paths), bool)
    lone[source[[piece for link in links for piece in link[:2]]]] = False
    at_home = measure.lengths_within(paths, *owned[tile].transpose(1, 0, 2))
    whole = np.flatnonzero(lone & (at_home >= paths.lengths() / 2))
    courses, sources, weights = list(paths[whole]), list(whole[:, None]), [np.ones(len(whole))]

    low, high = owned[tile[source]].transpose(1, 0, 2)
    at_home = measure.lengths_within(pieces, low, high)
    # Two tiles may each see a line just on the other's side of the seam.
    near_home = measure.lengths_within(pieces, low - SIDEWAYS_PIXELS, high + SIDEWAYS_PIXELS)
    lengths = pieces.lengths()
    links += _ring_links(paths, pieces, source)
    for one in _objects(np.flatnonzero(~lone[source]), links):
        mine = one.pieces
        shared = len(mine) > 1 and near_home[mine].any()
        if shared or at_home[mine].sum() >= lengths[mine].sum() / 2:
            parts = Paths.of([pieces[piece] for piece in mine])
            allowed = slack[source[mine]].max() * (STRAIGHT_SLACKS if straight else 1)
            course = _course(parts, one, allowed)
            joined = _chords(course, allowed) if straight else [course]
            courses += joined
            sources += [source[mine]] * len(joined)
            # A piece speaks for the line where its tile has the full view; the rest breaks ties.
            weights += [at_home[mine] + 1e-3 * lengths[mine] + 1e-9] * len(joined)
    return Paths.of(courses, paths.ndim), _pooled(features, sources, np.concatenate(weights))


def _pooled(
    features: dict[str, NDArray[Any]], sources: list[Ints], weights: Floats
) -> dict[str, NDArray[Any]]:
    if not sources:
        return {name: values[:0] for name, values in features.items()}
    rows, first = np.concatenate(sources), np.cumsum([0, *map(len, sources[:-1])])
    return {
        name: np.fmax.reduceat(values[rows], first)
        if name == "significance"
        else np.add.reduceat(weights * values[rows], first) / np.add.reduceat(weights, first)
        for name, values in features.items()
    }


def _ring_links(paths: Paths, pieces: Paths, source: Ints) -> Iterator[Link]:
    """A ring's first piece goes on from its last, unless the ring was cut there."""
    lengths, uncut = pieces.lengths(), (pieces.ends[:, 0] == paths.ends[source, 0]).all(axis=1)
    for first in np.flatnonzero(measure.is_ring(paths)[source] & uncut).tolist():
        last = int(source.searchsorted(source[first], "right")) - 1
        yield Link(last, first, 1.0, lengths[last])


def _objects(pieces: Ints, links: list[Link]) -> Iterator[_Object]:
    """These pieces in linked groups, each on the ruler of its first piece."""
    neighbours = defaultdict(list)
    for one, other, sign, shift in links:
        neighbours[one].append((other, sign, shift))
        neighbours[other].append((one, sign, -sign * shift))
    placed: dict[int, tuple[float, float]] = {}
    for first in pieces.tolist():
        if first in placed:
            continue
        group, slip, placed[first] = [first], 0.0, (1.0, 0.0)
        for piece in group:
            own_sign, own_shift = placed[piece]
            for other, sign, shift in neighbours[piece]:
                place = own_sign * sign, own_sign * shift + own_shift
                if other not in placed:
                    placed[other] = place
                    group.append(other)
                elif place[0] == placed[other][0]:
                    slip = max(slip, abs(place[1] - placed[other][1]))
        signs, shifts = np.array([placed[piece] for piece in group]).T
        yield _Object(np.array(group), signs, shifts, slip)


def _course(pieces: Paths, one: _Object, slack: float) -> Floats:
    """One path: straight if straight pieces keep within ``slack`` of one line, else spliced."""
    rings = np.flatnonzero(measure.is_ring(pieces))
    if len(rings):
        return pieces[int(rings[0])]
    if (pieces.counts == 2).all():
        line, sideways = _major_axis(pieces.ends)
        if sideways <= slack:
            return line
    return _spliced(pieces, one)


def _chords(course: Floats, slack: float) -> list[Floats]:
    corners = course[Paths.of([course]).corners(slack)]
    return list(np.stack([corners[:-1], corners[1:]], axis=1))


def _major_axis(ends: Floats) -> tuple[Floats, float]:
    """The line through straight pieces from the first end to the last, and the farthest end."""
    steps, middles = ends[:, 1] - ends[:, 0], ends.mean(axis=1)
    # Squared, since the longer view of an object is much the surer one.
    weights = (steps**2).sum(axis=1) + 1e-9
    centre = np.average(middles, axis=0, weights=weights)
    away = middles - centre
    unit = np.linalg.eigh(away.T * weights @ away + steps.T * weights @ steps / 12)[1][:, -1]
    along = (ends - centre) @ unit
    sideways = np.linalg.norm(ends - centre - along[..., None] * unit, axis=2).max()
    return centre + np.outer([along.min(), along.max()], unit), float(sideways)


def _spliced(pieces: Paths, one: _Object) -> Floats:
    """Each piece's own vertices, up to the middle of what it shares with the next."""
    lengths = pieces.lengths()
    starts = one.shifts - lengths * (one.signs < 0)
    pieces, stops = pieces.reversed(one.signs < 0), starts + lengths
    order = np.lexsort((-stops, starts))
    reached = np.maximum.accumulate(stops[order])
    chain = order[np.diff(reached, prepend=-np.inf) > 0]
    closed = one.slip > (reached[-1] - starts.min()) / 2
    end = min(starts.min() + one.slip, reached[-1]) if closed else reached[-1]

    cuts = np.r_[starts.min(), np.minimum((starts[chain[1:]] + stops[chain[:-1]]) / 2, end), end]
    before, after = np.r_[chain[0], chain], np.r_[chain, chain[-1]]
    joints = (pieces.at(before, cuts - starts[before]) + pieces.at(after, cuts - starts[after])) / 2
    ruler, vertices = pieces.travelled() + starts[pieces.owner], [joints[:1]]
    for place, piece in enumerate(chain):
        low, high = cuts[place : place + 2]
        if high > low or place == 0:
            # A vertex right beside a joint would make a kink of the two fits' small difference.
            own = (pieces.owner == piece) & (ruler > low + 1) & (ruler < high - 1)
            vertices += [pieces.vertices[own], joints[place + 1 : place + 2]]
    return np.concatenate([*vertices[:-1], joints[:1]] if closed else vertices)
