"""The challenge's files and NIPS4Bplus's times, as the user unpacked them, to audio/ and three tables."""

import csv
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from sedkit import Event, InputError
from sedkit.io.event_tables import format_events
from sedkit.io.files import read_text, write_text
from sedkit.io.tables import format_rows

ADVICE = """Fetch these, and unpack them anywhere under this folder or that of download.sources:
  http://sabiod.univ-tln.fr/nips4b/media/birds/NIPS4B_BIRD_CHALLENGE_TRAIN_TEST_WAV.tar.gz
  http://sabiod.univ-tln.fr/nips4b/media/birds/NIPS4B_BIRD_CHALLENGE_TRAIN_LABELS.tar
  the temporal annotations at https://doi.org/10.6084/m9.figshare.6798548"""
CLASS = re.compile(r"[A-Z][a-z]{5}_(call|song|drum)")


def download(
    target: Path, sources: Path = Path("downloads/sources"), split: Path = Path("conf/split.txt")
) -> None:
    files = {path.name: path for path in sources.rglob("*")}

    def find(name: str) -> Path:
        if name not in files:
            raise InputError.at(sources, None, f"found no {name}.\n{ADVICE}")
        return files[name]

    lines = (line.split() for line in read_text(split).splitlines() if line[:1].isalpha())
    places = {number: name for name, *numbers in lines for number in numbers}
    tags, timed = [["filename", "event_labels"]], {"dev": {}, "eval": {}}
    (target / "audio").mkdir(parents=True)
    for number, labels in challenge_tags(find("nips4b_birdchallenge_train_labels.csv")):
        place, file = places.get(number, "train"), f"{number}.wav"
        if place == "train":
            tags.append([file, ",".join(labels)])
        elif place in timed:
            timed[place][file] = events_in(find(f"annotation_train{number}.csv"))
        else:
            continue
        shutil.copyfile(find(f"nips4b_birds_trainfile{number}.wav"), target / "audio" / file)
    write_text(target / "train_tags.tsv", format_rows(tags))
    for name, events in timed.items():
        write_text(target / f"{name}_events.tsv", format_events(events))


def challenge_tags(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each recording's number and classes, from a sheet with three rows of headings and a row of totals."""
    rows = list(csv.reader(read_text(path).splitlines()))
    classes = {column: cell for row in rows[:3] for column, cell in enumerate(row) if CLASS.fullmatch(cell)}
    if not classes:
        raise InputError.at(path, None, "no heading names a class, such as Aegcau_call")
    for row in filter(None, rows):
        if number := re.search(r"trainfile(\d{3})", row[0]):
            yield number[1], [classes[at] for at, cell in enumerate(row) if at in classes and cell == "1"]


def events_in(path: Path) -> list[Event]:
    """Rows are a start, a duration and a label. `Unknown` and `Human` are no classes of the challenge."""
    events = []
    for line, row in enumerate(csv.reader(read_text(path).splitlines()), 1):
        try:
            if row and CLASS.fullmatch(label := row[2].strip()):
                events.append(Event(float(row[0]), float(row[0]) + float(row[1]), label))
        except (IndexError, ValueError):
            raise InputError.at(path, line, "expected start,duration,label") from None
    return sorted(events)
