"""Decoding audio. Headers promise and decoders deliver: only samples that were read are trusted."""

from __future__ import annotations

import functools
import hashlib
import logging
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import soundfile
from numpy.typing import NDArray

from sedkit.core.errors import InputError
from sedkit.io.audio_faults import ffmpeg_command, is_cut_off, why_refused

logger = logging.getLogger(__name__)

# The last four cannot be decoded. They are listed so that users are told how to convert them.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".sph", ".aif", ".aiff", ".au", ".caf", ".w64"),
    *(".rf64", ".m4a", ".aac", ".wma", ".wv"),
)
BLOCK = 1 << 16  # samples of each channel
MOST_RESERVED = 1 << 26  # samples that get memory on a header's word alone
LONGEST_OGG_PAGE = 255 * 4096  # samples

Samples = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class AudioInfo:
    """`digest` is of the decoded samples, so a lossless copy in another format has the same one."""

    rate: int
    channels: int
    frames: int
    digest: str
    silent: bool

    @property
    def duration(self) -> float:
        return self.frames / self.rate


class AudioStream(NamedTuple):
    rate: int
    channels: int
    most_frames: int  # as the header promises
    blocks: Iterator[Samples]


def read_audio(
    source: str | Path, start: float | None = None, end: float | None = None, allow_commands: bool = False
) -> tuple[Samples, int]:
    """Samples (n, channels) with full scale at 1, and their rate. An `end` past the audio's is cut to it."""
    if is_command(source) and (start, end) != (None, None):
        samples, rate = _last_recording(source, allow_commands)
        first, last = _sample_range(source, start, end, rate, len(samples))
        return samples[first:last].copy(), rate
    with _opened(source, allow_commands) as sound:
        first, last = _sample_range(source, start, end, sound.samplerate, sound.frames)
        return _joined(_decode(sound, source, first, last), last - first, sound.channels), sound.samplerate


def open_audio(path: str | Path) -> AudioStream:
    """Damage inside the file is raised when the blocks reach it."""

    def header_then_blocks() -> Iterator[Any]:
        with _opened(path) as sound:
            yield sound.samplerate, sound.channels, sound.frames
            yield from _decode(sound, path, 0, sound.frames)

    rate, channels, frames = next(blocks := header_then_blocks())
    return AudioStream(rate, channels, frames, blocks)


def stream_audio(path: str | Path) -> tuple[int, Iterator[Samples]]:
    """The rate, and blocks (n, channels)."""
    stream = open_audio(path)
    return stream.rate, stream.blocks


def inspect_audio(source: str | Path, allow_commands: bool = False) -> AudioInfo:
    """Decode all of the audio, a block at a time."""
    with _opened(source, allow_commands) as sound:
        digest = hashlib.sha256(f"{sound.samplerate} {sound.channels} ".encode())
        frames, silent = 0, True
        for block in _decode(sound, source, 0, sound.frames):
            digest.update(block.data)
            frames += len(block)
            silent = silent and not block.any()
        return AudioInfo(sound.samplerate, sound.channels, frames, digest.hexdigest(), silent)


def find_audio(folder: str | Path, list_closed: bool = False) -> list[Path]:
    """The audio files at any depth, sorted. Hidden ones, such as macOS's `._name.wav`, are left out.

    A folder that may not be read is an error. With `list_closed` it is listed, to fail when it is opened.
    """
    found, pending, seen = [], [Path(folder)], set()
    while pending:
        current = pending.pop()
        if current.resolve() in seen:  # corpora are often put together from links, which can loop
            continue
        seen.add(current.resolve())
        if list_closed and not os.access(current, os.R_OK | os.X_OK):
            found.append(current)
            continue
        for path in sorted(current.iterdir(), reverse=True):
            if path.name.startswith("."):
                continue
            if path.is_dir():
                pending.append(path)
            elif path.suffix.lower() in AUDIO_SUFFIXES:
                found.append(path)
    return sorted(found)


