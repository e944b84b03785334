"""Splitting recordings or sites so that every class is shared in the same proportions."""

from collections.abc import Mapping, Sequence

import numpy as np

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError
from sedkit.io.data_dir import classes_of

MOST_PASSES = 20


def balanced_split(clips: Sequence[Clip], shares: Mapping[str, float]) -> dict[str, list[Clip]]:
    places = balanced_places([[clip] for clip in clips], shares)
    return {name: [clip for clip, at in zip(clips, places, strict=True) if at == name] for name in shares}


def balanced_places(groups: Sequence[Sequence[Clip]], shares: Mapping[str, float]) -> list[str]:
    """Each group's set: where it lowers the imbalance most, until no move helps (Wang 2017, 3.1).

    A class is measured by its duration, and in a clip with no times it counts as one second.
    """
    if len(groups) < len(shares):
        raise InputError(f"{len(groups)} recordings cannot be split into {len(shares)} sets")
    classes = classes_of(clip for group in groups for clip in group)
    column = {label: index for index, label in enumerate(classes, 1)}
    amounts = np.zeros((len(groups), len(column) + 1))
    for row, group in zip(amounts, groups, strict=True):
        row[0] = len(group)  # the number of clips is balanced too
        for labels in (clip.labels for clip in group):
            for event in labels.events or ():
                row[column[event.label]] += event.offset - event.onset
            if labels.events is None:
                row[[column[tag] for tag in labels.tags or ()]] += 1
    amounts /= np.maximum(amounts.sum(axis=0), 1e-9)
    wanted = np.array(list(shares.values())) / sum(shares.values())
    excess = -np.outer(wanted, amounts.sum(axis=0))  # of each set, in each class
    places = np.full(len(groups), -1)
    hardest_first = np.argsort(-amounts.max(axis=1), kind="stable").tolist()
    for _ in range(MOST_PASSES):
        before = places.copy()
        for index in hardest_first:
            if places[index] >= 0:
                excess[places[index]] -= amounts[index]
            places[index] = np.argmin((2 * excess + amounts[index]) @ amounts[index] / wanted)
            excess[places[index]] += amounts[index]
        if (places == before).all():
            break
    for empty in set(range(len(shares))) - set(places.tolist()):
        places[np.flatnonzero(places == np.bincount(places).argmax())[-1]] = empty
    names = list(shares)
    return [names[place] for place in places.tolist()]
