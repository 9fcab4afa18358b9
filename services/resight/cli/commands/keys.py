"""`resight keys`."""

from typing import Annotated, Literal

from typer import Argument, Context, Option, Typer

from resight.cli import options

app = Typer(
    help="List, make and revoke keys. Each is limited to a role and to collections.", rich_markup_mode=None
)


@app.callback(invoke_without_command=True)
def list_by_default(context: Context, json: options.Json = False) -> None:
    if not context.invoked_subcommand:
        list_keys(json)


@app.command("list")
def list_keys(json: options.Json = False) -> None:
    """List the named keys. This is the default."""
    from resight.cli.output.terminal import print_json, say, table
    from resight.client import Client

    with Client() as client:
        keys = client.list_keys()
    if json:
        print_json({"keys": keys})
    elif keys:
        table(
            ["Id", "Name", "Role", "Collections", "Origins", "A minute", "Created"],
            [
                [
                    *(key.id, key.name, key.role, ", ".join(key.collections or ["(all)"])),
                    *(", ".join(key.origins), key.rate_limit or "", f"{key.created.astimezone():%Y-%m-%d}"),
                ]
                for key in keys
            ],
        )
    else:
        say("No named keys. Make one with `resight keys create NAME -c COLLECTION`.")


@app.command()
def create(
    name: Annotated[str, Argument(help="Says who uses it.")],
    role: Annotated[
        Literal["read", "write"],
        Option(help="read searches and sees thumbnails; write also changes and fetches originals."),
    ] = "read",
    collections: Annotated[
        list[str] | None, Option("--collection", "-c", metavar="NAME", help="Repeatable. Default: all.")
    ] = None,
    origins: Annotated[
        list[str] | None,
        Option("--origin", metavar="URL", help="A site whose pages may use it. Repeatable."),
    ] = None,
    rate_limit: Annotated[int, Option(min=0, help="Requests a minute. 0: no limit.")] = 6000,
    json: options.Json = False,
) -> None:
    """Make a key, and print it. It cannot be shown again."""
    from resight.cli.output.terminal import print_json, remark, say
    from resight.client import Client

    with Client() as client:
        key = client.create_key(
            name, role=role, collections=collections, origins=origins or [], rate_limit=rate_limit or None
        )
    if json:
        return print_json(key)
    reach = ", ".join(key.collections or ["every collection"])
    remark(f"Made key {key.id}, which can {key.role} {reach}. Keep it now: it cannot be shown again.")
    return say(key.key)


@app.command()
def revoke(key: Annotated[str, Argument(help="Its id, or its name.")], json: options.Json = False) -> None:
    """End a key and its sessions, at once."""
    from resight.cli.output.terminal import print_json, say
    from resight.client import Client, ResightError

    with Client() as client:
        named = [each.id for each in client.list_keys() if each.name == key]
        if len(named) > 1:
            raise ResightError("conflict", f"Several keys have that name. Give one id: {', '.join(named)}.")
        revoked = client.revoke_key(named[0] if named else key)
    return print_json(revoked) if json else say(f"Revoked {revoked.name} ({revoked.id}).")
