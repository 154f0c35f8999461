"""Tests the installed package with each array library that is there. Run it with `python -P`."""

import importlib.util
import itertools
import multiprocessing
import re
import sys
import threading
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import weft

HAS_TORCH = importlib.util.find_spec("torch") is not None
HAS_CUPY = importlib.util.find_spec("cupy") is not None
HAS_GPU = weft.gpu_count() > 0
if HAS_TORCH:
    import torch
if HAS_CUPY and HAS_GPU:
    import cupy

RADAR: dict[str, Any] = {"center_frequency": 1e9, "bin_step": 0.3}
GRID = weft.PixelGrid(5, 7, origin=(-1, -2, 0), row_step=(0, 0.5, 0), column_step=(0.4, 0, 0))


def noise(shape: Any, dtype: str, seed: int = 0) -> Any:
    parts = np.random.default_rng(seed).uniform(-100, 100, (2, *np.atleast_1d(shape)))
    return (parts[0] + 1j * parts[1] if dtype.startswith("complex") else parts[0]).astype(dtype)


def channels_by_formula(x: Any, h: Any, channels: int, decimation: int) -> Any:
    t, lag, k = np.ogrid[: -(-x.shape[-1] // decimation), : len(h), :channels]
    padded = np.pad(x.astype(complex), [(0, 0)] * (x.ndim - 1) + [(len(h), decimation)])
    terms = padded[..., len(h) + t * decimation + decimation - 1 - lag] * h[lag]
    return (terms * np.exp(2j * np.pi * k * (lag - t * decimation) / channels)).sum(-2)


def image_by_formula(profiles: Any, antennas: list[Any], ranges: Any, points: Any) -> Any:
    r = np.mean([np.linalg.norm(points[:, :, None] - each, axis=-1) for each in antennas], axis=0) - ranges
    bins = np.arange(profiles.shape[1])
    at = r / RADAR["bin_step"] + len(bins) // 2
    samples = np.stack([np.interp(at[..., p], bins, row, 0, 0) for p, row in enumerate(profiles)], -1)
    return (samples * np.exp(4j * np.pi * RADAR["center_frequency"] * r / 299792458)).sum(-1)


class WithNumPy(unittest.TestCase):
    """The tests that every library passes."""

    def put(self, array: Any) -> Any:
        return array.copy()

    def get(self, array: Any) -> Any:
        return array

    def check(self, result: Any, expected: Any, dtype: str, tolerance: float = 1e-5) -> None:
        self.assertIs(type(result), type(self.put(np.zeros(1))))
        actual = self.get(result)
        self.assertEqual((actual.shape, actual.dtype.name), (expected.shape, dtype))
        self.assertLessEqual(np.linalg.norm(actual - expected), tolerance * np.linalg.norm(expected))

    def test_types_promote_as_in_numpy(self) -> None:
        types = ["int8", "int16", "int32", "float16", "float32", "float64", "complex64", "complex128"]
        for x_type, h_type in itertools.product(types, types):
            with self.subTest(x=x_type, h=h_type):
                x, h = noise(90, x_type), noise(11, h_type, 1)
                whole = "int" in x_type and "int" in h_type
                product = "int64" if whole else np.result_type(x, h, "float32").name
                self.check(weft.conv(self.put(x), self.put(h)), np.convolve(x.astype(complex), h), product)
                rows = weft.channelize_poly(self.put(x), self.put(h), 4, 3)
                self.check(rows, channels_by_formula(x, h, 4, 3), np.result_type(x, h, "complex64").name)

    def test_conv_along_each_axis_of_a_strided_view(self) -> None:
        x, h = noise((9, 20, 12), "float32"), noise(4, "float32", 1)
        for axis in (0, 1, -1):
            expected = np.apply_along_axis(np.convolve, axis, x.swapaxes(0, 2)[:, 1::2], h, "valid")
            self.check(weft.conv(self.put(x).swapaxes(0, 2)[:, 1::2], h, "valid", axis), expected, "float32")

    def test_conv_broadcasts_a_bank_of_filters(self) -> None:
        x, h = noise((2, 1, 3000), "complex64"), noise((3, 501), "float32", 1)
        expected = np.array([[np.convolve(row[0], taps, "same") for taps in h] for row in x])
        self.check(weft.conv(self.put(x), self.put(h), "same"), expected, "complex64")

    def test_channels_of_a_batch(self) -> None:
        x, h = noise((2, 3, 100), "float32"), noise(30, "float32", 1)
        rows = weft.channelize_poly(self.put(x), h, 8, which="non_negative")
        self.check(rows, channels_by_formula(x, h, 8, 8)[..., :5], "complex64")
        self.assertEqual(tuple(weft.channelize_poly(self.put(x[:0]), h, 8).shape), (0, 3, 13, 8))

    def test_each_geometry_of_sar_bp(self) -> None:
        profiles = noise((12, 64), "complex64")
        positions, receivers = (noise((12, 3), "float64", seed) + np.array([4000, 0, 3000]) for seed in (1, 2))
        ranges, heights = np.linalg.norm(positions, axis=1), noise((5, 7), "float64") / 100
        i, j = np.ogrid[:5, :7]
        flat = GRID.origin + i[..., None] * GRID.row_step + j[..., None] * GRID.column_step
        hills = flat + heights[..., None] * (0, 0, 1)
        on_hills = image_by_formula(profiles, [positions], ranges, hills)
        given = self.put(profiles), self.put(positions)
        self.check(weft.sar_bp(*given, ranges, GRID, heights=heights, **RADAR), on_hills, "complex64", 1e-4)
        self.check(weft.sar_bp(*given, ranges, self.put(hills), **RADAR), on_hills, "complex64", 1e-4)
        image = weft.sar_bp(self.put(profiles.astype(complex)), positions, 5000.0, GRID, receivers=receivers, **RADAR)
        self.check(image, image_by_formula(profiles, [positions, receivers], 5000, flat), "complex128", 1e-6)

    def test_out_may_be_strided_and_overlap_the_input(self) -> None:
        x, h = noise(400, "float32"), noise(5, "float32", 1)
        given = self.put(x)
        out = given[::2]
        self.assertIs(weft.conv(given[:200], h, "same", out=out), out)
        x[::2] = np.convolve(x[:200], h, "same")
        self.check(given, x, "float32")

    def test_mistakes_raise_and_name_their_cause(self) -> None:
        x, h = self.put(noise((2, 8), "float32")), self.put(noise(3, "float32"))
        profiles = self.put(noise((2, 8), "complex64"))
        cases: list[tuple[type[Exception], str, Any]] = [
            (weft.Error, "channelize_poly: the number of channels", lambda: weft.channelize_poly(x, h, 0)),
            (weft.Error, r"h has shape \(2, 8\)", lambda: weft.channelize_poly(x, x, 2)),
            (weft.Error, "mode must be one of full, same, valid", lambda: weft.conv(x, h, "most")),  # type: ignore[arg-type]
            (weft.Error, "lacks the axis", lambda: weft.conv(x, h, axis=2)),
            (weft.Error, r"taps of shape \(0,\): there are no taps", lambda: weft.conv(x, h[:0])),
            (weft.Error, "do not broadcast", lambda: weft.conv(x, np.ones((3, 3)))),
            (weft.Error, r"the result has shape \(2, 10\)", lambda: weft.conv(x, h, out=x)),
            (weft.Error, r"sar_bp: .*\(2, 8\)", lambda: weft.sar_bp(profiles, x, 0, GRID, **RADAR)),
            (TypeError, "out must be an array of float32", lambda: weft.conv(x, h, "same", out=profiles)),
            (TypeError, "channels must be an integer, not 4.0", lambda: weft.channelize_poly(x, h, 4.0)),  # type: ignore[arg-type]
            (weft.Error, "decimation is out of range", lambda: weft.channelize_poly(x, h, 4, 1 << 63)),
            (TypeError, "up must be three coordinates", lambda: weft.sar_bp(profiles, x, 0, GRID, up=(0, 1), **RADAR)),
            (TypeError, "must be complex", lambda: weft.sar_bp(x, x, 0, GRID, **RADAR)),
            (TypeError, "positions must be real", lambda: weft.sar_bp(profiles, profiles, 0, GRID, **RADAR)),
        ]
        for kind, message, mistake in cases:
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                mistake()


class NumPyAlone(unittest.TestCase):
    def test_awkward_arrays_give_the_right_values(self) -> None:
        x, h = noise(50, "complex64"), noise(5, "float32")
        packed = np.zeros(50, [("pad", "f4"), ("value", "c8")])
        packed["value"] = x
        misaligned = np.frombuffer(b"." + x.tobytes(), "complex64", offset=1)
        for each in (x[::-1], np.broadcast_to(x[0], 50), x.astype(">c8"), packed["value"], misaligned, x.tolist()):
            np.testing.assert_allclose(weft.conv(each, h), np.convolve(each, h), atol=0.05)
        with self.assertRaisesRegex(TypeError, "numbers"):
            weft.conv(["a"], h)
        with self.assertRaisesRegex(weft.Error, "writable"):
            weft.conv(x, h, "same", out=np.broadcast_to(x, 50))

    def test_nothing_is_copied_or_kept(self) -> None:
        x, h = np.ones(1 << 21, "float32")[::-2], np.ones(9, "float32")
        out = np.empty_like(x)
        references = sys.getrefcount(x), sys.getrefcount(out)
        tracemalloc.start()
        weft.conv(x, h, "same", out=out)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        self.assertLess(peak, x.nbytes / 10)
        self.assertEqual((sys.getrefcount(x), sys.getrefcount(out)), references)

    def test_a_forked_process_can_call(self) -> None:
        x, h = np.ones(1 << 20, "float32"), np.ones(64, "float32")
        expected = weft.conv(x, h)  # starts the threads that a child lacks
        with multiprocessing.get_context("fork").Pool(1) as pool:
            np.testing.assert_array_equal(pool.apply_async(weft.conv, (x, h)).get(60), expected)

    def test_other_threads_run_during_a_call(self) -> None:
        x, h = np.ones(1 << 22, "float32"), np.ones(64, "float32")
        out = np.empty_like(x)
        weft.conv(x, h, "same", out=out)
        go, ran = threading.Event(), threading.Event()
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)  # so the other thread runs only if this one lets go of the GIL
        with ThreadPoolExecutor() as pool:
            pool.submit(go.wait).add_done_callback(lambda _: ran.set())
            go.set()
            for _ in itertools.takewhile(lambda _: not ran.is_set(), range(100)):
                weft.conv(x, h, "same", out=out)
            self.assertTrue(ran.is_set())


@unittest.skipUnless(HAS_TORCH, "there is no PyTorch")
class WithTorch(WithNumPy):
    device = "cpu"

    def put(self, array: Any) -> Any:
        return torch.tensor(array, device=self.device)

    def get(self, array: Any) -> Any:
        return array.cpu().numpy()

    def test_lazy_conjugates_and_gradients(self) -> None:
        x, h = noise(50, "complex64"), noise(5, "float32")
        self.check(weft.conv(self.put(x).conj(), h), np.convolve(x.conj(), h), "complex64")
        self.check(weft.conv(self.put(x).conj().imag, h), np.convolve(-x.imag, h), "float32")
        learned = self.put(h).requires_grad_()
        with self.assertRaisesRegex(weft.Error, "no gradients"):
            weft.conv(self.put(x), learned)
        with torch.no_grad():
            self.check(weft.conv(self.put(x), learned), np.convolve(x, h), "complex64")
        with self.assertRaisesRegex(TypeError, "library and device"):
            weft.conv(x, self.put(h))


@unittest.skipUnless(HAS_TORCH and HAS_GPU, "there is no PyTorch on a GPU")
class WithTorchOnGpu(WithTorch):
    device = "cuda"

    def test_calls_join_the_current_stream(self) -> None:
        h = self.put(np.ones(1, "float32"))
        for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
            torch.cuda.synchronize()
            with torch.cuda.stream(stream):
                x = weft.conv(torch.zeros(1 << 26, device="cuda"), h)
                for _ in range(200):
                    x += 1
                y = weft.conv(x, h)
                self.assertFalse(stream.query(), "the call waited for the GPU")
                x.zero_()
                self.assertTrue(bool((y == 200).all()))


@unittest.skipUnless(HAS_CUPY and HAS_GPU, "there is no CuPy on a GPU")
class WithCuPy(WithNumPy):
    def put(self, array: Any) -> Any:
        return cupy.array(array)

    def get(self, array: Any) -> Any:
        return array.get()

    def test_negative_strides(self) -> None:
        x, h = noise((3, 50), "complex64"), noise(5, "float32")
        expected = np.apply_along_axis(np.convolve, 1, x[::-1, ::-2], h[::-1])
        self.check(weft.conv(self.put(x)[::-1, ::-2], self.put(h)[::-1]), expected, "complex64")

    def test_calls_join_the_current_stream(self) -> None:
        h = self.put(np.ones(1, "float32"))
        for stream in (cupy.cuda.Stream.null, cupy.cuda.Stream.ptds, cupy.cuda.Stream(non_blocking=True)):
            cupy.cuda.Device().synchronize()
            with stream:
                x = weft.conv(cupy.zeros(1 << 26, "float32"), h)
                for _ in range(200):
                    x += 1
                y = weft.conv(x, h)
                self.assertFalse(stream.done, "the call waited for the GPU")
                x.fill(0)
                self.assertTrue((y.get() == 200).all())

    def test_its_graphs_are_refused(self) -> None:
        x = self.put(noise(5, "float32"))
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            self.addCleanup(stream.end_capture)
            with self.assertRaisesRegex(weft.Error, "cannot be captured"):
                weft.conv(x, x)


class Manual(unittest.TestCase):
    def test_its_code_runs(self) -> None:
        page = (Path(__file__).resolve().parents[2] / "docs/python.md").read_text()
        names: dict[str, Any] = {}
        for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
            if "torch" not in block or (HAS_TORCH and HAS_GPU):
                exec(block, names)
        self.assertEqual(tuple(names["rows"].shape), (8, 1024, 64))


if __name__ == "__main__":
    unittest.main()
