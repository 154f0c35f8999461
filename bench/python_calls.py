#!/usr/bin/env python3
"""Times the package of examples/python beside SciPy and CuPy, for tiny calls and large ones. Each needs installing."""

import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import signal

import weft
from timing import best_seconds

Case = tuple[str, Callable[[], object], dict[str, Callable[[], object]]]


def cases(put: Callable[[Any], Any], large: int, peer: Any = None, channelizer: Any = None) -> Iterator[Case]:
    """Each case's name, its call of Weft, and those of `peer`, a module like `scipy.signal`, and of `channelizer`."""
    random = np.random.default_rng(1)
    for samples, taps in ((256, 15), (large, 63), (large, 1023)):
        x, h = (put(random.random(count, "float32")) for count in (samples, taps))
        forms = ["convolve", "oaconvolve"] if peer else []
        peers = {form: partial(getattr(peer, form), x, h, "same") for form in forms}
        yield f"conv, {samples} x {taps}", partial(weft.conv, x, h, "same"), {**peers}
    for samples in (1024, large):
        x, h = put(random.random(2 * samples, "float32").view("complex64")), put(random.random(512, "float32"))
        peers = {"channelize_poly": partial(channelizer, x, h, 64)} if channelizer else {}
        yield f"channelize_poly, {samples} x 512, M = 64", partial(weft.channelize_poly, x, h, 64), {**peers}
    side = round(large**0.5) // 4
    profiles = put(random.random((512, 8192), "float32").view("complex64"))
    positions = put(np.linspace((7000, -100, 7000), (7000, 100, 7000), 512))
    grid = weft.PixelGrid(side, side, (-side / 8, -side / 8, 0), (0, 0.25, 0), (0.25, 0, 0))
    image = partial(weft.sar_bp, profiles, positions, 9900.0, grid, center_frequency=9.6e9, bin_step=0.2)
    yield f"sar_bp, 512 pulses onto {side} x {side}", image, {}


def report(library: str, these: Iterator[Case], wait: Callable[[Any], object]) -> None:
    for name, call, peers in these:
        times = (f"{form} {best_seconds(each, wait) * 1e6:.1f}" for form, each in {"weft": call, **peers}.items())
        print(f"{library:6}{name:45}us: {', '.join(times)}", flush=True)


def main() -> None:
    report("NumPy", cases(np.asarray, 1 << 22, signal), lambda _: None)
    if weft.gpu_count() > 0 and importlib.util.find_spec("torch"):
        import torch

        report("torch", cases(partial(torch.tensor, device="cuda"), 1 << 26), lambda _: torch.cuda.synchronize())
    if weft.gpu_count() > 0 and importlib.util.find_spec("cupy"):
        import cupy
        import cupyx.scipy.signal
        import cupyx.signal

        these = cases(cupy.asarray, 1 << 26, cupyx.scipy.signal, cupyx.signal.channelize_poly)
        report("CuPy", these, lambda _: cupy.cuda.Device().synchronize())


if __name__ == "__main__":
    main()
