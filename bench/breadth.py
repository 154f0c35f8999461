#!/usr/bin/env python3
"""Times every public function beside its peers, and lists the cases with the worst gap last.

Usage: breadth.py PATH/TO/weft_breadth cpu|gpu [REGEX]

On the CPU, one thread of Weft meets NumPy and SciPy. On the GPU it meets PyTorch, CuPy and JAX. Every call allocates
its result. A peer that lacks a function sits that case out.
"""

import argparse
import math
import os
import statistics
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from itertools import groupby
from typing import Any

from timing import seconds_per_call

Names = dict[str, Any]


@dataclass
class Case:
    weft: str
    numpy: str
    torch: str
    setting: str
    shape: tuple[int, ...]  # rows, columns, and the step between the elements of a row
    seconds: float
    peers: dict[str, float] = field(default_factory=dict)

    def speedup(self) -> float:
        return min(self.peers.values(), default=math.inf) / self.seconds


@dataclass
class Peer:
    name: str
    modules: Names
    array: Callable[[Any], Any]  # from NumPy's
    wait: Callable[[Any], object]
    compile: Callable[[str, Names, Names], Callable[[], object]]  # from a formula, its constants and its arrays


def parse(line: str) -> Case:
    weft, numpy, torch, setting, *shape, seconds = line.split("\t")
    return Case(weft, numpy, torch, setting, tuple(map(int, shape)), float(seconds))


def eagerly(formula: str, constants: Names, arrays: Names) -> Callable[[], object]:
    call: Callable[[], object] = eval(f"lambda: {formula}", constants | arrays)
    return call


def modules_of(numpy: str, scipy: str, dense: Callable[[Any], Any]) -> Names:
    parts = {part: import_module(f"{scipy}.{part}") for part in ("fft", "linalg", "signal", "special")}
    if scipy != "torch":
        parts["iterative"] = import_module(f"{scipy}.sparse.linalg")
    return {"np": import_module(numpy), "dense": dense, **parts}


def generator_of(numpy: str) -> Names:
    return {"random": import_module(f"{numpy}.random").default_rng(1)}


def host_peers() -> list[Peer]:
    in_numpy = modules_of("numpy", "scipy", lambda a: a.copy(order="C")) | generator_of("numpy")
    return [Peer("NumPy", in_numpy, lambda a: a, id, eagerly)]


def gpu_peers() -> list[Peer]:
    os.environ.setdefault("XLA_PYTHON_CLIENT_MEM_FRACTION", "0.3")
    import cupy
    import jax
    import torch

    jax.config.update("jax_enable_x64", True)
    torch.set_default_device("cuda")

    def jitted(formula: str, constants: Names, arrays: Names) -> Callable[[], object]:
        function = eval(f"lambda {', '.join(arrays)}: {formula}", constants)
        return partial(jax.jit(function), *arrays.values())

    def torch_dense(a: Any) -> Any:
        return a.clone(memory_format=torch.contiguous_format)

    in_torch = modules_of("torch", "torch", torch_dense)
    in_cupy = modules_of("cupy", "cupyx.scipy", lambda a: a.copy(order="C")) | generator_of("cupy")
    in_jax = modules_of("jax.numpy", "jax.scipy", lambda a: a.copy())
    return [
        Peer("PyTorch", in_torch, torch.as_tensor, lambda _: torch.cuda.synchronize(), eagerly),
        Peer("CuPy", in_cupy, cupy.asarray, lambda _: cupy.cuda.runtime.deviceSynchronize(), eagerly),
        Peer("JAX", in_jax | {"fft": jax.numpy.fft}, jax.numpy.asarray, jax.block_until_ready, jitted),
    ]


