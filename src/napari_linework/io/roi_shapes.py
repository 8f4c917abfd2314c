"""One ImageJ ROI as napari vertices, and back.

ImageJ counts lines and points from pixel centres, as napari does everything, but areas from the
pixels' upper left corners (`Roi.useLineSubpixelConvention`). So only areas move by half a pixel.
"""

import numpy as np
from numpy.typing import NDArray
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from napari_linework.results.record import ellipse_outline

AREA_OFFSET = 0.5
# ImageJ's own ellipse tool makes a polygon of as many.
ELLIPSE_VERTICES = 72
# From one node to the next: a half turn there is then short by 0.2%.
SPLINE_STEPS = 16
SHAPE_OF_ROI = {
    ROI_TYPE.LINE: "line",
    ROI_TYPE.POLYLINE: "path",
    ROI_TYPE.FREELINE: "path",
    ROI_TYPE.ANGLE: "path",
    ROI_TYPE.POINT: "points",
    ROI_TYPE.RECT: "rectangle",
    ROI_TYPE.OVAL: "ellipse",
    ROI_TYPE.POLYGON: "polygon",
    ROI_TYPE.FREEHAND: "polygon",
    ROI_TYPE.TRACED: "polygon",
}
AREAS = ("rectangle", "ellipse", "polygon")


class NotShownError(Exception):
    """A valid ROI that no napari shape can stand for; the message says what it is."""


def from_roi(roi: ImagejRoi) -> tuple[str, NDArray]:
    """napari's shape type, or "points", and the vertices as (row, column)."""
    if roi.subtype in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE):
        raise NotShownError("text" if roi.subtype == ROI_SUBTYPE.TEXT else "an image")
    if roi.composite:
        return "polygon", _only_outline(roi)[:, ::-1] - AREA_OFFSET
    if roi.roitype not in SHAPE_OF_ROI:
        raise NotShownError("an unknown type")
    shape_type = SHAPE_OF_ROI[roi.roitype]
    if shape_type == "line":
        xy = np.array([[roi.x1, roi.y1], [roi.x2, roi.y2]])
    elif shape_type in ("rectangle", "ellipse"):
        left, top, right, bottom = map(float, (roi.left, roi.top, roi.right, roi.bottom))
        if roi.subpixelrect:
            left, top, right, bottom = roi.xd, roi.yd, roi.xd + roi.widthd, roi.yd + roi.heightd
        xy = np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)
    else:
        xy = np.array(roi.coordinates(), float)
    if len(xy) < {"points": 1, "polygon": 3}.get(shape_type, 2):
        raise NotShownError("too few vertices")
    if roi.options & ROI_OPTIONS.SPLINE_FIT and shape_type in ("path", "polygon"):
        xy = _spline(xy, is_closed=shape_type == "polygon")
    return shape_type, xy[:, ::-1] - (AREA_OFFSET if shape_type in AREAS else 0)


def _spline(nodes: NDArray, is_closed: bool) -> NDArray:
    """The file has only the nodes. ImageJ spaces them by the square root of their distances."""
    from scipy.interpolate import CubicSpline  # Slow to import, and seldom needed.

    nodes = np.vstack([nodes, nodes[:1]]) if is_closed else nodes
    knots = np.r_[0, np.sqrt(np.hypot(*np.diff(nodes, axis=0).T)).clip(0.001).cumsum()]
    curve = CubicSpline(knots, nodes, bc_type="periodic" if is_closed else "natural")
    steps = np.arange((len(nodes) - 1) * SPLINE_STEPS + (not is_closed)) / SPLINE_STEPS
    return curve(np.interp(steps, np.arange(len(nodes)), knots))


def _only_outline(roi: ImagejRoi) -> NDArray:
    try:
        outlines = roi.coordinates(multi=True)
    except (RuntimeError, IndexError, OverflowError):
        raise NotShownError("a composite area with curves") from None
    if len(outlines) != 1 or len(outlines[0]) < 3:
        raise NotShownError("an area with holes or in several parts")
    return np.array(outlines[0], float)


def to_roi(shape_type: str, vertices: NDArray) -> ImagejRoi:
    """A sub-pixel ROI. Every area becomes a polygon, since napari's may be turned."""
    if shape_type == "line":
        (y1, x1), (y2, x2) = vertices.tolist()
        (top, left), (bottom, right) = np.sort(vertices, axis=0).astype(int).tolist()
        return ImagejRoi(
            roitype=ROI_TYPE.LINE,
            options=ROI_OPTIONS.SUB_PIXEL_RESOLUTION,
            x1=x1, y1=y1, x2=x2, y2=y2,
            left=left, top=top, right=right + 1, bottom=bottom + 1,
        )  # fmt: skip
    if shape_type == "ellipse":
        vertices = ellipse_outline(vertices, ELLIPSE_VERTICES)
    offset = AREA_OFFSET if shape_type in AREAS else 0.0
    roi = ImagejRoi.frompoints(vertices[:, ::-1] + offset, name="")
    roi.roitype = {"path": ROI_TYPE.POLYLINE, "points": ROI_TYPE.POINT}.get(
        shape_type, ROI_TYPE.POLYGON
    )
    roi.options = ROI_OPTIONS.SUB_PIXEL_RESOLUTION
    return roi
