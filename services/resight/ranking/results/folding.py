"""Folds a ranker's stream of pictures into the best few files."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from resight.ranking.interface import Ranked
from resight.vision.arrays import Bools, Ints

PATIENCE = 16  # verified pictures that may go unused before a ranking starts again, which costs as much

SlotRanker = Callable[[Bools], Iterable[Ranked]]  # ranks the slots that are allowed


class Layout(Protocol):
    """Which slots make up each file. A file is named by its first slot."""

    @property
    def files(self) -> Ints: ...

    def slots_of(self, file: int) -> Ints: ...


@dataclass
class Folded:
    """One file, with its pictures in the order of their ranking."""

    file: int
    ceiling: float  # the least score so far in its tier. Unlike a ranker's scores, it never rises.
    pictures: list[Ranked] = field(default_factory=list)

    @property
    def is_variant(self) -> bool:
        return is_variant(self.pictures[0])

    def takes(self, ranked: Ranked, file: int, places: int) -> bool:
        """A variant is no place of a file that holds a copy or a view."""
        return file == self.file and is_variant(ranked) == self.is_variant and len(self.pictures) < places


def is_variant(ranked: Ranked) -> bool:
    return ranked.match is not None and ranked.match.kind == "variant"


def at_least(hits: Iterable[Ranked], score: float) -> Iterator[Ranked]:
    """Copies and views are only roughly in order, and variants follow them, so a low one ends nothing."""
    for hit in hits:
        if hit.score >= score:
            yield hit
        elif hit.match is None or is_variant(hit):
            return


def fold(
    rank: SlotRanker, allowed: Bools, layout: Layout, groups: Ints, wanted: int, places: int
) -> list[Folded]:
    """The best file of each of the first `wanted` groups, with up to `places` verified pictures.

    `groups` (slots,) numbers each slot's group. Verifying a picture is costly, so the ranking starts again
    on fewer slots once it yields what cannot be used.
    """
    found: dict[int, Folded] = {}
    files, ceilings = layout.files, {False: 1.0, True: 1.0}
    while allowed.any():
        seen, unused = [], []
        for ranked in rank(allowed):
            seen.append(ranked.slot)
            group, variant = int(groups[ranked.slot]), is_variant(ranked)
            best = found.get(group)
            if best is None or variant < best.is_variant:
                ceilings[variant] = min(ceilings[variant], ranked.score)
                found[group] = Folded(int(files[ranked.slot]), ceilings[variant], [ranked])
                if best is None and len(found) == wanted:
                    break
            elif ranked.match:
                if best.takes(ranked, files[ranked.slot], places):
                    best.pictures.append(ranked)
                    continue
                unused.append(ranked.slot)
                if len(unused) == PATIENCE:
                    break
        else:
            break
        # From now on, a group that has been found is searched only for more places in its best file.
        unfinished = np.zeros_like(allowed) if len(found) == wanted else ~np.isin(groups, list(found))
        for folded in found.values():
            if folded.pictures[0].match and folded.file not in files[unused]:
                unfinished[layout.slots_of(folded.file)] = True
        allowed = allowed & unfinished
        allowed[seen] = False
    return list(found.values())
