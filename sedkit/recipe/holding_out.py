"""Which sites or recordings `sedkit new` keeps out of training, as dev and eval."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import mean

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError
from sedkit.io.data_dir import raise_all
from sedkit.io.files import write_text
from sedkit.io.kaldi_tables import escaped, read_lines
from sedkit.recipe.splitting import balanced_places

SHARE = 0.15  # of the labelled recordings, for each of dev and eval
FEWEST_SITES = 5  # with fewer, a site is far more than a set's share
MOST_CLIPS_AT_ONE_SITE = 0.5

# What a clip belongs to, from the widest. A clip goes wherever the rest of its unit goes.
UNITS: dict[str, Callable[[Clip], str]] = {
    "site": lambda clip: escaped(clip.speaker) if clip.speaker else "",
    "folder": lambda clip: clip.recording.rpartition("/")[0],
    "recording": lambda clip: clip.recording,
}

Split = dict[tuple[str, str], str]  # from a kind of unit and its name to its set


def choose_split(clips: Sequence[Clip], wanted: Sequence[str]) -> Split:
    """The units to hold out. They come from those with timed labels, if enough have them."""
    if not wanted:
        return {}
    kind = next((kind for kind in ("site", "folder") if are_sites(grouped(clips, kind))), "recording")
    groups = grouped(clips, kind)
    if len(groups) <= len(wanted):
        raise InputError(
            f"{len(groups)} labelled recordings are too few to hold out {' and '.join(wanted)};"
            " label more, or cut long ones into several files"
        )
    timed = {name: own for name, own in groups.items() if any(clip.labels.events for clip in own)}
    pool = groups if len(timed) <= len(wanted) else timed
    if pool is timed:  # with their negatives, or dev would show no false alarm in a quiet recording
        pool = {name: own for name, own in groups.items() if any(c.labels.events is not None for c in own)}
    share = min(SHARE * len(clips) / sum(map(len, pool.values())), 1 / 3)
    shares = {"train": 1 - share * len(wanted)} | dict.fromkeys(wanted, share)
    places = zip(pool, balanced_places(list(pool.values()), shares), strict=True)
    return {(kind, name): place for name, place in places if place != "train"}


def grouped(clips: Iterable[Clip], kind: str) -> dict[str, list[Clip]]:
    groups = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: clip.id):
        groups[UNITS[kind](clip)].append(clip)
    return groups


def are_sites(groups: Mapping[str, Sequence[Clip]]) -> bool:
    """Whether training could spare some. Not if, say, each folder holds a species of its own."""
    sizes = [len(clips) for clips in groups.values()]
    if "" in groups or len(groups) < FEWEST_SITES or max(sizes) > MOST_CLIPS_AT_ONE_SITE * sum(sizes):
        return False
    tags = [(tag, name) for name, clips in groups.items() for clip in clips for tag in clip.labels.tags or ()]
    homes = defaultdict(set)
    for tag, name in tags:
        homes[tag].add(name)
    return bool(tags) and mean(len(homes[tag]) > 2 for tag, _ in tags) > 0.8


def place_of(clip: Clip, split: Split) -> str:
    units = ((kind, unit(clip)) for kind, unit in UNITS.items())
    return next((split[unit] for unit in units if unit in split), "train")


def unknown_units(clips: Iterable[Clip], split: Split) -> list[str]:
    present = {(kind, unit(clip)) for clip in clips for kind, unit in UNITS.items()}
    return [f"{kind} {name}" for kind, name in split if (kind, name) not in present]


def write_split(path: Path, split: Split) -> None:
    rows = sorted(f"{place} {kind} {name}\n" for (kind, name), place in split.items())
    write_text(path, "".join(rows))


def read_split(path: Path) -> Split:
    split: Split = {}
    problems: list[InputError] = []
    for line in read_lines(path, problems, unique=False):
        kind, *words = line.rest.split() or [""]
        place, kind, name = line.key.lower(), kind.lower(), escaped(" ").join(words)
        if place not in ("dev", "eval") or kind not in UNITS or not name:
            problems.append(
                line.error(f"expected dev or eval, then one of {', '.join(UNITS)}, then its name")
            )
        elif split.setdefault((kind, name), place) != place:
            problems.append(line.error(f"the {kind} '{name}' is in both dev and eval"))
    raise_all(problems)
    return split
