"""Any finder, from a layer to a layer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from napari.layers import Labels, Layer, Points

from napari_linework.layers.calibration import lay_on, use_file_pixel_size
from napari_linework.layers.convert import LayerData, to_layer_data
from napari_linework.layers.live import created, follow, live
from napari_linework.layers.readings import Reader
from napari_linework.layers.regions import Region
from napari_linework.layers.source import (
    Channel,
    Planes,
    Source,
    axis_order,
    check_image,
    leading_index,
    shape_of,
    source_image,
)
from napari_linework.results.record import Result, as_shapes_hold, in_order
from napari_linework.results.space import Space
from napari_linework.stacks import Finder, Found, Run
from napari_linework.stacks.points import PointStack


class Search:
    """A finder's run on a layer. ``run``, `result` and `content` can be done in a thread.

    The arguments are those of `napari_linework.detect_lines`. For a finder of volumes, ``axes``
    and ``window`` are three long. A layer of bare pixels first gets the pixel size in its file.
    """

    def __init__(
        self,
        layer: Layer,
        finder: Finder[Any],
        *,
        plane: Planes = None,
        window: Sequence[slice] | None = None,
        axes: Sequence[int] | None = None,
        channel: Channel | None = None,
        region: Layer | None = None,
        outside: bool = False,
        **settings: Any,
    ) -> None:
        is_points = isinstance(layer, Points) and finder.takes_points
        if not is_points:
            check_image(layer)
        use_file_pixel_size(layer, others=[region] if isinstance(region, Layer) else [])
        lay_on(region, layer)
        ndim = finder.tiling.ndim
        axes = range(-ndim, 0) if axes is None else axes
        self.layer, self.name, self.space = layer, layer.name, Space.from_layer(layer)
        self.order = axis_order(layer.ndim, axes, ndim)
        """For each axis of what the finder sees, the axis of the layer."""
        self._regions = region if isinstance(region, Labels) and not outside else None
        self._reader = Reader.of(None, self._regions)
        self._facts: dict[str, Any] = {
            "name": f"{layer.name} {finder.holds}",
            "holds": finder.holds,
            "axes": self.order[-ndim:],
        }
        shape = () if is_points else shape_of(layer)
        mask = None
        if region is not None:
            mask = Region(region, self.space, self.order, shape, outside=outside)
        if is_points:
            if window is not None or channel is not None:
                raise ValueError("Points have no window or channel. Confine them with a region.")
            points = np.array(layer.data, float)[layer.shown][:, self.order]
            keep = None if mask is None else mask.contains
            stack = PointStack(points, leading_index(plane, layer.ndim - ndim), keep, finder.tiling)
            self.run = Run(finder, stack, **settings)
            return
        source = Source.of(layer, plane=plane, window=window, axes=axes, channel=channel)
        self._facts |= {"image_shape": shape, "source": source_image(layer, channel)}
        where: dict[str, Any] = {"rgb": source.rgb, "mask": mask, "within": source.within}
        self.run = Run(finder, source.pixels, **where | settings)

    def result(self, found: Found | None = None) -> Result:
        """What is ``found``, by default all so far, in the layer's coordinates."""
        found = self.run.found() if found is None else found
        paths = as_shapes_hold(in_order(found.paths, np.argsort(self.order)))
        shape_type = self.run.finder.shape_type
        result = Result.from_lines(
            found._replace(paths=paths),
            self.space,
            shape_types=shape_type and [shape_type] * len(paths),
            groups={"plane": sorted(plane for plane in self.run.finished if plane)},
            **self._facts,
        )
        return replace(result, features=result.features.assign(**self._reader.read(result)))

    def tie(self, made: Layer) -> None:
        """Have a layer that was made from the result stay measured, and stay on its image."""
        earlier = live(made).regions
        live(made).regions = earlier if self._regions is None else self._regions
        follow(self.layer, made)  # which may have moved in the meantime
        if earlier is not None and self._regions is None:  # The layer is used again.
            live(made).update(Reader.of(None, earlier).read(live(made).record))

    def content(self) -> LayerData:
        """The `result` as the arguments of a layer."""
        return to_layer_data(self.result())

    def finish(self) -> Any:
        """Do all the work, and give a new layer of the result."""
        for _ in self.run:
            pass
        self.tie(made := created(self.content()))
        return made
