"""One plane or volume, with the evidence that both the choice and the search need."""

from functools import cached_property

from linework.evidence.planes import Plane
from linework.evidence.pyramid import Pyramid
from linework.evidence.ridges import BLURS
from linework.evidence.shading import without_shading
from linework.evidence.specimen import specimen
from linework.lines.curves.fragments import Fragments, fragments
from linework.lines.edges.field import Slopes
from linework.lines.settings import LineSettings

SIGNS = {"bright": 1, "dark": -1}
#: A line shows best at a blur of between these shares of its width.
_FINEST, _COARSEST = 0.2, 0.3
#: Faint and dotted lines need this much blur, however thin they are.
_LEAST_COARSEST = 4.7
#: A scale needs so many of its blurs along the image's longest axis, and so many across it.
_ROOM_ALONG, _ROOM_ACROSS = 12, 3


class Source:
    def __init__(self, plane: Plane) -> None:
        self.plane, self.origin, self.direction, self.left_out = specimen(plane)
        self.edges = Slopes(Pyramid(self.plane))
        self._both: Fragments | None = None

    @cached_property
    def pyramid(self) -> Pyramid:
        """For bright and dark lines. Edges tell shading from steps by themselves."""
        even = without_shading(self.plane)
        return Pyramid(even) if even else self.edges.pyramid

    def fragments(self, settings: LineSettings) -> Fragments:
        """Those of the settings' kind, or of both signs while that is still open."""
        sign = SIGNS.get(settings.kind, 0)
        if self._both is None:
            found = fragments(self.pyramid, self.scales(settings), sign)
            if sign:
                return found
            self._both = found
        return self._both.take(sign * self._both.drop > 0) if sign else self._both

    def scales(self, settings: LineSettings) -> list[int]:
        """The indices of those that suit the settings' widths, and fit into the plane."""
        least, greatest = settings.width_range
        shape = self.plane.values.shape
        coarsest = min(
            max(_COARSEST * greatest, _LEAST_COARSEST),
            max(shape) / _ROOM_ALONG,
            sorted(shape)[-2] / _ROOM_ACROSS,
        )
        last = max(BLURS.searchsorted(coarsest, "right") - 1, 0)
        return list(range(min(BLURS.searchsorted(_FINEST * least), last), last + 1))
