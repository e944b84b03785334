"""Splitting recordings so that every class's duration is shared in the same proportions."""

from collections.abc import Mapping, Sequence

import numpy as np

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError
from sedkit.io.data_dir import classes_of

MOST_PASSES = 20


def balanced_split(clips: Sequence[Clip], shares: Mapping[str, float]) -> dict[str, list[Clip]]:
    """Each clip goes to the set where it lowers the imbalance most, until no move helps (Wang 2017, 3.1)."""
    if len(clips) < len(shares):
        raise InputError(f"{len(clips)} recordings cannot be split into {len(shares)} sets")
    column = {label: index for index, label in enumerate(classes_of(clips), 1)}
    amounts = np.zeros((len(clips), len(column) + 1))
    amounts[:, 0] = 1  # the number of clips is balanced too
    for row, clip in zip(amounts, clips, strict=True):
        for event in clip.labels.events or ():
            row[column[event.label]] += event.offset - event.onset
    amounts /= np.maximum(amounts.sum(axis=0), 1e-9)
    wanted = np.array(list(shares.values())) / sum(shares.values())
    excess = -np.outer(wanted, amounts.sum(axis=0))  # of each set, in each class
    places = np.full(len(clips), -1)
    for _ in range(MOST_PASSES):
        before = places.copy()
        for index in np.argsort(
            -amounts.max(axis=1), kind="stable"
        ).tolist():  # the hardest to place go first
            if places[index] >= 0:
                excess[places[index]] -= amounts[index]
            places[index] = np.argmin((2 * excess + amounts[index]) @ amounts[index] / wanted)
            excess[places[index]] += amounts[index]
        if (places == before).all():
            break
    for empty in set(range(len(shares))) - set(places.tolist()):
        places[np.flatnonzero(places == np.bincount(places).argmax())[-1]] = empty
    return {
        name: [clips[index] for index in np.flatnonzero(places == n).tolist()]
        for n, name in enumerate(shares)
    }
