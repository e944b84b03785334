"""Features on one core, against Kaldi's compute-fbank-feats and librosa."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
from audio import Clips, write_corpus
from peers import KALDI, LIBROSA
from stage_costs import setting, stage_cost
from table import Row, at_most, versus
from timing import Bench, run

from sedkit.core.settings.features import FeatureSettings
from sedkit.features.frontend import Frontend
from sedkit.io.archives import Archive, ArchiveWriter, write_scp
from sedkit.io.audio import read_audio

FILTERBANKS = [(Clips(200, 10), 40), (Clips(3, 2, 8000), 23), (Clips(1, 1200, 48000), 80)]  # with the bands
PAPERS = [Clips(40, 10, 44100, 2), Clips(2, 2, 22050, suffix="ogg"), Clips(1, 300, 48000, 2, "flac")]
PAPER = FeatureSettings(sample_rate=22050, window=2048, hop=684, bands=128, deltas=2, centred=False)
RECIPE = "recipe, stage 2"


def prepared(folder: Path, clips: Clips, settings: FeatureSettings) -> tuple[list[Path], float]:
    """The audio files, and the seconds that stage 2 takes over them."""
    options = [*write_corpus(folder, clips), *setting(f"features={json.dumps(asdict(settings))}"), "--nj", 1]
    paths = sorted((folder / "corpus/audio/train").iterdir())
    Frontend(settings)(*read_audio(paths[0], 0, 1))  # numba compiles its code once, and keeps it
    stage_cost("synth", 1, options)
    return paths, stage_cost("synth", 2, options).seconds


def dump(settings: FeatureSettings, paths: list[Path], scp: Path) -> None:
    frontend, ark = Frontend(settings), scp.with_suffix(".ark")
    with ArchiveWriter(ark) as writer:
        entries = {path.stem: (ark, writer.write(path.stem, frontend(*read_audio(path)))) for path in paths}
    write_scp(scp, entries)


def against_kaldi(bench: Bench, clips: Clips, bands: int, is_main: bool) -> Iterator[Row]:
    folder, rate = bench.new_folder(), clips.rate
    settings = FeatureSettings(
        kind="fbank", sample_rate=rate, window=rate // 40, hop=rate // 100, bands=bands
    )
    paths, staged = prepared(folder, clips, settings)
    (folder / "wav.scp").write_text("".join(f"{path.stem} {path}\n" for path in paths), encoding="utf-8")
    options = "--dither=0", f"--num-mel-bins={bands}", f"--sample-frequency={rate}"
    tables = f"scp:{folder}/wav.scp", f"ark,scp:{folder}/kaldi.ark,{folder}/kaldi.scp"
    theirs, ours = bench.best(
        partial(run, KALDI.program, *options, *tables) if KALDI.is_installed else None,
        partial(dump, settings, paths, folder / "ours.scp"),
    )
    work = f"{bands} filterbanks to ark, {clips}"
    yield versus(work, "Python", KALDI, theirs, ours, 2).bold(is_main)
    yield versus(work, RECIPE, KALDI, theirs, staged, 2)
    if theirs:
        expected, found = Archive(folder / "kaldi.scp"), Archive(folder / "ours.scp")
        gap = max(np.abs(expected[key] - found[key]).max() for key in found)
        yield at_most("Their largest difference from Kaldi's", "Python", gap, 0.001).bold(is_main)


def with_librosa(paths: list[Path]) -> None:
    import librosa

    shape = {"n_fft": PAPER.window, "hop_length": PAPER.hop, "n_mels": PAPER.bands}
    for path in paths:
        samples, rate = librosa.load(path, sr=PAPER.sample_rate)
        power = librosa.feature.melspectrogram(y=samples, sr=rate, center=PAPER.centred, **shape)
        static = np.log(np.maximum(power, 1e-10))
        np.vstack([static, *(librosa.feature.delta(static, order=n + 1) for n in range(PAPER.deltas))])


def with_sedkit(paths: list[Path]) -> None:
    frontend = Frontend(PAPER)
    for path in paths:
        frontend(*read_audio(path))


def against_librosa(bench: Bench, clips: Clips, is_main: bool) -> Iterator[Row]:
    paths, staged = prepared(bench.new_folder(), clips, PAPER)
    peer = partial(with_librosa, paths) if LIBROSA.is_installed else None
    if peer and is_main:
        with_librosa(paths[:1])  # it imports its modules on first use
    theirs, ours = bench.best(peer, partial(with_sedkit, paths))
    work = f"The DCASE paper's features, {clips}"
    yield versus(work, "Python", LIBROSA, theirs, ours, 4).bold(is_main)
    yield versus(work, RECIPE, *LIBROSA.as_a_script(theirs), staged, 4)


def rows(bench: Bench) -> Iterator[Row]:
    for number, (clips, bands) in enumerate(FILTERBANKS):
        yield from against_kaldi(bench, clips.sized(bench), bands, number == 0)
    for number, clips in enumerate(PAPERS):
        yield from against_librosa(bench, clips.sized(bench), number == 0)