def inputs(peer: Peer, rows: int, columns: int, step: int) -> Names:
    """The arrays of breadth/survey.hpp and linalg.cpp. JAX has no strides, so it gets them dense."""
    import numpy as np

    random = np.random.default_rng(1)

    def uniform(shape: tuple[int, ...], low: float = -1, high: float = 1) -> Any:
        return low + (high - low) * random.random(shape, np.float32)

    def definite(dtype: type, count: int, order: int) -> Any:
        noise = uniform((count, order, order))
        matrices = np.where(np.eye(order), 2 * order, noise + noise.swapaxes(1, 2)).astype(dtype)
        return peer.array(matrices.repeat(step, axis=2))[..., ::step]

    a = definite(np.float64, 1, max(rows // 4, 4))[0]
    s = definite(np.float32, rows * columns // 256, 8)
    wide = (rows, columns * step)
    matrices = {
        "x": uniform(wide, 0.05, 0.95),
        "y": uniform(wide, 0.05, 0.95),
        "z": uniform((rows, 2 * wide[1])).view(np.complex64),
        "w": uniform((rows, 2 * wide[1])).view(np.complex64),
        "i": random.integers(0, columns, wide, np.int32),
        "j": random.integers(1, 16, wide, np.int32),
        "b": uniform(wide) > 0,
    }
    arrays = {name: peer.array(matrix)[:, ::step] for name, matrix in matrices.items()}
    return arrays | {
        "v": arrays["x"].reshape(-1),
        "row": arrays["x"][0],
        "picks": arrays["i"][0],
        "a": a,
        "side": a[0],
        "tall": a[:, : len(a) // 2],
        "s": s,
        "triples": s[:, 0, :3],
        "c": definite(np.complex64, len(s), 8),
        "h": peer.array(uniform((63,))),
        "k": peer.array(uniform((5, 5))),
        "table": peer.array(np.linspace(0, 1, 257, dtype=np.float32)),
        "sos": peer.array(np.float32([[0.2, 0.4, 0.2, 1, -0.4, 0.2]] * 4)),
    }


def best_seconds(call: Callable[[], object], wait: Callable[[Any], object]) -> float:
    """As breadth/survey.hpp times Weft."""
    best = seconds_per_call(call, wait, 1)
    for _ in range(3):
        best = min(best, seconds_per_call(call, wait, int(min(max(2e-3 / best, 1), 100))))
    return best


def time_peer(peer: Peer, cases: list[Case]) -> None:
    """The cases share one setting."""
    rows, columns, _ = cases[0].shape
    constants = peer.modules | {"rows": rows, "columns": columns, "n": rows * columns}
    arrays = inputs(peer, *cases[0].shape)

    def warmed(case: Case) -> Callable[[], object] | None:
        try:
            call = peer.compile(case.torch if peer.name == "PyTorch" else case.numpy, constants, arrays)
            peer.wait(call())
        except Exception:
            return None
        return call

    # Warming compiles the peer's kernels, which is slow, and ends before any timing starts.
    with ThreadPoolExecutor(os.cpu_count() if peer.name in ("CuPy", "JAX") else 1) as pool:
        calls = list(pool.map(warmed, cases))
    for case, call in zip(cases, calls, strict=True):
        if call is not None:
            case.peers[peer.name] = best_seconds(call, peer.wait)


def report(cases: list[Case]) -> None:
    for case in sorted(cases, key=Case.speedup, reverse=True):
        peers = ", ".join(f"{name} {seconds * 1e6:.1f}" for name, seconds in case.peers.items()) or "no peer"
        print(f"{case.speedup():7.2f}x {case.setting:8} {case.weft}: {case.seconds * 1e6:.1f} us; {peers}")
    speedups = [case.speedup() for case in cases if case.peers]
    behind = sum(speedup < 1 / 1.1 for speedup in speedups)
    print(f"{len(speedups)} cases with a peer: median {statistics.median(speedups):.2f}x, {behind} over 10% behind")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("regex", nargs="?", default="", help="times only the Weft expressions that match")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    lines = subprocess.check_output([arguments.program, arguments.device, arguments.regex], text=True).splitlines()
    cases = [parse(line) for line in lines]
    if not cases:
        parser.error("no case matches")
    for peer in gpu_peers() if arguments.device == "gpu" else host_peers():
        for _, group in groupby(cases, key=lambda case: case.setting):
            time_peer(peer, list(group))
    report(cases)


if __name__ == "__main__":
    main()
