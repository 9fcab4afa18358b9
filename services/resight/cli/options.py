"""Options that several commands share."""

from annotationlib import Format
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import BadParameter, Option

if TYPE_CHECKING:
    from resight.client.options import Region

Command = Callable[..., None]

PARTLY, ERROR = 1, 2  # Exit statuses.
DEFAULT_COLLECTION = "default"
REPORT_SUFFIXES = (".html", ".jpg", ".png")


def _new_report(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in REPORT_SUFFIXES:
        raise BadParameter(f"end its name with one of {', '.join(REPORT_SUFFIXES)}.")
    if path and path.exists():  # It could be one of the user's pictures.
        raise BadParameter(f"{path} exists. Remove it, or choose another name.")
    return path


Report = Annotated[
    Path | None,
    Option(callback=_new_report, help="Also write a page (.html) or a contact sheet (.jpg, .png)."),
]
Name = Annotated[
    str, Option("--collection", "-c", envvar="RESIGHT_COLLECTION", metavar="NAME", help="The collection.")
]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
FilterText = Annotated[
    str | None, Option("--filter", help="As in 'shop = north and file:taken >= 2019', or the API's JSON.")
]
RegionText = Annotated[
    str | None, Option("--region", metavar="X,Y,W,H", help="Use only this part of the picture, in pixels.")
]

# Spelled again, because importing the contract would slow `--help` down. A test holds the two equal.
Mode = Literal["match", "similar", "sketch"]
SETTINGS = {
    "model": Annotated[
        Literal["dinov2-small", "siglip2-base", "none"] | None,
        Option(help="The embedding. none is quickest, but cannot search by words."),
    ],
    "originals": Annotated[
        Literal["keep", "preview"] | None, Option(help="Keep a copy of each file, or only a reduced picture.")
    ],
    "detail": Annotated[
        Literal["normal", "high"] | None, Option(help="high finds small crops of large scans.")
    ],
    "code_bits": Annotated[int | None, Option(help="Length of a feature's code: 64, 128 or 256.")],
    "alpha": Annotated[float | None, Option(help="Differences up to this size binarize as ties.")],
    "whiten": Annotated[bool | None, Option(help="Whiten descriptors before binarizing them.")],
    "shards": Annotated[int | None, Option(help="Parts of the index.")],
}


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Adds an option for each of these settings, or for all. Those given reach the command as `settings`."""
    names = names or tuple(SETTINGS)
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=SETTINGS[name]) for name in names
    ]

    def decorate(command: Command) -> Command:
        @wraps(command, assigned=("__name__", "__doc__"))
        def run(**arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name)) is not None}
            command(settings=given, **arguments)

        own = [
            each
            for each in signature(command, annotation_format=Format.FORWARDREF).parameters.values()
            if each.name != "settings"
        ]
        run.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
        return run

    return decorate


def parse_region(text: str | None) -> Region | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError as error:
        raise BadParameter("give x,y,width,height, as in 10,20,300,200.", param_hint="--region") from error
    return x, y, width, height
