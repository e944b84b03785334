"""Finding what is wrong with an audio file, and saying how to mend it."""

import os
import re
import shlex
from pathlib import Path

import soundfile

# Programs that write to a pipe cannot know the size, and put a number near 2^31 or 2^32 in its place.
UNKNOWN_SIZES = (range(0x7F000000, 0x80010000), range(0xFFFF0000, 1 << 32))
HEADER_BYTES = 1024


def is_cut_off(sound: soundfile.SoundFile, descriptor: int) -> bool:
    """libsndfile shortens most cut-off files to what is there, with no error. At most its log tells."""
    log = sound.extra_info
    if sound.format == "NIST":
        count = re.search(rb"sample_count -i (\d+)", os.pread(descriptor, HEADER_BYTES, 0))
        return bool(count and int(count[1]) > sound.frames)
    if sound.format == "OGG":  # either alone is harmless: a recorded stream, or a tag at the end
        return "lacks an end-of-stream bit" in log and "Junk after the last page" in log
    if counts := re.search(r"frame count (\d+) does not match value from 'ds64' chunk of (\d+)", log):
        return int(counts[1]) < int(counts[2])
    if sizes := re.search(r"^ *(?:data|riff|SSND|Data Size) *: (\d+) \(should be (\d+)\)", log, re.M):
        promised, present = map(int, sizes.groups())
        return promised > present + 1 and not any(promised in unknown for unknown in UNKNOWN_SIZES)
    return False


def why_refused(path: str | Path, reason: str) -> str:
    """The cause to give for a file that libsndfile would not open."""
    with Path(path).open("rb") as stream:
        header = stream.read(HEADER_BYTES)
    if not header:
        return "the file is empty"
    if header.startswith(b"NIST_1A") and b"shorten" in header:
        return f"shorten-coded SPHERE cannot be decoded; convert it: sph2pipe -f wav {_quoted(path)} out.wav"
    return f"cannot be decoded ({reason}); if it is audio, convert it: {ffmpeg_command(path)}"


def ffmpeg_command(path: str | Path) -> str:
    return f"ffmpeg -i {_quoted(path)} out.wav"


def _quoted(path: str | Path) -> str:
    """Absolute, so that no name is taken for an option or a protocol."""
    return shlex.quote(str(Path(path).absolute()))
