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

from sedkit.core.clips import Clip, Segment
from sedkit.core.errors import InputError, listed
from sedkit.core.labels import LEVELS, Labels
from sedkit.core.tokens import split_token
from sedkit.io.audio import is_command
from sedkit.io.data_dir import classes_of, read_data_dir
from sedkit.io.label_files import read_file
from sedkit.io.label_folders import label_files, name_within
from sedkit.io.table_columns import MISSING, heading_key
from sedkit.recipe.corpus import AudioFolder, Corpus
from sedkit.recipe.holding_out import Split, place_of, read_split, unknown_units
from sedkit.recipe.listening import segment_of

logger = logging.getLogger(__name__)

AUDIO, SPLIT = "audio", "split"
SETS = ("train", "dev", "eval")
# From the widest, as a site may have several recorders.
SITE_HEADINGS = ("site", "siteid", "sitename", "location", "station", "recorder", "recorderid", "speaker")

Stretch = tuple[Path, tuple[float, float] | None]  # a file, and the part of it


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
        recordings: dict[str, str] = {}
        ids: dict[Stretch, str] = {}  # a data directory has its own ids for the audio that a table names
        for source in map(followed, links):
            found, missing = self.clips_in(source)
            self.missing[name] += missing
            for clip in found:
                claim_recording(recordings, clip, source)
                key = ids.get(heard(clip), clip.id)
                clips[key] = merged(clips[key], clip, source) if key in clips else clip
            ids = {heard(clip): clip.id for clip in clips.values()} if links[1:] else {}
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
        clips = [*self.sets["train"], *self.unlisted()]
        if unknown := unknown_units(clips, split):  # what was meant would be trained on
            logger.warning("corpus/%s names what the training data lacks: %s", SPLIT, listed(unknown))
        for clip in clips:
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
            {name: all_or_no_segments(own) for name, own in sets.items() if own},
            missing={name: sorted(set(names)) for name, names in self.missing.items()},
        )

    def unlisted(self) -> Iterable[Clip]:
        listed_files = {Path(clip.audio).resolve() for clips in self.sets.values() for clip in clips}
        # A file with the id of a data directory's recording is what that was copied or converted from.
        taken = {clip.recording for clip in self.sets["train"]}
        for file, clip_id in self.audio.ids.items():
            if clip_id not in taken and (path := self.audio.folder / file).resolve() not in listed_files:
                yield Clip(clip_id, str(path))


def followed(link: Path) -> Path:
    """Messages then name the user's own file, and label files keep the names that tell their audio."""
    if not link.exists():
        target = f"it points to {link.readlink()}, which is gone; " if link.is_symlink() else ""
        raise InputError.at(link, None, f"{target}make this a link to where the data is now")
    return link.resolve()


def heard(clip: Clip) -> Stretch:
    return Path(clip.audio).resolve(), (clip.segment.start, clip.segment.end) if clip.segment else None


def claim_recording(recordings: dict[str, str], clip: Clip, source: Path) -> None:
    """A wav.scp has one line for each id, so one of two recordings would be heard in place of both."""
    audio = recordings.setdefault(clip.recording, clip.audio)
    if audio != clip.audio and Path(audio).resolve() != Path(clip.audio).resolve():
        cause = f"the id '{clip.recording}' stands for {clip.audio}, and for {audio} in another source"
        raise InputError.at(source, None, f"{cause}; give one of them another id")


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
    """Each name's site, from the tables that have a column for them."""
    folder, sites = source if source.is_dir() else source.parent, dict[str, str]()
    for path in label_files(source) if source.is_dir() else [source]:
        with suppress(InputError):  # it was passed over when the labels were read
            table = read_file(path)
            keys = [heading_key(heading) for heading in table.header]
            column = next((keys.index(key) for key in SITE_HEADINGS if key in keys), None)
            if column is not None and table.rows:
                rows = zip(table.column("name"), table.rows, strict=True)
                sites |= {
                    name_within(folder, table, name): row[column]
                    for name, row in rows
                    if row[column] not in MISSING
                }
    return sites


def all_or_no_segments(clips: list[Clip]) -> list[Clip]:
    """As a data directory needs."""
    if any(clip.segment for clip in clips):
        return [replace(clip, segment=segment_if_damaged_too(clip)) for clip in clips]
    return clips


def segment_if_damaged_too(clip: Clip) -> Segment:
    try:
        return segment_of(clip)
    except InputError:
        if is_command(clip.audio):
            raise
        return Segment(clip.id, 0.0, 0.0)  # stage 1 will name the file and leave it out
