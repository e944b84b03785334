"""What a recipe's local/prepare.py returns, and help with building it."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError, listed
from sedkit.io.audio import find_audio
from sedkit.io.clip_names import ClipNames
from sedkit.io.kaldi_tables import escaped
from sedkit.io.label_tables import read_labels

logger = logging.getLogger(__name__)

UNLISTABLE = re.compile(r"[\n\r\ud800-\udfff]")  # in a path of wav.scp, which is lines of UTF-8


@dataclass
class Corpus:
    sets: dict[str, Sequence[Clip]] = field(default_factory=dict)
    classes: Sequence[str] | None = None  # by default, all that the labels use
    missing: dict[str, Sequence[str]] = field(default_factory=dict)  # by set: clips whose audio is absent
    features: Path | None = None  # an scp of matrices by clip id, for `features.kind: external`
    files: Mapping[str, bytes] = field(default_factory=dict)  # more to write under data/, by path

    def add_table(self, name: str, table: Path, audio: Path) -> None:
        """A set from a label table and its audio's folder. Rows with no audio are reported as missing."""
        self.sets[name], self.missing[name] = AudioFolder(audio).clips_of(table)
        if not self.sets[name]:
            raise InputError.at(audio, None, f"there is no audio here for any of the clips of {table}")


class AudioFolder:
    """The audio files at any depth, to be found by the names that label tables give them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        files = [path.relative_to(folder) for path in find_audio(folder)] if folder.is_dir() else []
        if odd := {file for file in files if UNLISTABLE.search(str(file))}:
            names = listed(sorted(ascii(str(file)) for file in odd), 3)
            logger.warning(
                "%s: left out until renamed, for a line break or bytes not in UTF-8: %s", folder, names
            )
            files = [file for file in files if file not in odd]
        stems = Counter(file.with_suffix("") for file in files)
        self.ids = {
            str(f): escaped(str(f.with_suffix("") if stems[f.with_suffix("")] == 1 else f)) for f in files
        }
        self.names = ClipNames(self.ids)

    def clips_of(self, table: Path) -> tuple[list[Clip], list[str]]:
        """The table's clips, and its names that have no audio."""
        labels, claimed, missing = read_labels(table), dict[str, str](), []
        for name in labels:
            found = self.names.candidates(name)
            if not found:
                missing.append(name)
            elif found[1:]:
                raise InputError.at(table, None, f"'{name}' could be {listed(found)} in {self.folder}")
            elif claimed.setdefault(found[0], name) != name:
                raise InputError.at(
                    table, None, f"'{claimed[found[0]]}' and '{name}' both stand for {found[0]}"
                )
        if missing:
            logger.warning(
                "%s: %d of %d clips have no audio: %s", table, len(missing), len(labels), listed(missing, 3)
            )
        return [
            Clip(self.ids[file], str(self.folder / file), labels[name]) for file, name in claimed.items()
        ], missing


def corpus_root(folder: Path, landmark: str) -> Path:
    """`folder`, or the one inside it where an archive unpacked: whichever holds the file `landmark`."""
    for root in (folder, *sorted(folder.iterdir())):
        if (root / landmark).is_file():
            return root
    raise InputError.at(folder, None, f"this is not the recipe's corpus: it has no {landmark}")
