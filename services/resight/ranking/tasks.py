"""The ranking service's steps for a search and for a batch of searches."""

from resight.contract.errors import Problem
from resight.jobs.answers import KeptAnswer, KeptBatch
from resight.jobs.engine.board import Claim, board
from resight.jobs.engine.step import Next, Outcome, Wait
from resight.jobs.pauses import with_pauses
from resight.jobs.queries import LapsedError, load_query
from resight.jobs.steps.queries import CloseBatch, ExtractQuery, Rank
from resight.ranking.results.alignment import settled
from resight.ranking.results.collection import SearchedCollection
from resight.ranking.results.findings import merged
from resight.ranking.results.tiles import QueryPicture, query_pictures
from resight.ranking.similar.words import leaders_to_embed
from resight.store.scratch import scratch

# Pictures of one file that are verified for one picture of the query. Each costs a few milliseconds.
PLACES = 500
PLACES_OF_A_PART = 16  # where the query has many pictures, and each of them finds its own
CARRIED_FILES = 200  # kept between rounds even for a short page, so that a late leader has all its places
CANCELLED = Problem(code="cancelled", message="The batch was cancelled before this query was searched.")


def rank(step: Rank, claim: Claim) -> Next:
    """Ranks this round's pictures, and then asks for more of them or ends the search."""
    try:
        return _rank(step, claim)
    except LapsedError:
        return ExtractQuery(**dict(step) | {"reading": step.reading.rewound(), "eager": True})


def _rank(step: Rank, claim: Claim) -> Next:
    search, reading = step.search, step.reading
    is_one_picture = step.round == 0 and len(reading.pictures) <= 1 and reading.cursor is None
    # A lone ranking is final, so the hits before the page need not even be looked up.
    skipped = search.offset if is_one_picture and len(step.targets) == 1 else 0
    places = PLACES if is_one_picture else PLACES_OF_A_PART

    pending = sum(board().backlog(target.uid).pending for target in step.targets)
    collections = [SearchedCollection(target, search) for target in step.targets]
    if embed := leaders_to_embed(step, claim, [collection.gallery for collection in collections]):
        return embed
    described = {key: load_query(key) for key in set(step.extracted)}  # shared, as a ticket is good once
    findings, turn = list(step.findings), step.rankings
    for collection, key in zip(collections, step.extracted, strict=True):
        pictures = query_pictures(reading.pictures if step.query else [None], described[key])
        for picture in with_pauses(pictures):
            findings += collection.find(
                picture._replace(further=_is_thorough(picture, step)), turn, skipped, places
            )
            turn += 1
    if not all(collection.is_current for collection in collections):
        return Wait(0)  # Redis restarted during the search, which may have read incomplete lists.

    notes = [step.note] if step.rankings else []
    notes += [note for collection in collections for note in collection.notes]
    wanted, note = search.offset + search.limit, notes[0] if notes and all(notes) else None
    if reading.cursor:
        carried = merged(findings, max(wanted, CARRIED_FILES))
        return ExtractQuery(
            **dict(step) | {"round": step.round + 1, "findings": carried, "rankings": turn, "note": note}
        )
    page = merged(findings, wanted)[search.offset - skipped :]
    page.sort(key=lambda finding: (finding.is_variant, -finding.hit.score))
    answer = KeptAnswer(
        hits=[settled(finding.hit).model_copy(update={"group": None}) for finding in page],
        upload_ids=[finding.upload_id for finding in page],
        group_by=search.group_by,
        searched=sum(collection.files for collection in collections),
        pending=pending,
        note=" ".join(filter(None, (reading.damage, note))) or None,
    )
    return Outcome(result=answer.model_dump(mode="json", exclude_defaults=True))


def close_batch(step: CloseBatch, claim: Claim) -> Next:
    outcomes = board().outcomes(claim.job_id)
    searches, answers = iter(outcomes), []
    for query, refusal in step.queries:
        outcome = Outcome(state="failed", error=refusal) if refusal else next(searches)
        if outcome.result:
            answers.append(KeptAnswer.model_validate(outcome.result | {"query": query}))
        else:
            error = outcome.error or CANCELLED
            answers.append(KeptAnswer(query=query, hits=[], searched=0, pending=0, error=error))
    cancelled = any(outcome.state == "cancelled" for outcome in outcomes)
    if cancelled:  # No worker has seen the queries that were still queued.
        scratch().delete_job(claim.job_id)
    return Outcome(
        state="cancelled" if cancelled else "succeeded",
        result=KeptBatch(answers=answers).model_dump(mode="json", exclude_defaults=True),
    )


def _is_thorough(picture: QueryPicture, step: Rank) -> bool:
    """Further views cost several times the first. A tile has its page, and a later frame the first ones."""
    return picture.where is None or not (picture.where.tile or (step.round and picture.where.place.time))
