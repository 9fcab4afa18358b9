"""Where a local instance keeps its data, and how other programs of the same user find it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

DEFAULT_PORT = 8750


def cache_folder() -> Path:
    """Downloads that every instance shares."""
    return Path(os.environ.get("RESIGHT_CACHE") or platformdirs.user_cache_dir("resight")).absolute()


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def find(cls, path: str | os.PathLike[str] | None = None) -> Self:
        chosen = path or os.environ.get("RESIGHT_HOME") or platformdirs.user_data_dir("resight")
        return cls(Path(chosen).expanduser().absolute())

    def folder(self, name: str) -> Path:
        """A subfolder that only the user can enter, made if it is missing."""
        folder = self.path / name
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def pid_file(self, process: str) -> Path:
        return self.path / "run" / f"{process}.pid"

    def log_file(self, process: str) -> Path:
        return self.path / "logs" / f"{process}.log"

    @property
    def environment_file(self) -> Path:
        return self.path / "run" / "environment.json"

    def environment(self) -> dict[str, str]:
        """The `RESIGHT_*` variables that reach the running instance and its stores; none if it is stopped."""
        try:
            return dict(json.loads(self.environment_file.read_bytes()))
        except FileNotFoundError:
            return {}
