#!/usr/bin/env python3
"""Times the channelizer (C), filter (F), transform (T) and matrix (M) cases in CuPy, PyTorch and JAX, beside Weft.

Usage: weft_bench --benchmark_filter='^[CFTM][0-9]' --benchmark_format=json > run.json; gpu_peers.py run.json

Each library has a process of its own, so that one can fail alone. They compile and warm up together, and are then timed
one after another. A library's time is that of its fastest form in peer_forms.py.
"""

import argparse
import json
import math
import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing.connection import Connection
from operator import methodcaller
from pathlib import Path

from peer_forms import LIBRARIES, Array, Forms, Library
from timing import best_seconds

SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
TIMING_SECONDS = 10  # the most that one library may take once it is warm


@dataclass(frozen=True)
class Operand:
    shape: tuple[int, ...]
    is_complex: bool = False
    is_second: bool = False  # keeps two operands of one shape apart in memory


@dataclass(frozen=True)
class Case:
    name: str
    work: str
    x: Operand
    h: Operand
    forms: Callable[[Library], Forms]


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    form: str


def all_cases() -> list[Case]:
    cases: list[Case] = []

    def add(group: str, work: str, x: Operand, h: Operand, method: str, *arguments: int) -> None:
        name = f"{group}{1 + sum(case.name[0] == group for case in cases)}"
        cases.append(
            Case(name, f"{'cf32' if x.is_complex else 'float'} {work}", x, h, methodcaller(method, *arguments))
        )

    complex_banks = [(4, 4, 17), (10, 10, 17), (16, 16, 17), (32, 32, 17), (32, 16, 17), (40, 20, 17), (48, 36, 17)]
    complex_banks += [(64, 64, 17), (64, 32, 17), (256, 256, 8), (256, 128, 17), (1000, 1000, 8), (1024, 1024, 17)]
    complex_banks += [(4096, 4096, 8)]
    for is_complex, banks in ((True, complex_banks), (False, [(4, 4, 17), (16, 16, 17), (64, 64, 17)])):
        for m, d, p in banks:
            add("C", f"M={m} D={d} P={p}", Operand((8, 1 << 23), is_complex), Operand((m * p,)), "channelize", m, d)
    for is_complex in (False, True):
        for taps in (15, 63, 255, 1023):
            x, h = Operand((64, 1 << 20), is_complex), Operand((taps,), is_complex)
            add("F", f"conv K={taps}", x, h, "conv", taps, is_complex)
    for up, down in ((3, 2), (1, 8), (147, 160)):
        h = Operand((20 * max(up, down) + 1,))
        add("F", f"resample {up}/{down}", Operand((64, 1 << 20), True), h, "resample", up, down)
    for side in (3, 7, 15):
        add("F", f"conv2d {side}x{side}", Operand((8192, 8192)), Operand((side, side)), "conv2d", side)
    rows = Operand((16384, 4096), True)
    add("T", "fft(x)", rows, Operand((1,)), "fft")
    add("T", "ifft(fft(x) * H)", rows, Operand((4096,), True), "filter")
    add("T", "abs2(fft(x * w))", rows, Operand((4096,)), "power")
    add("T", "welch, 1024 points", Operand((1 << 26,), True), Operand((1024,)), "welch", 1024)
    products = [(is_complex, 100_000, n, n, n) for is_complex in (False, True) for n in (4, 8, 16, 23, 32)]
    products += [(False, 1, 4096, 4096, 4096), (True, 1, 2048, 2048, 2048), (False, 64, 512, 512, 512)]
    products += [(False, 1, 16384, 1, 8192)]
    for is_complex, count, m, n, k in products:
        x, h = Operand((count, m, k), is_complex), Operand((count, k, n), is_complex, True)
        add("M", f"{count} of {m}x{k} @ {k}x{n}", x, h, "matmul")
    add("M", "outer", Operand((16384,)), Operand((8192,)), "outer")
    add("M", "cross", Operand((1 << 24, 3)), Operand((1 << 24, 3), is_second=True), "cross")
    add("M", "trace of 8x8", Operand((1 << 20, 8, 8)), Operand((1,)), "trace")
    add("M", "cov of 16x16384", Operand((256, 16, 16384)), Operand((1,)), "cov")
    add("M", "einsum abcd,dbe->ace", Operand((64, 64, 64, 64)), Operand((64, 64, 256)), "einsum")
    add("M", "cg of 4096x4096", Operand((4096, 4096)), Operand((4096,)), "cg", 20)
    return cases


def complain(subject: str, problem: object) -> None:
    print(f"{subject}: {str(problem)[:200]}", file=sys.stderr, flush=True)


