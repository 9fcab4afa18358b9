"""The list of commands, and how their failures reach the user."""

import sys
from collections.abc import Callable
from io import TextIOWrapper

import typer

from resight.cli.commands import (
    add,
    archive,
    collections,
    compare,
    demo,
    duplicates,
    images,
    job,
    keys,
    search,
    services,
    status,
    up,
)
from resight.cli.options import ERROR

COMMANDS: dict[str, Callable[..., None] | typer.Typer] = {
    "up": up.up,
    "demo": demo.demo,
    "open": status.open_page,
    "add": add.add,
    "search": search.search,
    "compare": compare.compare,
    "duplicates": duplicates.duplicates,
    "list": images.list_images,
    "remove": images.remove,
    "reindex": collections.reindex,
    "check": collections.check,
    "export": archive.export_archive,
    "import": archive.import_archive,
    "job": job.job,
    "status": status.status,
    "serve": services.serve,
    "worker": services.worker,
    "collections": collections.app,
    "keys": keys.app,
}


def _app(arguments: list[str], before_command: Callable[[], None]) -> typer.Typer:
    """Only the command that is asked for is set up, since each takes a few milliseconds."""
    app = typer.Typer(
        callback=before_command,
        help="Self-hosted visual search. Run `resight up`, then `resight add FOLDER` in another terminal.",
        epilog="Exit status: 0 done; 1 some items failed, or `compare` found no match; 2 error; "
        "130 interrupted.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        if isinstance(command := COMMANDS[name], typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(before_command: Callable[[], None] = lambda: None) -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # A terminal may lack the letters of a file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _app(sys.argv[1:], before_command)(prog_name="resight")
    except Exception as error:
        from resight.cli.output.terminal import printable
        from resight.contract.errors import ResightError

        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        elif isinstance(error, ResightError | OSError):
            message = str(error)
        else:
            message = f"Resight has a fault here ({error!r}). Please report it, with the command."
        print("Error:", "\n".join(map(printable, message.splitlines())), file=sys.stderr)
        sys.exit(ERROR)
