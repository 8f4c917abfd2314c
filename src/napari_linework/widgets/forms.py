"""Parts of forms that several docks have: what to work on, and settings."""

from collections.abc import Callable, Collection
from dataclasses import Field, fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

from magicgui.widgets import CheckBox, ComboBox, FloatSlider, LineEdit, SpinBox
from napari.layers import Image, Layer, Points

from napari_linework.layers import view
from napari_linework.layers.calibration import use_file_pixel_size
from napari_linework.layers.pairing import lying_on
from napari_linework.layers.regions import is_region
from napari_linework.layers.source import CHANNELS
from napari_linework.layers.text import is_sheet
from napari_linework.results import units
from napari_linework.results.space import Space
from napari_linework.results.typed import number_or_range
from napari_linework.widgets.base import Dock

CURRENT, ALL = "current", "all"
IN_PIXELS = ("width", "height", "min_length", "max_gap", "feature_size")


class SourceForm:
    """The layer to work on, and which of its planes, its colours and its area.

    Put ``widgets`` in a container with labels. Only those that the layer has use for are shown.
    """

    def __init__(self, dock: Dock, accepts: Callable[[Layer], bool], tooltip: str) -> None:
        self._viewer = dock.viewer
        self.layer = dock.layer_chooser(accepts, label="Layer", tooltip=tooltip)
        self.planes = ComboBox(
            label="Planes",
            choices=self._plane_choices,
            tooltip="The plane that the sliders show, or many. For one channel of a movie, "
            "move to that channel and take all planes along time.",
        )
        self.channel = ComboBox(
            label="Channel",
            choices=["all colours", *CHANNELS],
            tooltip="Work on a mix of the image's colours, or on one of them.",
        )
        self.area = ComboBox(
            label="Area",
            choices=[("whole image", False), ("visible region", True)],
            tooltip="All of the image, or the part that is on screen. "
            "Either is taken at full resolution.",
        )
        self.widgets: list[Any] = [self.layer, self.planes, self.channel, self.area]
        images = list(filter(_is_picture, self.layer.choices))
        if images and self._viewer.layers.selection.active not in images:
            self.layer.value = images[-1]
        self.layer.changed.connect(self.refresh)
        dock.listen(self._viewer.layers.events.inserted, self._on_inserted)
        dock.listen(self._viewer.dims.events.order, self.refresh)

    def refresh(self) -> None:
        """Show what the chosen layer has use for. Call it once the widgets are laid out."""
        layer = self.layer.value
        self.planes.reset_choices()
        # A widget that is in no form would show as a window of its own.
        is_laid_out = self.planes.native.parent() is not None
        self.planes.visible = is_laid_out and layer is not None and layer.ndim > 2
        self.channel.visible = getattr(layer, "rgb", False)
        self.area.visible = not isinstance(layer, Points)

    def chosen(
        self, *, current_plane: bool = False, along: int | None = None
    ) -> tuple[Layer, dict[str, Any]]:
        """The layer, and the ``plane``, ``axes``, ``window`` and ``channel`` for `Source.of`.

        A layer of bare pixels gets the pixel size in its file first. ``along`` is an axis to take
        all planes of, whatever the form says.
        """
        layer = self.calibrated_layer()
        visible_only = self.area.value and not isinstance(layer, Points)
        planes = CURRENT if current_plane else self.planes.value if along is None else along
        part: dict[str, Any] = view.in_view(
            layer, self._viewer, visible_only=visible_only, axes=self._axes()
        )
        if planes == CURRENT and slice(None) in part["plane"]:
            raise ValueError("In 3D there is no current plane. Switch to 2D, or take all planes.")
        leading = view.leading_axes(layer, self._viewer, self._axes())
        part["plane"] = tuple(
            slice(None) if planes in (ALL, axis) else index
            for axis, index in zip(leading, part["plane"], strict=True)
        )
        if getattr(layer, "rgb", False) and self.channel.value in CHANNELS:
            part["channel"] = self.channel.value
        return layer, part

    def calibrated_layer(self) -> Layer:
        """The layer, which gets the pixel size in its file with no change to the screen."""
        layer = self.layer.value
        if layer is None:
            raise ValueError("Open an image first, or try File > Open Sample > Linework.")
        calibrate_from_file(layer, self._viewer)
        return layer

    def _axes(self) -> tuple[int, ...] | None:
        """Those to work along, if not the two on screen."""
        return None

    def _plane_choices(self, _: Any) -> list[tuple[str, Any]]:
        layer = self.layer.value
        leading = () if layer is None else view.leading_axes(layer, self._viewer, self._axes())
        along = [(f"all along axis {layer.axis_labels[axis]}", axis) for axis in leading]
        noun = "volume" if self._axes() else "plane"
        return [(f"current {noun}", CURRENT), (f"all {noun}s", ALL), *along * (len(along) > 1)]

    def _on_inserted(self, event: Any) -> None:
        if _is_picture(event.value) and event.value in self.layer.choices:
            self.layer.value = event.value


