"""AudioSet's segment lists, or DCASE 2017 task 4's, over whichever of their clips the corpus holds."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Literal

from sedkit import InputError
from sedkit.core.clips import Clip
from sedkit.core.errors import suggestion
from sedkit.core.labels import Labels
from sedkit.io.audio import find_audio
from sedkit.io.files import read_text
from sedkit.io.label_tables import read_labels
from sedkit.recipe.corpus import Corpus

ID_LENGTH = 11
VIDEO_ID = re.compile(r'[\s"]*([\w-]{11})[ "]*[,;\t]')
CLASS_ID = re.compile(r"(?<!\w)/[a-z]/\w+")
NO_SEGMENT = re.compile(r'"?# |[\s,;]*$')  # not `#NAME?`, which a spreadsheet makes of an id like -5Qr
Lists = dict[str, dict[str, Labels]]  # by set and YouTube id


def prepare(
    folder: Path,
    classes: Literal["audioset", "dcase2017", "noiseme"] = "audioset",
    class_map: Path = Path("conf/noiseme_map.txt"),
) -> Corpus:
    files = {path.name: path for kind in ("csv", "json", "txt") for path in sorted(folder.rglob(f"*.{kind}"))}
    needed = Needed(folder, files)
    if classes == "dcase2017":
        names, lists = dcase2017_lists(needed)
    else:
        names, lists = audioset_lists(needed, class_map if classes == "noiseme" else None)
    audio = {video: path for path in reversed(find_audio(folder)) for video in video_ids(path.stem)}
    corpus, scored = Corpus(classes=names), {*lists["eval"], *lists.get("dev", ())}
    for name, labels in lists.items():
        wanted = [video for video in labels if name != "train" or video not in scored]
        # An id may start with "-", which Kaldi's tools would take for an option.
        corpus.sets[name] = [
            Clip(f"Y{video}", str(audio[video]), labels[video]) for video in wanted if video in audio
        ]
        corpus.missing[name] = [f"Y{video}" for video in wanted if video not in audio]
        if not corpus.sets[name]:
            raise InputError.at(folder, None, f"no audio file here is named for a clip of the {name} list")
    return corpus


class Needed(dict[str, Path]):
    def __init__(self, folder: Path, files: Mapping[str, Path]) -> None:
        super().__init__(files)
        self.folder = folder

    def __missing__(self, name: str) -> Path:
        raise InputError.at(self.folder, None, f"there is no {name} in this folder or below it")


def video_ids(stem: str) -> Iterator[str]:
    """Downloaders write `ID`, `ID_30.000_40.000` or `ID_30000_40000`, and some put a Y first."""
    for rest in {stem, stem.removeprefix("Y")}:
        if len(rest) == ID_LENGTH or (
            rest[ID_LENGTH : ID_LENGTH + 1] == "_" and rest[ID_LENGTH + 1 :][:1].isdigit()
        ):
            yield rest[:ID_LENGTH]


def segment_tags(path: Path, names: Mapping[str, Iterable[str]]) -> dict[str, Labels]:
    """Rows of an id, two times and, last, class ids. `names` gives the tags that each stands for."""
    tagged = cache(lambda mids: Labels.from_tags(tag for mid in mids for tag in names[mid]))
    labels = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if NO_SEGMENT.match(line):
            continue
        video, mids = VIDEO_ID.match(line), tuple(CLASS_ID.findall(line))
        if not video or not mids or not names.keys() >= set(mids):
            raise InputError.at(path, number, "expected a YouTube id, a start, an end and known class ids")
        labels[video[1]] = tagged(mids)
    return labels


def audioset_lists(files: Needed, class_map: Path | None) -> tuple[list[str], Lists]:
    rows = list(csv.reader(read_text(files["class_labels_indices.csv"]).split("\n")))[1:]
    names = {mid: [name] for _, mid, name in filter(None, rows)}
    if class_map:
        mapped = mapped_classes(class_map, files["ontology.json"])
        names = {mid: sorted(mapped.get(mid, ())) for mid in names}
    training = [
        files["balanced_train_segments.csv"],
        *filter(None, [files.get("unbalanced_train_segments.csv")]),
    ]
    train = {video: labels for path in training for video, labels in segment_tags(path, names).items()}
    classes = list(dict.fromkeys(name for own in names.values() for name in own))
    return classes, {"train": train, "eval": segment_tags(files["eval_segments.csv"], names)}


def mapped_classes(class_map: Path, ontology: Path) -> dict[str, set[str]]:
    """By class id: each class of the map that names it or, failing that, its nearest named ancestors."""
    nodes = {node["id"]: node for node in json.loads(read_text(ontology))}
    ids = {node["name"]: mid for mid, node in nodes.items()}
    named: dict[str, set[str]] = {}
    for number, line in enumerate(read_text(class_map).split("\n"), 1):
        label, _, members = line.partition("#")[0].partition(":")
        for name in filter(None, map(str.strip, members.split(";"))):
            if name not in ids:
                raise InputError.at(class_map, number, f"the ontology has no '{name}'{suggestion(name, ids)}")
            named.setdefault(ids[name], set()).add(label.strip())
    if not named:
        raise InputError.at(class_map, None, "no line has the form `class: name; name`")
    mapped: dict[str, set[str]] = {}
    pending = list(named.items())
    for mid, labels in pending:
        mapped.setdefault(mid, set()).update(labels)
        pending += [(child, labels) for child in nodes[mid]["child_ids"] if child not in named]
    return mapped


def dcase2017_lists(files: Needed) -> tuple[list[str], Lists]:
    """The task's `testing` set is its development set."""
    rows = [
        line.split("\t") for line in read_text(files["sound_event_list_17_classes.txt"]).split("\n") if line
    ]
    names = {row[0]: [row[-1].strip()] for row in rows if row[0].startswith("/")}
    classes = [name for (name,) in names.values()]
    lists = {"train": segment_tags(files["training_set.csv"], names)}
    for name, part in {"dev": "testing", "eval": "evaluation"}.items():
        timed = read_labels(files[f"groundtruth_strong_label_{part}_set.csv"], classes)
        lists[name] = {file[:ID_LENGTH]: labels for file, labels in timed.items()}
    return classes, lists
