"""Two files that are being compared."""

from typing import IO, NamedTuple

from resight.contract.status import Limits
from resight.vision.duplicates.cargo import Header
from resight.vision.duplicates.verdict import Side

HEAVIER = 1.25  # ratio of files' bytes


class Pair(NamedTuple):
    files: tuple[IO[bytes], IO[bytes]]
    headers: tuple[Header, Header]
    limits: Limits

    @property
    def heavier(self) -> Side | None:
        ratio = self.headers[0].file_bytes / self.headers[1].file_bytes
        return "one" if ratio > HEAVIER else "other" if ratio < 1 / HEAVIER else None