def _is_picture(layer: Layer) -> bool:
    """Whether it is taken for the layer to work on, without being chosen."""
    return isinstance(layer, Image) and not is_sheet(layer)


class RegionForm:
    """A layer to confine a search to, or to leave out of it."""

    def __init__(
        self, dock: Dock, tooltip: str, accepts: Callable[[Layer], bool] = is_region
    ) -> None:
        self.layer = dock.layer_chooser(accepts, nothing="none", label="Region", tooltip=tooltip)
        self.side = ComboBox(
            label="Look",
            choices=[("inside the region", False), ("outside the region", True)],
            tooltip="Outside leaves the region out.",
            enabled=False,
        )
        self.layer.changed.connect(lambda layer: setattr(self.side, "enabled", layer is not None))

    def chosen(self, searched: Layer) -> dict[str, Any]:
        """The ``region`` and ``outside`` for a `Search` of this layer."""
        if self.layer.value is searched:
            raise ValueError(
                f"{searched.name!r} cannot be its own region. Choose the image as Layer."
            )
        return {"region": self.layer.value, "outside": self.side.value}


class TypedFields:
    """Text fields that show some values, and ``apply`` what is typed over them."""

    def __init__(self, apply: Callable[..., None], *fields: LineEdit) -> None:
        self._apply, self._fields, self.shown = apply, fields, ("",) * len(fields)
        for field in fields:
            field.min_width = 60
            field.native.editingFinished.connect(self._on_typed)

    def show(self, *texts: str) -> None:
        if texts != self.shown:  # or what is being typed would be wiped
            self.shown = texts
            for field, text in zip(self._fields, texts, strict=True):
                field.value = text

    def _on_typed(self) -> None:
        if (texts := tuple(field.value.strip() for field in self._fields)) != self.shown:
            self._apply(*texts)


def text_field(hint: str, tooltip: str, label: str = "") -> LineEdit:
    """It shows the hint while it is empty."""
    field = LineEdit(label=label, tooltip=tooltip)
    field.native.setPlaceholderText(hint)
    return field


def calibrate_from_file(layer: Layer, viewer: Any) -> None:
    if layer.source.path:
        with view.keeping_view(layer, viewer):
            use_file_pixel_size(layer, others=lying_on(layer, viewer.layers))


class SettingsForm:
    """A widget for each field of a settings dataclass, with the field's help as its tooltip.

    ``form["width"]`` is a widget. Put ``widgets`` in a container with labels.
    """

    def __init__(self, settings: type, leave_out: Collection[str] = ()) -> None:
        hints = get_type_hints(settings)
        self._widgets = {
            field.name: _setting_widget(field, hints[field.name])
            for field in fields(settings)
            if field.name not in leave_out
        }
        self.widgets = list(self._widgets.values())

    def __getitem__(self, name: str) -> Any:
        return self._widgets[name]

    def values(self) -> dict[str, Any]:
        """The settings, for a function to check and use."""
        return {
            name: typed_numbers(widget) if isinstance(widget, LineEdit) else widget.value
            for name, widget in self._widgets.items()
        }


def size_text(space: Space, axis: int) -> str:
    size, unit = space.scale[axis], space.units[axis]
    return "" if unit == units.PIXEL and size == 1 else f"{abs(size):.7g} {units.symbol(unit)}"


def typed_numbers(field: LineEdit) -> float | tuple[float, float] | None:
    """Nothing, a number, or a range such as "2-8"."""
    text = field.value.strip().lower()
    if text in ("", "auto"):
        return None
    try:
        return number_or_range(text)
    except ValueError:
        raise ValueError(
            f"{field.label}: {field.value!r} is no number. Type one such as 2.5, or nothing."
        ) from None


def _setting_widget(field: Field[Any], hint: Any) -> Any:
    label, about = field.name.replace("_", " ").capitalize(), field.metadata
    label += " (px)" * (field.name in IN_PIXELS)
    default: Any = field.default
    common = {"label": label, "tooltip": about["help"]}
    if get_origin(hint) is Literal:
        return ComboBox(choices=get_args(hint), value=default, **common)
    if hint is bool:
        return CheckBox(value=default, **common)
    if hint is int:
        return SpinBox(value=default, min=about.get("min", 0), **common)
    if default is not None:
        limits = {"min": about["min"], "max": about["max"]}
        return FloatSlider(value=default, step=0.01, **limits, **common)
    takes_range = any(get_origin(part) is tuple for part in get_args(hint))
    return text_field("auto; or 3, or 2-8" if takes_range else "auto", **common)
