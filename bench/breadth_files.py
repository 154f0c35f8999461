"""The files that NumPy and SciPy save and load beside breadth/files.cpp."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import io


class Folder:
    """Files in a temporary folder."""

    def __init__(self) -> None:
        self.folder = TemporaryDirectory()

    def fresh(self, suffix: str) -> Path:
        """A path with no file, because replacing one would wait for the disk."""
        path = Path(self.folder.name, f"saved{suffix}")
        path.unlink(missing_ok=True)
        return path

    def holding(self, name: str, x: Any) -> Path:
        """A file that holds `x`, in the format that its name ends in. The first call for each size writes it."""
        path = Path(self.folder.name, f"{x.size}-{name}")
        if not path.exists():
            deflated = name.startswith("deflated")
            match path.suffix:
                case ".npy":
                    np.save(path, x)
                case ".npz":
                    (np.savez_compressed if deflated else np.savez)(path, x=x)
                case ".mat":
                    io.savemat(path, {"x": x}, do_compression=deflated)
                case ".csv":
                    np.savetxt(path, x, "%.9g", ",")
        return path
