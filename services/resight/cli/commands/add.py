"""`resight add`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Exit, Option

from resight.cli import options

if TYPE_CHECKING:
    from resight.client.options import CollectionOptions


@options.with_settings("model", "originals", "detail")
def add(
    settings: CollectionOptions,
    places: Annotated[
        list[str], Argument(metavar="PATH...", help="Files and folders, or s3://BUCKET/PREFIX.")
    ],
    collection: options.Name = options.DEFAULT_COLLECTION,
    sync: Annotated[
        bool, Option("--sync", help="Also drop pictures that are gone from the folders.")
    ] = False,
    watch: Annotated[bool, Option("--watch", help="Keep running, and add whatever changes.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would be done, and change nothing.")] = False,
    force: Annotated[bool, Option("--force", help="Go on even if the import seems not to fit.")] = False,
    metadata: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="A CSV file with a header, and a column of file names."),
    ] = None,
    as_text: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Keep this CSV column as text. Repeatable.")
    ] = None,
    decimal: Annotated[Literal[".", ","] | None, Option(help="The CSV's decimal mark, if unclear.")] = None,
    encoding: Annotated[str | None, Option(help="The CSV's, if not Unicode or Windows-1252.")] = None,
    json: options.Json = False,
) -> None:
    """Add pictures, documents and videos. Run it again to resume, or to send what changed."""
    from resight.cli.importing.run import Import
    from resight.cli.importing.sheet import Sheet
    from resight.client import Client

    sheet = Sheet(metadata, encoding, decimal, as_text or []) if metadata else None
    in_bucket = any(place.startswith("s3://") for place in places)
    if in_bucket and (len(places) > 1 or watch):
        raise BadParameter("Give one s3:// address at a time, without --watch.")
    if watch and (sheet or dry_run):
        raise BadParameter("--watch takes neither --metadata nor --dry-run. Run those once, without it.")
    paths = [] if in_bucket else [Path(place) for place in places]
    if missing := [path for path in paths if not path.exists()]:
        raise BadParameter(f"Path {str(missing[0])!r} does not exist.")
    with Client() as client:
        run = Import(client, collection, settings, sheet, sync, dry_run, force, may_be_empty=watch)
        if watch:
            from resight.cli.importing.watch import follow

            for summary in follow(run, paths):
                summary.show(json)
        summary = run.run_on_bucket(places[0]) if in_bucket else run.run(paths)
    summary.show(json)
    if summary.failed or summary.partial:
        raise Exit(options.PARTLY)
