"""The libraries that breadth.py times beside Weft, and their inputs."""

import ast
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import breadth_radar

Names = dict[str, Any]


STRIDED = ("x", "y", "z", "w", "i", "j", "b", "a", "s", "c")
PARTS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "v": ("x", lambda x: x.reshape(-1)),
    "row": ("x", lambda x: x[0]),
    "picks": ("i", lambda i: i[0]),
    "side": ("a", lambda a: a[0]),
    "tall": ("a", lambda a: a[:, : len(a) // 2]),
    "triples": ("s", lambda s: s[:, 0, :3]),
    "wave": ("z", lambda z: z.reshape(-1)[: math.prod(z.shape) // 16]),
}


@dataclass
class Inputs:
    """What a formula may name. Its arrays are views of the stored ones."""

    constants: Names
    stored: Names
    step: int

    def sources(self, formula: str) -> dict[str, str]:
        """The stored array behind each array of the formula."""
        sources = {name: name for name in self.stored} | {name: whole for name, (whole, _) in PARTS.items()}
        used = ast.walk(ast.parse(formula))
        return {node.id: sources[node.id] for node in used if isinstance(node, ast.Name) and node.id in sources}

    def names(self, formula: str, stored: Names) -> Names:
        def view(name: str, source: str) -> Any:
            whole = stored[source][..., :: self.step] if source in STRIDED else stored[source]
            return PARTS[name][1](whole) if name in PARTS else whole

        return self.constants | {name: view(name, source) for name, source in self.sources(formula).items()}


@dataclass
class Peer:
    modules: Names
    array: Callable[[Any], Any]  # from NumPy's
    wait: Callable[[Any], object]
    compile: Callable[[str, Inputs], Callable[[], object]]  # from a formula
    compiles_on_first_call: bool = False


def eagerly(formula: str, given: Inputs) -> Callable[[], object]:
    call: Callable[[], object] = eval(f"lambda: {formula}", given.names(formula, given.stored))
    return call


def modules_of(numpy: str, scipy: str, dense: Callable[[Any], Any]) -> Names:
    parts = {part: import_module(f"{scipy}.{part}") for part in ("fft", "linalg", "signal", "special")}
    if scipy != "torch":
        parts["iterative"] = import_module(f"{scipy}.sparse.linalg")
    return {"np": import_module(numpy), "dense": dense, "here": {}, "radar": breadth_radar, **parts}


def generator_of(numpy: str) -> Names:
    return {"random": import_module(f"{numpy}.random").default_rng(1)}


def numpy_peer() -> Peer:
    from breadth_files import Folder

    modules = modules_of("numpy", "scipy", lambda a: a.copy(order="C")) | generator_of("numpy")
    modules |= {"io": import_module("scipy.io"), "folder": Folder()}
    return Peer(modules, lambda a: a, id, eagerly)


def torch_peer() -> Peer:
    import torch

    modules = modules_of("torch", "torch", lambda a: a.clone(memory_format=torch.contiguous_format))
    # A default device would send every call through a Python hook, so the formulas that need one pass `**here`.
    modules["here"] = {"device": "cuda"}
    to_gpu = partial(torch.as_tensor, device="cuda")
    return Peer(modules, to_gpu, lambda _: torch.cuda.synchronize(), eagerly, compiles_on_first_call=True)


def cupy_peer() -> Peer:
    import cupy

    modules = modules_of("cupy", "cupyx.scipy", lambda a: a.copy(order="C")) | generator_of("cupy")
    wait = cupy.cuda.runtime.deviceSynchronize
    return Peer(modules, cupy.asarray, lambda _: wait(), eagerly, compiles_on_first_call=True)


def jax_peer() -> Peer:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    jax.config.update("jax_enable_x64", True)
    # By default it rounds floats to 10 bits before it multiplies matrices.
    jax.config.update("jax_default_matmul_precision", "highest")

    def jitted(formula: str, given: Inputs) -> Callable[[], object]:
        """JAX has no views, so they are part of what it compiles and fuses."""
        stored = {source: given.stored[source] for source in given.sources(formula).values()}
        function = jax.jit(lambda *arrays: eval(formula, given.names(formula, dict(zip(stored, arrays, strict=True)))))
        return partial(function.lower(*stored.values()).compile(), *stored.values())

    modules = modules_of("jax.numpy", "jax.scipy", lambda a: a.copy()) | {"fft": jax.numpy.fft}
    return Peer(modules, jax.numpy.asarray, jax.block_until_ready, jitted)


HOST_PEERS = {"NumPy": numpy_peer}
GPU_PEERS = {"PyTorch": torch_peer, "CuPy": cupy_peer, "JAX": jax_peer}


def filter_branches(np: Any, rows: Any, taps: Any) -> Any:
    """Filters each of the M columns with every M-th tap, from its own number on."""
    count, channels = rows.shape
    phases = np.concatenate([taps, 0 * taps[: -len(taps) % channels]]).reshape(-1, channels)
    padded = np.concatenate([0 * rows[: len(phases)], rows])
    return sum(padded[len(phases) - lag :][:count] * phases[lag] for lag in range(len(phases)))


def channelize(np: Any, fft: Any, x: Any, h: Any, channels: int) -> Any:
    return channels * fft.ifft(filter_branches(np, np.flip(x.reshape(-1, channels), (1,)), h))


def synthesize(np: Any, fft: Any, y: Any, g: Any) -> Any:
    return filter_branches(np, np.roll(fft.ifft(y), len(g) - 1, 1), y.shape[1] ** 2 * g).reshape(-1)


def inputs(peer: Peer, rows: int, columns: int, step: int) -> Inputs:
    """The arrays of the files in breadth/."""
    import numpy as np

    random = np.random.default_rng(1)

    def uniform(shape: tuple[int, ...], low: float = -1, high: float = 1) -> Any:
        return low + (high - low) * random.random(shape, np.float32)

    def definite(dtype: type, count: int, order: int) -> Any:
        noise = uniform((count, order, order))
        matrices = np.where(np.eye(order), 2 * order, noise + noise.swapaxes(1, 2)).astype(dtype)
        return matrices.repeat(step, axis=2)

    count = min(rows * columns // 256, 16384)
    wide = (rows, columns * step)
    stored = {
        "a": definite(np.float64, 1, max(rows // 4, 4))[0],
        "s": definite(np.float32, count, 8),
        "x": uniform(wide, 0.05, 0.95),
        "y": uniform(wide, 0.05, 0.95),
        "z": uniform((rows, 2 * wide[1])).view(np.complex64),
        "w": uniform((rows, 2 * wide[1])).view(np.complex64),
        "i": random.integers(0, columns, wide, np.int32),
        "j": random.integers(1, 16, wide, np.int32),
        "b": uniform(wide) > 0,
        "c": definite(np.complex64, count, 8),
        "h": uniform((63,)),
        "k": uniform((5, 5)),
        "table": np.linspace(0, 1, 257, dtype=np.float32),
        "sos": np.float32([[0.2, 0.4, 0.2, 1, -0.4, 0.2]] * 4),
        "track": np.float64([[7000, pulse, 7000] for pulse in range(min(rows, 64))]),
        "north": np.arange((rows + 7) // 8) / 2,
        "east": np.arange(columns // 8) / 2,
    }
    sizes = {"rows": rows, "columns": columns, "n": rows * columns}
    constants = peer.modules | sizes | {"channelize": channelize, "synthesize": synthesize}
    return Inputs(constants, {name: peer.array(array) for name, array in stored.items()}, step)
