"""Teaching by example: each click becomes many turned, sheared and noisy copies."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Complex, Floats
from linework.evidence.planes import gray_shape
from linework.evidence.sampling import interpolate
from linework.places import as_places
from linework.primitives.classes import LINES, MAX_LABEL, OTHER, checked_name
from linework.primitives.clicks import aligned
from linework.primitives.examples import Examples, cut_examples, patch_grid
from linework.primitives.find import checked_model, for_model
from linework.primitives.patterns import TURN, Pattern
from linework.primitives.program import PATTERN, STRETCH, VERTEX, PrimitiveModel
from linework.primitives.settings import PrimitiveSettings, each_size
from linework.primitives.sites import BadClick, Site, survey
from linework.ragged import stacked

MAX_CLICKS = 2000
#: Copies of a class's clicks in all, and the fewest of each click.
COPIES, LEAST_COPIES = 160, 8
#: The share by which copies differ in shear and size.
WARP = 0.1
#: Sub-classes for a class's clicks, and for their garbage on each line class.
SUBCLASSES, GARBAGE_SUBCLASSES = 24, 4
#: A class that may have any angle needs this many times the copies and sub-classes.
ANY_ANGLE_FACTOR = 4


def train_primitives(
    image: ArrayLike,
    examples: Mapping[str, ArrayLike],
    *,
    model: PrimitiveModel | None = None,
    any_angle: Collection[str] = (),
    stretches: Collection[str] = (),
    rgb: bool | None = None,
    **settings: Any,
) -> PrimitiveModel:
    """A model that has also learnt from clicked examples.

    Parameters
    ----------
    image : array
        As for `find_primitives`. Of a lazy array, only the parts round the clicks are read.
    examples : mapping from a class name to (n, ndim) coordinates
        Clicks on a contour, up to 2 px off, or in the middle of a shape that stands alone, such
        as a hole or a digit; three to five a class do. A name that the model lacks starts a
        new class. Teach ``"other"`` where a point was found that should not be.
    model : PrimitiveModel, optional
        The model to add to, which stays as it is; by default the built-in one. Pass
        ``PrimitiveModel()`` to start from nothing, or an earlier result to add another image.
    any_angle : names
        The classes that may appear at any angle. The rest are learnt as they were clicked,
        give or take 15 degrees.
    stretches : names
        The new classes that label a stretch of contour, as a line does, and give no points.
    **settings
        ``contours``, ``feature_size`` and so on. Left out, these two follow the image and the
        examples. The model keeps them.

    Examples
    --------
    >>> from linework import find_primitives
    >>> box = np.pad(np.ones((30, 40)), 20)
    >>> model = train_primitives(box, {"datum": [(21, 19)]})
    >>> find_primitives(box, model=model).features["class"].tolist()
    ['datum', 'UR', 'LL', 'LR']
    """
    model = checked_model(model)
    array: Any = image if hasattr(image, "dtype") else np.asarray(image)
    clicks = _checked_clicks(examples, gray_shape(array, rgb))
    for name in (*_names(any_angle), *_names(stretches)):
        if name not in clicks:
            raise ValueError(f"The class {name!r} has no examples; click some, or leave it out.")
    names = (*model.names, *(name for name in clicks if name not in model.names))
    if len(names) > MAX_LABEL + 1:
        raise ValueError(f"A model holds at most {MAX_LABEL} classes; teach it fewer.")
    known_stretches = {*LINES, OTHER, *model.subclasses.label} - {*np.flatnonzero(model.is_point)}
    given = for_model(PrimitiveSettings(**settings), model)
    new_points = set(clicks) - {*model.names, *_names(stretches)}
    given, sites = survey(array, clicks, rgb, given, model.window, new_points)
    model = replace(
        model, names=names, contours=given.contours, feature_size=each_size(given.feature_size)[0]
    )
    for name, every in sites.items():
        label, turns = names.index(name), name in _names(any_angle)
        is_whole = label >= OTHER and name not in _names(stretches)
        wholes = [site.whole for site in every if site.whole and is_whole]
        own = [site for site in every if not (site.whole and is_whole)]
        taught = (replace(whole, label=label, any_angle=turns) for whole in wholes)
        model = replace(model, wholes=(*model.wholes, *taught))
        for site in own:
            site.check_contour(name)
        if not own:
            continue
        if label in known_stretches or name in _names(stretches):
            centres = np.array([site.click.position for site in own])
            model = _learn(model, label, STRETCH, own, centres, turns)
            # Such a click also says that what looks like a point there is none.
            denied = [site for site in own if label == OTHER or site.click.label]
            model = _with_patterns(model, label, denied, [s.click.meant for s in denied], turns)
            continue
        # A click that shows its built-in class's arms needs no pattern to confirm it.
        if vertices := [site for site in own if site.click.label == label]:
            centres = np.array([site.click.meant for site in vertices])
            model = _learn(model, label, VERTEX, vertices, centres, turns)
        if rest := [site for site in own if site.click.label != label]:
            centres = aligned([site.click for site in rest], turns)
            model = _learn(model, label, PATTERN, rest, centres, turns)
    if not len(model.subclasses.label):  # Only wholes were taught: all else is "other".
        model = model.identify(OTHER, np.zeros((model.zones**2, 1), np.float32))
    return model


def _names(names: Collection[str]) -> list[str]:
    return [checked_name(name) for name in ([names] if isinstance(names, str) else names)]


def _checked_clicks(examples: Mapping[str, ArrayLike], shape: tuple[int, ...]) -> dict[str, Floats]:
    if not isinstance(examples, Mapping):
        raise TypeError("examples must map class names to clicks, as {'UL': [(20, 31)]} does.")
    if not examples:
        raise ValueError("There are no examples; click at least one.")
    clicks: dict[str, Floats] = {}
    for given, places in examples.items():
        name, points = checked_name(given), np.atleast_2d(np.asarray(places, float))
        if not points.size:
            raise ValueError(f"The class {name!r} has no examples; click some, or leave it out.")
        if points.shape[1:] != (len(shape),):
            raise ValueError(
                f"Each click of {name!r} needs {len(shape)} coordinates, as the image has, "
                f"but they have shape {points.shape}."
            )
        inside = ((points >= -0.5) & (points < np.subtract(shape, 0.5))).all(axis=1)
        if not inside.all():
            raise BadClick.at(name, points[inside.argmin()], "is outside the image")
        clicks[name] = np.vstack([clicks.get(name, points[:0]), points])
    if sum(map(len, clicks.values())) > MAX_CLICKS:
        raise ValueError(f"There are more than {MAX_CLICKS} clicks; a few for each class do.")
    return clicks


def _copies(
    sites: list[Site], centres: Complex, any_angle: bool, model: PrimitiveModel
) -> Examples:
    """The windows on turned, sheared and noisy copies of the gray patch round each centre."""
    rng = np.random.default_rng(0)
    count = max(COPIES * (ANY_ANGLE_FACTOR if any_angle else 1) // len(sites), LEAST_COPIES)
    grid, found = patch_grid(model.window), []
    angles = np.radians(np.linspace(-1, 1, count) * (180 if any_angle else TURN))
    cos, sin = np.cos(angles), np.sin(angles)
    turns = np.moveaxis(np.array([[cos, -sin], [sin, cos]]), -1, 0)
    for site, centre in zip(sites, as_places(centres), strict=True):
        warps = turns @ (np.eye(2) + rng.uniform(-WARP, WARP, (count, 2, 2)))
        shifts = rng.uniform(-0.5, 0.5, (count, 2))
        sources = warps @ (grid.reshape(-1, 2).T - shifts[..., None]) + centre[:, None]
        patches = interpolate(site.plane.values, sources.swapaxes(0, 1)).reshape(-1, len(grid))
        patches += rng.standard_normal(patches.shape, np.float32) * (site.noise / 2)
        mosaic = site.plane._replace(values=patches, valid=None)
        found.append(cut_examples(mosaic, shifts, site.settings, model.window, model.zones))
    return stacked(found)


def _learn(
    model: PrimitiveModel,
    label: int,
    mark: int,
    sites: list[Site],
    centres: Complex,
    any_angle: bool,
) -> PrimitiveModel:
    """Identify sub-classes from the copies of some clicks, and garbage from what lies beside."""
    found = _copies(sites, centres, any_angle, model)
    at, factor = found.at_point, ANY_ANGLE_FACTOR if any_angle else 1
    if not len(at):
        raise ValueError(
            f"The contours at the clicks of {model.names[label]!r} are too faint to learn from; "
            "click clearer ones."
        )
    ratios, count = found.ratios[at].T, SUBCLASSES * factor
    if mark == STRETCH:
        return model.identify(label, ratios, subclasses=count)
    model = model.identify(label, ratios, subclasses=count, offsets=found.offset[at], mark=mark)
    for line in LINES:
        garbage = found.ratios[found.shifted[found.along[found.shifted] == line]].T
        if garbage.shape[1] >= LEAST_COPIES * GARBAGE_SUBCLASSES:
            model = model.identify(
                line, garbage, subclasses=GARBAGE_SUBCLASSES * factor, weight=0.2
            )
    return model if mark == VERTEX else _with_patterns(model, label, sites, centres, any_angle)


def _with_patterns(
    model: PrimitiveModel,
    label: int,
    sites: list[Site],
    centres: Iterable[complex],
    any_angle: bool,
) -> PrimitiveModel:
    patterns = (
        Pattern(label, as_places(site.click.contour - centre).astype(float), any_angle)
        for site, centre in zip(sites, centres, strict=True)
    )
    return replace(model, patterns=(*model.patterns, *patterns))
