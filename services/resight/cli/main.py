"""The list of commands, and how their failures reach the user."""

import sys

import typer

from resight.cli import services, up

app = typer.Typer(
    help="Self-hosted visual search. Run `resight up`, then `resight add FOLDER` in another terminal.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(up.up)
app.command()(services.serve)
app.command()(services.worker)


def main() -> None:
    try:
        app(prog_name="resight")
    except Exception as error:
        from resight.contract.errors import ResightError

        if not isinstance(error, ResightError | OSError):
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
