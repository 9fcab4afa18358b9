"""`resight collections`, `resight reindex` and `resight check`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Typer, confirm

from resight.cli import options

if TYPE_CHECKING:
    from resight.client.options import CollectionOptions
    from resight.contract.collections import Collection
    from resight.contract.writes import Refusal

app = Typer(help="List, create and delete collections.", rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def list_by_default(context: Context, json: options.Json = False) -> None:
    if not context.invoked_subcommand:
        list_collections(json)


@app.command("list")
def list_collections(json: options.Json = False) -> None:
    """List the collections. This is the default."""
    from resight.cli.output.terminal import print_json, say
    from resight.client import Client

    with Client() as client:
        collections = client.collections()
    if json:
        print_json({"collections": collections})
    elif collections:
        show_collections(collections)
    else:
        say("No collections. `resight add FOLDER` makes one.")


@app.command()
@options.with_settings()
def create(
    settings: CollectionOptions,
    name: Annotated[str, Argument()],
    json: options.Json = False,
) -> None:
    """Make an empty collection."""
    from resight.client import Client

    with Client() as client:
        show_collection(client.collection(name).create(**settings), json)


@app.command()
def delete(name: Annotated[str, Argument()], yes: options.Yes = False) -> None:
    """Delete a collection and all that it holds. Your files are left alone."""
    from resight.cli.output.terminal import count, say
    from resight.client import Client

    with Client() as client:
        collection = client.collection(name)
        if not yes:
            confirm(
                f"Delete {name}, with {count(collection.info().images, 'picture')}?", abort=True, err=True
            )
        collection.drop()
    say(f"Deleted {name}.")


@options.with_settings()
def reindex(
    settings: CollectionOptions,
    collection: options.Name = options.DEFAULT_COLLECTION,
    json: options.Json = False,
) -> None:
    """Build an index again, with any settings changed. Searches go on meanwhile."""
    from resight.cli.output.terminal import follow
    from resight.client import Client

    with Client() as client:
        pictures = client.collection(collection)
        result = follow(pictures.submit_reindex(**settings), "Indexing")
        show_collection(pictures.info(), json)
    report_damage("Left out", result.left_out)


def check(collection: options.Name = options.DEFAULT_COLLECTION, json: options.Json = False) -> None:
    """Verify a collection's stored files. What can be derived again is mended."""
    from resight.cli.output.terminal import count, follow, print_json, say
    from resight.client import Client

    with Client() as client:
        result = follow(client.collection(collection).submit_check(), "Checking")
    if json:
        print_json(result)
    else:
        for each in result.mended:
            say(f"Mended {each.id}: {each.message}")
        mended, damaged = ({each.id for each in found} for found in (result.mended, result.damaged))
        say(f"Checked {count(result.checked, 'file')}: {len(mended):,} mended, {len(damaged):,} damaged.")
    report_damage("Damaged", result.damaged)


def report_damage(label: str, damaged: list[Refusal]) -> None:
    from resight.cli.output.terminal import remark

    for each in damaged:
        remark(f"{label}: {each.id}: {each.message}")
    if damaged:
        remark("`resight remove` deletes these. They can then be added again.")
        raise Exit(options.PARTLY)


def show_collection(collection: Collection, json: bool) -> None:
    from resight.cli.output.terminal import print_json

    if json:
        print_json(collection)
    else:
        show_collections([collection])


def show_collections(collections: list[Collection]) -> None:
    from resight.cli.output.terminal import table

    table(
        ["Collection", "Pictures", "Pending", "Damaged", "Rebuilt", "Model", "Originals", "Detail"],
        [
            [
                each.name,
                f"{each.images:,}",
                f"{each.pending:,}" if each.pending else "",
                f"{each.damaged:,}" if each.damaged else "",
                f"{each.rebuild.progress:.0%}" if each.rebuild else "",
                *(each.settings.model, each.settings.originals, each.settings.detail),
            ]
            for each in collections
        ],
    )
