"""Weft's channelizer, convolution and radar backprojection for NumPy, PyTorch and CuPy.

The first array of a call chooses the library and the device, and the result is an array of that kind. Arrays of any
strides are read in place, and copied only to change their type. On a GPU, a call queues its work on the library's
current stream and returns. The GIL is released meanwhile.
"""

import enum
import functools
import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from . import _native
from ._libraries import NumPy, Shape, library_of, type_name
from ._native import Error, gpu_count

__all__ = ["Error", "PixelGrid", "channelize_poly", "conv", "gpu_count", "sar_bp"]

Array = Any
"""An array of NumPy, PyTorch or CuPy. Lists and numbers are taken as NumPy's."""

_Choice = TypeVar("_Choice", bound=enum.Enum)
_MOST_AXES = 7


class PixelGrid(NamedTuple):
    """Evenly spaced pixels on any plane: pixel (i, j) lies at `origin + i * row_step + j * column_step`, in metres."""

    rows: int
    columns: int
    origin: Sequence[float]
    row_step: Sequence[float]
    column_step: Sequence[float]


class _Call:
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
        if _kind(type_name(array)) == "c":
            raise TypeError(f"{self.function}: {name} must be real")
        return self.lend(array, "float64")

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


def _numpy_name(name: str) -> str:
    """The type that stands for one of PyTorch's own in promotion."""
    return {"bfloat16": "float32", "complex32": "complex64"}.get(name, name)


@functools.cache
def _kind(name: str) -> str:
    if not name.startswith(("bool", "int", "uint", "float", "bfloat", "complex")):
        raise TypeError(f"Weft needs arrays of numbers, not of {name}")
    return str(np.dtype(_numpy_name(name)).kind)


@functools.cache
def _filter_types(signal: str, taps: str) -> tuple[str, str, str, str]:
    """What a signal and its taps are read as, their product's type, and the complex type of that precision."""
    kinds = _kind(signal), _kind(taps)
    single = np.result_type(_numpy_name(signal), _numpy_name(taps), "float32").name in ("float32", "complex64")
    real_type, complex_type = ("float32", "complex64") if single else ("float64", "complex128")
    x, h = (complex_type if kind == "c" else real_type for kind in kinds)
    if signal in ("int8", "int16") and h == "float32":
        x = signal
    return x, h, complex_type if "c" in kinds else real_type, complex_type


def channelize_poly(
    x: Array,
    h: Array,
    channels: int,
    decimation: int | None = None,
    *,
    which: Literal["all", "non_negative"] = "all",
    out: Array | None = None,
) -> Array:
    """Splits the last axis of `x` into M channels, each mixed down, filtered by `h` and decimated by D.

        y[t, k] = sum of h[l] x[t D + D - 1 - l] exp(2 pi j k (l - t D) / M)

    The shape goes from (..., N) to (..., ceil(N / D), M). D defaults to M. For a real signal and real taps,
    `which="non_negative"` keeps only the first M // 2 + 1 channels.
    """
    call = _Call("channelize_poly", x, out)
    x, h = call.array("x", x, 1, _MOST_AXES), call.array("h", h, 1, 1)
    x_type, h_type, _, result_type = _filter_types(type_name(x), type_name(h))
    _native.channelize_poly(
        call.library.executor(),
        functools.partial(call.allocate, result_type),
        call.lend(x, x_type),
        call.lend(h, h_type),
        channels,
        channels if decimation is None else decimation,
        call.choice("which", _native.Channels, which),
    )
    return call.result


def _conv_axis(call: _Call, x: Shape, h: Shape, axis: int) -> int:
    """`axis` counted from the end. The shapes are checked here, since Weft sees them with axes of extent 1 added."""
    rank = max(len(x), len(h))
    axis -= rank if 0 <= axis < rank else 0
    problem = None
    if not -rank <= axis < 0 or 1 < min(len(x), len(h)) < -axis:
        problem = "one of them lacks the axis to convolve"
    elif h[axis if len(h) > 1 else 0] == 0:
        problem = "there are no taps"
    elif len(x) > 1 and any(x[k] != h[k] and 1 not in (x[k], h[k]) for k in _other_axes(x, h, axis)):
        problem = "their other axes do not broadcast"
    if problem:
        raise call.error(f"a signal of shape {tuple(x)} and taps of shape {tuple(h)}: {problem}")
    return axis


