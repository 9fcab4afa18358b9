"""`resight list` and `resight remove`."""

from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option, confirm

from resight.cli import options

if TYPE_CHECKING:
    from resight.client import CollectionClient
    from resight.client.images import ImageSelection
    from resight.contract.images import Image


def list_images(
    folder: Annotated[Path | None, Argument(help="Only pictures that were added from this folder.")] = None,
    collection: options.Name = options.DEFAULT_COLLECTION,
    filter: options.FilterText = None,
    name: Annotated[str | None, Option(help="Any part of the id or file name, in any case.")] = None,
    sort: Annotated[
        str | None, Option(metavar="FIELD", help="Such as file:taken, or -file:bytes for descending order.")
    ] = None,
    limit: Annotated[int | None, Option("--limit", "-n", min=1, help="Default: all.")] = None,
    json: options.Json = False,
) -> None:
    """List the pictures in a collection."""
    from resight.cli.output.hints import explain_filter
    from resight.cli.output.terminal import count, print_json, remark, say, table
    from resight.client import Client

    with Client() as client:
        pictures = client.collection(collection)
        selections: list[ImageSelection] = [
            {"prefix": prefix, "filter": filter, "q": name} for prefix in _prefixes(folder)
        ]
        every = chain.from_iterable(pictures.images(sort=sort, **selection) for selection in selections)
        images = list(islice(every, limit))
        total = sum(pictures.count(**each) for each in selections) if len(images) == limit else len(images)
        if filter and not (images or folder or name):
            explain_filter(pictures)
    if json:
        print_json({"images": images, "total": total})
    elif images:
        table(["Pixels", "Length", "Size", "Taken", "Camera", "Picture", "Metadata"], map(_row, images))
        remark(
            f"{len(images):,} of {count(total, 'picture')}."
            if total > len(images)
            else f"{count(total, 'picture')}."
        )
    else:
        say("No pictures.")


def remove(
    names: Annotated[list[str] | None, Argument(help="Ids, files or folders.")] = None,
    collection: options.Name = options.DEFAULT_COLLECTION,
    filter: options.FilterText = None,
    yes: options.Yes = False,
    json: options.Json = False,
) -> None:
    """Remove pictures from a collection. Your files are left alone."""
    from resight.cli.output.terminal import count, print_json, printable, remark, say
    from resight.client import Client

    if bool(names) == (filter is not None) or "" in (names or []):
        raise BadParameter("give either ids, files and folders, or --filter.")
    if filter is not None and not filter.strip("{} \t\n"):  # As an unset shell variable leaves it.
        raise BadParameter("it is empty, so every picture would go.", param_hint="--filter")
    with Client() as client:
        pictures = client.collection(collection)
        found = {name: _named(pictures, name) for name in names or []}
        ids = {id for some in found.values() for id in some}
        if filter is not None:
            ids = {image.id for image in pictures.images(filter=filter)}
        if len(ids) > len(found) and not yes:
            confirm(f"Remove {count(len(ids), 'picture')} from {collection}?", abort=True, err=True)
        # A damaged picture is left out of the index, so only a delete can tell whether it is stored.
        unlisted = {name: pictures.delete(*_ids(name)) for name, some in found.items() if not some}
        deleted = pictures.delete(*ids) + sum(unlisted.values())
    unknown = [printable(name) for name, removed in unlisted.items() if not removed]
    for name in unknown:
        remark(f"Not in {collection}: {name}")
    if json:
        print_json({"deleted": deleted, "unknown": unknown})
    else:
        say(f"Removed {count(deleted, 'picture')} from {collection}.")
    if unknown:
        raise Exit(options.PARTLY)


def _ids(name: str) -> list[str]:
    """What a name may stand for: an id as it is, or a file."""
    from resight.client.paths import is_text, path_id

    return list(filter(is_text, dict.fromkeys((name, path_id(Path(name).resolve())))))


def _named(pictures: CollectionClient, name: str) -> list[str]:
    for id in _ids(name):
        if pictures.get(id):
            return [id]
    return [image.id for prefix in _prefixes(Path(name)) for image in pictures.images(prefix=prefix)]


def _prefixes(folder: Path | None) -> list[str]:
    from resight.client.paths import id_prefixes

    return id_prefixes(folder.resolve()) if folder else [""]


def _row(image: Image) -> list[str]:
    from resight.cli.output.terminal import count, describe_metadata, size

    length = (
        count(image.pages, "page") if image.pages else f"{image.duration:.0f} s" if image.duration else ""
    )
    taken, camera = (image.facts.taken, image.facts.camera) if image.facts else (None, None)
    return [
        *(f"{image.width} x {image.height}", length, size(image.bytes)),
        *((taken or "").replace("T", " ")[:16], camera or "", image.id, describe_metadata(image.metadata)),
    ]
