"""The corpus of a recipe that `sedkit new` made: a folder of links to the user's audio and labels.

audio     a link to the folder of recordings
train/*   links to label tables, folders of label files or Kaldi data directories; likewise dev/ and eval/
split     what is held out of the training labels, for a set that has none of its own
"""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError, listed
from sedkit.core.labels import LEVELS, Labels
from sedkit.core.tokens import split_token
from sedkit.io.data_dir import classes_of, read_data_dir
from sedkit.io.table_columns import MISSING, heading_key
from sedkit.io.tables import read_table
from sedkit.recipe.corpus import AudioFolder, Corpus
from sedkit.recipe.holding_out import Split, place_of, read_split
from sedkit.recipe.listening import segment_of

logger = logging.getLogger(__name__)

AUDIO, SPLIT = "audio", "split"
SETS = ("train", "dev", "eval")
SITE_HEADINGS = ("site", "siteid", "sitename", "location", "station", "recorder", "recorderid", "speaker")


def linked_corpus(folder: Path, unlabelled: bool = True) -> Corpus:
    labelled = OwnLabels(folder)
    return labelled.corpus(read_split(folder / SPLIT), unlabelled)


class OwnLabels:
    """Each set's clips as the labels list them, before any are held out."""

    def __init__(self, folder: Path) -> None:
        self.audio = AudioFolder(followed(folder / AUDIO))
        self.missing: dict[str, list[str]] = {name: [] for name in SETS}
        self.sets = {name: self.read(name, sorted((folder / name).glob("[!.]*"))) for name in SETS}
        scored = {role: {heard(clip): clip.id for clip in self.sets[role]} for role in SETS[1:]}
        if both := [clip for key, clip in scored["dev"].items() if key in scored["eval"]]:
            raise InputError(f"the labels of dev and of eval both list {listed(both)}")
        taken = scored["dev"] | scored["eval"]
        own = [clip for clip in self.sets["train"] if heard(clip) not in taken]
        if shared := len(self.sets["train"]) - len(own):
            logger.info("%d clips of the training labels are in dev or eval, and are not trained on", shared)
        self.sets["train"] = own

    def read(self, name: str, links: Sequence[Path]) -> list[Clip]:
        clips: dict[str, Clip] = {}
        for source in map(followed, links):
            found, missing = self.clips_in(source)
            self.missing[name] += missing
            for clip in found:
                clips[clip.id] = merged(clips[clip.id], clip, source) if clip.id in clips else clip
        if links and not clips:
            cause = f"it has no audio for any clip of --{name}, such as {listed(self.missing[name], 1)}"
            raise InputError.at(self.audio.folder, None, cause)
        return [replace(clip, labels=as_events_allow(clip.labels)) for clip in clips.values()]

    def clips_in(self, source: Path) -> tuple[Sequence[Clip], Sequence[str]]:
        if (source / "wav.scp").is_file():  # it says itself where its audio and segments are
            data = read_data_dir(source)
            return data.clips, data.missing
        clips, missing = self.audio.clips_of(source)
        sites = {
            self.audio.ids[file]: site
            for name, site in sites_in(source).items()
            for file in self.audio.names.candidates(name)
        }
        return [replace(clip, speaker=sites.get(clip.id)) for clip in clips], missing

    def corpus(self, split: Split, unlabelled: bool) -> Corpus:
        sets = {name: list(self.sets[name]) if name != "train" else [] for name in SETS}
        for clip in [*self.sets["train"], *self.unlisted()]:
            place = place_of(clip, split)
            if clip.labels.level or (unlabelled and place == "train"):
                sets[place].append(clip)
        if not (learned := classes_of(sets["train"])):
            raise InputError("the training labels name no class; each row needs a file name and its labels")
        if unseen := sorted(set(classes_of(sets["dev"] + sets["eval"])) - set(learned)):
            logger.warning(
                "no training clip has these classes, so they will not be found: %s", listed(unseen)
            )
        return Corpus(
            {name: all_or_no_segments(clips) for name, clips in sets.items() if clips},
            missing={name: sorted(set(names)) for name, names in self.missing.items()},
        )

    def unlisted(self) -> Iterable[Clip]:
        listed_files = {Path(clip.audio).resolve() for clips in self.sets.values() for clip in clips}
        for file, clip_id in self.audio.ids.items():
            if (path := self.audio.folder / file).resolve() not in listed_files:
                yield Clip(clip_id, str(path))


def followed(link: Path) -> Path:
    """Messages then name the user's own file, and label files keep the names that tell their audio."""
    if not link.exists():
        target = f"it points to {link.readlink()}, which is gone; " if link.is_symlink() else ""
        raise InputError.at(link, None, f"{target}make this a link to where the data is now")
    return link.resolve()


def heard(clip: Clip) -> tuple[Path, tuple[float, float] | None]:
    return Path(clip.audio).resolve(), (clip.segment.start, clip.segment.end) if clip.segment else None


def merged(clip: Clip, other: Clip, source: Path) -> Clip:
    """Two sources at one level add up, as a table for each species does. Otherwise the stronger is kept."""
    if heard(clip) != heard(other):
        raise InputError.at(source, None, f"the id '{clip.id}' stands for other audio in another source")
    strong, weak = sorted((clip.labels, other.labels), key=lambda it: (*LEVELS, None).index(it.level))
    if strong.level == weak.level and strong != weak:
        strong = strong.joined(weak)
    elif untimed := sorted((weak.tags or set()) - (strong.tags or set())):
        logger.warning("%s: its %s are used, which lack %s", clip.id, strong.level, listed(untimed))
    return replace(clip, labels=strong, speaker=clip.speaker or other.speaker)


def as_events_allow(labels: Labels) -> Labels:
    """A list of sounds with no :on and :off does not say which overlap, so only its counts are kept."""
    return labels.at_most("counts") if any(not split_token(it)[1] for it in labels.sequence or ()) else labels


def sites_in(source: Path) -> dict[str, str]:
    """Each name's site, if the source is a table with a column for them."""
    with suppress(InputError, IsADirectoryError):  # labels come in other formats too
        table = read_table(source)
        for column, heading in enumerate(table.header):
            if heading_key(heading) in SITE_HEADINGS and "name" in table.roles:
                rows = zip(table.column("name"), table.rows, strict=True)
                return {name: row[column] for name, row in rows if row[column] not in MISSING}
    return {}


def all_or_no_segments(clips: list[Clip]) -> list[Clip]:
    """As a data directory needs."""
    if any(clip.segment for clip in clips):
        return [replace(clip, segment=segment_of(clip)) for clip in clips]
    return clips
