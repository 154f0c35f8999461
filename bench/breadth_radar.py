"""The functions of breadth/radar.cpp in plain array operations, where `np` and `fft` are any peer's modules."""

import math
from typing import Any

Array = Any

CARRIER, BIN_STEP, LIGHT = 9.6e9, 0.4, 299792458


def backproject(
    np: Any, profiles: Array, track: Array, reference: float, north: Array, east: Array, up: Array, **here: str
) -> Array:
    """Ranges are in double, and samples in float."""
    pulses, bins = profiles.shape
    x, y, z = (track[:, axis, None, None] for axis in range(3))
    ranges = np.sqrt((east - x) ** 2 + (north[:, None] - y) ** 2 + (up - z) ** 2) - reference
    places = ranges / BIN_STEP + bins // 2
    below = np.asarray(places.clip(0, bins - 2), dtype=np.int32)
    weights = np.asarray(places - below, dtype=np.float32)
    pulse = np.arange(pulses, **here)[:, None, None]
    samples = (1 - weights) * profiles[pulse, below] + weights * profiles[pulse, below + 1]
    turns = np.asarray(ranges * (2 * CARRIER / LIGHT) % 1, dtype=np.float32)
    return (samples * np.exp(2j * math.pi * turns) * ((places >= 0) & (places < bins - 1))).sum(0)


def padded_length(x: Array) -> int:
    return 1 << (2 * len(x) - 2).bit_length()


def energy(x: Array) -> Array:
    return (abs(x) ** 2).sum()


def over_dopplers(fft: Any, x: Array, delayed: Array) -> Array:
    sums = fft.ifft(x * delayed.conj(), padded_length(x), norm="forward")
    return fft.fftshift(abs(sums), -1) / energy(x)


def ambiguity(np: Any, fft: Any, x: Array, **here: str) -> Array:
    lags = np.arange(len(x), **here) - np.arange(1 - len(x), len(x), **here)[:, None]
    return over_dopplers(fft, x, np.concatenate([x, 0 * x])[lags]).T


def delay_cut(np: Any, fft: Any, x: Array, delay: float, **here: str) -> Array:
    taps = np.sinc(np.arange(1 - len(x), len(x), dtype=np.float32, **here) - delay)
    delayed = fft.ifft(fft.fft(x, padded_length(x)) * fft.fft(taps, padded_length(x)))
    return over_dopplers(fft, x, delayed[len(x) - 1 : 2 * len(x) - 1])


def doppler_cut(np: Any, fft: Any, x: Array, doppler: float, **here: str) -> Array:
    turns = np.asarray(doppler * np.arange(len(x), dtype=np.float64, **here) % 1, dtype=np.float32)
    length = padded_length(x)
    sums = fft.ifft(fft.fft(x * np.exp(2j * math.pi * turns), length) * fft.fft(x, length).conj())
    return np.roll(abs(sums), len(x) - 1)[: 2 * len(x) - 1] / energy(x)
