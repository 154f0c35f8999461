"""Times NumPy and SciPy on the cases of files_bench.cpp, and prints the least of a few runs."""

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import io

Action = Callable[[Path], object]


def main() -> None:
    x = np.random.default_rng(1).standard_normal((1 << 16, 64))
    formats: dict[str, tuple[Action, Action]] = {
        "npy": (lambda path: np.save(path, x), np.load),
        "npz": (lambda path: np.savez(path, x=x), lambda path: np.load(path)["x"]),
        "npz_deflated": (lambda path: np.savez_compressed(path, x=x), lambda path: np.load(path)["x"]),
        "mat": (lambda path: io.savemat(path, {"x": x}), io.loadmat),
        "mat_deflated": (lambda path: io.savemat(path, {"x": x}, do_compression=True), io.loadmat),
        "csv": (lambda path: np.savetxt(path, x, "%.17g", ","), lambda path: np.loadtxt(path, delimiter=",")),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (save, load) in formats.items():
            path = Path(folder) / f"x.{name[:3]}"
            saving = timeit.repeat(partial(save, path), partial(path.unlink, missing_ok=True), number=1, repeat=2)
            loading = timeit.repeat(partial(load, path), number=1, repeat=2)
            print(f"files/{name}/save/numpy {1e3 * min(saving):.1f} ms")
            print(f"files/{name}/load/numpy {1e3 * min(loading):.1f} ms", flush=True)


if __name__ == "__main__":
    main()
