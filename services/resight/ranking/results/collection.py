"""One collection under one search's filter: ranks a picture of the query, and names the files found."""

from collections.abc import Iterator
from functools import partial

from resight.contract.fields import values
from resight.contract.results import Hit, MatchHit
from resight.contract.searches import Search
from resight.jobs.recovery import current_mirror, ready_states
from resight.jobs.steps.queries import Finding, Target
from resight.ranking.gallery import StoredGallery
from resight.ranking.interface import Ranked
from resight.ranking.methods import RANKERS
from resight.ranking.results.alignment import gathered
from resight.ranking.results.folding import Folded, at_least, fold
from resight.ranking.results.places import is_frame, place_of, position, standing, with_match
from resight.ranking.results.tiles import QueryPicture, is_fragment, is_tile, on_whole_pages
from resight.vision.arrays import Bools

MOST_OVERRULED = 16  # tiles, after which the query is taken for one of many forms on a template


class SearchedCollection:
    def __init__(self, target: Target, search: Search) -> None:
        self._target, self._search = target, search
        self._mirror = current_mirror(target.name, target.uid, target.plan)
        self.notes: list[str | None] = []  # the ranker's, for each picture
        self._select()

    @property
    def is_current(self) -> bool:
        """False if Redis has restarted meanwhile."""
        now, before = ready_states(self._target.name, self._target.uid, self._target.plan), self._states
        return [state.life for state in now] == [state.life for state in before]

    def find(self, picture: QueryPicture, turn: int, skipped: int, places: int) -> list[Finding]:
        """The best files up to the end of the search's page, but for the first `skipped`."""
        if self._states is not self._mirror.states:  # Another search has brought the mirror up to date.
            self._select()
        search = self._search
        self.notes.append(None)
        wanted = min(search.offset + search.limit, self.files)
        rank = partial(self._judged, picture)
        files = fold(rank, self.gallery.allowed, self._mirror, self._groups, wanted, places)[skipped:]
        records = self._mirror.records([folded.file for folded in files])
        findings = []
        for number, (folded, record) in enumerate(zip(files, records, strict=True)):
            if record and (image := record.image):
                hit = Hit(
                    id=image.id,
                    collection=self._target.name,
                    score=round(max(float(ranked.score) for ranked in folded.pictures), 4),
                    group=next(iter(values(image, search.group_by)), None) if search.group_by else None,
                )
                hit = self._placed(hit, folded, picture, (image.width, image.height))
                order = folded.is_variant, -folded.ceiling, turn, number
                findings.append(Finding(hit=hit, upload_id=record.upload_id, order=order))
        return findings

    def _select(self) -> None:
        mirror, search, left_out = self._mirror, self._search, self._target.left_out
        allowed, self.files = mirror.select(search.filter), mirror.count(search.filter)
        own = None if left_out is None else mirror.index.slots([left_out])[0]
        if own and own < len(allowed) and allowed[own]:
            allowed, self.files = allowed.copy(), self.files - 1
            allowed[mirror.slots_of(own)] = False
        self.gallery, self._states = self._gallery(allowed), mirror.states
        self._groups = mirror.files if search.group_by is None else mirror.groups(search.group_by)

    def _placed(self, hit: Hit, folded: Folded, ours: QueryPicture, size: tuple[int, int]) -> Hit:
        """With its places, and its match at the best of them. `size` is the file's."""
        pairs = []
        for slot, score, match in folded.pictures:
            theirs = self._mirror.picture(slot)
            place = place_of(ours.where, theirs, score)
            if match:
                match = on_whole_pages(match, ours.where, theirs)
                stored = self.gallery.stored([slot])[0] if is_frame(place) else None
                place = with_match(place, match, ours.descriptors, stored)
            pairs.append((match, place, theirs.size if theirs else size))
        match, best, size = max(pairs, key=lambda pair: standing(pair[0], [pair[1]]))
        fields = dict(hit) | position(best) | {"places": gathered(place for _, place, _ in pairs)}
        return MatchHit(**fields, **dict(match), hit_size=size) if match else Hit(**fields)

    def _judged(self, picture: QueryPicture, allowed: Bools) -> Iterator[Ranked]:
        """The ranker's hits, without the tiles that their pages overrule."""
        seen, overruled = [], 0
        for hit in self._ranked(picture, allowed):
            seen.append(hit.slot)
            if hit.match and not is_tile(picture.where):
                picture.page.remember(hit.slot, hit.match)
            if not self._is_overruled(hit, picture):
                yield hit
            elif (overruled := overruled + 1) == MOST_OVERRULED:
                if not is_tile(picture.where):
                    pages = allowed & ~self._mirror.places["tile"]
                    pages[seen] = False
                    yield from self._ranked(picture, pages)
                return

    def _ranked(self, picture: QueryPicture, allowed: Bools) -> Iterator[Ranked]:
        ranking = RANKERS[str(self._search.method)](picture.query, self._gallery(allowed))
        self.notes[-1] = ranking.note
        return at_least(ranking.hits, self._search.min_score)

    def _is_overruled(self, hit: Ranked, picture: QueryPicture) -> bool:
        if not (hit.match and is_fragment(hit.match, picture.where, self._mirror.picture(hit.slot))):
            return False
        slots = self._mirror.slots_of(int(self._mirror.files[hit.slot]))
        page = int(slots[(slots <= hit.slot) & ~self._mirror.places["tile"][slots]][-1])
        return picture.page.is_variant_of(page, lambda: self.gallery.stored([page])[0], self.gallery.settings)

    def _gallery(self, allowed: Bools) -> StoredGallery:
        return StoredGallery(self._mirror, self._target.uid, self._target.plan.settings, allowed)
