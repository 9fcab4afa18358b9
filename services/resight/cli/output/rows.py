"""Answers as CSV or as a workbook, a row a hit."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from pathlib import Path

from resight.cli.output.hits import describe_outline, describe_places
from resight.contract.results import Answer, Hit, MatchHit

COLUMNS = (
    *("rank", "query", "id", "score", "kind", "page", "time", "query_page", "query_time", "places"),
    *("differences", "collection", "group", "metadata", "note", "error"),
)
# Excel reads UTF-8 only after a byte order mark. A program that does not expect one misreads only `rank`.
HEADER = f"\ufeff{','.join(COLUMNS)}\r\n"
# Where a spreadsheet could see a formula begin. Some split their cells at semicolons, tabs or line ends.
FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")
SHEET_ROWS = 1_048_576  # Excel's limit


def csv_rows(answer: Answer) -> str:
    """Text is quoted, which tells a reader that asks for it that `"007"` is no number."""
    text = StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_without_formulas, _rows(answer)))
    return text.getvalue()


def write_workbook(path: Path, answers: Iterable[Answer]) -> None:
    """Its cells have types, so a spreadsheet takes no id for a number, a date or a formula."""
    from xlsxwriter import Workbook  # slow to load

    with Workbook(path, {"constant_memory": True}) as workbook:
        for count, row in enumerate(row for answer in answers for row in _rows(answer)):
            line = count % (SHEET_ROWS - 1) + 1
            if line == 1:
                sheet = workbook.add_worksheet()
                sheet.write_row(0, 0, COLUMNS)
                sheet.freeze_panes(1, 0)
                sheet.set_column(COLUMNS.index("query"), COLUMNS.index("id"), width=50)
            for column, cell in enumerate(row):
                if isinstance(cell, int | float) and COLUMNS[column] != "group":
                    sheet.write_number(line, column, cell)
                elif cell is not None:
                    sheet.write_string(line, column, str(cell))


def _rows(answer: Answer) -> list[list[object]]:
    """A query with no hit has one row, with an empty `id`."""
    common = {"query": answer.query, "note": answer.note, "error": answer.error and answer.error.message}
    rows = [_cells(hit) | {"rank": rank} for rank, hit in enumerate(answer.hits, 1)] or [{}]
    return [[(common | row).get(column) for column in COLUMNS] for row in rows]


def _cells(hit: Hit) -> dict[str, object]:
    cells = dict(hit) | {
        "places": describe_places(hit),
        "metadata": json.dumps(hit.metadata, ensure_ascii=False) if hit.metadata else None,
    }
    if isinstance(hit, MatchHit):
        cells["differences"] = " | ".join(map(describe_outline, hit.differences))
    return cells


def _without_formulas(cells: Iterable[object]) -> Iterator[object]:
    """An apostrophe tells a spreadsheet that text follows."""
    return (FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell for cell in cells)
