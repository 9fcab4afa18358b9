"""What the user sees: results on standard output, progress and remarks on standard error."""

import json
import math
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from textwrap import shorten
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from rich.cells import cell_len
from rich.filesize import decimal
from typer import echo, style

from resight.client import Submitted
from resight.contract.images import Metadata

# Control characters would let a file's name steer the terminal. Surrogates stand for undecodable bytes.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
NUMBER = re.compile(r"[\d,.]*( ?(%|s|bytes?|[kMGT]B))?")
METADATA_WIDTH = 80  # In a table; --json has it all.
WAITING_SECONDS = 5  # Between remarks on what a job waits for.
LOG_SECONDS = 10  # Between progress lines, where there is no terminal to draw a bar on.


def printable(value: object) -> str:
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(in_bytes: int) -> str:
    return decimal(in_bytes)


def print_json(value: Any) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Nothing is folded or cut short, so that an id can be copied. Empty columns are left out."""
    columns = []
    for heading, *values in zip(headings, *rows, strict=True):
        cells = [printable(value) for value in values]
        if any(cells):
            numeric = all(map(NUMBER.fullmatch, cells))
            width = max(map(cell_len, [heading, *cells]))
            padding = ((cell, " " * (width - cell_len(cell))) for cell in [heading, *cells])
            columns.append([gap + cell if numeric else cell + gap for cell, gap in padding])
    for number, row in enumerate(zip(*columns, strict=True)):
        line = "  ".join(row).rstrip()
        echo(style(line, bold=True) if number == 0 else line)  # plain, where there is no terminal


@contextmanager
def bar(label: str, total: int | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes how much is done: of `total` items, or of 1 if they are not counted."""
    from rich import progress  # Slow to load, and most commands show no bar.
    from rich.console import Console
    from rich.text import Text

    class Rate(progress.ProgressColumn):
        def render(self, task: progress.Task) -> Text:
            return Text(f"{task.speed or 0:.1f}/s")

    console = Console(stderr=True, soft_wrap=True)
    amount = [progress.MofNCompleteColumn(), Rate()] if total else [progress.TaskProgressColumn()]
    columns: list[Any] = [label, progress.BarColumn(), *amount, progress.TimeRemainingColumn(), "left"]
    drawn = console.is_interactive
    with progress.Progress(
        *columns,
        console=console,
        transient=True,
        disable=not drawn,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as shown:
        task = shown.add_task(label, total=total or 1)
        logged = time.monotonic()

        def update(done: float) -> None:
            nonlocal logged
            shown.update(task, completed=done)
            if not drawn and time.monotonic() - logged >= LOG_SECONDS:
                logged = time.monotonic()
                remark(f"{label}: {done / (total or 1):.0%}")

        yield update


def await_job[Reply: BaseModel](submitted: Submitted[Reply], label: str) -> None:
    """Shows a job's progress, and what it is waiting for, until it ends."""
    if submitted.job.ended:
        return
    with bar(label) as update:
        told, told_at = None, -math.inf
        while not (job := submitted.poll(wait=1)).ended:
            update(job.progress)
            if job.waiting and job.waiting != told and time.monotonic() - told_at >= WAITING_SECONDS:
                remark(job.waiting)
                told, told_at = job.waiting, time.monotonic()


def watch[Reply: BaseModel](submitted: Submitted[Reply], label: str) -> None:
    """Like `await_job`, for a job that is worth finishing even if the user interrupts."""
    try:
        await_job(submitted, label)
    except KeyboardInterrupt:
        remark(f"The job goes on. See it with `resight job {submitted.id}`; add --cancel to stop it.")
        raise


def follow[Reply: BaseModel](submitted: Submitted[Reply], label: str) -> Reply:
    watch(submitted, label)
    return submitted.result()


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {kind}" for kind, number in counts.items())


def describe_metadata(metadata: Metadata) -> str:
    return shorten(", ".join(f"{name}={value}" for name, value in metadata.items()), METADATA_WIDTH)
