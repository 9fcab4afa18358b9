"""Metadata from a CSV file, as spreadsheets save it: a header, and a column that names the pictures."""

import codecs
import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from resight.cli.importing.cells import Value, column_values
from resight.cli.importing.names import Names
from resight.cli.importing.scan import Scan
from resight.cli.output.terminal import count, remark
from resight.contract.errors import ResightError
from resight.contract.files import FILE_RULE
from resight.contract.images import Metadata

DELIMITERS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
KINDS = {str: "text", bool: "true or false", int: "number", float: "number"}

Rows = dict[int, list[str]]  # By line number.


@dataclass(frozen=True)
class Sheet:
    path: Path
    encoding: str | None = None
    decimal: str | None = None
    as_text: Sequence[str] = ()

    def metadata(self, found: Scan) -> dict[Path, Metadata]:
        pictures = Names(found, self.path.resolve().parent)
        delimiter, key, rows = self._table(pictures)
        header_line, header = self._header(rows, key, pictures)
        body = {line: row for line, row in rows.items() if line > header_line and row != rows[header_line]}
        files = {line: file for line, row in body.items() if (file := pictures.named(_cell(row, key), line))}
        columns = {}
        for index in range(max(len(body[line]) for line in files)):
            cells = {line: _cell(body[line], index) for line in files}
            if index != key and any(cells.values()):
                name = self._column_name(header, index, cells)
                columns[name] = self._values(name, cells, delimiter)

        result: dict[Path, Metadata] = {}
        for line, file in files.items():
            fields: Metadata = {name: values[line] for name, values in columns.items() if line in values}
            if result.setdefault(file, fields) != fields:
                raise self._error(f"line {line} names {file.name} again, with other values. Keep one row")
        kinds = ", ".join(
            f"{name} ({KINDS[type(next(iter(values.values())))]})" for name, values in columns.items()
        )
        remark(
            f"{self.path.name} describes {len(result):,} of {count(len(found.sizes), 'picture')}: {kinds}."
        )
        if unused := [line for line in body if line not in files]:
            remark(f"  No picture was found for {count(len(unused), 'row')}, from line {unused[0]}.")
        return result

    def _text(self) -> str:
        data = self.path.read_bytes()
        try:
            encodings = [codecs.lookup(self.encoding).name] if self.encoding else ENCODINGS
        except LookupError as error:
            raise self._error(f"{self.encoding} is no encoding. Give one like cp1251 or shift_jis") from error
        text = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=100).best()
        if text is None:
            raise self._error("it is not text in that encoding. Save it as CSV UTF-8, or give --encoding")
        if text.encoding == "cp1252" and not self.encoding and not data.isascii():
            remark(f"Reading {self.path.name} as Windows-1252. If that is wrong, give --encoding.")
        return unicodedata.normalize("NFC", str(text))

    def _table(self, pictures: Names) -> tuple[str, int, Rows]:
        """The delimiter and the column under which most rows name a picture, and the rows that it gives."""
        text = self._text()
        votes: Counter[tuple[str, int]] = Counter()
        for delimiter in DELIMITERS:
            for row in self._rows(text, delimiter, strict=False).values():
                votes.update(
                    (delimiter, at) for at, cell in enumerate(row) if len(row) > 1 and cell in pictures
                )
        if not votes:
            raise self._error("no column names these pictures. It needs one of file names, and one of values")
        delimiter, key = votes.most_common(1)[0][0]
        # Strictly, because an unclosed quote would swallow the rows after it.
        return delimiter, key, self._rows(text, delimiter, strict=True)

    def _rows(self, text: str, delimiter: str, strict: bool) -> Rows:
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=strict
        )
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise self._error(f"line {reader.line_num} is not CSV ({error}). Check its quotes") from error
        return {line: row for line, row in rows if any(row)}

    def _header(self, rows: Rows, key: int, pictures: Names) -> tuple[int, list[str]]:
        """The fullest row above the first picture's; titles and notes may stand there too."""
        first = next(line for line, row in rows.items() if _cell(row, key) in pictures)
        labels = {line: _cell(row, key).lower() for line, row in rows.items() if line < first}
        above = [line for line, label in labels.items() if label and not FILE_RULE.takes_name(label)]
        if not above:
            raise self._error(f"it has no header. Put the columns' names above line {first}")
        line = max(above, key=lambda line: (sum(map(bool, rows[line])), line))
        return line, rows[line]

    def _column_name(self, header: list[str], index: int, cells: dict[int, str]) -> str:
        name = _cell(header, index)
        if not name or header.count(name) > 1:
            line = next(line for line, cell in cells.items() if cell)
            raise self._error(
                f"line {line} has {cells[line]} in column {index + 1}, which has no name of its own. "
                "Name it in the header, or put quotes around text that holds the separator"
            )
        return name

    def _values(self, name: str, cells: dict[int, str], delimiter: str) -> Mapping[int, Value]:
        if name in self.as_text:
            return {line: cell for line, cell in cells.items() if cell}
        return column_values(name, cells, self.decimal, "." if delimiter == "," else None)

    def _error(self, fault: str) -> ResightError:
        return ResightError("invalid_request", f"Cannot use {self.path}: {fault}.")


def _cell(row: list[str], index: int) -> str:
    return row[index] if index < len(row) else ""
