"""Runs one search or many, and prints the answers or writes a report."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from resight.cli.output.hints import explain_filter, suggest_fields
from resight.cli.output.hits import show_hits, warn_of_pending
from resight.cli.output.terminal import await_job, bar, print_json, remark, say
from resight.cli.searching.checkpoint import Checkpoint
from resight.cli.searching.queries import Queries
from resight.cli.searching.reports import TABLES, Shown, write_answers
from resight.client import Client
from resight.client.batches import Answers
from resight.client.paths import path_id
from resight.client.searches import RankingOptions
from resight.contract.errors import ResightError
from resight.contract.results import Answer, BatchResult, SearchResult

QUIET_SECONDS = 1  # A search that ends sooner shows no progress.
FAULTS_OF_A_FILE = ("unreadable_image", "too_large")


@dataclass
class Searches:
    client: Client
    collection: str
    options: RankingOptions
    checkpoint: Checkpoint | None  # of the report, if there is one
    as_json: bool

    done: int = 0
    found: int = 0
    failed: int = 0
    pending: int = 0
    can_retry: bool = False  # A query has failed through no fault of its own.
    has_hinted: bool = False
    printed: list[Answer] = field(default_factory=list)

    def one(self, query: Shown) -> None:
        name = (
            path_id(query.resolve())
            if isinstance(query, Path)
            else query[1]
            if query
            else self.options["text"]
        )
        try:
            result = self._search(query)
        except ResightError as error:
            if not (
                self.checkpoint
                and self.checkpoint.report.suffix.lower() in TABLES
                and error.code in FAULTS_OF_A_FILE
            ):
                raise
            remark(error.message)
            self.failed = 1
            answer = Answer(query=str(name), hits=[], searched=0, pending=0, error=error.problem)
        else:
            self._show(result)
            self._hint(result)
            warn_of_pending(result.pending)
            answer = Answer(query=str(name), **dict(result))
        if self.checkpoint:
            self.checkpoint.start({})
            write_answers(self.checkpoint.report, [answer], self.client, lambda _: query)
            self.checkpoint.finish()

    def many(self, queries: Queries) -> None:
        self.client.collection(self.collection).info()  # A misspelt name is refused before any work.
        if not queries.stamps:
            raise ResightError("not_found", "Found no pictures to search by.")
        if self.checkpoint:
            self._report(queries, self.checkpoint)
        else:
            for answer in self._counted(self._answers(queries, list(queries.stamps))):
                if not self.as_json:
                    say(f"{answer.query}:")
                    if answer.error:
                        say(f"Failed. {answer.error.message}")
                    else:
                        self._show(answer)
                    say()
        if self.as_json:
            print_json(BatchResult(answers=self.printed))
        searched = f"{self.done:,} {'query' if self.done == 1 else 'queries'}"
        missed = self.done - self.found - self.failed
        remark(f"{searched}: {self.found:,} with hits, {missed:,} with none, {self.failed:,} failed.")
        warn_of_pending(self.pending)

    def _search(self, query: Shown) -> SearchResult:
        source, image_id = query if isinstance(query, tuple) else (None, None)
        submitted = self.client.collection(self.collection).submit_search(
            query if isinstance(query, Path) else None,
            image_id=image_id,
            source=source,
            wait=QUIET_SECONDS,
            **self.options,
        )
        try:
            await_job(submitted, "Searching")
        except KeyboardInterrupt:
            submitted.cancel()
            raise
        return submitted.result()

    def _show(self, result: SearchResult) -> None:
        if self.as_json:
            print_json(result)
        else:
            show_hits(result, collections=bool(self.options.get("also")))

    def _hint(self, result: SearchResult) -> None:
        """Once, if the filter or the group's field looks misspelt."""
        if self.has_hinted or (isinstance(result, Answer) and result.error):
            return
        collection, group_by = self.client.collection(self.collection), self.options.get("group_by")
        if self.options.get("filter") and not result.searched:
            self.has_hinted = True
            explain_filter(collection)
        elif group_by and result.hits:
            self.has_hinted = True
            if all(hit.group is None for hit in result.hits) and not collection.values(group_by, limit=1):
                suggest_fields(collection, f"No picture of {collection.name} has {group_by!r} to group by.")

    def _report(self, queries: Queries, checkpoint: Checkpoint) -> None:
        """The report is written anew: first the answers that an earlier run left, then the others."""
        stamps = queries.stamps
        if kept := checkpoint.start(stamps):
            remark(f"Going on after {len(kept):,} of {len(stamps):,} queries.")
        fresh = self._answers(queries, [name for name in stamps if name not in kept])
        with closing(fresh):
            try:
                answers = self._counted(chain(checkpoint.answers(), checkpoint.noting(fresh, stamps)))
                write_answers(checkpoint.report, answers, self.client, queries.picture)
            except KeyboardInterrupt, ResightError:
                if self.done:
                    remark(f"Stopped after {self.done:,} of {len(stamps):,}. Run the same command to go on.")
                else:  # An empty report would only be in the way of a corrected command.
                    checkpoint.report.unlink()
                raise
        if self.can_retry:
            remark("Run the same command to try the failed queries again.")
        else:
            checkpoint.finish()

    def _answers(self, queries: Queries, names: list[str]) -> Answers:
        answers = queries.search(self.client.collection(self.collection), names, self.options)
        with closing(answers), bar("Searching", len(names)) as update:
            for done, answer in enumerate(answers, 1):
                update(done)
                yield answer

    def _counted(self, answers: Iterable[Answer]) -> Iterator[Answer]:
        for answer in answers:
            self._hint(answer)
            self.done += 1
            self.found += bool(answer.hits)
            self.pending = max(self.pending, answer.pending)
            if answer.error:
                self.failed += 1
                self.can_retry |= answer.error.may_pass
            if self.as_json:
                self.printed.append(answer)
            yield answer
