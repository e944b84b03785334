"""Any folder of audio and tables of timed labels, merged into Noiseme's classes."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

from sedkit import InputError
from sedkit.core.clips import Clip
from sedkit.core.errors import listed
from sedkit.core.labels import Labels
from sedkit.io.kaldi_tables import read_lines, unescaped
from sedkit.io.label_tables import kind_of
from sedkit.io.tables import read_table
from sedkit.recipe.corpus import Corpus, clips_of_table
from sedkit.recipe.splitting import balanced_split

logger = logging.getLogger("sedkit.recipe")

BACKGROUND = "background"


def prepare(folder: Path, merge_map: Path, labels: tuple[str, ...] = ("**/*.tsv", "**/*.csv")) -> Corpus:
    """`labels` are patterns under the corpus. Tables named dev (or test) and eval keep their own split."""
    found = sorted({path for pattern in labels for path in folder.glob(pattern) if path.name[0] != "."})
    tables = [path for path in found if kind_of(read_table(path)) == "events"]
    if not tables:
        raise InputError.at(folder, None, f"no table of timed events matches {', '.join(labels)}")
    roles = {path: {"dev": "dev", "test": "dev", "eval": "eval"}.get(path.stem, "train") for path in tables}
    has_split = len(set(roles.values())) == 3
    merges, uncovered = read_merge_map(merge_map), Counter[str]()
    sets: dict[str, list[Clip]] = {}
    missing: dict[str, list[str]] = {}
    for table in tables:
        name = roles[table] if has_split else "train"
        clips, absent = clips_of_table(table, folder)
        sets.setdefault(name, []).extend(merged(clip, merges, uncovered) for clip in clips)
        missing.setdefault(name, []).extend(absent)
    if uncovered:
        names = [f"{label} ({count})" for label, count in uncovered.most_common()]
        logger.warning(
            "%s does not cover these labels, which stay classes of their own: %s",
            merge_map,
            listed(names, 50),
        )
    if not has_split:
        sets = balanced_split(sets["train"], {"train": 3, "dev": 1, "eval": 1})
    return Corpus(sets, missing=missing)


def read_merge_map(path: Path) -> dict[str, str]:
    """Each label's class, by the label in lower case."""
    if not path.is_file():
        raise InputError.at(path, None, "prepare.merge_map names a file that does not exist")
    merges: dict[str, str] = {}
    for line in read_lines(path, [], unique=False):
        for label in () if line.key.startswith("#") else [line.key, *line.rest.partition("#")[0].split()]:
            if merges.setdefault(unescaped(label).lower(), unescaped(line.key)) != unescaped(line.key):
                raise line.error(f"'{label}' already belongs to {merges[unescaped(label).lower()]}")
    return merges


def merged(clip: Clip, merges: dict[str, str], uncovered: Counter[str]) -> Clip:
    events = clip.labels.events or ()
    uncovered.update(event.label for event in events if event.label.lower() not in merges)
    renamed = (event._replace(label=merges.get(event.label.lower(), event.label)) for event in events)
    return replace(clip, labels=Labels.from_events(event for event in renamed if event.label != BACKGROUND))