def _other_axes(x: Shape, h: Shape, axis: int) -> list[int]:
    shared = min(len(x), len(h))
    return [k for k in range(-shared, 0) if k != axis] if shared > 1 else []


def conv(
    x: Array, h: Array, mode: Literal["full", "same", "valid"] = "full", axis: int = -1, *, out: Array | None = None
) -> Array:
    """The convolution along one axis, with the modes of `scipy.signal.convolve`.

    An operand of one axis lies along `axis`, and the other axes broadcast. Integers with integers give exact int64.
    """
    call = _Call("conv", x, out)
    x, h = call.array("x", x, 1, _MOST_AXES), call.array("h", h, 1, _MOST_AXES)
    names = type_name(x), type_name(h)
    x_type, h_type, result_type, _ = _filter_types(*names)
    if _kind(names[0]) in "biu" and _kind(names[1]) in "biu":
        x_type = h_type = result_type = "int64"
    _native.conv(
        call.library.executor(),
        functools.partial(call.allocate, result_type),
        call.lend(x, x_type),
        call.lend(h, h_type),
        call.choice("mode", _native.Mode, mode),
        _conv_axis(call, x.shape, h.shape, axis),
    )
    return call.result


def sar_bp(
    profiles: Array,
    positions: Array,
    reference_ranges: Array,
    pixels: PixelGrid | Array,
    *,
    center_frequency: float,
    bin_step: float,
    zero_bin: float | None = None,
    phase_sign: int = 1,
    precision: Literal["automatic", "mixed", "no_double", "all_double"] = "automatic",
    receivers: Array | None = None,
    heights: Array | None = None,
    up: Sequence[float] = (0, 0, 1),
    out: Array | None = None,
) -> Array:
    """Backprojects complex range profiles S (pulses x bins) onto pixels v, from antenna positions a (pulses x 3).

        R = |v - a[p]| - reference_ranges[p]     b = R / bin_step + zero_bin     i = floor(b)     w = b - i
        image(v) = sum of ((1 - w) S[p, i] + w S[p, i + 1]) exp(phase_sign 4 pi j center_frequency R / c)

    Lengths are in metres and the frequency in hertz. `reference_ranges` is one number or one per pulse, and `zero_bin`
    defaults to bins // 2. `pixels` is a `PixelGrid`, whose pixel (i, j) moves by `heights[i, j] * up`, or positions of
    shape rows x columns x 3. With `receivers` (pulses x 3), |v - a[p]| is the mean of the two distances.
    """
    call = _Call("sar_bp", profiles, out)
    profiles = call.array("profiles", profiles, 2, 2)
    if _kind(type_name(profiles)) != "c":
        raise TypeError(f"sar_bp: the profiles must be complex, not {type_name(profiles)}")
    dtype = _filter_types(type_name(profiles), "float32")[0]
    if isinstance(pixels, PixelGrid):
        grid, places = pixels, None if heights is None else call.lend_real("heights", heights, 2, 2)
    elif heights is None:
        grid, places = None, call.lend_real("pixels", pixels, 3, 3)
    else:
        raise call.error("heights need a PixelGrid; add them to the pixels' positions")
    if isinstance(reference_ranges, float | int):
        # Sending one number to a GPU would wait for the stream.
        number, reference_ranges = reference_ranges, call.library.empty((1,), "float64")
        reference_ranges[...] = number
    arithmetic = call.choice("precision", _native.SarPrecision, precision)
    _native.sar_bp(
        call.library.executor(),
        functools.partial(call.allocate, dtype),
        call.lend(profiles, dtype),
        call.lend_real("positions", positions, 2, 2),
        None if receivers is None else call.lend_real("receivers", receivers, 2, 2),
        call.lend_real("reference_ranges", reference_ranges, 0, 1),
        grid,
        places,
        up,
        _native.SarParams(
            center_frequency, bin_step, math.nan if zero_bin is None else zero_bin, phase_sign, arithmetic
        ),
    )
    return call.result