class _Sound(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after every read, which slows FLAC and puts clicks into mp3."""
        return False


def is_command(source: str | Path) -> bool:
    return isinstance(source, str) and source.rstrip().endswith("|")


@functools.lru_cache(maxsize=1)
def _last_recording(command: str, allow_commands: bool) -> tuple[Samples, int]:
    """The segments of a recording come one after another, and should not each run its command."""
    return read_audio(command, allow_commands=allow_commands)


def _sample_range(
    source: str | Path, start: float | None, end: float | None, rate: int, frames: int
) -> tuple[int, int]:
    first = round((start or 0) * rate)
    last = frames if end is None else min(round(end * rate), frames)
    if not 0 <= first < last:
        span = f"from {start or 0:g} s" + ("" if end is None else f" to {end:g} s")
        raise InputError.at(source, None, f"there is no audio {span}: it lasts {frames / rate:g} s")
    return first, last


@contextmanager
def _opened(source: str | Path, allow_commands: bool = False) -> Iterator[_Sound]:
    with ExitStack() as stack:
        try:
            if is_command(source):
                stream: IO[bytes] = stack.enter_context(tempfile.TemporaryFile(buffering=0))
                _run(str(source), stream, allow_commands)
            elif Path(source).is_fifo():  # opening one waits for a writer, perhaps for ever
                raise InputError.at(source, None, "this is a pipe; save the audio to a file first")
            else:
                stream = stack.enter_context(Path(source).open("rb", buffering=0))
        except OSError as error:
            raise InputError.at(source, None, error.strerror or str(error)) from None
        try:
            # A copy, because some versions of libsndfile close the descriptor of any file they refuse.
            sound = stack.enter_context(_Sound(os.dup(stream.fileno())))
        except soundfile.LibsndfileError as error:
            reason = error.error_string.rstrip(".")
            cause = (
                f"its output is not audio ({reason})" if is_command(source) else why_refused(source, reason)
            )
            raise InputError.at(source, None, cause) from None
        if not sound.frames:
            raise InputError.at(source, None, "it holds no samples, or its header was never finished")
        if not is_command(source) and is_cut_off(sound, stream.fileno()):
            raise _damaged(source, f"it is cut off after {sound.frames / sound.samplerate:g} s")
        yield sound


def _run(command: str, output: IO[bytes], allowed: bool) -> None:
    if not allowed:
        cause = "this is a shell command; if you trust it, set data.allow_commands to true"
        raise InputError.at(command, None, cause)
    words = ["bash", "-o", "pipefail", "-c", command.rstrip().removesuffix("|")]
    result = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE)
    if result.returncode:
        said = result.stderr.decode(errors="replace").strip().splitlines()[-1:]
        cause = ": ".join([f"the command failed with status {result.returncode}", *said])
        raise InputError.at(command, None, cause)
    output.seek(0)


def _decode(sound: _Sound, source: str | Path, first: int, last: int) -> Iterator[Samples]:
    position = first
    try:
        _seek(sound, first)
        while position < last and len(block := _read(sound, min(BLOCK, last - position))):
            if sound.subtype in ("FLOAT", "DOUBLE") and not np.isfinite(block).all():
                raise InputError.at(source, None, "some samples are NaN or infinite")
            position += len(block)
            yield block
    except soundfile.LibsndfileError as error:
        raise _damaged(source, f"it is damaged or cut off ({error.error_string.rstrip('.')})") from None
    length_is_known = sound.frames < 1 << 62
    if position == first or (position < last and length_is_known):
        ending = f"after {position / sound.samplerate:g} s"
        if position == first or sound.format != "MP3":
            raise _damaged(source, f"it is cut off {ending}")
        # An mp3's length is often only estimated from its bit rate.
        logger.warning("%s: the audio ends %s, earlier than its header says", source, ending)


def _joined(blocks: Iterator[Samples], most_frames: int, channels: int) -> Samples:
    """As `np.concatenate`, in half the memory. Touching fresh memory costs more than decoding a wav."""
    samples, filled = np.empty((min(most_frames, MOST_RESERVED // channels), channels), np.float32), 0
    for block in blocks:
        if filled + len(block) > len(samples):
            samples.resize((min(2 * (filled + len(block)), most_frames), channels), refcheck=False)
        samples[filled : filled + len(block)] = block
        filled += len(block)
    samples.resize((filled, channels), refcheck=False)
    return samples


def _seek(sound: _Sound, target: int) -> None:
    """libsndfile lands in the wrong place on a Vorbis file's last page, so we read up to it."""
    safe = min(target, max(sound.frames - LONGEST_OGG_PAGE, 0)) if sound.subtype == "VORBIS" else target
    if safe:
        sound.seek(safe)
    for position in range(safe, target, BLOCK):
        _read(sound, min(BLOCK, target - position))


def _read(sound: _Sound, frames: int) -> Samples:
    if sound.subtype != "PCM_16":
        return sound.read(frames, dtype="float32", always_2d=True)
    # NumPy scales several times faster than libsndfile, to the same values.
    return np.multiply(sound.read(frames, dtype="int16", always_2d=True), 2.0**-15, dtype=np.float32)


def _damaged(source: str | Path, cause: str) -> InputError:
    repair = "" if is_command(source) else f"; to keep what is there: {ffmpeg_command(source)}"
    return InputError.at(source, None, cause + repair)
