"""Times the cases of random_bench.cpp in NumPy, or with the argument `gpu` in PyTorch and CuPy (which calls cuRAND)."""

import sys
import timeit
from collections.abc import Callable

import numpy as np

Cases = dict[str, Callable[[], object]]


def report(cases: Cases, calls: int = 1, wait: Callable[[], object] = lambda: None) -> None:
    def batch(call: Callable[[], object]) -> None:
        for _ in range(calls):
            call()
        wait()

    for name, call in cases.items():
        seconds = min(timeit.repeat("batch(call)", number=1, repeat=4, globals={"batch": batch, "call": call}))
        print(f"random/{name} {1e3 * seconds / calls:.3f} ms", flush=True)


def on_host() -> None:
    rng = np.random.default_rng(1)
    narrow, wide = np.empty(1 << 22, np.float32), np.empty(1 << 21)
    report(
        {
            "uniform/float32/host/numpy": lambda: rng.random(dtype=np.float32, out=narrow),
            "normal/float32/host/numpy": lambda: rng.standard_normal(dtype=np.float32, out=narrow),
            "normal/float64/host/numpy": lambda: rng.standard_normal(out=wide),
            "integers/int32/host/numpy": lambda: rng.integers(0, 1000, narrow.size, np.int32),
        }
    )


def on_gpu() -> None:
    import cupy
    import torch

    count = 1 << 27
    narrow = torch.empty(count, device="cuda")
    wide, whole = narrow.view(torch.float64), narrow.view(torch.int32)
    rng = cupy.random.RandomState(1)
    cases: Cases = {
        "uniform/float32/gpu/torch": narrow.uniform_,
        "normal/float32/gpu/torch": narrow.normal_,
        "normal/float64/gpu/torch": wide.normal_,
        "integers/int32/gpu/torch": lambda: whole.random_(0, 1000),
        "uniform/float32/gpu/cupy": lambda: rng.random_sample(count, np.float32),
        "normal/float32/gpu/cupy": lambda: rng.standard_normal(count, np.float32),
        "normal/float64/gpu/cupy": lambda: rng.standard_normal(count // 2),
        "integers/int32/gpu/cupy": lambda: rng.randint(0, 1000, count, np.int32),
    }
    report(cases, 10, torch.cuda.synchronize)


if __name__ == "__main__":
    (on_gpu if sys.argv[1:] == ["gpu"] else on_host)()
