#!/usr/bin/env python3
"""Times every public function beside its peers, and lists the cases with the worst gap last.

On the CPU, one thread of Weft meets NumPy and SciPy. On the GPU it meets PyTorch, CuPy and JAX. Every call allocates
its result. A peer that lacks a function sits that case out.
"""

import argparse
import math
import multiprocessing
import os
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.synchronize import Barrier, Lock
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from breadth_peers import GPU_PEERS, HOST_PEERS, Peer, inputs
from timing import seconds_per_call


@dataclass
class Case:
    weft: str
    numpy: str
    torch: str
    setting: str
    shape: tuple[int, ...]  # rows, columns, and the step between the elements of a row
    seconds: float
    peers: dict[str, float] = field(default_factory=dict)

    def formula(self, peer: str) -> str:
        return self.torch if peer == "PyTorch" else self.numpy

    def key(self, peer: str) -> str:
        return f"{peer}\t{self.shape}\t{self.formula(peer)}"

    def speedup(self) -> float:
        return min(self.peers.values(), default=math.inf) / self.seconds


def time_weft(program: str, device: str, regex: str) -> Iterator[Case]:
    for line in subprocess.check_output([program, device, regex], text=True).splitlines():
        weft, numpy, torch, setting, *shape, seconds = line.split("\t")
        yield Case(weft, numpy, torch, setting, tuple(map(int, shape)), float(seconds))


def best_seconds(call: Callable[[], object], wait: Callable[[Any], object]) -> float:
    """As breadth/survey.hpp times Weft."""
    best = seconds_per_call(call, wait, 1)
    for _ in range(3):
        best = min(best, seconds_per_call(call, wait, int(min(max(2e-3 / best, 1), 100))))
        if best > 0.05:
            break
    return best


def time_share(name: str, cases: list[Case], log: Path, ready: Barrier, turn: Lock) -> None:
    """Compiles beside the other processes, which is the slow part, and times alone. NaN marks a missing function."""
    calls = {}
    try:
        peer: Peer = (HOST_PEERS | GPU_PEERS)[name]()
        given = {shape: inputs(peer, *shape) for shape in {case.shape for case in cases}}
        tiny = {step: inputs(peer, 4, 256, step) for _, _, step in given}
        for case in cases:
            with suppress(Exception):
                calls[case.key(name)] = peer.compile(case.formula(name), given[case.shape])
                if peer.compiles_on_first_call:
                    peer.compile(case.formula(name), tiny[case.shape[-1]])()
    finally:
        ready.wait()
    with turn, log.open("a", buffering=1) as lines:
        for case in cases:
            seconds = math.nan
            with suppress(Exception):
                seconds = best_seconds(calls[case.key(name)], peer.wait)
            print(case.key(name), seconds, sep="\t", file=lines)


def read_log(log: Path) -> dict[str, list[float]]:
    times: dict[str, list[float]] = defaultdict(list)
    for line in log.read_text().splitlines() if log.exists() else []:
        key, _, seconds = line.rpartition("\t")
        times[key].append(float(seconds))
    return times


def time_peers(peers: list[str], shares: int, cases: list[Case], log: Path, run: int) -> None:
    """Times what the log lacks of this run. One process takes all the settings of a function, to share kernels."""
    known = read_log(log)
    functions = {weft: number for number, weft in enumerate(dict.fromkeys(case.weft for case in cases))}
    jobs: dict[tuple[str, int], list[Case]] = {}
    for peer in peers:
        for case in cases:
            if len(known[case.key(peer)]) <= run:
                jobs.setdefault((peer, functions[case.weft] % shares), []).append(case)
    ready, turn = multiprocessing.Barrier(max(len(jobs), 1)), multiprocessing.Lock()
    processes = [
        multiprocessing.Process(target=time_share, args=(peer, share, log, ready, turn))
        for (peer, _), share in jobs.items()
    ]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    if any(process.exitcode for process in processes):
        raise SystemExit("a peer did not finish")
    known = read_log(log)
    for case in cases:
        best = {peer: min(known[case.key(peer)][: run + 1]) for peer in peers}
        case.peers = {peer: seconds for peer, seconds in best.items() if not math.isnan(seconds)}


def report(cases: list[Case]) -> None:
    for case in sorted(cases, key=Case.speedup, reverse=True):
        peers = ", ".join(f"{name} {seconds * 1e6:.1f}" for name, seconds in case.peers.items()) or "no peer"
        print(f"{case.speedup():7.2f}x {case.setting:8} {case.weft}: {case.seconds * 1e6:.1f} us; {peers}")
    speedups = [case.speedup() for case in cases if case.peers]
    behind = sum(speedup < 1 / 1.1 for speedup in speedups)
    print(f"{len(speedups)} cases with a peer: median {statistics.median(speedups):.2f}x, {behind} over 10% behind")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="the path of weft_breadth")
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("regex", nargs="?", default="", help="times only the Weft expressions that match")
    parser.add_argument("--peers", type=Path, help="a file that keeps the peers' times from one run to the next")
    parser.add_argument("--runs", type=int, default=1, help="gives each side its best time in this many processes")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    peers, shares = (GPU_PEERS, 5) if arguments.device == "gpu" else (HOST_PEERS, 1)
    cases: list[Case] = []
    with NamedTemporaryFile() as scratch:
        for run in range(arguments.runs):
            latest = list(time_weft(arguments.program, arguments.device, arguments.regex))
            cases = [min(pair, key=lambda case: case.seconds) for pair in zip(latest, cases or latest, strict=True)]
            time_peers(list(peers), shares, cases, arguments.peers or Path(scratch.name), run)
    if not cases:
        parser.error("no case matches")
    report(cases)


if __name__ == "__main__":
    main()
