"""`resight duplicates`."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Exit, Option

from resight.cli import options


def _folders(help: str) -> object:
    return Option(
        exists=True, file_okay=False, resolve_path=True, metavar="FOLDER", help=f"{help} Repeatable."
    )


def duplicates(
    collection: options.Name = options.DEFAULT_COLLECTION,
    last: Annotated[bool, Option("--last", help="Use the last result instead of looking again.")] = False,
    identical: Annotated[
        bool, Option("--identical", help="Only extras that equal their keeper byte for byte.")
    ] = False,
    near: Annotated[bool, Option("--near", help="Also list files that are close but differ.")] = False,
    prefer: Annotated[list[Path] | None, _folders("Of equally good files, keep the one here.")] = None,
    protect: Annotated[list[Path] | None, _folders("Move nothing out of here.")] = None,
    move_to: Annotated[
        Path | None, Option(file_okay=False, help="Set the extra files aside in this new folder.")
    ] = None,
    plan: Annotated[
        Path | None, Option(dir_okay=False, help="Write what would be moved to a new file, for you to edit.")
    ] = None,
    apply: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="With --move-to: move what this plan says.")
    ] = None,
    undo: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="Put back what was set aside in this folder.")
    ] = None,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Find needless copies, and set them aside."""
    from resight.cli.duplicates import aside, listing
    from resight.cli.duplicates.plan_file import write_plan
    from resight.cli.duplicates.run import Cleaning
    from resight.cli.duplicates.undo import put_back
    from resight.cli.output.terminal import print_json
    from resight.client import Client

    chooses = last or identical or near or prefer or plan or report
    if undo and (chooses or protect or move_to or apply):
        raise BadParameter("it puts everything back, and takes no other choice.", param_hint="--undo")
    if apply and (chooses or not move_to):
        raise BadParameter("it needs --move-to, and the plan makes every choice.", param_hint="--apply")
    if plan and move_to:
        raise BadParameter("it moves nothing. Edit the plan, then give it to --apply.", param_hint="--plan")
    if plan and (plan.exists() or not plan.parent.is_dir()):
        raise BadParameter("name a new file, in a folder that exists.", param_hint="--plan")
    if move_to:
        aside.require_usable(move_to)

    with Client() as client:
        cleaning = Cleaning(client.collection(collection), prefer or [], protect or [])
        if undo:
            outcome = put_back(client, undo.resolve())
        elif apply and move_to:
            outcome = cleaning.apply(apply, move_to.resolve())
        else:
            groups, pairs = cleaning.find(last=last, identical=identical)
            chooser = cleaning.chooser(image for group in groups for image in (group.keep, *group.extras))
            choices = list(map(chooser.choose, groups))
            if report:
                listing.report(report, cleaning.collection, choices, pairs)
            if plan:
                write_plan(plan, choices, pairs)
            if not move_to:
                if not json:
                    return listing.show(choices, pairs, list_near=near)
                going = [choice.group for choice in choices if choice.group.extras]
                kept = {image.id: why for choice in choices for image, why in choice.staying}
                return print_json({"groups": going, "kept": kept, "near": pairs})
            outcome = cleaning.move(choices, chooser, move_to.resolve())
    outcome.show(json)
    raise Exit(options.PARTLY if outcome.left else 0)
