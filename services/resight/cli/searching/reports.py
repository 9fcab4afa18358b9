"""Writes answers as they come, in the format that the file's suffix names."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from resight.cli.output.rows import HEADER, csv_rows, write_workbook
from resight.cli.output.terminal import remark
from resight.client import Client
from resight.contract.results import Answer

Shown = Path | tuple[str, str] | None  # a query's file, or its collection and id, or nothing for words


def _write_lines(header: str, lines: Callable[[Answer], str], path: Path, answers: Iterable[Answer]) -> None:
    with path.open("w", encoding="utf-8", newline="", buffering=1) as file:
        file.write(header)
        file.writelines(map(lines, answers))


TABLES: dict[str, Callable[[Path, Iterable[Answer]], None]] = {
    ".csv": partial(_write_lines, HEADER, csv_rows),
    ".jsonl": partial(_write_lines, "", lambda answer: f"{answer.model_dump_json()}\n"),
    ".xlsx": write_workbook,
}


def write_answers(
    path: Path, answers: Iterable[Answer], client: Client, shown: Callable[[str], Shown]
) -> None:
    if write_table := TABLES.get(path.suffix.lower()):
        write_table(path, answers)
        remark(f"Wrote {path}")
        return
    # These load the decoders, which a table does not need.
    from resight.cli.output.figures import answer_tiles
    from resight.cli.output.report import write_report

    write_report(path, "Search results", (answer_tiles(client, shown(each.query), each) for each in answers))
