"""Finds the scanned file that a spreadsheet's cell names."""

import unicodedata
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from resight.cli.importing.scan import Scan
from resight.contract.errors import ResightError


class Names:
    """A cell gives a file's path, or as much of its end as tells it from the others."""

    def __init__(self, found: Scan, beside: Path) -> None:
        self._bases = [_parts(folder) for folder in (beside, *found.folders)]
        self._by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in found.sizes:
            parts = _parts(path)
            for start in range(len(parts)):
                self._by_ending[parts[start:]].append(path)

    def __contains__(self, cell: str) -> bool:
        return "." in cell and _parts(cell) in self._by_ending

    def named(self, cell: str, line: int) -> Path | None:
        parts = _parts(cell)
        paths = self._by_ending.get(parts, [])
        if len(paths) > 1:
            paths = next(filter(None, (self._by_ending.get(base + parts) for base in self._bases)), paths)
        if len(paths) > 1:
            paths = [path for path in paths if path.as_posix().endswith(cell)] or paths
        if len(paths) > 1:
            raise ResightError(
                "invalid_request",
                f"Line {line}: {cell} could be {paths[0]} or {paths[1]}. Give its folder too.",
            )
        return paths[0] if paths else None


def _parts(path: str | Path) -> tuple[str, ...]:
    """Alike for either kind of slash, any case, and however accents are composed."""
    return PureWindowsPath(unicodedata.normalize("NFC", str(path)).casefold()).parts
