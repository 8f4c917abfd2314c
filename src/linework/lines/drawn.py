"""Width and contrast for lines that were drawn by hand, or found by another program."""

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Floats
from linework.evidence.planes import planes
from linework.lines import ridges, tracing
from linework.lines.field import SIGNS
from linework.lines.pyramid import Pyramid
from linework.lines.settings import Kind, LineSettings, Width
from linework.lines.spans import Spans

#: Fewer standard deviations than this are no object at all.
_SIGNIFICANCE = 3


def measure_profiles(
    plane: ArrayLike,
    segments: ArrayLike,
    *,
    kind: Kind = "auto",
    width: Width | None = None,
    rgb: bool | None = None,
) -> dict[str, Floats]:
    """The ``width`` and ``contrast`` of the bright or dark object under each of (n, 2, 2) segments.

    ``kind`` and ``width`` narrow the search, as in ``detect_lines``. A segment may be off the
    object's middle by about half its width. Both values are NaN where there is no such object,
    and so for ``kind="edge"``.
    """
    least, greatest = LineSettings(kind, width).width_range
    shape, found = planes(plane, None, rgb)
    ends = np.asarray(segments, float)
    if len(shape) != 2 or ends.shape[1:] != (2, 2) or not np.isfinite(ends).all():
        raise ValueError(
            f"Pass one plane and finite (n, 2, 2) segments, not shapes {shape} and {ends.shape}."
        )
    result = np.full((2, len(ends)), np.nan)
    gray = next(found)[1]
    signs = [sign for name, sign in SIGNS.items() if kind in (name, "auto") and gray.span]
    pyramid, spans, best = Pyramid(gray), Spans.between(ends), np.zeros(len(ends))
    for sign in signs:
        for guess in np.geomspace(1.5 * least, greatest, 1 + int(np.log2(greatest / least))):
            tracks = tracing.Tracks.of(pyramid, sign, spans, np.full(len(ends), guess))
            for _ in range(2):
                tracks, symmetry = tracing.centre(tracks, 24)
            support = tracing.support(tracks)
            lines = ridges.measure(tracks, tracing.significance(tracks, support))
            on_it = np.abs(tracks.spans.frame(spans.row, spans.col)[1]) < lines.width / 2 + 2
            merit = support.height * symmetry * on_it * (lines.significance > _SIGNIFICANCE)
            better = merit > best
            best[better] = merit[better]
            result[:, better] = lines.width[better], lines.contrast[better] * gray.span
    return {"width": result[0], "contrast": result[1]}
