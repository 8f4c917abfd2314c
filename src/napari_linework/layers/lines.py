"""From a layer to a layer of its lines."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from napari.layers import Image, Labels, Layer, Points, Shapes, Vectors

from linework import Paths
from napari_linework import stacks
from napari_linework.layers import convert
from napari_linework.layers.calibration import lay_on, move_to, use_file_pixel_size
from napari_linework.layers.live import live
from napari_linework.layers.points import PointRun
from napari_linework.layers.readings import Reader
from napari_linework.layers.regions import Region
from napari_linework.layers.source import Channel, Planes, Source, axis_order, leading_index
from napari_linework.results import Result
from napari_linework.results.record import numbers
from napari_linework.space import Space

NOUNS = {"bright": "bright line", "dark": "dark line", "edge": "edge"}


def detect_lines(
    layer: Layer,
    *,
    plane: Planes = None,
    window: Sequence[slice] | None = None,
    axes: Sequence[int] = (-2, -1),
    channel: Channel | None = None,
    region: Layer | None = None,
    outside: bool = False,
    **settings: Any,
) -> Shapes | Vectors:
    """Find the straight lines in an Image, Labels or Points layer.

    A layer of bare pixels first gets the pixel size in its file, if that has one.

    Parameters
    ----------
    plane : int, slice, or one of those for each leading axis
        The planes of a stack to work on. Left out, it is all of them.
    window : two slices
        The rows and columns to work on, at full resolution.
    axes : two ints
        The axes that span a plane. ``**in_view(layer, viewer)`` gives these three as on screen.
    channel : "red", "green" or "blue"
        One colour of a colour image, in place of its brightness.
    region : Labels or Shapes layer
        Where to look; with ``outside``, where not to. Labels also give each line its ``region``.
    **settings
        Those of `linework.detect_lines`, or for Points of `linework.fit_lines`.

    Returns
    -------
    Shapes
        It lies exactly on ``layer``, and its features follow every edit. More than 8,000 lines
        come as Vectors.
    """
    search = LineSearch(layer, plane, window, axes, channel, region, outside, **settings)
    for _ in search.run:
        pass
    lines = Layer.create(*convert.to_layer_data(search.result()))
    search.tie(lines)
    return lines


class LineSearch:
    """`detect_lines` in steps. ``run`` and `result` touch no layer, so a thread can do them."""

    def __init__(
        self,
        layer: Layer,
        plane: Planes = None,
        window: Sequence[slice] | None = None,
        axes: Sequence[int] = (-2, -1),
        channel: Channel | None = None,
        region: Layer | None = None,
        outside: bool = False,
        **settings: Any,
    ) -> None:
        if not isinstance(layer, Image | Labels | Points):
            raise TypeError(
                f"Lines are found in an Image, Labels or Points layer, not {type(layer).__name__}. "
                "For a bare array, use linework.detect_lines."
            )
        use_file_pixel_size(layer, others=[region] if isinstance(region, Layer) else [])
        lay_on(region, layer)
        self._layer, self._channel = layer, channel
        self._regions = region if isinstance(region, Labels) and not outside else None
        self._reader = Reader.of(None, self._regions)
        self._name, self._space = f"{layer.name} lines", Space.from_layer(layer)
        self._order = axis_order(layer.ndim, axes)
        self._shape: tuple[int, ...] | None = None

        def mask() -> Region | None:
            if region is None:
                return None
            return Region(region, self._space, self._order, self._shape or (), outside=outside)

        self.run: stacks.Run[Any] | PointRun
        if isinstance(layer, Points):
            if window is not None or channel is not None:
                raise ValueError("Points have no window or channel. Confine them with a region.")
            index = leading_index(plane, layer.ndim)
            self.run = PointRun(layer, self._order, index, mask(), **settings)
            return
        if isinstance(layer, Labels) and settings.get("kind", "auto") == "auto":
            settings["kind"] = "bright"  # the labelled pixels, even where they are the most
        source = Source.of(layer, plane=plane, window=window, axes=axes, channel=channel)
        self._shape = source.shape
        self.run = stacks.line_run(
            source.pixels, rgb=source.rgb, mask=mask(), within=source.within, **settings
        )

    def result(self) -> Result:
        """The lines that are found so far, in the layer's coordinates."""
        lines = self.run.result()
        # As Shapes will hold them, so that a line's length is the same before and after an edit.
        segments = lines.segments[..., np.argsort(self._order)].astype(np.float32)
        result = Result.from_lines(
            replace(lines, paths=Paths.of(segments)),
            self._space,
            image_shape=self._shape,
            name=self._name,
        )
        return replace(result, features=result.features.assign(**self._reader.read(result)))

    def tie(self, lines: Layer) -> None:
        """Have a layer made from the result stay measured, and stay on its image."""
        followed = live(lines)
        earlier = followed.regions if self._regions is None else None
        followed.link(self._layer, earlier or self._regions, self._channel)
        followed.groups = {"plane": [plane for plane in self.run.finished if plane]}
        move_to(lines, Space.from_layer(self._layer))  # It may have moved in the meantime.
        if earlier is not None:  # The layer is used again, and was being measured by region.
            followed.update(Reader.of(None, earlier).read(convert.result_of(lines)))


def describe_found(result: Result) -> str:
    """Such as "41 bright lines, about 3 px wide"."""
    noun = NOUNS.get(result.settings.get("kind", ""), "line")
    count = f"{len(result):,} {noun}{'' if len(result) == 1 else 's'}"
    widths = numbers(result.features, "width_px")
    if noun == "edge" or result.image_shape is None or not np.isfinite(widths).any():
        return count
    low, middle, high = np.nanpercentile(widths, [10, 50, 90])
    if high > 2.5 * low:
        return f"{count}, about {max(low, 1):.0f} to {max(high, 2):.0f} px wide"
    return f"{count}, about {max(middle, 1):.0f} px wide"
