#!/usr/bin/env python3
"""Times the cases of weft_random_layouts in PyTorch and JAX, and reports shares of copy bandwidth.

Usage: weft_random_layouts | random_layouts.py [--alone]      --alone leaves the peers out
"""

import argparse
import json
import math
import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from timing import best_seconds

TYPE_NAMES = {1: "uint8", 2: "float16", 4: "float32", 8: "float64", 16: "complex128"}


@dataclass(frozen=True)
class View:
    """A window into a dense array, as random_layouts.cpp describes it."""

    shape: list[int]
    stored: list[int]
    start: list[int]
    order: list[int]

    def array_shape(self) -> list[int]:
        return [self.stored[axis] for axis in self.order]

    def window(self) -> tuple[slice, ...]:
        return tuple(slice(self.start[a], self.start[a] + self.shape[a]) for a in self.order)

    def permutation(self) -> list[int]:
        return [self.order.index(axis) for axis in range(len(self.order))]


@dataclass(frozen=True)
class Case:
    operation: str
    element_size: int
    shape: list[int]
    summed: list[int]
    inputs: list[View]
    copy_seconds: float  # of a plain copy that moves as many bytes
    seconds: float
    plan: str

    def __str__(self) -> str:
        views = " and ".join(f"{view.shape} in order {view.order}" for view in self.inputs)
        over = f" over {self.summed}" if self.summed else ""
        return f"{self.operation} {TYPE_NAMES[self.element_size]} {views}{over}"


def parse(line: str) -> Case:
    fields = json.loads(line)
    return Case(**{**fields, "inputs": [View(**view) for view in fields["inputs"]]})


def time_peers(cases: list[Case]) -> dict[str, list[float]]:
    os.environ.setdefault("XLA_PYTHON_CLIENT_MEM_FRACTION", "0.4")
    import jax
    import torch

    jax.config.update("jax_enable_x64", True)
    regions = [torch.rand(1 << 28, device="cuda") for _ in range(2)]

    def arrays_of(case: Case) -> list[Any]:
        dtype = getattr(torch, TYPE_NAMES[case.element_size])
        return [
            region.view(dtype)[: math.prod(view.stored)].view(view.array_shape())
            for region, view in zip(regions, case.inputs, strict=False)
        ]

    def in_torch(case: Case) -> float:
        pairs = zip(arrays_of(case), case.inputs, strict=True)
        views = [array[view.window()].permute(view.permutation()) for array, view in pairs]
        if case.operation == "sum":
            out = views[0].sum(case.summed).contiguous()
            call = partial(torch.sum, views[0], case.summed, out=out)
        else:
            out = torch.empty(case.shape, dtype=views[0].dtype, device="cuda")
            call = partial(torch.add, *views, out=out) if case.operation == "add" else partial(out.copy_, *views)
        return best_seconds(call, lambda _: torch.cuda.synchronize())

    def compile_for_jax(case: Case) -> Any:
        def formula(*arrays: Any) -> Any:
            pairs = zip(arrays, case.inputs, strict=True)
            views = [array[view.window()].transpose(view.permutation()) for array, view in pairs]
            if case.operation == "sum":
                return views[0].sum(tuple(case.summed))
            return views[0] + views[1] if case.operation == "add" else views[0].copy()

        dtype = TYPE_NAMES[case.element_size]
        return jax.jit(formula).lower(*(jax.ShapeDtypeStruct(v.array_shape(), dtype) for v in case.inputs)).compile()

    def in_jax(case: Case, compiled: Any) -> float:
        arrays = [jax.dlpack.from_dlpack(array) for array in arrays_of(case)]
        return best_seconds(partial(compiled, *arrays), jax.block_until_ready)

    # Compiling may run kernels, so it ends before any timing starts.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = list(pool.map(compile_for_jax, cases))
    return {"PyTorch": list(map(in_torch, cases)), "JAX": list(map(in_jax, cases, programs))}


def report(cases: list[Case], seconds: dict[str, list[float]]) -> None:
    shares = {
        name: [case.copy_seconds / taken for case, taken in zip(cases, times, strict=True)]
        for name, times in seconds.items()
    }
    print("case", *(f"{name:>8}" for name in shares))
    for i in sorted(range(len(cases)), key=shares["Weft"].__getitem__, reverse=True):
        print(f"{i:4}", *(f"{column[i]:8.0%}" for column in shares.values()), "", cases[i])
    for group in ("all", *sorted({case.operation for case in cases})):
        for name, column in shares.items():
            chosen = [share for share, case in zip(column, cases, strict=True) if group in ("all", case.operation)]
            print(
                f"{group:>4} {name:>8}: median {statistics.median(chosen):.0%}, worst {min(chosen):.0%}, "
                f"{sum(share < 0.5 for share in chosen)} of {len(chosen)} under 50%"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--alone", action="store_true", help="leave PyTorch and JAX out")
    alone = parser.parse_args().alone
    cases = [parse(line) for line in sys.stdin]
    if not cases:
        parser.error("there are no cases on standard input")
    report(cases, {"Weft": [case.seconds for case in cases], **({} if alone else time_peers(cases))})


if __name__ == "__main__":
    main()
