"""`resight job`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

from resight.cli import options

if TYPE_CHECKING:
    from resight.client import Client
    from resight.contract.jobs import Job

LISTED = 50
CANCEL_SECONDS = 30  # For the pictures in hand to end, so that the counts are final.


def job(
    id: Annotated[str | None, Argument(help="Default: list the latest jobs.")] = None,
    wait: Annotated[bool, Option("--wait", help="Follow the job until it ends.")] = False,
    cancel: Annotated[bool, Option("--cancel", help="Cancel it. Pictures that are done stay.")] = False,
    active: Annotated[bool, Option("--active", help="List only jobs that have not ended.")] = False,
    json: options.Json = False,
) -> None:
    """List jobs, or show, follow or cancel one."""
    from resight.cli.output.terminal import print_json, say, watch
    from resight.client import Client

    if not id and (wait or cancel):
        raise BadParameter("give the job's id. `resight job` lists them.")
    with Client() as client:
        if not id:
            jobs = client.jobs(active=active) if json or active else _without_searches(client)
            return print_json({"jobs": jobs}) if json else show_jobs(jobs) if jobs else say("No jobs.")
        submitted = client.job(id)
        if cancel:
            submitted.cancel()
            submitted.poll(wait=CANCEL_SECONDS)
        if wait:
            watch(submitted, submitted.job.kind)
        found = submitted.job
        refusals = list(client.refusals(id)) if found.kind == "import" else None
    if json:
        print_json(found if refusals is None else {**dict(found), "refusals": refusals})
    else:
        show_jobs([found])
        for refusal in refusals or []:
            say(f"Failed: {refusal.id}: {refusal.message}")
        if found.result and refusals is None:
            print_json(found.result)
    failed = found.state == "failed" or (found.state == "cancelled" and not cancel)
    raise Exit(options.PARTLY if failed else 0)


def _without_searches(client: Client) -> list[Job]:
    """On a busy service, those that have succeeded would fill the list."""
    jobs = client.jobs(limit=1000)
    return [job for job in jobs if (job.kind, job.state) != ("search", "succeeded")][:LISTED]


def show_jobs(jobs: list[Job]) -> None:
    from resight.cli.output.terminal import table

    table(
        ["Job", "Created", "Kind", "Collection", "State", "Done", "Details"],
        [
            [
                *(job.id, f"{job.created.astimezone():%Y-%m-%d %H:%M:%S}", job.kind, job.collection or ""),
                *(job.state, f"{job.progress:.0%}", _details(job)),
            ]
            for job in jobs
        ],
    )


def _details(job: Job) -> str:
    from resight.contract.imports import ImportResult

    sentences = [job.error.message if job.error else job.waiting]
    if job.kind == "import":
        result = ImportResult.model_validate(job.result)
        counts = [f"{result.added:,} added"] + [
            f"{number:,} {fate}"
            for fate in ("skipped", "failed", "cancelled", "pending")
            if (number := getattr(result, fate))
        ]
        total = "" if result.total is None else f" of {result.total:,}"
        sentences.insert(0, f"{result.name}{': ' if result.name else ''}{', '.join(counts)}{total}.")
    return " ".join(filter(None, sentences))
