"""Recognising a clip whose name is written with or without its folder and extension."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from sedkit.core.errors import InputError, suggestion

# Only these count as extensions, because ids such as `Y0a8_30.000_40.000` hold dots too.
AUDIO_EXTENSION = r"\.(?:wave?|flac|og[ga]|opus|mp[34]|m4a|aac|aif[fc]?|au|caf|sph|w64|rf64|wma|webm|wv)"
_ENDS_AS_AUDIO = re.compile(AUDIO_EXTENSION + "$", re.IGNORECASE)


def is_audio_name(name: str) -> bool:
    return bool(_ENDS_AS_AUDIO.search(name))


def without_extension(name: str) -> str:
    return _ENDS_AS_AUDIO.sub("", name)


class ClipNames:
    """Known names, to look up by other spellings."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = set(names)
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)

    def candidates(self, name: str) -> list[str]:
        """The known names that share the longest ending of folders and stem with `name`."""
        if name in self.names:
            return [name]
        if not self._by_ending:  # most tables spell every name alike, and never need this
            for known in sorted(self.names):
                for ending in _endings(known):
                    self._by_ending[ending].append(known)
        return next((self._by_ending[ending] for ending in _endings(name) if ending in self._by_ending), [])


def match_names(
    path: str | Path, lines: Mapping[str, int], known: Collection[str], source: str
) -> dict[str, str]:
    """The known name for each name in the table at `path`. `lines` gives each name's line there.

    A name that matches nothing, or is ambiguous, is an error. `source` says where `known` comes from.
    """
    index = ClipNames(known)
    candidates = {name: index.candidates(name) for name in lines}
    if strangers := [name for name, found in candidates.items() if not found]:
        name = strangers[0]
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
    return {name: match for match, name in claimed.items()}


def _endings(name: str) -> list[tuple[str, ...]]:
    """`a/b.wav` gives (a, b) and (b,). macOS decomposes accents in file names, hence the normal form."""
    parts = tuple(without_extension(unicodedata.normalize("NFC", name)).replace("\\", "/").split("/"))
    return [parts[start:] for start in range(len(parts))]
