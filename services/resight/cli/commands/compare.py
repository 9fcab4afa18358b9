"""`resight compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit

from resight.cli import options

if TYPE_CHECKING:
    from resight.contract.results import ComparisonResult

File = Annotated[Path, Argument(exists=True, dir_okay=False)]

VERDICTS = {
    "copy": "The same picture",
    "view": "Two views of the same thing",
    "variant": "Not the same, but variants of one design",
}


def compare(
    first: File,
    second: File,
    region: options.RegionText = None,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Say whether two files show the same thing. It shows where they agree or differ, and stores neither."""
    from resight.cli.output.terminal import await_job, print_json, remark
    from resight.client import Client

    with Client() as client:
        submitted = client.submit_compare(first, second, region=options.parse_region(region))
        await_job(submitted, "Comparing")
        result = submitted.result()
    if json:
        print_json(result)
    else:
        _show(result, first, second)
    if result.note:
        remark(result.note)
    if report:
        from resight.cli.output.figures import comparison_tiles
        from resight.cli.output.report import write_report

        write_report(report, f"{first} and {second}", [comparison_tiles(result, first, second)])
    if result.match is None or result.match.kind == "variant":
        raise Exit(options.PARTLY)


def _show(result: ComparisonResult, first: Path, second: Path) -> None:
    from resight.cli.output.hits import describe_outline, describe_places, describe_position
    from resight.cli.output.terminal import say, table

    if (match := result.match) is None:
        say("No match.")
        return
    mirrored = ", mirrored" if match.mirrored else ""
    say(f"{VERDICTS[match.kind]}{mirrored}: score {result.score:.2f}, {match.inliers} points agree.")
    sides = (
        (first, result.query_page, result.query_time, match.query_coverage, match.query_outline),
        (second, result.page, result.time, match.hit_coverage, match.hit_outline),
    )
    table(
        ["Picture", "Where", "Matched", "Outline"],
        [
            [path, describe_position(page, time), f"{coverage:.0%}", describe_outline(outline)]
            for path, page, time, coverage, outline in sides
        ],
    )
    if result.places:
        say(f"Places, with {first} as the query: {describe_places(result)}")
    if match.differences:
        say(f"They differ at, in pixels of {second}:")
        for difference in match.differences:
            say(f"  {describe_outline(difference)}")
