"""Feature speed on one core, against Kaldi's compute-fbank-feats (if it is on the PATH) and librosa."""

import argparse
import os

# Set before NumPy loads its BLAS.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import soundfile
from timing import best_seconds, print_row

from sedkit.core.settings.features import FeatureSettings
from sedkit.features.frontend import Frontend
from sedkit.io.archives import Archive, ArchiveWriter, write_scp
from sedkit.io.audio import read_audio

CLIP_SECONDS = 10
PAPER = FeatureSettings(sample_rate=22050, window=2048, hop=684, bands=128, deltas=2, centred=False)


def make_clips(folder: Path, count: int, rate: int, channels: int) -> list[Path]:
    paths = [folder / f"{rate}_{number:05}.wav" for number in range(count)]
    random = np.random.default_rng(0)
    for path in paths:
        soundfile.write(path, random.normal(0, 0.1, (CLIP_SECONDS * rate, channels)), rate, "PCM_16")
    return paths


def dump(settings: FeatureSettings, paths: list[Path], scp: Path) -> None:
    frontend, ark = Frontend(settings), scp.with_suffix(".ark")
    with ArchiveWriter(ark) as writer:
        entries = {path.stem: (ark, writer.write(path.stem, frontend(*read_audio(path)))) for path in paths}
    write_scp(scp, entries)


def compare(work: str, name: str, peer: Callable, ours: Callable, target: float | None) -> None:
    """The two take turns, so that a busy spell hurts both."""
    rounds = [(best_seconds(peer, 1), best_seconds(ours, 1)) for _ in range(5)]
    print_row(work, name, *np.min(rounds, axis=0), target)


def against_kaldi(paths: list[Path], folder: Path) -> None:
    work = f"40 filterbanks, wav to ark, {len(paths) * CLIP_SECONDS} s"
    if not shutil.which("compute-fbank-feats"):
        print(f"{work}: skipped, as Kaldi's compute-fbank-feats is not on the PATH")
        return
    (folder / "wav.scp").write_text("".join(f"{path.stem} {path}\n" for path in paths))
    command = ["compute-fbank-feats", "--dither=0", "--num-mel-bins=40", "scp:wav.scp", "ark,scp:k.ark,k.scp"]
    peer = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
    compare(work, "Kaldi", peer, partial(dump, FeatureSettings(kind="fbank"), paths, folder / "ours.scp"), 2)
    theirs, ours = Archive(folder / "k.scp"), Archive(folder / "ours.scp")
    print(
        f"  largest difference from Kaldi: {max(np.abs(theirs[key] - ours[key]).max() for key in theirs):.1e}"
    )


def with_librosa(settings: FeatureSettings, paths: list[Path]) -> None:
    shape = {"n_fft": settings.window, "hop_length": settings.hop, "n_mels": settings.bands}
    for path in paths:
        samples, rate = librosa.load(path, sr=settings.sample_rate)
        power = librosa.feature.melspectrogram(y=samples, sr=rate, center=settings.centred, **shape)
        static = np.log(np.maximum(power, 1e-10))
        np.vstack([static, *(librosa.feature.delta(static, order=n + 1) for n in range(settings.deltas))])


def with_sedkit(settings: FeatureSettings, paths: list[Path]) -> None:
    frontend = Frontend(settings)
    for path in paths:
        frontend(*read_audio(path))


def against_librosa(name: str, settings: FeatureSettings, paths: list[Path], target: float | None) -> None:
    peer, ours = partial(with_librosa, settings, paths), partial(with_sedkit, settings, paths)
    compare(f"{name}, {len(paths) * CLIP_SECONDS} s", "librosa", peer, ours, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--clips", type=int, default=200, help="10 s clips at 16 kHz; a fifth as many at 44.1"
    )
    clips = parser.parse_args().clips
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mono, stereo = make_clips(folder, clips, 16000, 1), make_clips(folder, max(clips // 5, 1), 44100, 2)
        against_kaldi(mono, folder)
        against_librosa("The paper's features from 44.1 kHz stereo", PAPER, stereo, 4)
        against_librosa("Default log-mels from 16 kHz mono", FeatureSettings(), mono, None)


if __name__ == "__main__":
    main()
