"""Recognising a clip whose name is written with or without its folder and extension."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from sedkit.core.errors import InputError, suggestion

logger = logging.getLogger(__name__)

# Only these count as extensions, because ids such as `Y0a8_30.000_40.000` hold dots too.
AUDIO_EXTENSION = r"\.(?:wave?|flac|og[ga]|opus|mp[34]|m4a|aac|aif[fc]?|au|caf|sph|w64|rf64|wma|webm|wv)"
_ENDS_AS_AUDIO = re.compile(AUDIO_EXTENSION + "$", re.IGNORECASE)
# What Raven and BirdNET put between a recording's name and the extension of its label file.
_TOOL_ENDING = re.compile(
    r"\.((Table\.\d+\.|Band\.Limited\.Energy\.Detector\.)?selections|BirdNET\.(selection\.table|results))$",
    re.IGNORECASE,
)
_TYPED_ENDING = re.compile(r"(?<=[^/])[._ -](labels?|annotations?)$", re.IGNORECASE)
MOST_FOLDERS = 32


def is_audio_name(name: str) -> bool:
    return bool(_ENDS_AS_AUDIO.search(name))


def without_extension(name: str) -> str:
    return _ENDS_AS_AUDIO.sub("", name)


def recording_name(path: str | Path) -> str:
    """The recording that a label file is named after: `garden` for `garden.Table.1.selections.txt`."""
    return _TOOL_ENDING.sub("", Path(path).stem) or Path(path).stem


class ClipNames:
    """Known names, to look up by other spellings."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = set(names)
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._folders: set[str] = set()

    def candidates(self, name: str) -> list[str]:
        """The known names that share the longest ending of folders and stem with `name`."""
        if name in self.names:
            return [name]
        if not self._by_ending:  # most tables spell every name alike, and never need this
            for known in sorted(self.names):
                self._folders.update(_folders_of(known))
                for ending in _endings(known):
                    self._by_ending[ending].append(known)
        found = next((self._by_ending[ending] for ending in _endings(name) if ending in self._by_ending), [])
        found = [known for known in found if not self._lies_elsewhere(name, known)]
        if found[1:] and (extension := _ENDS_AS_AUDIO.search(name)):  # a.wav beside a.flac
            return [known for known in found if known.lower().endswith(extension[0].lower())] or found
        return found

    def _lies_elsewhere(self, name: str, known: str) -> bool:
        """Recorders name files by the time, so `north/0600.wav` must not stand in for `south/0600.wav`.

        A folder that no known name has tells nothing: the files may have been moved out of it.
        """
        theirs = _folders_of(known)
        pairs = zip(reversed(_folders_of(name)), reversed(theirs), strict=False)
        own = next((folder for folder, other in pairs if folder != other), None)
        return own in self._folders and own not in theirs


def match_names(
    path: str | Path,
    lines: Mapping[str, int],
    known: Collection[str],
    source: str,
    missing: Collection[str] = (),
) -> dict[str, str]:
    """The known name for each name in the table at `path`. `lines` gives each name's line there.

    A name that matches nothing, or is ambiguous, is an error. `source` says where `known` comes from.
    A name that matches one of its `missing` clips is left out.
    """
    index = ClipNames([*known, *missing])
    candidates = {name: index.candidates(name) for name in lines}
    if strangers := [name for name, found in candidates.items() if not found]:
        name = strangers[0]
        alone = len(lines) == len(known) == 1
        if alone and (name == recording_name(path) or recording_name(source) in known):
            (match,) = known  # two tracks of one recording cannot have the same file name
            logger.warning("%s: taken to describe the one recording of %s", path, source)
            return {name: match}
        others = f" (nor are {len(strangers) - 1} more of the {len(lines)} clips)" if strangers[1:] else ""
        advice = suggestion(name, known) or "; a clip with no events needs a row there too"
        raise InputError.at(path, lines[name], f"clip '{name}' is not in {source}{others}{advice}")
    claimed: dict[str, str] = {}
    for name, (match, *rivals) in candidates.items():
        if rivals:
            cause = f"clip '{name}' could be '{match}' or '{rivals[0]}' of {source}; give its folder"
            raise InputError.at(path, lines[name], cause)
        if claimed.setdefault(match, name) != name:
            cause = f"clips '{claimed[match]}' and '{name}' both stand for '{match}' of {source}"
            raise InputError.at(path, lines[name], cause)
    matches = {name: match for match, name in claimed.items() if match in known}
    if unscored := len(claimed) - len(matches):
        logger.warning("%s: clips that %s lists as missing are not scored: %d", path, source, unscored)
    return matches


def _folders_of(name: str) -> list[str]:
    return [folder for folder in _plain(name).split("/")[:-1] if folder.strip(".")]


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/")  # macOS decomposes accents in file names


def _endings(name: str) -> list[tuple[str, ...]]:
    """`a/b.wav` gives (a, b) and (b,). `b_labels` gives (b_labels,) and then (b,)."""
    name = _plain(name)
    stems = dict.fromkeys([without_extension(name), without_extension(_TYPED_ENDING.sub("", name))])
    paths = [tuple(stem.split("/")[-MOST_FOLDERS:]) for stem in stems]
    return [parts[start:] for parts in paths for start in range(len(parts))]
