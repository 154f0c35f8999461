"""Checks and converts the arguments of a call, so that a mistake is reported under the name that the user knows."""

import enum
import functools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ._libraries import NumPy, Shape, library_of, type_name
from ._native import Error

Array = Any
"""An array of NumPy, PyTorch or CuPy. Lists and numbers are taken as NumPy's."""

_Choice = TypeVar("_Choice", bound=enum.Enum)


class PixelGrid(NamedTuple):
    """Evenly spaced pixels on any plane: pixel (i, j) lies at `origin + i * row_step + j * column_step`, in metres."""

    rows: int
    columns: int
    origin: Sequence[float]
    row_step: Sequence[float]
    column_step: Sequence[float]


def numpy_name(name: str) -> str:
    """The type that stands for one of PyTorch's own in promotion."""
    return {"bfloat16": "float32", "complex32": "complex64"}.get(name, name)


@functools.cache
def kind_of(name: str) -> str:
    if not name.startswith(("bool", "int", "uint", "float", "bfloat", "complex")):
        raise TypeError(f"Weft needs arrays of numbers, not of {name}")
    return str(np.dtype(numpy_name(name)).kind)


class Call:
    """One call's array library, and its result once Weft knows the shape."""

    def __init__(self, function: str, first: Array, out: Array | None) -> None:
        self.function = function
        self.library: NumPy = library_of(first)
        self.result = out

    def error(self, message: str) -> Error:
        return Error(f"{self.function}: {message}")

    def array(self, name: str, value: Array, fewest_axes: int, most_axes: int) -> Array:
        array = self.library.array(value)
        if not fewest_axes <= array.ndim <= most_axes:
            axes = f"{fewest_axes} to {most_axes}" if fewest_axes < most_axes else most_axes
            raise self.error(f"{name} has shape {tuple(array.shape)}, but its number of axes must be {axes}")
        return array

    def lend(self, array: Array, dtype: str) -> object:
        return self.library.lend(self.library.converted(array, dtype))

    def lend_real(self, name: str, value: Array, fewest_axes: int, most_axes: int) -> object:
        array = self.array(name, value, fewest_axes, most_axes)
        if kind_of(type_name(array)) == "c":
            raise TypeError(f"{self.function}: {name} must be real")
        return self.lend(array, "float64")

    def whole(self, name: str, value: Any, bits: int = 64) -> int:
        try:
            number = operator.index(value)
        except TypeError:
            raise TypeError(f"{self.function}: {name} must be an integer, not {value!r}") from None
        if number.bit_length() >= bits:
            raise self.error(f"{name} is out of range: {number}")
        return number

    def real(self, name: str, value: Any) -> float:
        if not hasattr(value, "__float__") or isinstance(value, complex | np.complexfloating):
            raise TypeError(f"{self.function}: {name} must be a real number, not {value!r}")
        return float(value)

    def point(self, name: str, value: Any) -> list[float]:
        if not hasattr(value, "__len__") or len(value) != 3:
            raise TypeError(f"{self.function}: {name} must be three coordinates, not {value!r}")
        return [self.real(f"each coordinate of {name}", each) for each in value]

    def grid(self, grid: PixelGrid) -> PixelGrid:
        return PixelGrid(
            self.whole("the grid's rows", grid.rows),
            self.whole("the grid's columns", grid.columns),
            self.point("the grid's origin", grid.origin),
            self.point("the grid's row_step", grid.row_step),
            self.point("the grid's column_step", grid.column_step),
        )

    def choice(self, name: str, choices: type[_Choice], value: str) -> _Choice:
        try:
            return choices[value]
        except KeyError:
            raise self.error(f"{name} must be one of {', '.join(choices.__members__)}, not {value!r}") from None

    def allocate(self, dtype: str, shape: Shape) -> object:
        out = self.result
        if out is None:
            self.result = self.library.empty(shape, dtype)
        elif not self.library.owns(out) or type_name(out) != dtype:
            raise TypeError(f"{self.function}: out must be an array of {dtype}, of the inputs' library and device")
        elif tuple(out.shape) != shape:
            raise self.error(f"out has shape {tuple(out.shape)}, but the result has shape {shape}")
        elif not self.library.is_plain(out) or (isinstance(out, np.ndarray) and not out.flags.writeable):
            raise self.error("out must be writable, aligned, in native byte order and not lazily conjugated")
        return self.library.lend(self.result)