def serve(name: str, cases: list[Case], deadline: float, parent: Connection) -> None:
    """Warms one library up, says so, and on the parent's word sends a case's name and a timing for each form."""
    import numpy

    library = LIBRARIES[name]()
    noise = numpy.random.default_rng(1).random(2 * max(math.prod(case.x.shape) for case in cases), numpy.float32) - 0.5

    @cache
    def upload(operand: Operand) -> Array:
        values = noise.view(numpy.complex64) if operand.is_complex else noise
        return library.upload(values[: math.prod(operand.shape)].reshape(operand.shape))

    calls = {
        (case.name, form): partial(library.compile(function), upload(case.x), upload(case.h))
        for case in reversed(cases)
        for form, function in case.forms(library).items()
    }

    def warms_up(key: tuple[str, str]) -> bool:
        try:
            if time.time() > deadline:
                raise TimeoutError("there was no time left to warm it up")
            library.wait(calls[key]())
        except Exception as error:
            complain(f"{name} {' '.join(key)}", repr(error))
            return False
        return True

    with ThreadPoolExecutor(library.warm_up_threads) as pool:
        outcomes = list((pool.map if library.warm_up_threads > 1 else map)(warms_up, calls))
    parent.send("warm")
    parent.recv()
    for ((case, form), call), is_warm in zip(calls.items(), outcomes, strict=True):
        try:
            if is_warm:
                parent.send((case, Timing(best_seconds(call, library.wait), form)))
        except Exception as error:
            complain(f"{name} {case} {form}", repr(error))


def timings_from(child: Connection) -> Iterator[tuple[str, Timing]]:
    """What a warm child reports before it ends, dies or runs out of time."""
    deadline = time.time() + TIMING_SECONDS
    with suppress(EOFError, OSError):
        child.send("start")
        while child.poll(max(deadline - time.time(), 0)):
            yield child.recv()


def time_peers(names: list[str], cases: list[Case], warm_up_seconds: float) -> dict[str, dict[str, Timing]]:
    deadline = time.time() + warm_up_seconds
    children = {}
    for name in names:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.Process(target=serve, args=(name, cases, deadline, theirs), daemon=True)
        process.start()
        theirs.close()
        children[name] = (process, ours)

    for name, (process, child) in list(children.items()):
        with suppress(EOFError):
            # A form that started just before the deadline may finish.
            if child.poll(max(deadline + TIMING_SECONDS - time.time(), 0)) and child.recv():
                continue
        complain(name, "it did not warm up, and is left out")
        process.kill()
        del children[name]

    best: dict[str, dict[str, Timing]] = {name: {} for name in names}
    for name, (process, child) in children.items():
        for case, timing in timings_from(child):
            best[name][case] = min(timing, best[name].get(case, timing))
        process.kill()
        process.join()
    return best


def read_weft(path: Path) -> dict[str, float]:
    """The median seconds of each benchmark named CASE/weft."""
    runs: dict[str, list[float]] = {}
    for run in json.loads(path.read_text())["benchmarks"]:
        case, *rest = run["name"].split("/")
        if rest[:1] == ["weft"] and not run.get("error_occurred") and run.get("aggregate_name", "median") == "median":
            runs.setdefault(case, []).append(run["real_time"] * SECONDS_IN[run["time_unit"]])
    return {case: statistics.median(seconds) for case, seconds in runs.items()}


def report(cases: list[Case], weft: dict[str, float], peers: dict[str, dict[str, Timing]]) -> None:
    def row(*cells: str) -> None:
        print("|", " | ".join(cells), "|")

    row("Case", "Work", *(f"{name}, ms" for name in ("Weft", *peers)), "Best peer over Weft")
    row(*["---"] * (len(peers) + 4))
    for case in cases:
        ours = weft.get(case.name)
        theirs = [timings.get(case.name) for timings in peers.values()]
        best = min((timing.seconds for timing in theirs if timing), default=None)
        cells = [f"{1e3 * timing.seconds:.3f} ({timing.form})" if timing else "" for timing in theirs]
        ratio = f"{best / ours:.1f}" if best and ours else ""
        row(case.name, case.work, f"{1e3 * ours:.3f}" if ours else "", *cells, ratio)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", nargs="?", type=Path, help="weft_bench's JSON")
    parser.add_argument("--libraries", nargs="+", choices=list(LIBRARIES), default=list(LIBRARIES))
    parser.add_argument("--cases", nargs="+", default=list("CFTM"), help="groups or cases, such as C T4")
    parser.add_argument("--warm-up", type=float, default=25, metavar="SECONDS", help="later forms are left out")
    options = parser.parse_args()
    cases = [case for case in all_cases() if {case.name, case.name[0]} & set(options.cases)]
    if not cases:
        parser.error(f"no case matches {' '.join(options.cases)}")
    try:
        weft = read_weft(options.run) if options.run else {}
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"{options.run} is not a run of weft_bench: {error!r}")
    report(cases, weft, time_peers(list(dict.fromkeys(options.libraries)), cases, options.warm_up))


if __name__ == "__main__":
    main()
