"""What an import did."""

from pydantic import BaseModel

from resight.cli.importing.plan import Send
from resight.cli.output.terminal import print_json, remark, say, tally
from resight.contract.writes import Refusal


class Summary(BaseModel):
    collection: str
    dry_run: bool
    added: int = 0
    replaced: int = 0
    moved: int = 0
    updated: int = 0  # In their metadata alone.
    unchanged: int = 0
    removed: int = 0
    gone: int = 0  # From the folders, yet kept.
    skipped: dict[str, int]
    failed: list[Refusal] = []
    partial: list[Refusal] = []  # Added, but damaged halfway.

    def count(self, send: Send) -> None:
        if send.moved_from:
            self.moved += 1
        elif send.replaces:
            self.replaced += 1
        else:
            self.added += 1

    def fail(self, refusals: list[Refusal]) -> None:
        self.failed += refusals
        for refusal in refusals:
            remark(f"Failed: {refusal.id}: {refusal.message}")

    def note_partial(self, refusals: list[Refusal]) -> None:
        self.partial += refusals
        for refusal in refusals:
            remark(f"Added in part: {refusal.id}: {refusal.message}")

    @property
    def is_news(self) -> bool:
        return any((self.added, self.replaced, self.moved, self.updated, self.removed, self.failed))

    def show(self, json: bool) -> None:
        if json:
            print_json(self)
            return
        counts = {
            "replaced": self.replaced,
            "moved": self.moved,
            "with new metadata": self.updated,
            "unchanged": self.unchanged,
            "removed": self.removed,
            "read in part": len(self.partial),
            "failed": len(self.failed),
        }
        parts = [
            f"{self.added:,} added",
            *(f"{number:,} {what}" for what, number in counts.items() if number),
        ]
        say(f"{'Dry run for' if self.dry_run else 'Collection'} {self.collection}: {', '.join(parts)}.")
        if self.skipped:
            say(f"Skipped: {tally(self.skipped)}.")
        if self.gone:
            say(f"Gone from the folders, and still in the collection: {self.gone:,}. --sync drops them.")
