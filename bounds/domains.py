"""The sets that the adversary picks from.

Ends and radii are formulas, and a shape is made of integers and names of sizes. A name that
nothing else defines becomes the adversary's too: a size in a shape, a positive number elsewhere.
"""

from dataclasses import dataclass
from typing import Any, Literal

from .errors import MAX_DIMENSION, InputError
from .formula import Formula, FormulaLike, formula

type Shape = tuple[int | str, ...]
type ShapeLike = int | str | Shape
Open = Literal["neither", "lower", "upper", "both"]


def as_shape(shape: ShapeLike) -> Shape:
    axes = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    for axis in axes:
        named = isinstance(axis, str) and axis.isidentifier()
        if not named and not (isinstance(axis, int) and 1 <= axis <= MAX_DIMENSION):
            raise InputError(f"a shape holds names of sizes and integers up to {MAX_DIMENSION}, not {axis!r}")
    return axes


def _power(shape: Shape) -> str:
    return "" if not shape else f"^{shape[0]}" if len(shape) == 1 else f"^({' x '.join(map(str, shape))})"


class Domain:
    """A set of arrays of one shape."""

    shape: Shape

    @property
    def limits(self) -> dict[str, Formula]:
        """The formulas that fix the set."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Formula)}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for limit in self.limits.values() for name in limit.names)

    def __repr__(self) -> str:
        return f"<{self}>"


class Box(Domain):
    """Arrays with every entry between two ends. `None` leaves a side unbounded."""

    def __init__(
        self, lower: FormulaLike, upper: FormulaLike, shape: ShapeLike = "d", *, open: Open = "neither"
    ) -> None:
        if open not in ("neither", "lower", "upper", "both"):
            raise InputError(f"open is 'neither', 'lower', 'upper' or 'both', not {open!r}")
        self.lower = None if lower is None or lower == -float("inf") else formula(lower)
        self.upper = None if upper is None or upper == float("inf") else formula(upper)
        self.open_lower, self.open_upper = open in ("lower", "both"), open in ("upper", "both")
        self.shape = as_shape(shape)

    def __str__(self) -> str:
        left = "(-inf" if self.lower is None else f"{'[('[self.open_lower]}{self.lower}"
        right = "inf)" if self.upper is None else f"{self.upper}{'])'[self.open_upper]}"
        return (f"{left}, {right}" if self.limits else "R") + _power(self.shape)


class Interval(Box):
    """Numbers between two ends."""

    def __init__(self, lower: FormulaLike, upper: FormulaLike, *, open: Open = "neither") -> None:
        super().__init__(lower, upper, (), open=open)


class Reals(Box):
    """All real numbers or arrays, searched from very small to very large."""

    def __init__(self, shape: ShapeLike = ()) -> None:
        super().__init__(None, None, shape)


class Positive(Box):
    """Numbers or arrays above 0, searched from very small to very large."""

    def __init__(self, shape: ShapeLike = ()) -> None:
        super().__init__(0, None, shape, open="lower")


class NonNegative(Box):
    """Like `Positive`, with 0 allowed."""

    def __init__(self, shape: ShapeLike = ()) -> None:
        super().__init__(0, None, shape)


class Integers(Domain):
    """The integers lower, lower + step, ... up to upper. Labels are `Integers(-1, 1, step=2)`."""

    def __init__(self, lower: FormulaLike, upper: FormulaLike, shape: ShapeLike = (), *, step: int = 1) -> None:
        self.lower, self.upper, self.step = formula(lower), formula(upper), formula(step)
        self.shape = as_shape(shape)

    def __str__(self) -> str:
        step = "" if self.step.expr == 1 else f" by {self.step}"
        return f"{{{self.lower}..{self.upper}{step}}}{_power(self.shape)}"


class Ball(Domain):
    """The Euclidean ball around 0. With several axes, each row along the last lies in the ball."""

    def __init__(self, *, radius: FormulaLike = None, diameter: FormulaLike = None, shape: ShapeLike = "d") -> None:
        if (radius is None) == (diameter is None):
            raise InputError("a Ball takes either its radius or its diameter")
        self.radius = formula(radius) if diameter is None else formula(f"({formula(diameter)})/2")
        self._size = f"radius {self.radius}" if diameter is None else f"diameter {formula(diameter)}"
        self.shape = as_shape(shape)
        if not self.shape:
            raise InputError("a Ball holds vectors; for numbers use an Interval")

    def __str__(self) -> str:
        return f"the ball of {self._size} in R{_power(self.shape)}"


class Simplex(Domain):
    """Probability vectors, along the last axis. `positive` rules out zero mass."""

    def __init__(self, shape: ShapeLike = "d", *, positive: bool = False) -> None:
        self.shape, self.positive = as_shape(shape), positive
        if not self.shape:
            raise InputError("a Simplex holds vectors, so it needs a size")

    def __str__(self) -> str:
        return f"the {'open ' * self.positive}simplex in R{_power(self.shape)}"


class PositiveDefinite(Domain):
    """Symmetric positive definite matrices. `semi` allows singular ones."""

    def __init__(self, size: int | str = "d", *, semi: bool = False) -> None:
        self.shape, self.semi = as_shape((size, size)), semi

    def __str__(self) -> str:
        return f"the positive {'semi' * self.semi}definite {self.shape[0]} x {self.shape[0]} matrices"


@dataclass(frozen=True)
class Size:
    """An integer that the adversary picks and that shapes may use: a dimension, a count, or T."""

    least: int = 1
    most: int | None = None

    def __post_init__(self) -> None:
        ends: list[Any] = [self.least, self.least if self.most is None else self.most]
        if not all(isinstance(end, int) for end in ends) or not 1 <= ends[0] <= ends[1]:
            raise InputError(f"a Size needs integers 1 <= least <= most, not {self.least!r} and {self.most!r}")

    def __contains__(self, n: int) -> bool:
        return self.least <= n and (self.most is None or n <= self.most)

    def __str__(self) -> str:
        if self.most == self.least:
            return f"= {self.least}"
        return f">= {self.least}" if self.most is None else f"in {{{self.least}..{self.most}}}"
