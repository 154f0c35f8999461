"""What differs between NumPy, PyTorch and CuPy: making arrays, lending them, and finding the stream.

Work goes on the library's current stream, and results come from its allocator. So a call is ordered, and its memory is
reused, exactly as for one of the library's own functions.
"""

import atexit
import functools
import sys
import threading
from typing import Any

import numpy as np

from ._native import Error, Executor

Shape = tuple[int, ...]

_PER_THREAD_STREAM = 2
_NO_GRAPHS = "Weft's calls cannot be captured into another library's graph, which would not keep their plans alive"


@functools.lru_cache(maxsize=64)
def _executor(device: int | None, stream: int = 0, *_owners: object) -> Executor:
    """An executor keeps plans and spare memory, so each stream has one. The cache keeps the stream's owner alive."""
    return Executor.host() if device is None else Executor.gpu(device, stream)


atexit.register(_executor.cache_clear)


@functools.cache
def _name_of(dtype: Any) -> str:
    return str(dtype.name) if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")


def type_name(array: Any) -> str:
    """NumPy's name for the element type of any library's array."""
    return _name_of(array.dtype)


def _is_array_of(module: str, name: str, value: object) -> bool:
    """Imports nothing: a library that has not been imported has made no arrays."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


class NumPy:
    """The array library of one call. The others override what they do differently."""

    def executor(self) -> Executor:
        return _executor(None)

    def owns(self, value: object) -> bool:
        return isinstance(value, np.ndarray)

    def array(self, value: Any) -> Any:
        """This library's arrays as they are, and NumPy's arrays, lists and numbers as arrays beside them."""
        if self.owns(value):
            return value
        if type(library_of(value)) is not NumPy:
            raise TypeError("the arrays of one call must be of the first one's library and device, or NumPy's")
        return self.from_host(np.asarray(value))

    def from_host(self, array: Any) -> Any:
        return array

    def empty(self, shape: Shape, dtype: str) -> Any:
        return np.empty(shape, dtype)

    def converted(self, array: Any, dtype: str) -> Any:
        """`array` itself if Weft can read it in place as `dtype`."""
        return array if array.dtype == dtype and self.is_plain(array) else array.astype(dtype)

    def is_plain(self, array: Any) -> bool:
        """Whether the memory holds whole, aligned elements, and they are the array's values."""
        flags = array.flags
        whole = flags.c_contiguous or not any(stride % array.itemsize for stride in array.strides)
        return bool(whole and flags.aligned and array.dtype.isnative)

    def lend(self, array: Any) -> object:
        """What nanobind takes as an array."""
        return array


class Torch(NumPy):
    def __init__(self, device: Any) -> None:
        self.torch = sys.modules["torch"]
        self.device = device

    def executor(self) -> Executor:
        if self.device.type == "cpu":
            return _executor(None)
        if self.device.type != "cuda":
            raise Error(f"Weft cannot run on the device {self.device}")
        if self.torch.cuda.is_current_stream_capturing():
            raise Error(_NO_GRAPHS)
        return _executor(self.device.index, self.torch.cuda.current_stream(self.device.index).cuda_stream)

    def owns(self, value: Any) -> bool:
        if not isinstance(value, self.torch.Tensor) or value.device != self.device:
            return False
        if value.requires_grad and self.torch.is_grad_enabled():
            raise Error("Weft computes no gradients; detach() the tensor, or call it under torch.no_grad()")
        return True

    def from_host(self, array: Any) -> Any:
        return self.torch.from_numpy(array.astype(array.dtype.name, order="C")).to(self.device)

    def empty(self, shape: Shape, dtype: str) -> Any:
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=self.device)

    def converted(self, array: Any, dtype: str) -> Any:
        typed = array if type_name(array) == dtype else array.to(getattr(self.torch, dtype))
        return typed if self.is_plain(typed) else typed.resolve_conj().resolve_neg()

    def is_plain(self, array: Any) -> bool:
        return not (array.is_conj() or array.is_neg())

    def lend(self, array: Any) -> object:
        return self.torch.utils.dlpack.to_dlpack(array)


class CuPy(NumPy):
    def __init__(self, device: Any) -> None:
        self.cupy = sys.modules["cupy"]
        self.device = device
        if device.id != self.cupy.cuda.runtime.getDevice():
            raise Error(f"the array is on device {device.id}, which is not CuPy's current one")

    def executor(self) -> Executor:
        stream = self.cupy.cuda.get_current_stream()
        if stream.ptr != 0 and stream.is_capturing():
            raise Error(_NO_GRAPHS)
        return _executor(
            self.device.id, stream.ptr, threading.get_ident() if stream.ptr == _PER_THREAD_STREAM else stream
        )

    def owns(self, value: Any) -> bool:
        return isinstance(value, self.cupy.ndarray) and value.device == self.device

    def from_host(self, array: Any) -> Any:
        return self.cupy.asarray(array.astype(array.dtype.name))

    def empty(self, shape: Shape, dtype: str) -> Any:
        return self.cupy.empty(shape, dtype)

    def is_plain(self, array: Any) -> bool:
        return bool(array.flags.c_contiguous or not any(stride % array.itemsize for stride in array.strides))

    def lend(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)  # no other stream needs to wait


def library_of(value: Any) -> NumPy:
    if _is_array_of("torch", "Tensor", value):
        return Torch(value.device)
    if _is_array_of("cupy", "ndarray", value):
        return CuPy(value.device)
    return NumPy()
