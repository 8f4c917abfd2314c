"""Width and contrast for lines that were drawn by hand, or found by another program."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linework import ragged
from linework.arrays import Floats
from linework.evidence.planes import planes
from linework.evidence.pyramid import Pyramid
from linework.lines.curves import profiles, validation
from linework.lines.curves.appraisal import Habit, appraised
from linework.lines.curves.centring import centred
from linework.lines.curves.strands import Strands
from linework.lines.settings import Kind, LineSettings, Width
from linework.lines.source import SIGNS
from linework.paths import Paths

#: Fewer standard deviations than this are no object at all.
_SIGNIFICANCE = 3
#: A drawn path is trusted to bend as its object does, so it is only moved as a whole stretch.
_STIFF = Habit(bend=1e-3)
_PLACES = np.linspace(0, 1, 9)


def measure_profiles(
    plane: ArrayLike,
    segments: Any,
    *,
    kind: Kind = "auto",
    width: Width | None = None,
    rgb: bool | None = None,
    colour: tuple[float, float, float] | None = None,
) -> dict[str, Floats]:
    """The ``width`` and ``contrast`` of the bright or dark object under each line.

    ``segments`` are (n, 2, 2) ends, or paths of any length; with three axes, they lie in a volume.
    The settings narrow the search, as in ``detect_lines``. A line may be off the object's middle
    by about half its width. Both values are NaN where there is no such object, and so for
    ``kind="edge"``.
    """
    settings, paths = LineSettings(kind, width, colour=colour), Paths.of(segments)
    shape, found = planes(plane, None, rgb, space_axes=min(paths.ndim, 3), colour=settings.colour)
    if len(shape) != paths.ndim or paths.ndim > 3:
        raise ValueError(
            f"Pass one plane and lines with two axes, not shape {shape} and {paths.ndim} axes."
        )
    gray = next(found)[1]
    least, greatest = settings.width_range
    # Lines far outside the image would take long to read, and show nothing.
    near = np.flatnonzero(paths.lengths() < 100 * max(shape))
    result, best = np.full((2, len(paths)), np.nan), np.zeros(len(paths))
    pyramid, drawn = Pyramid(gray), paths[near]
    for sign in (sign for name, sign in SIGNS.items() if kind in (name, "auto") and gray.span):
        for guess in np.geomspace(1.5 * least, greatest, 1 + int(np.log2(greatest / least))):
            merit, seen = _tried(Strands.guessed(pyramid, sign, drawn, np.full(len(near), guess)))
            better = merit > best[near]
            best[near[better]] = merit[better]
            result[:, near[better]] = seen.width[better], seen.contrast[better] * gray.span
    return {"width": result[0], "contrast": result[1]}


def _tried(drawn: Strands) -> tuple[Floats, profiles.Profile]:
    """How good an object of about this width lies under each line, and its profile."""
    strands = drawn
    for _ in range(2):
        fit = centred(appraised(strands.evened(), _STIFF)[0])
        strands = fit.strands
    strands, drops = appraised(strands, _STIFF)
    seen = profiles.measured(strands)
    line, place = ragged.runs(np.full(len(drawn), len(_PLACES)))
    before, after = (
        each.paths.at(line, _PLACES[place] * each.length[line]) for each in (drawn, strands)
    )
    moved = np.median(np.linalg.norm(after - before, axis=1).reshape(-1, len(_PLACES)), axis=1)
    significance = np.minimum(validation.strength(strands), validation.evenness(strands, drops))
    stayed, elongated = moved < seen.width / 2 + 2, drawn.length > 1.5 * seen.width
    is_object = (significance > _SIGNIFICANCE) & stayed & elongated
    return strands.traits.height * fit.symmetry * is_object, seen
