"""A form as data: primitives in relative positions, and the sides that join them."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Floats
from linework.forms.example import joined_up, points_within
from linework.primitives.classes import CROSSING, UL
from linework.primitives.result import Primitives

#: As a part's class, this stands for every built-in corner and junction.
ANY_CORNER = "corner"
MAX_PARTS = 32


class Part(NamedTuple):
    """One primitive of a form: its class, or several to choose from, and its place."""

    classes: str | Sequence[str]
    row: float
    column: float
    tolerance: float | None = None


@dataclass(frozen=True)
class Form:
    """Primitives in relative positions. It is found at any place and size.

    Attributes
    ----------
    parts : sequence of (classes, row, column) or (classes, row, column, tolerance)
        ``classes`` is a class name, several, or ``"corner"`` for any corner or junction.
        Positions are in any unit.
    sides : pairs of indices into ``parts``, optional
        The parts that a straight contour joins. By default, the outline through them in order.
    tolerance : float
        How far a part may be out of place, as a share of the form's size.
    turn : float
        How many degrees the form may be turned, either way.
    stretch : bool
        Whether its height and width may vary apart.
    skew : float
        How many degrees a form that stretches may be out of square, as in perspective.

    Examples
    --------
    >>> roof = [("corner", 0, 1), ("corner", 1, 2), ("corner", 1, 0)]
    >>> Form("gable", roof, turn=20).sides
    ((0, 1), (1, 2), (2, 0))
    """

    name: str
    parts: Sequence[Any]
    sides: Any = None
    _: KW_ONLY
    tolerance: float = 0.1
    turn: float = 180.0
    stretch: bool = False
    skew: float = 10.0

    def __post_init__(self) -> None:
        try:
            parts = tuple(Part(*part) for part in self.parts)
            object.__setattr__(self, "parts", parts)
            places, tolerances = self.places, self.tolerances
        except (TypeError, ValueError) as error:
            raise self._fault("needs each part as (classes, row, column)") from error
        count = len(parts)
        if not 2 <= count <= MAX_PARTS:
            raise self._fault(f"needs 2 to {MAX_PARTS} parts")
        if not (np.abs(places) < 1e12).all() or len(np.unique(places.round(9), axis=0)) < count:
            raise self._fault("needs a finite place of its own for each part")
        if not ((tolerances > 0) & (tolerances <= 1)).all():
            raise self._fault("needs tolerances above 0 and at most 1")
        if not (0 <= self.turn <= 180 and 0 < self.skew <= 60):
            raise self._fault("needs a turn from 0 to 180 degrees, and a skew above 0 and up to 60")

        outline = [(i, (i + 1) % count) for i in range(count if count > 2 else 1)]
        sides = tuple(map(tuple, outline if self.sides is None else self.sides))
        if not set(sides) <= set(permutations(range(count), 2)):
            raise self._fault(f"needs each side as two different parts, from 0 to {count - 1}")
        object.__setattr__(self, "sides", tuple((int(a), int(b)) for a, b in sides))
        if not self.anchors:
            raise self._fault("can stretch only if it has three joined parts that are not in line")

    @classmethod
    def from_example(
        cls, found: Primitives, outline: ArrayLike, name: str = "example", **options: Any
    ) -> "Form":
        """The form that the points inside an outline make, with the sides that join them.

        ``outline`` is a polygon round one example, (k, ndim), or two opposite corners of a box.
        The options are ``tolerance``, ``turn``, ``stretch`` and ``skew``.

        Examples
        --------
        >>> from linework import find_primitives
        >>> found = find_primitives(np.pad(np.tri(40), 20))
        >>> Form.from_example(found, [(5, 5), (75, 75)]).sides
        ((0, 1), (0, 2), (1, 2))
        """
        inside = points_within(found, outline)
        if not 2 <= len(inside) <= MAX_PARTS:
            raise ValueError(
                f"A form has 2 to {MAX_PARTS} corners or other points, but the outline of "
                f"{name!r} holds {len(inside)}; draw it round one example."
            )
        inside, sides = joined_up(found, inside)
        places = found.points[inside, -2:] - found.points[inside, -2:].min(axis=0)
        # A corner changes its class as it turns, and is a junction where it touches another.
        names = [
            ANY_CORNER if UL <= label <= CROSSING else found.names[label]
            for label in found.point_labels[inside]
        ]
        parts = [(kind, *place) for kind, place in zip(names, places.tolist(), strict=True)]
        return cls(name, parts, sides, **options)

    def _fault(self, fault: str) -> ValueError:
        return ValueError(f"The form {self.name!r} {fault}.")

    @property
    def places(self) -> Floats:
        """The (parts, 2) positions."""
        return np.array([(part.row, part.column) for part in self.parts], float).reshape(-1, 2)

    @property
    def tolerances(self) -> Floats:
        given = (part.tolerance for part in self.parts)
        return np.array([self.tolerance if own is None else own for own in given], float)

    @cached_property
    def symmetry(self) -> int:
        """In how many ways it can be turned into itself."""
        places = self.places @ [1, 1j] - self.places.mean(axis=0) @ [1, 1j]
        kinds = [(part.classes, part.tolerance) for part in self.parts]
        sides = set(map(frozenset, self.sides))
        for order in range(len(places), 1, -1):
            apart = np.abs(places[:, None] * np.exp(2j * np.pi / order) - places)
            to = apart.argmin(axis=1)
            if (
                apart.min(axis=1).max() < 1e-3 * np.abs(places).max()
                and kinds == [kinds[part] for part in to]
                and sides == {frozenset(to[list(side)]) for side in sides}
                and (order in (2, 4) or not self.stretch)
            ):
                return order
        return 1

    @property
    def anchors(self) -> list[tuple[int, ...]]:
        """Groups of parts that fix a pose: a part and one joined to it, or two if it stretches."""
        pairs = list(self.sides or combinations(range(min(len(self.parts), 4)), 2))
        if not self.stretch:
            return pairs
        both_ways = [*pairs, *(pair[::-1] for pair in pairs)]
        triples = [(a, b, d) for (a, b), (c, d) in combinations(both_ways, 2) if a == c]
        return [triple for triple in triples if _is_bent(*self.places[list(triple)])]


def _is_bent(middle: Floats, first: Floats, second: Floats) -> bool:
    arms = np.array([first - middle, second - middle])
    return bool(abs(np.linalg.det(arms)) > 0.2 * np.hypot(*arms.T).prod())


#: The paper's door: four corners and four sides, of any proportions and at any angle.
RECTANGLE = Form(
    "rectangle",
    [(ANY_CORNER, 0, 0), (ANY_CORNER, 0, 1), (ANY_CORNER, 1, 1), (ANY_CORNER, 1, 0)],
    tolerance=0.05,
    stretch=True,
)
