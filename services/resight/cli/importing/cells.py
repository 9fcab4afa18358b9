"""Reads a spreadsheet's column as numbers or truth values, if every cell in it is one."""

import re
from collections.abc import Mapping

from resight.contract.errors import ResightError

Value = str | int | float | bool

TRUTHS = {"true": True, "false": False}
BLANKS = {"", "-", "n/a", "#n/a", "na", "nan", "null", "none"}  # In a column of numbers or truth values.
MAX_DIGITS = 15  # A longer run of digits is a code, and a float would round it.


def column_values(
    name: str, cells: Mapping[int, str], decimal: str | None, usual: str | None
) -> dict[int, Value]:
    """Cells and values are by line. `decimal` is the user's decimal mark; `usual` settles only a tie."""
    filled = {line: cell for line, cell in cells.items() if cell.lower() not in BLANKS}
    if filled and all(cell.lower() in TRUTHS for cell in filled.values()):
        return {line: TRUTHS[cell.lower()] for line, cell in filled.items()}
    readings = {mark: numbers for mark in decimal or ".," if (numbers := _numbers(filled, mark))}
    if len(readings) == 2 and readings["."] != readings[","]:
        line = next(line for line in filled if readings["."][line] != readings[","][line])
        if usual is None:
            raise ResightError(
                "invalid_request",
                f"Line {line}, column {name}: {filled[line]} could be {readings['.'][line]} or "
                f"{readings[','][line]}. Name the decimal mark with --decimal, or use --as-text.",
            )
        return readings[usual]
    return next(iter(readings.values()), None) or {line: cell for line, cell in cells.items() if cell}


def _numbers(cells: Mapping[int, str], mark: str) -> dict[int, Value] | None:
    group = f"[{',' if mark == '.' else '.'}' \u2019\u00a0\u202f]"
    whole = rf"0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"  # A leading zero marks a code.
    number = re.compile(rf"([-\u2212]?)({whole})(?:[{mark}]([0-9]+))?([eE][-+][0-9]{{2}})?")
    values: dict[int, Value] = {}
    for line, cell in cells.items():
        if not (parts := number.fullmatch(cell)):
            return None
        digits = re.sub(group, "", parts[2])
        if len(digits) > MAX_DIGITS:
            return None
        text = f"{'-' if parts[1] else ''}{digits}"
        values[line] = float(f"{text}.{parts[3] or 0}{parts[4] or ''}") if parts[3] or parts[4] else int(text)
    return values
