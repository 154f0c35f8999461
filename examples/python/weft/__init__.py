"""Weft's channelizer, convolution and radar backprojection for NumPy, PyTorch and CuPy.

The first array of a call chooses the library and the device, and the result is an array of that kind. Arrays of any
strides are read in place, and copied only to change their type. On a GPU, a call queues its work on the library's
current stream and returns. The GIL is released meanwhile.
"""

import functools
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from . import _native
from ._arguments import Array, Call, PixelGrid, kind_of, numpy_name
from ._libraries import Shape, type_name
from ._native import Error, gpu_count

__all__ = ["Error", "PixelGrid", "channelize_poly", "conv", "gpu_count", "sar_bp"]

_MOST_AXES = 7


@functools.cache
def _filter_types(signal: str, taps: str) -> tuple[str, str, str, str]:
    """What a signal and its taps are read as, their product's type, and the complex type of that precision."""
    kinds = kind_of(signal), kind_of(taps)
    single = np.result_type(numpy_name(signal), numpy_name(taps), "float32").name in ("float32", "complex64")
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
    call = Call("channelize_poly", x, out)
    x, h = call.array("x", x, 1, _MOST_AXES), call.array("h", h, 1, 1)
    x_type, h_type, _, result_type = _filter_types(type_name(x), type_name(h))
    _native.channelize_poly(
        call.library.executor(),
        functools.partial(call.allocate, result_type),
        call.lend(x, x_type),
        call.lend(h, h_type),
        call.whole("channels", channels),
        call.whole("decimation", channels if decimation is None else decimation),
        call.choice("which", _native.Channels, which),
    )
    return call.result


def _conv_axis(call: Call, x: Shape, h: Shape, axis: int) -> int:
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
    call = Call("conv", x, out)
    x, h = call.array("x", x, 1, _MOST_AXES), call.array("h", h, 1, _MOST_AXES)
    names = type_name(x), type_name(h)
    x_type, h_type, result_type, _ = _filter_types(*names)
    if kind_of(names[0]) in "biu" and kind_of(names[1]) in "biu":
        x_type = h_type = result_type = "int64"
    _native.conv(
        call.library.executor(),
        functools.partial(call.allocate, result_type),
        call.lend(x, x_type),
        call.lend(h, h_type),
        call.choice("mode", _native.Mode, mode),
        _conv_axis(call, x.shape, h.shape, call.whole("axis", axis)),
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
    call = Call("sar_bp", profiles, out)
    profiles = call.array("profiles", profiles, 2, 2)
    if kind_of(type_name(profiles)) != "c":
        raise TypeError(f"sar_bp: the profiles must be complex, not {type_name(profiles)}")
    dtype = _filter_types(type_name(profiles), "float32")[0]
    if isinstance(pixels, PixelGrid):
        grid, places = call.grid(pixels), None if heights is None else call.lend_real("heights", heights, 2, 2)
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
        call.point("up", up),
        _native.SarParams(
            call.real("center_frequency", center_frequency),
            call.real("bin_step", bin_step),
            math.nan if zero_bin is None else call.real("zero_bin", zero_bin),
            call.whole("phase_sign", phase_sign, bits=32),
            arithmetic,
        ),
    )
    return call.result
