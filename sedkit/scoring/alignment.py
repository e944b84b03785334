"""What became of each reference event and each detection, under the matching that the event score uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sedkit.scoring.counts import json_rate, ratio
from sedkit.scoring.detection import EventsByClip, check_clips, event_tables
from sedkit.scoring.event_table import EventTable
from sedkit.scoring.events import (
    COLLAR,
    OFFSET_FRACTION,
    lanes,
    matched_events,
    substituted_events,
    times_agree,
)
from sedkit.scoring.matching import Indices


class Kind(IntEnum):
    """docs/reports.md defines each. Only a reference can be a miss, and only a detection a false alarm."""

    CORRECT = 0
    CONFUSION = 1
    ONSET = 2
    OFFSET = 3
    BOTH_ENDS = 4
    SPLIT = 5
    MERGE = 6
    MISS = 7
    FALSE_ALARM = 8

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


REFERENCE_KINDS = tuple(kind for kind in Kind if kind != Kind.FALSE_ALARM)
DETECTION_KINDS = tuple(kind for kind in Kind if kind != Kind.MISS)


@dataclass(frozen=True, slots=True)
class Side:
    """The references or the detections, by clip. `partner` is a row of the other side, or -1."""

    events: EventTable
    kind: Indices
    partner: Indices

    def tally(self, group: Indices, groups: int) -> Indices:
        """(groups, kinds), from each event's group."""
        return np.bincount(group * len(Kind) + self.kind, minlength=groups * len(Kind)).reshape(-1, len(Kind))

    def rows_of(self, clip: int) -> slice:
        return slice(*np.searchsorted(self.events.clip, [clip, clip + 1]))


@dataclass(frozen=True, slots=True)
class Tally:
    """Events of each kind, as (names, kinds), with the hours of audio behind each name, or NaN."""

    names: tuple[str, ...]
    ref: Indices
    hyp: Indices
    hours: NDArray[np.float64]

    @property
    def errors(self) -> Indices:
        """The event score's: references and detections that are not correct, a confusion counting once."""
        return self.ref[:, Kind.CONFUSION :].sum(axis=1) + self.hyp[:, Kind.ONSET :].sum(axis=1)

    @property
    def false_alarms(self) -> Indices:
        """With the confusions, each of which is a false alarm of the class that it names."""
        return self.hyp[:, Kind.FALSE_ALARM] + self.hyp[:, Kind.CONFUSION]

    @property
    def false_alarms_per_hour(self) -> NDArray[np.float64]:
        return ratio(self.false_alarms, self.hours)

    @property
    def wrong_per_hour(self) -> NDArray[np.float64]:
        return ratio(self.hyp[:, Kind.CONFUSION :].sum(axis=1), self.hours)

    def to_json(self) -> dict[str, Any]:
        rates = zip(self.names, self.false_alarms_per_hour, self.wrong_per_hour, strict=True)
        return {
            name: {
                "reference": {kind.name.lower(): int(self.ref[row, kind]) for kind in REFERENCE_KINDS},
                "hypothesis": {kind.name.lower(): int(self.hyp[row, kind]) for kind in DETECTION_KINDS},
                "false_alarms_per_hour": json_rate(false_alarms),
                "wrong_per_hour": json_rate(wrong),
            }
            for row, (name, false_alarms, wrong) in enumerate(rates)
        }


@dataclass(frozen=True, slots=True)
class EventAlignment:
    """`durations` holds each clip's seconds, or NaN, and `sites` each clip's speaker or site, if known."""

    clips: tuple[str, ...]
    classes: tuple[str, ...]
    ref: Side
    hyp: Side
    durations: NDArray[np.float64]
    sites: tuple[str, ...] = ()

    def total(self) -> Tally:
        return self._by_clip_group(("Sum",), np.zeros(len(self.clips), np.int64))

    def by_class(self) -> Tally:
        ref, hyp = (side.tally(side.events.label, len(self.classes)) for side in (self.ref, self.hyp))
        return Tally(self.classes, ref, hyp, np.full(len(self.classes), self.durations.sum() / 3600))

    def by_clip(self) -> Tally:
        return self._by_clip_group(self.clips, np.arange(len(self.clips)))

    def by_site(self) -> Tally:
        number = {site: index for index, site in enumerate(sorted(set(self.sites)))}
        return self._by_clip_group(tuple(number), np.array([number[site] for site in self.sites]))

    def _by_clip_group(self, names: tuple[str, ...], group: Indices) -> Tally:
        ref, hyp = (side.tally(group[side.events.clip], len(names)) for side in (self.ref, self.hyp))
        return Tally(names, ref, hyp, np.bincount(group, self.durations, len(names)) / 3600)

    def confusions(self) -> list[tuple[str, str, int]]:
        """The reference's class, the detection's and how often, the most frequent first."""
        rows = np.flatnonzero(self.ref.kind == Kind.CONFUSION)
        labels = self.ref.events.label[rows], self.hyp.events.label[self.ref.partner[rows]]
        pairs = Counter(sorted(zip(labels[0].tolist(), labels[1].tolist(), strict=True)))
        return [(self.classes[was], self.classes[said], count) for (was, said), count in pairs.most_common()]

    def to_json(self) -> dict[str, Any]:
        pairs = [dict(zip(("reference", "hypothesis", "count"), it, strict=True)) for it in self.confusions()]
        sites = {"sites": self.by_site().to_json()} if self.sites else {}
        return (
            self.total().to_json()["Sum"]
            | {"classes": self.by_class().to_json(), "confusions": pairs}
            | sites
        )


