"""Searching a suite in process: to gather pairs for training, or to score models on it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks.verdict.examples import Example, Examples
from benchmarks.verdict.fit import Sample
from benchmarks.verdict.gallery import MemoryGallery, described
from benchmarks.verdict.pairs import Examined, labelled
from benchmarks.verdict.scores import Hits
from resight.contract.collections import CollectionSettings
from resight.ranking.match.matcher import Matcher
from resight.ranking.match.pairs import Judge
from resight.threads import serially
from resight.vision.verify.evidence import Evidence, examine, glance, with_marks
from resight.vision.verify.geometry import inverse
from resight.vision.verify.overlap import Overlap
from resight.vision.verify.subject import Subject
from resight.vision.verify.verdict import Verdict, VerdictModel

SWAPPED = 3  # Every third query's pairs are also examined the other way round: users store edits too.


class Searcher:
    def __init__(self, suite: Examples, cache: Path, settings: CollectionSettings) -> None:
        self._suite, self._cache = suite, cache
        pictures = [described(path, cache, query=False) for path in suite.gallery]
        self._paths = {id(picture): path for picture, path in zip(pictures, suite.gallery, strict=True)}
        self.gallery = MemoryGallery(pictures, settings)

    def samples(self) -> Iterator[Sample]:
        for n, query in enumerate(self._suite.queries):
            yield from labelled(self._suite.name, query, self.examined(query, swaps=n % SWAPPED == 0))

    def examined(self, query: Example, *, swaps: bool) -> list[Examined]:
        oracle = Oracle(query, self._paths, swaps)
        with serially():  # An oracle judges one pair at a time.
            self._search(query, oracle)
        return oracle.examined

    def answers(self, models: Sequence[VerdictModel]) -> list[tuple[Example, Hits]]:
        """Each query is judged by the model of its fold."""
        return [(query, self._search(query, models[query.fold])) for query in self._suite.queries]

    def _search(self, query: Example, judge: Judge) -> Hits:
        descriptors = described(query.image, self._cache, query=True)
        if self.gallery.settings.model == "none":
            del descriptors["embedding"]
        found = Matcher(Subject(descriptors), self.gallery, judge).hits()
        hits = [(self._suite.gallery[slot], pair.verdict) for slot, pair in found]
        return sorted(hits, key=lambda hit: hit[1].rank, reverse=True)


class Oracle:
    """A judge that knows the answers. It accepts only clear cases, so that the search looks on."""

    def __init__(self, query: Example, paths: dict[int, Path], swaps: bool) -> None:
        self._query, self._paths, self._swaps = query, paths, swaps
        self.examined: list[Examined] = []

    def at_a_glance(self, evidence: Evidence) -> None:
        self._glanced = evidence.measures

    def may_be_related(self, examined: Evidence) -> bool:
        return True

    def __call__(self, evidence: Evidence, context: Callable[[], dict[str, float]]) -> Verdict:
        stored, measures = self._paths[id(evidence.overlap.theirs.descriptors)], evidence.measures | context()
        self.examined.append(Examined(stored, self._glanced, measures))
        if self._swaps and (glanced := _swapped(evidence.overlap)):
            other_way = with_marks(examine(glanced)).measures | context()
            self.examined.append(Examined(stored, glanced.measures, other_way))
        answer, support = self._query.answers.get(stored), measures["support"]
        if answer in ("copy", "view") and (support > 6 or measures["agreement"] > 0.5):
            return Verdict(0.9, answer)
        doubt = min(0.45, support / 20 + measures["agreement"] / 4)
        is_variant = answer == "variant" and support > 12
        return Verdict(0.55, "variant", doubt) if is_variant else Verdict(doubt, None, 20 * doubt - 6)


def _swapped(overlap: Overlap) -> Evidence | None:
    alignment = overlap.alignment
    back = alignment._replace(matrix=inverse(alignment.matrix), ours=alignment.theirs, theirs=alignment.ours)
    other_way = Overlap.of(overlap.theirs, overlap.ours, back)
    return other_way and glance(other_way)
