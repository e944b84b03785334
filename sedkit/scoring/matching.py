"""The largest one-to-one matching among allowed pairs (Hopcroft and Karp, 1973).

Several matchings can be largest, and the choice decides which events are left to count as
substitutions. Ties go to the earlier pair, as they do in sed_eval.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


def largest_matching(ref: Indices, hyp: Indices) -> tuple[Indices, Indices]:
    """Choose among the allowed pairs `(ref[i], hyp[i])`, so that no index is used twice."""
    # Nearly every pair has no rival, and needs no search.
    contested = (np.bincount(ref)[ref] > 1) | (np.bincount(hyp)[hyp] > 1)
    if not contested.any():
        return ref, hyp
    choices = defaultdict(list)
    for one_ref, one_hyp in ordered_pairs(ref[contested], hyp[contested]):
        choices[one_hyp].append(one_ref)
    partner: dict[int, int] = {}
    for one_hyp, refs in choices.items():
        free = next((one_ref for one_ref in refs if one_ref not in partner), None)
        if free is not None:
            partner[free] = one_hyp
    while _grow(choices, partner):
        pass
    return np.append(ref[~contested], list(partner)), np.append(hyp[~contested], list(partner.values()))


def ordered_pairs(ref: Indices, hyp: Indices) -> Iterable[tuple[int, int]]:
    order = np.lexsort((hyp, ref))
    return zip(ref[order].tolist(), hyp[order].tolist(), strict=True)


def _grow(choices: dict[int, list[int]], partner: dict[int, int]) -> bool:
    """Enlarge `partner` (reference to hypothesis) along shortest alternating paths, if there are any."""
    held = {hyp: ref for ref, hyp in partner.items()}
    frontier = [hyp for hyp in choices if hyp not in held]
    suitors: dict[int, list[int]] = {}
    while frontier:
        reached = defaultdict(list)
        for hyp in frontier:
            for ref in choices[hyp]:
                if ref not in suitors:
                    reached[ref].append(hyp)
        suitors.update(reached)
        if ends := [ref for ref in reached if ref not in partner]:
            tried: set[int] = set()
            for end in ends:
                partner.update(_path_back(end, suitors, held, tried))
            return True
        frontier = [partner[ref] for ref in reached]
    return False


def _path_back(
    end: int, suitors: dict[int, list[int]], held: dict[int, int], tried: set[int]
) -> Iterable[tuple[int, int]]:
    """New pairs on a path from a free reference to a free hypothesis, which may be too long to recurse."""
    refs = [end]
    hyps: list[int] = []
    while refs:
        hyp = next((hyp for hyp in suitors[refs[-1]] if hyp not in tried), None)
        if hyp is None:
            del refs[-1], hyps[-1:]
            continue
        tried.add(hyp)
        hyps.append(hyp)
        if hyp not in held:
            break
        refs.append(held[hyp])
    return zip(refs, hyps, strict=True)
