"""Event-based counts (Mesaros, Heittola and Virtanen, 2016), equal to sed_eval's."""

import numpy as np
from numpy.typing import NDArray

from sedkit.scoring.counts import Counts
from sedkit.scoring.event_table import EventTable
from sedkit.scoring.matching import Indices, largest_matching, ordered_pairs

# DCASE's tolerances. sed_eval's own default fraction is 0.5.
COLLAR = 0.2
OFFSET_FRACTION = 0.2


def matched_events(
    ref: EventTable, hyp: EventTable, collar: float = COLLAR, offset_fraction: float = OFFSET_FRACTION
) -> tuple[Indices, Indices]:
    """The rows of `ref` and of `hyp` that pair up: as many as can, each at most once.

    A pair shares its clip and class. Its onsets differ by at most `collar` seconds, and its offsets by
    at most that or `offset_fraction` of the reference's length, whichever is more.
    """
    return largest_matching(*_close_pairs(ref, hyp, *lanes(ref, hyp), collar, offset_fraction))


def substituted_events(
    ref: EventTable, hyp: EventTable, matched: tuple[Indices, Indices], collar: float, offset_fraction: float
) -> tuple[Indices, Indices]:
    """The pairs, among the rows that are not `matched`, whose times agree but whose classes do not."""
    ref_rows = np.delete(np.arange(len(ref)), matched[0])
    hyp_rows = np.delete(np.arange(len(hyp)), matched[1])
    missed, wrong = ref[ref_rows], hyp[hyp_rows]
    pairs = _first_come(*_close_pairs(missed, wrong, missed.clip, wrong.clip, collar, offset_fraction))
    return ref_rows[list(pairs)], hyp_rows[list(pairs.values())]


def lanes(ref: EventTable, hyp: EventTable) -> tuple[Indices, Indices]:
    """A number for each row, which rows share when they share clip and class."""
    classes = int(max(ref.label.max(initial=0), hyp.label.max(initial=0))) + 1
    return ref.clip.astype(np.int64) * classes + ref.label, hyp.clip.astype(np.int64) * classes + hyp.label


def times_agree(
    ref: EventTable, hyp: EventTable, collar: float, offset_fraction: float
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Row by row, whether the onsets agree, and whether the offsets do."""
    # Plain floats, as in sed_eval and so in published figures: 2.0 against 2.2 fails at 0.2.
    slack = np.maximum(collar, offset_fraction * (ref.offset - ref.onset))
    return np.abs(ref.onset - hyp.onset) <= collar, np.abs(ref.offset - hyp.offset) <= slack


def event_counts(
    ref: EventTable,
    hyp: EventTable,
    classes: int,
    collar: float = COLLAR,
    offset_fraction: float = OFFSET_FRACTION,
) -> Counts:
    matched = matched_events(ref, hyp, collar, offset_fraction)
    return Counts(
        np.bincount(ref.label, minlength=classes),
        np.bincount(hyp.label, minlength=classes),
        np.bincount(ref.label[matched[0]], minlength=classes),
        len(substituted_events(ref, hyp, matched, collar, offset_fraction)[0]),
    )


def _close_pairs(
    ref: EventTable,
    hyp: EventTable,
    ref_group: Indices,
    hyp_group: Indices,
    collar: float,
    offset_fraction: float,
) -> tuple[Indices, Indices]:
    """Every pair of rows in one group whose times agree."""
    if not len(ref) or not len(hyp):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    # With the groups laid end to end on one axis, a binary search finds each onset's neighbours.
    span = 2 * (max(np.abs(ref.onset).max(), np.abs(hyp.onset).max()) + collar) + 1.0
    ref_place, hyp_place = ref_group * float(span) + ref.onset, hyp_group * float(span) + hyp.onset
    reach = collar + 8 * np.spacing(ref_place.max() + span)  # rounding on that axis must lose no pair
    order = np.argsort(hyp_place, kind="stable")
    hyp_place = hyp_place[order]
    rising = np.argsort(ref_place, kind="stable")  # searches in this order stay in the processor's cache
    first, near = np.empty((2, len(ref)), np.int64)
    first[rising] = np.searchsorted(hyp_place, ref_place[rising] - reach, side="left")
    near[rising] = np.searchsorted(hyp_place, ref_place[rising] + reach, side="right") - first[rising]
    rows = np.repeat(np.arange(len(ref)), near)
    others = order[np.arange(len(rows)) + (first - np.cumsum(near) + near)[rows]]
    onsets, offsets = times_agree(ref[rows], hyp[others], collar, offset_fraction)
    agree = (ref_group[rows] == hyp_group[others]) & onsets & offsets
    return rows[agree], others[agree]


def _first_come(ref: Indices, hyp: Indices) -> dict[int, int]:
    """sed_eval pairs substitutions greedily: each reference takes the first hypothesis still free."""
    pairs: dict[int, int] = {}
    taken = set()
    for one_ref, one_hyp in ordered_pairs(ref, hyp):
        if one_ref not in pairs and one_hyp not in taken:
            pairs[one_ref] = one_hyp
            taken.add(one_hyp)
    return pairs
