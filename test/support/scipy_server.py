"""Evaluates expressions for scipy.cpp, over the socket that is its standard input.

A request is the line `TYPE real|complex RANK ARGUMENTS BYTES`, an expression of that many bytes, and for each argument
the line `TYPE real|complex EXTENT...` and its elements. The reply is `shape EXTENT...`, a zero byte and the elements,
or else the text of an exception and a zero byte.
"""

import math
import socket
import string
import traceback
from typing import Any, BinaryIO

import numpy as np
from scipy import fft, linalg, signal, special

MODULES = {"np": np, "fft": fft, "linalg": linalg, "signal": signal, "special": special}


def read_argument(requests: BinaryIO) -> Any:
    part, domain, *extents = requests.readline().decode().split()
    shape = [int(extent) for extent in extents]
    size = math.prod(shape) * np.dtype(part).itemsize * (2 if domain == "complex" else 1)
    values = np.frombuffer(requests.read(size), part)
    values = values.astype(np.float64 if domain == "complex" or part.startswith("f") else part)
    values = (values.view(np.complex128) if domain == "complex" else values).reshape(shape)
    return values if shape else values.item()


def encode(value: Any, part: str, domain: str, rank: int) -> bytes:
    result = np.asarray(value)
    if result.ndim != rank:
        raise TypeError(f"the result has shape {result.shape}, and rank {rank} was asked for")
    if domain == "real" and np.iscomplexobj(result):
        raise TypeError("the result is complex, and a real type was asked for")
    parts = np.stack([result.real, result.imag], axis=-1) if domain == "complex" else result
    header = " ".join(["shape", *map(str, result.shape)])
    return header.encode() + b"\0" + bytes(parts.astype(part).tobytes())


def serve(client: socket.socket) -> None:
    requests = client.makefile("rb")
    client.sendall(b"ready\0")
    for line in requests:
        part, domain, rank, count, size = line.decode().split()
        expression = requests.read(int(size)).decode()
        names = {name: read_argument(requests) for name in string.ascii_lowercase[: int(count)]}
        try:
            value = eval(expression, MODULES | names)
            reply = encode(value, part, domain, int(rank))
        except Exception:
            reply = traceback.format_exc().encode() + b"\0"
        client.sendall(reply)


if __name__ == "__main__":
    np.seterr(all="ignore")
    serve(socket.socket(fileno=0))
