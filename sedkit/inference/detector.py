"""From audio to events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np
import torch

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.features.frontend import Frontend
from sedkit.inference.file_groups import Detection, Journal, groups_of
from sedkit.inference.long_scores import HELD_BYTES, LongScores
from sedkit.inference.model import Model, blaming
from sedkit.inference.recording import Audio, Recording
from sedkit.inference.threads import in_threads
from sedkit.inference.transfer import TransferFrontend
from sedkit.inference.vetting import Allowance
from sedkit.inference.windows import Matrix, pieces_of

SHORT_SECONDS = 60  # such files share batches
USUAL_MOST_JOBS = 8  # each holds a batch, and they share Python's lock
GROUPS_AHEAD = 256  # for each job, so that one long file does not hold up the others
# Tensors and numbers. A source is built whole, though only part of it is stored: Whisper large fits.
LARGEST_SOURCES = 1 << 13, 1 << 31


class Detector:
    """Audio is a file's path, or `(samples, rate)` with samples of shape (n,) or (n, channels)."""

    def __init__(self, model: Model) -> None:
        # glibc gives large freed blocks back to the system, and a third of the time goes on page faults,
        # until it has once freed a larger one.
        np.empty(31 << 20, np.uint8)
        self.model = model
        features, self.device = model.description.features, next(model.network.parameters()).device
        self.frontend = (
            TransferFrontend.from_stored(features, model.sources, self.device)
            if model.sources
            else Frontend(features)
        )

    @classmethod
    def load(cls, path: str | Path, device: str | None = None) -> Detector:
        """A trial on a moment of silence shows at once what would otherwise fail on every file."""
        model = Model.load(path, device)
        with blaming(path):
            with Allowance(*LARGEST_SOURCES):
                detector = cls(model)
            if (grid := detector.frontend.grid) != model.description.grid:
                raise ValueError("its frame grid is not that of its features")
            detector.detect((np.zeros(grid.hop), grid.rate))
        return detector

    @property
    def classes(self) -> tuple[str, ...]:
        return self.model.description.vocabulary.classes

    def detect(self, audio: Audio) -> list[Event]:
        """The events, by onset."""
        with self._scored(recording := Recording(audio)) as scores:
            return scores.events(recording.duration)

    def scores(self, audio: Audio) -> Scores:
        """The probabilities of each frame, and of the whole clip's tags."""
        with self._scored(recording := Recording(audio)) as scores:
            return scores.scores(recording.duration)

    def detect_files(
        self,
        paths: Iterable[str | PathLike[str]],
        jobs: int | None = None,
        heard: Callable[[float], object] = lambda _: None,
        journal: Journal | None = None,
    ) -> Iterator[Detection]:
        """Each file's result, in order, and the same for any number of jobs. A bad file costs no other.

        `heard` is told the seconds in each block of audio, from the thread that read it.
        """
        if isinstance(paths, str | PathLike) or (jobs is not None and jobs < 1):
            raise InputError("detect_files takes a list of files, and 1 or more jobs")
        groups, wanted = list(groups_of(map(Path, paths))), True
        jobs = jobs or min(torch.get_num_threads(), USUAL_MOST_JOBS)
        # Transfer features' networks cannot be shared between threads. They use torch's own.
        threaded = bool(groups) and not self.model.sources
        threads_each = max(jobs // len(groups), 1) if threaded else 1

        def tell_or_stop(seconds: float) -> None:
            if not wanted:  # or Ctrl-C would wait for the end of a long file
                raise CancelledError
            heard(seconds)

        def work(group: list[Path]) -> list[Detection]:
            key = journal.key(group) if journal else b""
            if journal and (known := journal.recall(key, group)):
                return known
            found = self._detect_group(group, threads_each, tell_or_stop)
            if journal:
                journal.record(key, found)
            return found

        try:
            for found in in_threads(work, groups, jobs, GROUPS_AHEAD) if threaded else map(work, groups):
                yield from found
        finally:
            wanted = False

    def _detect_group(
        self, paths: Sequence[Path], threads: int, heard: Callable[[float], object]
    ) -> list[Detection]:
        found: dict[Path, Detection] = {}
        short: list[tuple[Path, Recording]] = []

        def short_files_features() -> Iterator[list[list[Matrix]]]:
            """Long and bad files are dealt with on the way."""
            for path in paths:
                try:
                    recording = Recording(path, heard)
                    if recording.stream.most_frames <= SHORT_SECONDS * recording.rate:
                        features = [list(blocks) for blocks in self._features(recording)]
                        short.append((path, recording))
                        yield features
                    else:
                        with self._scored(recording, threads) as scores:
                            events = scores.events(recording.duration)
                        found[path] = Detection(path, events, recording.duration, recording.rate)
                except InputError as error:
                    cause = str(error).removeprefix(f"{path}: ")
                    found[path] = Detection(path, None, error=f"{path}: {cause}")

        outputs = list(self.model.outputs(short_files_features()))
        clips = [self.model.scores(own, it.duration) for own, (_, it) in zip(outputs, short, strict=True)]
        for (path, recording), decoded in zip(short, self.model.decode(clips), strict=True):
            found[path] = Detection(path, decoded.events, recording.duration, recording.rate)
        return [found[path] for path in paths]

    def _features(self, recording: Recording) -> list[Iterator[Matrix]]:
        return recording.features(self.frontend, self.model.description.features.channels == "each")

    @contextmanager
    def _scored(self, recording: Recording, threads: int = 1) -> Iterator[LongScores]:
        model, signals = self.model, self._features(recording)
        threads = max(threads // len(signals), 1)
        channels = [pieces_of(model.network, blocks, model.description.window, threads) for blocks in signals]
        with SpooledTemporaryFile(HELD_BYTES) as file:
            scores = LongScores(model, file)
            for piece in zip(*channels, strict=True):
                scores.append(model.scores(piece, 0.0))
            yield scores
