"""What is done to every image of a batch."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from napari_linework import results
from napari_linework.batch.sources import Source
from napari_linework.io.images import ImageFile, open_image
from napari_linework.results import filters, units, volumes
from napari_linework.results.clock import frame_axis
from napari_linework.results.columns import UNIT_COLUMNS
from napari_linework.results.record import Result
from napari_linework.results.space import Space

FILTERED = sorted({*UNIT_COLUMNS, *filters.UNITLESS, "length_px", "width_px", "region", "order"})
#: The fields that name files, which are compared by their content.
FILES = ("mask", "model")
#: The fields that can change without anything being found anew.
AFTERWARDS = ("filters", "mask_suffix")


class Filter(NamedTuple):
    column: str
    least: float | None
    greatest: float | None
    unit: str = ""
    """Left out, it is that of each image."""

    def limits(self, unit: str) -> tuple[float | None, float | None]:
        """In the unit of an image."""
        factor = units.symbol_factor(self.unit or unit, unit)
        if factor is None:
            raise ValueError(
                f"its {self.column} is in {unit or 'no unit'}, but the filter is in {self.unit}. "
                "Give it a pixel size, or change the filter."
            )
        least, greatest = (None if x is None else x * factor for x in (self.least, self.greatest))
        return least, greatest


@dataclass(frozen=True)
class Recipe:
    task: str
    """One of `tasks.TASKS`."""
    settings: dict[str, Any] = field(default_factory=dict)
    channel: int | None = None
    plane: tuple[int, ...] = ()
    """Indices along the leading axes other than the channels'; the rest are taken whole."""
    pixel_size: tuple[str, str] | None = None
    """Of rows and columns, as typed. It overrules the file's."""
    mask: Path | None = None
    model: Path | None = None
    mask_suffix: str | None = None
    """What the name of an image's own mask or labels ends in."""
    filters: tuple[Filter, ...] = ()
    volume: bool | None = None
    """Whether stacks are volumes. Left out, those are that state a z step."""
    z_step: str | None = None
    projection: bool = False
    time_axis: int | None = None
    frame_interval: str | None = None
    min_frames: int | None = None

    @classmethod
    def from_note(cls, noted: Mapping[str, Any]) -> Self:
        values = {part.name: noted[part.name] for part in fields(cls) if part.name in noted}
        values |= {name: Path(noted[name][0]) for name in FILES if noted.get(name)}
        values["filters"] = [Filter(*each) for each in noted.get("filters", ())]
        values |= {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
        values.setdefault("volume", False)  # Version 0.1 knew only planes.
        return cls(**values)

    def finds_as(self, earlier: "Recipe") -> bool:
        """But for the files. Settings that an earlier version did not have do not count."""
        shared = {name: self.settings[name] for name in earlier.settings if name in self.settings}
        ignored = dict.fromkeys(FILES + AFTERWARDS)
        first, second = asdict(self) | {"settings": shared} | ignored, asdict(earlier) | ignored
        return json.loads(json.dumps(first)) == json.loads(json.dumps(second))

    def continuing(self, earlier: Sequence["Recipe"]) -> Self:
        """What was left open stays as a folder was begun: version 0.1 took planes, and edges."""
        volume, settings = self.volume, self.settings
        if volume is None and any(each.volume is False for each in earlier):
            volume = False
        has_edges = any(each.settings.get("contours") == "edges" for each in earlier)
        if has_edges and settings.get("contours") == "auto":
            settings = settings | {"contours": "edges"}
        return replace(self, volume=volume, settings=settings)

    def check(self) -> None:
        """Raise once, now, for what would make every image fail."""
        if self.pixel_size:
            Space.of().with_pixel_size(*self.pixel_size)
        if self.z_step:
            volumes.with_z_step(Space.of(3, units="µm"), self.z_step)
        if self.volume and self.projection:
            raise ValueError("A projection is no volume. Give --volume or --projection.")
        if self.frame_interval:
            Space.of(3).with_frame_interval(self.frame_interval, 0)
        if self.mask:
            open_image(self.mask)
        for column, least, greatest, _ in self.filters:
            if column not in FILTERED:
                raise ValueError(f"{column!r} cannot be filtered. Choose: {', '.join(FILTERED)}.")
            filters.passes(results.table(Result([])), {column: (least, greatest)})

    def open(self, source: Source | ImageFile) -> ImageFile:
        """The image as it is worked on: in the typed pixel size, and in the chosen colour."""
        image = open_image(source.path, source.series or None)
        if self.pixel_size:
            image = replace(image, space=image.space.with_pixel_size(*self.pixel_size))
        if self.z_step and len(image.shape) > 2:
            image = replace(image, space=volumes.with_z_step(image.space, self.z_step))
        if self.projection and not set(image.axes) <= set("TCYXS"):
            image = image.projected()
        if self.frame_interval:
            timed = image.space.with_frame_interval(self.frame_interval, self.frame_axis(image))
            image = replace(image, space=timed)
        if self.channel is None:
            return image
        axis = self.channel_axis(image)
        count = 1 if axis is None else image.data.shape[axis]
        if self.channel >= count:
            choice = f"channels 0 to {count - 1}" if count > 1 else "only one channel"
            raise ValueError(f"{source} has {choice}, so no channel {self.channel}.")
        if axis == len(image.shape):
            image = replace(image, data=image.data.one_colour(self.channel))
        return image

    def frame_axis(self, image: ImageFile) -> int:
        return frame_axis(image.space.roles, list(range(len(image.shape) - 2)), self.time_axis)

    def channel_axis(self, image: ImageFile) -> int | None:
        """If a channel is asked for, colours count as channels, or else the last unnamed axis."""
        letters = "" if image.data.is_one_colour else "C" if self.channel is None else "CSQI"
        return next((image.axes.rindex(letter) for letter in letters if letter in image.axes), None)

    def depth_axis(self, image: ImageFile) -> int | None:
        """The axis of z, if the image is traced as a volume."""
        if self.volume is False:
            return None
        depth = volumes.stated_depth(image.space, image.shape)
        depth = volumes.depth_axis(image.space) if self.volume else depth
        channel = self.channel_axis(image)
        picked = [axis for axis in range(len(image.shape)) if axis != channel][: len(self.plane)]
        if depth is None or depth not in (channel, *picked):
            return depth
        if self.volume:
            raise ValueError("no axis is left for z. Leave out --volume, --plane or --channel.")
        return None

    def filtered(self, result: Result, earlier: tuple[Filter, ...] = ()) -> Result:
        """With our filters in the place of the ``earlier`` ones. Any others were set by hand."""
        if not self.filters and not earlier:
            return result
        table, replaced = results.table(result), [each.column for each in earlier]
        limits = {name: pair for name, pair in result.filters.items() if name not in replaced}
        for each in self.filters:
            if each.column not in table:
                raise ValueError(f"it has no column {each.column!r} to filter by.")
            limits[each.column] = each.limits(results.unit_of(table, each.column))
        return replace(result, filters=limits)


def open_mask(path: Path) -> Any:
    """As stored: ImageJ keeps a mask as 255 on 0, but shows it black on white."""
    mask = open_image(path, as_shown=False)
    if mask.rgb:
        return _as_labels(np.asarray(mask.data))
    if mask.data.dtype.kind == "f":  # ImageJ has no other type for more than 65,535 labels.
        return np.ceil(abs(np.nan_to_num(mask.data, posinf=1, neginf=1))).astype(np.uint32)
    return mask.data


def _as_labels(pixels: NDArray[Any]) -> NDArray[np.uint32]:
    """Grays keep their value, and colours are numbered. Black or transparent is the background."""
    red, green, blue, *alpha = np.moveaxis(pixels, -1, 0)
    is_shown = alpha[0] > 0 if alpha and not alpha[0].all() else pixels[..., :3].any(axis=-1)
    if ((red == green) & (red == blue)).all() and pixels.dtype.kind == "u":
        return np.maximum(red, 1, dtype=np.uint32) * is_shown
    labels, colours = np.zeros(red.shape, np.uint32), pixels[is_shown][:, :3] @ [2**32, 2**16, 1]
    labels[is_shown] = np.unique(colours, return_inverse=True)[1] + 1
    return labels
