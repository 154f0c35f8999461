#!/usr/bin/env python3
"""Times the solvers' cases in PyTorch, and on the host also in NumPy and SciPy, beside a run of weft_bench.

Usage: weft_bench --benchmark_filter='[.](gpu|host)/' --benchmark_format=json > run.json
       OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 solvers.py run.json
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
import torch

from timing import best_seconds

TYPES = {"f32": torch.float32, "cf64": torch.complex128}


def numpy_function(name: str) -> Callable[..., object]:
    if name == "lstsq":
        return lambda a, b: [np.linalg.lstsq(*system, rcond=None) for system in zip(a, b, strict=True)]
    if name == "lu":
        return lambda a: [scipy.linalg.lu(matrix, permute_l=True) for matrix in a]
    function: Callable[..., object] = getattr(np.linalg, name)
    return function


def time_peers(case: str) -> dict[str, float]:
    """Milliseconds for a case such as solve.f32.100000x4x4.gpu."""
    name, element, extents, place = case.split(".")
    count, rows, columns = map(int, extents.split("x"))
    device = "cuda" if place == "gpu" else "cpu"
    a = torch.randn(count, rows, columns, dtype=TYPES[element], device=device)
    if name == "cholesky":
        a += 2 * rows * torch.eye(rows, device=device)
    arguments = [a, torch.randn_like(a[..., :1])] if name in ("solve", "lstsq") else [a]
    options = {"full_matrices": False} if name == "svd" else {}
    calls: dict[str, Any] = {"torch": partial(getattr(torch.linalg, name), *arguments, **options)}
    if place == "host":
        calls["numpy"] = partial(numpy_function(name), *(x.numpy() for x in arguments), **options)
    wait = (lambda _: torch.cuda.synchronize()) if place == "gpu" else (lambda _: None)
    return {peer: 1e3 * best_seconds(call, wait) for peer, call in calls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="weft_bench's JSON")
    cases: dict[str, dict[str, float]] = {}
    for run in json.loads(parser.parse_args().run.read_text())["benchmarks"]:
        case, library, *_ = run["name"].split("/")
        if case.endswith((".gpu", ".host")) and not run.get("error_occurred"):
            cases.setdefault(case, {})[library] = run["real_time"]
    libraries = ["weft", "cusolver", "lapacke", "torch", "numpy"]
    print("| Case, in ms |", " | ".join(libraries), "|\n" + "|---" * (len(libraries) + 1) + "|")
    for case, measured in cases.items():
        times = measured | time_peers(case)
        print(f"| {case} |", " | ".join(f"{times[name]:.3f}" if name in times else "" for name in libraries), "|")


if __name__ == "__main__":
    main()
