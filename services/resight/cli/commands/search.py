"""`resight search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

from resight.cli import options

if TYPE_CHECKING:
    from resight.client.searches import RankingOptions

REPORT_SUFFIXES = (".csv", ".xlsx", ".jsonl", *options.REPORT_SUFFIXES)


def _known_suffix(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in REPORT_SUFFIXES:
        raise BadParameter(f"end its name with one of {', '.join(REPORT_SUFFIXES)}.")
    return path


def search(
    paths: Annotated[
        list[Path] | None,
        Argument(exists=True, metavar="PATH", help="Pictures, documents, videos, or folders of them."),
    ] = None,
    files_from: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also the paths in this list, one a line. - is standard input."),
    ] = None,
    id: Annotated[str | None, Option("--id", metavar="ID", help="Look for a stored picture instead.")] = None,
    source: Annotated[
        str | None,
        Option("--from", metavar="NAME", help="Look for every picture of this collection, or for its --id."),
    ] = None,
    text: Annotated[
        str | None, Option(metavar="WORDS", help="Look for words: alone, or with a picture or a drawing.")
    ] = None,
    collections: Annotated[
        list[str] | None,
        Option(
            "--collection", "-c", envvar="RESIGHT_COLLECTION", metavar="NAME", help="Repeat it for several."
        ),
    ] = None,
    mode: Annotated[
        options.Mode | None,
        Option(
            "--mode", "-m", help="match (default): this very picture. similar: its kind. sketch: a drawing."
        ),
    ] = None,
    method: Annotated[str | None, Option(metavar="NAME", help="Default: the mode's best.")] = None,
    limit: Annotated[int, Option("--limit", "-n", help="Hits for each query.")] = 20,
    offset: Annotated[int, Option(help="Hits to pass over.")] = 0,
    min_score: Annotated[float, Option(help="From 0 to 1.")] = 0,
    region: options.RegionText = None,
    page: Annotated[int | None, Option(help="Use only this page of the file, from 1.")] = None,
    time: Annotated[float | None, Option(metavar="SECONDS", help="Use only this moment of the file.")] = None,
    filter: options.FilterText = None,
    group_by: Annotated[
        str | None, Option(metavar="FIELD", help="Only the best hit for each value of this field.")
    ] = None,
    report: Annotated[
        Path | None,
        Option(
            callback=_known_suffix,
            dir_okay=False,
            help="Write a table (.csv, .xlsx, .jsonl), a page (.html) or a contact sheet (.jpg, .png). "
            "An interrupted report is resumed.",
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Find where pictures appear, or what looks like them."""
    from resight.cli.searching.checkpoint import Checkpoint
    from resight.cli.searching.queries import Files, StoredImages, listed_paths
    from resight.cli.searching.run import Searches
    from resight.client import Client

    paths = paths or []
    has_files, has_stored = bool(paths or files_from), id is not None or source is not None
    if (has_files and has_stored) or not (has_files or has_stored or text is not None):
        raise BadParameter("give one of files, --id and --from, or --text.")
    name, *also = collections or [options.DEFAULT_COLLECTION]
    asked: RankingOptions = {
        "text": text,
        "mode": mode,
        "method": method,
        "limit": limit,
        "offset": offset,
        "min_score": min_score,
        "region": options.parse_region(region),
        "page": page,
        "time": time,
        "filter": filter,
        "group_by": group_by,
        "also": also or None,
    }
    question = repr((name, asked, id, source, [path.resolve() for path in paths], files_from))
    checkpoint = Checkpoint(report, question) if report else None
    with Client() as client:
        searches = Searches(client, name, asked, checkpoint, json)
        if files_from or len(paths) > 1 or any(path.is_dir() for path in paths):
            searches.many(Files(paths + (listed_paths(files_from) if files_from else [])))
        elif source is not None and id is None:
            searches.many(StoredImages(client.collection(source)))
        else:
            searches.one(paths[0] if paths else None if id is None else (source or name, id))
    raise Exit(options.PARTLY if searches.failed else 0)
