"""Tracks in a kymograph."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Floats
from linework.courses import smoothed
from linework.evidence.planes import Plane, gray_shape, planes
from linework.lines.result import Lines
from linework.lines.settings import DEFAULT_SENSITIVITY, Kind, LineSettings
from linework.motion.kymographs import evidence
from linework.motion.kymographs.following import follow
from linework.motion.kymographs.pieces import Piece
from linework.motion.runs import find_runs
from linework.motion.settings import KymographSettings, Time
from linework.paths import Paths

MAX_PIXELS = 2**25
_BORDER_SIGMA = 2.0


def trace_kymograph(
    image: ArrayLike,
    *,
    time: Time = "down",
    kind: Kind = "auto",
    width: float | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
    mask: ArrayLike | None = None,
    rgb: bool | None = None,
) -> Lines:
    """Trace each moving spot, or moving edge, through crossings, pauses and reversals.

    Parameters
    ----------
    image : (..., frames, places[, colours]) array
        Leading axes hold further kymographs, for each of which kind and width are chosen anew.
    time : "down" or "across"
        With "across", the frames are the columns.
    kind : "auto", "bright", "dark" or "edge"
        Spots, or the edge of a filled area. An edge that never moves is left out.
    width : float, optional
        Pixels across a spot within one frame, at half its height.
    sensitivity : float
        From 0 to 1. Raise it for fainter and shorter tracks, at the risk of false ones.
    mask, rgb
        As for ``detect_lines``.

    Returns
    -------
    Lines
        In the image's coordinates. Each path runs forward in time, with a vertex in each frame.
        ``find_runs`` cuts one into runs and pauses.

    Examples
    --------
    >>> image = np.zeros((60, 100))
    >>> image[np.arange(10, 50), np.arange(20, 60)] = 1
    >>> trace_kymograph(image).segments.round().tolist()
    [[[10.0, 20.0], [49.0, 59.0]]]
    """
    settings = KymographSettings(time, kind, width, sensitivity)
    image = np.asanyarray(image)
    shape = gray_shape(image, rgb)
    if shape[-2] * shape[-1] > MAX_PIXELS:
        raise ValueError(
            f"A kymograph of {shape[-2]} x {shape[-1]} pixels is past the limit of "
            f"{MAX_PIXELS:,}; crop it, or trace it in parts."
        )
    paths, measures, choices = [], [], set()
    for index, plane in planes(image, mask, rgb)[1]:
        if not plane.span or min(shape[-2:]) < 3:
            continue
        if time == "across":
            valid = None if plane.valid is None else plane.valid.T
            plane = plane._replace(values=plane.values.T.copy(), valid=valid)
        chosen_kind, chosen_width = _choose(plane.values, settings)
        choices.add((chosen_kind, chosen_width))
        for path, contrast, score in _tracks(plane, chosen_kind, chosen_width, sensitivity):
            leading = np.broadcast_to(index, (len(path), len(index)))
            paths.append(np.hstack([leading, path[:, ::-1] if time == "across" else path]))
            measures.append((chosen_width, contrast, score))
    used: dict[str, Any] = asdict(settings)
    if len(choices) == 1:
        used["kind"], used["width"] = choices.pop()
    widths, contrasts, scores = np.reshape(measures, (-1, 3)).T
    return Lines.measured(Paths.of(paths, len(shape)), widths, contrasts, scores, used)


def _choose(values: Floats, settings: KymographSettings) -> tuple[Kind, float]:
    kind = settings.kind
    if kind == "auto":
        sign = evidence.spot_sign(values)
        kind = "edge" if evidence.shows_areas(values, sign) else "bright" if sign > 0 else "dark"
    if settings.width is not None:
        return kind, float(settings.width)
    sigma = _BORDER_SIGMA if kind == "edge" else evidence.spot_sigma(values, _sign(kind))
    return kind, round(sigma * evidence.WIDTH_IN_SIGMAS, 1)


def _sign(kind: Kind) -> int:
    return -1 if kind == "dark" else 1


def _moves(edge: Piece, sigma: float) -> bool:
    runs = find_runs(edge.rows, edge.places)
    is_far = np.ptp(np.percentile(edge.places, [10, 90])) > 2.5 * sigma
    return bool(is_far and (runs.distance[runs.direction != 0] > 3.5 * sigma).any())


def _tracks(
    plane: Plane, kind: Kind, width: float, sensitivity: float
) -> Iterator[tuple[Floats, float, float]]:
    """Each track's (row, place) vertices, contrast and significance."""
    sigma = max(width / evidence.WIDTH_IN_SIGMAS, 0.7)
    if kind == "edge":
        searched = evidence.border_evidence(plane.values, sigma)
    else:
        searched = [evidence.spot_evidence(plane.values, _sign(kind), sigma)]
    strictness = LineSettings(sensitivity=sensitivity).strictness
    for response, noise, persistence in searched:
        strength = response / noise if plane.valid is None else response / noise * plane.valid
        found = follow(strength, sigma, strictness, persistence)
        for track, score in sorted(found, key=lambda scored: scored[0].rows[0]):
            # A background that rises to the image's side peaks there.
            inside = 1 < np.median(track.places) < strength.shape[1] - 2
            if inside and (kind != "edge" or _moves(track, sigma)):
                path = np.column_stack([track.rows, smoothed(track.places, 0.7)])
                yield path, track.light.mean() * noise * plane.span, score
