"""Groups vectors that lie close together, in meaning and in time."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from usearch.index import Index

Places = NDArray[np.intp]
Vectors = NDArray[np.floating]

NO_NEIGHBOUR = -1
_QUERIES_AT_ONCE = 8192


@dataclass(frozen=True)
class Points:
    """`vectors` have length 1. `times` and `span` are in seconds, and `times` ascend."""

    vectors: Vectors
    times: NDArray[np.float64]
    span: float

    def neighbours(
        self, of: Places, among: Places, count: int, least: float
    ) -> tuple[Places, Vectors]:
        """[len(of), count] each: the most similar points within the span, and their cosines.

        Both arguments ascend. Each span has an index of its own, so memory does not grow with them.
        """
        found = np.full((len(of), count), NO_NEIGHBOUR)
        cosines = np.full((len(of), count), least, np.float32)
        period_of, period_among = self.times[of] // self.span, self.times[among] // self.span
        for period in np.unique(period_among):
            first, last = np.searchsorted(period_of, [period - 1, period + 2])
            if first == last:
                continue
            index = self._index(among[slice(*np.searchsorted(period_among, [period, period + 1]))])
            for start in range(first, last, _QUERIES_AT_ONCE):
                rows = slice(start, min(last, start + _QUERIES_AT_ONCE))
                more, their_cosines = self._search(index, of[rows], count + 1)
                both = np.hstack([cosines[rows], their_cosines])
                best = np.argsort(-both, axis=1, kind="stable")[:, :count]
                found[rows] = np.take_along_axis(np.hstack([found[rows], more]), best, axis=1)
                cosines[rows] = np.take_along_axis(both, best, axis=1)
        return found, cosines

    def groups(self, places: Places, neighbours: int, cut: float) -> list[Places]:
        """Average linkage over each point's neighbours, the closest pairs first.

        Two groups join if their pairs' mean cosine reaches `cut`, and together they last no longer
        than the span. Points that join no other are left out.
        """
        found, cosines = self.neighbours(places, places, neighbours, cut)
        rows, columns = np.nonzero(found != NO_NEIGHBOUR)
        order = np.argsort(-cosines[rows, columns], kind="stable")
        parent: dict[int, int] = {}
        joined: dict[int, _Group] = {}

        def root_of(place: int) -> int:
            while place in parent:
                parent[place] = parent.get(parent[place], parent[place])  # halves the path
                place = parent[place]
            return place

        def group_of(root: int) -> _Group:
            time = self.times[root]
            return joined.get(root) or _Group(self.vectors[root].astype(np.float32), 1, time, time)

        for pair in zip(places[rows[order]], found[rows, columns][order], strict=True):
            one, other = root_of(int(pair[0])), root_of(int(pair[1]))
            if one != other and (both := group_of(one).joined(group_of(other), cut, self.span)):
                joined.pop(other, None)
                parent[other], joined[one] = one, both
        members = defaultdict(list)
        for place in places.tolist():
            members[root_of(place)].append(place)
        return [np.array(own) for own in members.values() if len(own) > 1]

    def _index(self, places: Places) -> Index:
        width = self.vectors.shape[1]
        index = Index(ndim=width, metric="ip", dtype="i8", expansion_add=48, expansion_search=32)
        for start in range(0, len(places), _QUERIES_AT_ONCE):
            own = places[start : start + _QUERIES_AT_ONCE]
            # On one thread, the same points always make the same index.
            index.add(own, self._quantised(own), threads=1)
        return index

    def _search(self, index: Index, places: Places, count: int) -> tuple[Places, Vectors]:
        # The library answers one query in another shape, so the last is asked twice.
        matches = index.search(self._quantised(np.append(places, places[-1])), count)
        is_found = np.arange(count) < matches.counts[:-1, None]  # type: ignore[union-attr]
        found = np.where(is_found, matches.keys[:-1], 0).astype(np.intp)
        is_near = np.abs(self.times[found] - self.times[places, None]) <= self.span
        is_wanted = is_found & is_near & (found != places[:, None])
        return found, (1 - np.where(is_wanted, matches.distances[:-1], np.inf)) / self._scale**2

    def _quantised(self, places: Places) -> NDArray[np.int8]:
        """Products of 8-bit integers take a third of the time of those of floats."""
        scaled = self.vectors[places].astype(np.float32) * self._scale
        levels: NDArray[np.int8] = np.rint(scaled).clip(-127, 127).astype(np.int8)
        return levels

    @property
    def _scale(self) -> float:
        """Leaves room for a component that is eight times the usual one."""
        return 16 * math.sqrt(self.vectors.shape[1])


@dataclass(frozen=True, slots=True)
class _Group:
    total: Vectors
    size: int
    first: float
    last: float

    def joined(self, other: "_Group", cut: float, span: float) -> "_Group | None":
        first, last = min(self.first, other.first), max(self.last, other.last)
        if last - first > span or self.total @ other.total < cut * self.size * other.size:
            return None
        return _Group(self.total + other.total, self.size + other.size, first, last)