def align_events(
    reference: EventsByClip,
    hypothesis: EventsByClip,
    durations: Mapping[str, float] | None = None,
    collar: float = COLLAR,
    offset_fraction: float = OFFSET_FRACTION,
    sites: Mapping[str, str] | None = None,
) -> EventAlignment:
    """Give every event one kind. The correct and the confused are the score's hits and substitutions."""
    check_clips(reference, hypothesis, durations)
    classes, *tables = event_tables(reference, hypothesis)
    ref, hyp = (
        Side(table, np.full(len(table), unexplained), np.full(len(table), -1))
        for table, unexplained in zip(tables, (Kind.MISS, Kind.FALSE_ALARM), strict=True)
    )
    matched = matched_events(ref.events, hyp.events, collar, offset_fraction)
    _pair(ref, hyp, matched, Kind.CORRECT)
    _pair(
        ref, hyp, substituted_events(ref.events, hyp.events, matched, collar, offset_fraction), Kind.CONFUSION
    )
    _explain_by_overlap(ref, hyp, collar, offset_fraction)
    _explain_by_cover(ref, hyp, Kind.MERGE)
    _explain_by_cover(hyp, ref, Kind.SPLIT)
    seconds = np.array([np.nan if durations is None else durations[name] for name in reference], np.float64)
    places = tuple(sites[name] for name in reference) if sites else ()
    return EventAlignment(tuple(reference), classes, ref, hyp, seconds, places)


def _pair(ref: Side, hyp: Side, rows: tuple[Indices, Indices], kind: Kind | Indices) -> None:
    ref.kind[rows[0]] = hyp.kind[rows[1]] = kind
    ref.partner[rows[0]], hyp.partner[rows[1]] = rows[1], rows[0]


def _explain_by_overlap(ref: Side, hyp: Side, collar: float, offset_fraction: float) -> None:
    """Among the events still unpaired: one over several, or one over one with the wrong ends."""
    ref_rows, hyp_rows = np.flatnonzero(ref.partner < 0), np.flatnonzero(hyp.partner < 0)
    missed, wrong = ref.events[ref_rows], hyp.events[hyp_rows]
    (pieces, piece), (wholes, _) = _overlaps(missed, wrong), _overlaps(wrong, missed)
    ref.kind[ref_rows[pieces > 0]] = np.where(pieces[pieces > 0] > 1, Kind.SPLIT, Kind.MERGE)
    hyp.kind[hyp_rows[wholes > 0]] = np.where(wholes[wholes > 0] > 1, Kind.MERGE, Kind.SPLIT)
    alone = np.flatnonzero(pieces == 1)
    alone = alone[wholes[piece[alone]] == 1]
    onsets, offsets = times_agree(missed[alone], wrong[piece[alone]], collar, offset_fraction)
    kinds = np.select([offsets, onsets], [Kind.ONSET, Kind.OFFSET], Kind.BOTH_ENDS)
    _pair(ref, hyp, (ref_rows[alone], hyp_rows[piece[alone]]), kinds)


def _explain_by_cover(own: Side, other: Side, kind: Kind) -> None:
    """An event whose middle lies in a correct one of the other side lost that one to a rival."""
    rows = np.flatnonzero(own.kind >= Kind.MISS)
    left = own.events[rows]
    middle = (left.onset + left.offset) / 2
    covers, _ = _overlaps(
        replace(left, onset=middle, offset=middle), other.events[other.kind == Kind.CORRECT]
    )
    own.kind[rows[covers > 0]] = kind


def _overlaps(own: EventTable, other: EventTable) -> tuple[Indices, Indices]:
    """For each event, how many others of its clip and class overlap it, and which, if just one does.

    Counting, where listing the pairs could take quadratic time.
    """
    if not len(other):
        return np.zeros(len(own), np.int64), np.zeros(len(own), np.int64)
    (start, end), (starts, ends) = map(_spans, (own, other), lanes(own, other))
    by_start, by_end = np.argsort(starts, kind="stable"), np.argsort(ends, kind="stable")
    begun = np.searchsorted(starts[by_start], end, side="left")
    over = np.searchsorted(ends[by_end], start, side="right")
    # All that are over have begun, so the two sums of row numbers differ by the rows that overlap.
    begun_rows, over_rows = (np.append(0, np.cumsum(rows)) for rows in (by_start, by_end))
    return begun - over, begun_rows[begun] - over_rows[over]


def _spans(table: EventTable, lane: Indices) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
    """Complex numbers sort by lane, then by time, with no rounding. An instant gets the least length."""
    return lane + 1j * table.onset, lane + 1j * np.maximum(table.offset, np.nextafter(table.onset, np.inf))
