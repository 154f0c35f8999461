#!/usr/bin/env python3
"""Times sarbp on a large synthetic CPHD file, and watches its memory.

The file holds noise and one target, as a satellite sees them, and is still in the system's cache when
sarbp reads it. Arguments that this script does not know go to sarbp.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

EARTH_RADIUS = 6378137.0
CARRIER = 9.6e9
BANDWIDTH = 150e6
SIDE = 5734.4  # of the image, which lies within the profiles of 8192 samples
SPEED = 7000.0
POSITION = "X=F8;Y=F8;Z=F8;"


def element(name: str, *content: object, **children: object) -> str:
    inner = "".join(map(str, content)) + "".join(element(key, value) for key, value in children.items())
    return f"<{name}>{inner}</{name}>"


def polynomial(kind: str, terms: dict[tuple[int, int], float]) -> str:
    text = "".join(f'<Coef exponent1="{i}" exponent2="{j}">{value}</Coef>' for (i, j), value in terms.items())
    return element(kind, element(f"{kind}Poly", text), Identifier=1)


def write_cphd(path: Path, pulses: int, samples: int, dwell: float) -> None:
    """A pass of one second. The scene lies on the equator, where x is up, y is east and z is north."""
    times = np.linspace(0, 1, pulses)[:, None]
    point = np.array([EARTH_RADIUS, 0, 0])
    heading = np.array([0, 0.17, 0.985])
    antenna = point + np.array([600e3, -473e3, 82e3]) + SPEED * (times - 0.5) * heading
    step = BANDWIDTH / samples
    fields = {
        "TxTime": times,
        "RcvTime": times + 0.005,
        "TxPos": antenna,
        "RcvPos": antenna + 36 * heading,
        "SRPPos": point,
        "SC0": CARRIER - BANDWIDTH / 2,
        "SCSS": step,
        "FX1": CARRIER - BANDWIDTH / 2,
        "FX2": CARRIER + BANDWIDTH / 2,
        "TOA1": -0.4 / step,
        "TOA2": 0.4 / step,
    }
    records = np.zeros(pulses, [(name, ">f8", (3 if name.endswith("Pos") else 1,)) for name in fields])
    layout, words = "", 0
    for name, value in fields.items():
        records[name] = value
        size = records[name].shape[1]
        layout += element(name, Offset=words, Size=size, Format=POSITION if size == 3 else "F8")
        words += size
    channel = element(
        "Channel", Identifier=1, NumVectors=pulses, NumSamples=samples, SignalArrayByteOffset=0, PVPArrayByteOffset=0
    )
    if dwell < 1:
        middle, duration = {(0, 0): 0.5, (1, 0): heading[1] / SPEED, (0, 1): heading[2] / SPEED}, {(0, 0): dwell}
    else:
        middle, duration = {(0, 0): 0.5}, {(0, 0): 2.0}
    choice = element("Parameters", element("DwellTimes", CODId=1, DwellId=1), Identifier=1)
    xml = element(
        "CPHD",
        element("Global", DomainType="FX", SGN=-1),
        element(
            "SceneCoordinates",
            EarthModel="WGS_84",
            IARP=element("ECF", X=EARTH_RADIUS, Y=0, Z=0),
            ReferenceSurface=element("Planar", element("uIAX", X=0, Y=1, Z=0), element("uIAY", X=0, Y=0, Z=1)),
            ImageArea=element("X1Y1", X=-2800, Y=-2800) + element("X2Y2", X=2800, Y=2800),
        ),
        element("Data", channel, SignalArrayFormat="CF8", NumBytesPVP=records.itemsize),
        element("Channel", choice, RefChId=1),
        element("Dwell", polynomial("CODTime", middle), polynomial("DwellTime", duration)),
        PVP=layout,
    ).encode()

    header, header_bytes = "CPHD/1.1.0\n", 512
    offset = header_bytes
    for name, size in {"XML": len(xml), "PVP": records.nbytes, "SIGNAL": 8 * pulses * samples}.items():
        header += f"{name}_BLOCK_SIZE := {size}\n{name}_BLOCK_BYTE_OFFSET := {offset}\n"
        offset += size
    random = np.random.default_rng(1)
    pool = 1 << 20
    noise = (random.standard_normal(2 * (pool + samples), np.float32).view(np.complex64) + 0.02).astype(">c8")
    with path.open("wb", buffering=1 << 22) as file:
        file.write((header + "\f\n").encode().ljust(header_bytes, b"\0") + xml + records.tobytes())
        for start in random.integers(pool, size=pulses):
            file.write(noise[start : start + samples].view(np.uint8).data)


def measure(command: list[str]) -> None:
    """The GPU's memory is the whole first card's, so nothing else should use it meanwhile."""
    watcher = None
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "-i", "0", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "-lms", "50"]
        watcher = subprocess.Popen(query, stdout=subprocess.PIPE, text=True)
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    report = f"whole process {time.perf_counter() - start:.2f} s; peak host memory {usage.ru_maxrss / 1024:.0f} MiB"
    if watcher:
        watcher.terminate()
        used = [int(word) for word in watcher.communicate()[0].split() if word.isdigit()]
        report += f"; peak device memory {max(used, default=0)} MiB"
    if status != 0:
        raise SystemExit("sarbp failed")
    print(report, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("sarbp", help="the program, perhaps with mpirun and its options ahead of it")
    parser.add_argument("--size", type=int, default=16384, help="pixels a side")
    parser.add_argument("--pulses", type=int, nargs="+", default=[11566, 115660], help="one run for each")
    parser.add_argument("--samples", type=int, default=8192)
    parser.add_argument("--strip", type=float, default=1, help="below 1, the part of the pulses that lights a pixel")
    parser.add_argument("--folder", help="keep the files here, and use them again; by default they are temporary")
    options, others = parser.parse_known_args()

    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        for pulses in options.pulses:
            path = Path(options.folder or scratch) / f"{pulses}x{options.samples}-{options.strip}.cphd"
            if not path.exists():
                write_cphd(Path(scratch) / "partial", pulses, options.samples, options.strip)
                (Path(scratch) / "partial").rename(path)
            picture = Path(scratch) / f"{pulses}.png"
            grid = ["--size", str(options.size), "--spacing", str(SIDE / options.size)]
            measure([*shlex.split(options.sarbp), str(path), *grid, "--png", str(picture), "--profile", *others])


if __name__ == "__main__":
    main()
