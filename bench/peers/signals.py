"""Times NumPy and SciPy on the host cases of signal_bench.cpp, and prints the least of a few runs."""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import fft, signal, special

SAMPLES = 1 << 22


def main() -> None:
    x = np.random.default_rng(1).uniform(-1, 1, SAMPLES).astype(np.float32)
    cases: dict[str, Callable[[], object]] = {
        "kaiser": lambda: signal.windows.kaiser(SAMPLES, 8.6),
        "oscillator": lambda: np.exp(2j * np.pi * 1234.5e-6 * np.arange(SAMPLES)),
        "chirp": lambda: signal.chirp(np.linspace(0, 1, SAMPLES), 0, 1, 1e6),  # the real part only
        "polyval": lambda: np.polyval(x[:9], x),
        "legendre/10/0": lambda: special.eval_legendre(10, x),
        "legendre/10/3": lambda: special.lpmv(3, 10, x),
    }
    for length in (8, 1000, 4096, 1 << 20):
        rows, longer = (x[: SAMPLES // n * n].reshape(-1, n) for n in (length, length + 1))
        cases[f"hilbert/{length}"] = partial(signal.hilbert, rows)
        cases[f"unwrap/{length}"] = partial(np.unwrap, rows, period=1)
        for kind in (1, 2, 3, 4):
            cases[f"dct{kind}/{length}"] = partial(fft.dct, longer if kind == 1 else rows, kind)
    cases["find_peaks/all"] = partial(signal.find_peaks, x)
    for condition, value in (("height", 0.999), ("distance", 50), ("prominence", 1.9)):
        cases[f"find_peaks/{condition}"] = partial(signal.find_peaks, x, **{condition: value})
    for name, call in cases.items():
        print(f"signal/{name}/scipy {1e3 * min(timeit.repeat(call, number=1, repeat=3)):.2f} ms", flush=True)


if __name__ == "__main__":
    main()
