"""A folder that is followed when it is renamed."""

import os
from pathlib import Path


class Folder:
    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self._path, self._handle = path, os.open(path, os.O_RDONLY)

    @property
    def path(self) -> Path:
        now = Path(f"/proc/self/fd/{self._handle}").readlink()
        return self._path if self._path.resolve() == now else now

    def close(self) -> None:
        os.close(self._handle)
