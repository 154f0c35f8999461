"""The ordinary ways to write each signal-processing and matrix case in CuPy, PyTorch and JAX.

A form is a function of the signal x and the taps, window or frequency response h, or of two factors. All arithmetic is
float32: the tensor cores' shorter format is switched off.
"""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

Array = Any
Form = Callable[[Array, Array], Array]
Forms = dict[str, Form]

# A direct convolution with more taps is far behind the FFT, and takes seconds to tune.
MOST_DIRECT_TAPS = 63


class Library(ABC):
    """Forms that every library can express. Each library adds the functions that it ships."""

    xp: Any
    warm_up_threads = 6

    @abstractmethod
    def upload(self, values: Array) -> Array: ...

    @abstractmethod
    def wait(self, result: Array) -> None: ...

    @abstractmethod
    def frames(self, x: Array, size: int, hop: int) -> Array:
        """Windows along the last axis, which runs through each of them."""

    def compile(self, form: Form) -> Form:
        return form

    def pad(self, x: Array, before: int, after: int) -> Array:
        return self.xp.pad(x, [(0, 0)] * (x.ndim - 1) + [(before, after)])

    def channelize(self, channels: int, decimation: int) -> Forms:
        def polyphase(x: Array, h: Array) -> Array:
            count = -(-x.shape[-1] // decimation)
            padded = self.pad(x, len(h) - decimation, decimation)
            span = (count - 1) * decimation + channels
            taps = self.xp.flip(h, (0,)).reshape(-1, channels)
            terms = (self.frames(padded[:, p * channels :][:, :span], channels, decimation) for p in range(len(taps)))
            branches = sum(term * row for term, row in zip(terms, taps, strict=True))
            # The branches are in reverse order, which a forward FFT and a phase for each channel make up for.
            period = channels // math.gcd(channels, decimation)
            steps = self.xp.arange(channels) * (self.xp.arange(period)[:, None] * decimation + 1) % channels
            phases = self.xp.exp(-2j * math.pi / channels * self.xp.asarray(steps, dtype=self.xp.float32))
            return self.xp.fft.fft(branches) * (phases if period == 1 else phases[self.xp.arange(count) % period])

        return {"polyphase sum": polyphase}

    def conv(self, taps: int, is_complex: bool) -> Forms:
        def overlap_save(x: Array, h: Array) -> Array:
            fft, size = self.xp.fft, 4096 if taps < 512 else 8192
            forward, inverse = (fft.fft, fft.ifft) if is_complex else (fft.rfft, fft.irfft)
            hop = size - taps + 1
            blocks = self.frames(self.pad(x, taps // 2, taps // 2 + -x.shape[-1] % hop), size, hop)
            kept = inverse(forward(blocks) * forward(h, size))[..., taps - 1 :]
            return kept.reshape(len(x), -1)[:, : x.shape[-1]]

        return {"overlap-save": overlap_save}

    def resample(self, up: int, down: int) -> Forms:
        return {}

    def conv2d(self, side: int) -> Forms:
        return {}

    def fft(self) -> Forms:
        return {"fft": lambda x, _: self.xp.fft.fft(x)}

    def filter(self) -> Forms:
        return {"fft": lambda x, h: self.xp.fft.ifft(self.xp.fft.fft(x) * h)}

    def power(self) -> Forms:
        return {"fft": lambda x, h: self.abs2(self.xp.fft.fft(x * h))}

    def welch(self, length: int) -> Forms:
        def by_hand(x: Array, h: Array) -> Array:
            segments = self.frames(x, length, length // 2)
            spectra = self.xp.fft.fft((segments - segments.mean(-1)[..., None]) * h)
            return self.abs2(spectra).mean(-2) / (h * h).sum()

        return {"frames": by_hand}

    def matmul(self) -> Forms:
        return {"matmul": lambda x, h: x @ h}

    def outer(self) -> Forms:
        return {"outer": self.xp.outer}

    def cross(self) -> Forms:
        return {"cross": self.xp.linalg.cross}

    def trace(self) -> Forms:
        return {"einsum": lambda x, _: self.xp.einsum("...ii", x)}

    def cov(self) -> Forms:
        def batched(x: Array, _: Array) -> Array:
            centred = x - x.mean(-1)[..., None]
            return centred @ centred.swapaxes(-1, -2) / (x.shape[-1] - 1)

        return {"matmul": batched}

    def einsum(self) -> Forms:
        return {"einsum": lambda x, h: self.xp.einsum("abcd,dbe->ace", x, h)}

    def cg(self, iterations: int) -> Forms:
        def by_hand(x: Array, b: Array) -> Array:
            a = x + x.T + 64 * self.xp.eye(len(b), dtype=self.xp.float32)
            solution, r, p, squared = 0 * b, b, b, b @ b
            for _ in range(iterations):
                q = a @ p
                step = squared / (p @ q)
                solution, r = solution + step * p, r - step * q
                before, squared = squared, r @ r
                p = r + squared / before * p
            return solution

        return {"loop without a test": by_hand}

    def abs2(self, z: Array) -> Array:
        return abs(z) ** 2

    def resample_by_bank(self, correlate: Callable[..., Array], up: int, down: int, x: Array, h: Array) -> Array:
        """One real filter for each of `up` neighbouring outputs, run with a stride of `down`."""
        reach = len(h) // 2 // up
        width = 2 * reach + down + 1
        tap = self.xp.arange(up)[:, None] * down + len(h) // 2 - (self.xp.arange(width) - reach) * up
        bank = up * h[tap.clip(0, len(h) - 1)] * ((tap >= 0) & (tap < len(h)))
        parts = self.pad(self.xp.concatenate([x.real, x.imag]), reach, width)
        y = correlate(parts[:, None], bank[:, None], down).swapaxes(1, 2).reshape(2, len(x), -1)
        return (y[0] + 1j * y[1])[:, : -(-x.shape[-1] * up // down)]


class CuPy(Library):
    warm_up_threads = 4  # each keeps its own FFT plans and their memory

    def __init__(self) -> None:
        import cupy
        import cupyx.scipy.ndimage
        import cupyx.scipy.signal
        import cupyx.signal

        self.xp, self.cupyx, self.signal = cupy, cupyx, cupyx.scipy.signal

    def upload(self, values: Array) -> Array:
        return self.xp.asarray(values)

    def wait(self, result: Array) -> None:
        self.xp.cuda.Device().synchronize()

    def frames(self, x: Array, size: int, hop: int) -> Array:
        shape = (*x.shape[:-1], (x.shape[-1] - size) // hop + 1, size)
        return self.xp.lib.stride_tricks.as_strided(x, shape, (*x.strides[:-1], hop * x.strides[-1], x.strides[-1]))

    def channelize(self, channels: int, decimation: int) -> Forms:
        """CuPy's channelizer takes one row, and only decimates by the number of channels."""
        if decimation != channels:
            return {}
        return {"channelize_poly": lambda x, h: self.cupyx.signal.channelize_poly(x.ravel(), h, channels)}

    def conv(self, taps: int, is_complex: bool) -> Forms:
        forms = super().conv(taps, is_complex)
        forms["oaconvolve"] = lambda x, h: self.signal.oaconvolve(x, h[None], "same", axes=1)
        if taps <= MOST_DIRECT_TAPS:
            forms["convolve1d"] = partial(self.cupyx.scipy.ndimage.convolve1d, mode="constant")
        return forms

    def resample(self, up: int, down: int) -> Forms:
        return {"resample_poly": lambda x, h: self.signal.resample_poly(x, up, down, axis=1, window=h)}

    def conv2d(self, side: int) -> Forms:
        return {
            "convolve": partial(self.cupyx.scipy.ndimage.convolve, mode="constant"),
            "fftconvolve": partial(self.signal.fftconvolve, mode="same"),
        }

    def welch(self, length: int) -> Forms:
        def shipped(x: Array, h: Array) -> Array:
            return self.signal.welch(x, window=h, return_onesided=False)[1]

        return {**super().welch(length), "welch": shipped}


class PyTorch(Library):
    warm_up_threads = 1  # nothing is compiled, and the default device belongs to a thread

    def __init__(self, device: str = "cuda") -> None:
        import torch

        torch.set_default_device(device)
        torch.backends.cudnn.allow_tf32 = False
        self.xp, self.functional = torch, torch.nn.functional

    def upload(self, values: Array) -> Array:
        return self.xp.as_tensor(values)

    def wait(self, result: Array) -> None:
        self.xp.cuda.synchronize()

    def frames(self, x: Array, size: int, hop: int) -> Array:
        return x.unfold(-1, size, hop)

    def pad(self, x: Array, before: int, after: int) -> Array:
        return self.functional.pad(x, (before, after))

    def conv(self, taps: int, is_complex: bool) -> Forms:
        def direct(x: Array, h: Array) -> Array:
            return self.functional.conv1d(x[:, None], h.flip(0)[None, None], padding=taps // 2)[:, 0]

        return super().conv(taps, is_complex) | ({"conv1d": direct} if taps <= MOST_DIRECT_TAPS else {})

    def resample(self, up: int, down: int) -> Forms:
        def correlate(x: Array, bank: Array, stride: int) -> Array:
            return self.functional.conv1d(x, bank, stride=stride)

        return {"conv1d": partial(self.resample_by_bank, correlate, up, down)}

    def conv2d(self, side: int) -> Forms:
        return {"conv2d": lambda x, h: self.functional.conv2d(x[None], h.flip(0, 1)[None, None], padding=side // 2)[0]}


class Jax(Library):
    def __init__(self) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        import jax
        import jax.scipy.signal

        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax, self.xp, self.signal = jax, jax.numpy, jax.scipy.signal

    def upload(self, values: Array) -> Array:
        return self.jax.device_put(values)

    def wait(self, result: Array) -> None:
        self.jax.block_until_ready(result)

    def compile(self, form: Form) -> Form:
        compiled: Form = self.jax.jit(form)
        return compiled

    def frames(self, x: Array, size: int, hop: int) -> Array:
        """JAX has no strided views, but fuses slices of whole hops."""
        count, hops = (x.shape[-1] - size) // hop + 1, -(-size // hop)
        whole = (count + hops - 1) * hop
        rows = self.pad(x, 0, hop)[..., :whole].reshape(*x.shape[:-1], -1, hop)
        return self.xp.concatenate([rows[..., i : i + count, : size - i * hop] for i in range(hops)], -1)

    def abs2(self, z: Array) -> Array:
        return z.real**2 + z.imag**2

    def conv(self, taps: int, is_complex: bool) -> Forms:
        def shifted(x: Array, h: Array) -> Array:
            padded = self.pad(x, taps // 2, taps // 2)
            return sum(padded[:, k : k + x.shape[-1]] * h[taps - 1 - k] for k in range(taps))

        return super().conv(taps, is_complex) | ({"shifted sum": shifted} if taps <= MOST_DIRECT_TAPS else {})

    def resample(self, up: int, down: int) -> Forms:
        def correlate(x: Array, bank: Array, stride: int) -> Array:
            return self.jax.lax.conv(x, bank, (stride,), "VALID")

        return {"lax.conv": partial(self.resample_by_bank, correlate, up, down)}

    def conv2d(self, side: int) -> Forms:
        def shifted(x: Array, h: Array) -> Array:
            padded, (rows, columns) = self.xp.pad(x, side // 2), x.shape
            places = ((i, j) for i in range(side) for j in range(side))
            return sum(padded[i : i + rows, j : j + columns] * h[side - 1 - i, side - 1 - j] for i, j in places)

        direct: Forms = {"shifted sum": shifted} if side * side <= MOST_DIRECT_TAPS else {}
        return direct | {"fftconvolve": partial(self.signal.fftconvolve, mode="same")}


LIBRARIES: dict[str, Callable[[], Library]] = {"CuPy": CuPy, "PyTorch": PyTorch, "JAX": Jax}
