"""Any folder of audio and files of timed labels, merged into Noiseme's classes."""

import logging
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from sedkit import InputError
from sedkit.core.clips import Clip
from sedkit.core.errors import listed
from sedkit.core.labels import Labels
from sedkit.io.data_labels import class_name
from sedkit.io.kaldi_tables import read_lines
from sedkit.io.label_folders import tables_among
from sedkit.io.table_kinds import kind_of
from sedkit.recipe.corpus import AudioFolder, Corpus
from sedkit.recipe.splitting import balanced_split

logger = logging.getLogger("sedkit.recipe")

BACKGROUND = "background"


def prepare(
    folder: Path,
    merge_map: Path = Path("conf/merge_map.txt"),
    labels: tuple[str, ...] = ("**/*.tsv", "**/*.csv", "**/*.txt", "**/*.TextGrid", "**/*.eaf"),
    unlabelled: str | None = None,
) -> Corpus:
    """`labels` are patterns under the corpus. Tables named dev, test or eval keep their own split.

    `unlabelled` is a folder under the corpus. Its audio that no table names is the set train_unlabelled.
    """
    found = sorted({path for pattern in labels for path in folder.glob(pattern) if path.name[0] != "."})
    own = [path for path in found if not path.with_name("scores.scp").exists()]  # not a model's output
    own = [path for path in own if path.resolve() != merge_map.resolve()]
    tables = [table.path for table in tables_among(own) if kind_of(table) == "events"]
    if not tables:
        raise InputError.at(folder, None, f"no table of timed events matches {', '.join(labels)}")
    stems = {path.stem.lower() for path in tables}
    roles = {
        "dev": "dev",
        "eval": "eval",
        "test": "dev" if "eval" in stems and "dev" not in stems else "eval",
    }
    merges, uncovered, audio = read_merge_map(merge_map), Counter[str](), AudioFolder(folder)
    sets: dict[str, list[Clip]] = {}
    missing: dict[str, list[str]] = {}
    for table in tables:
        name = roles.get(table.stem.lower(), "train")
        clips, absent = audio.clips_of(table)
        sets.setdefault(name, []).extend(merged(clip, merges, uncovered) for clip in clips)
        missing.setdefault(name, []).extend(absent)
    if uncovered:
        names = [f"{label} ({count})" for label, count in uncovered.most_common()]
        logger.warning(
            "%s does not cover these labels, which stay classes of their own: %s",
            merge_map,
            listed(names, 50),
        )
    if unlabelled:
        labelled = {clip.id for clips in sets.values() for clip in clips}
        sets["train_unlabelled"] = [
            Clip(key, str(folder / file), Labels())
            for file, key in audio.ids.items()
            if key not in labelled and (folder / file).is_relative_to(folder / unlabelled)
        ]
        if not sets["train_unlabelled"]:
            raise InputError.at(folder / unlabelled, None, "there is no unlabelled audio here")
    shares = {"train": 3} | {name: 1 for name in ("dev", "eval") if name not in sets}
    sets |= balanced_split(sets.get("train", []), shares)
    return Corpus(sets, missing=missing)


def read_merge_map(path: Path) -> dict[str, str]:
    """Each label's class, by the label in lower case."""
    if not path.is_file():
        raise InputError.at(path, None, "prepare.merge_map names a file that does not exist")
    merges: dict[str, str] = {}
    for line in read_lines(path, [], unique=False):
        names = [
            class_name(field)
            for field in re.findall(r"[^\s,:]+", f"{line.key} {line.rest}".partition("#")[0])
        ]
        for label in names:
            if merges.setdefault(label.lower(), names[0]) != names[0]:
                raise line.error(f"'{label}' already belongs to {merges[label.lower()]}")
    return merges


def merged(clip: Clip, merges: dict[str, str], uncovered: Counter[str]) -> Clip:
    events = clip.labels.events or ()
    uncovered.update(event.label for event in events if event.label.lower() not in merges)
    renamed = (event._replace(label=merges.get(event.label.lower(), event.label)) for event in events)
    return replace(
        clip, labels=Labels.from_events(event for event in renamed if event.label.lower() != BACKGROUND)
    )
