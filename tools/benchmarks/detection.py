"""Detection end to end against the CDur-shaped network alone, and the command's memory on long audio.

Run it on a quiet machine. It writes 0.8 GB of audio to a temporary folder. The networks are untrained.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import torch
from stage_costs import cost_of
from timing import best_seconds, print_row, restart_as_a_job

from sedkit.core.settings.decoding import Rule
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.decoder import Decoder
from sedkit.features.frontend import Frontend
from sedkit.inference.detector import Detector
from sedkit.inference.model import Description, Model
from sedkit.io.config import load_config

CONFIGS = Path(__file__).resolve().parents[2] / "egs/dcase2018/conf"
FILES, RATE = 320, 16000


def write_audio(path: Path, seconds: int, seed: int) -> Path:
    rng = np.random.default_rng(seed)
    noise = rng.normal(0, 1, RATE)
    with soundfile.SoundFile(path, "w", RATE, 1) as sound:
        for _ in range(seconds):
            sound.write(noise * rng.uniform(0.01, 0.2))
    return path


def new_model(config: str, audio: Path, classes: int = 10) -> Model:
    """Its rules find events in that audio. As after tuning, half have a median filter and a gate."""
    settings = load_config(CONFIGS / f"{config}.yaml")[""]
    frontend, vocabulary = Frontend(settings.features), Vocabulary(tuple(map(str, range(classes))))
    about = Description(
        settings.features, frontend.grid, frontend.dim, 500, settings.network, vocabulary, Decoder("double")
    )
    torch.manual_seed(0)
    network = about.build().eval()
    levels = np.quantile(Detector(Model(about, network)).scores(audio).values, [0.9, 0.99], axis=0)
    rules = tuple(
        Rule(median_seconds=0.3 * (index % 2), low=low, high=high, gate=0.1 * (index % 2))
        for index, (low, high) in enumerate(levels.T.tolist())
    )
    return Model(replace(about, decoder=Decoder("double", rules)), network)


def compare_speed(folder: Path) -> None:
    files = [write_audio(folder / f"{number}.wav", 10, number) for number in range(FILES)]
    detector, peer = Detector(new_model("default", files[0])), new_model("cdur", files[0]).network
    hour, batch = write_audio(folder / "hour.wav", 3600, 0), (torch.randn(8, 500, 64), torch.full([8], 500))
    for work, audio_seconds, ours in [
        ("an hour, detect", 3600, lambda: detector.detect(hour)),
        ("an hour, detect_files", 3600, lambda: list(detector.detect_files([hour]))),
        (f"{FILES} files of 10 s, detect_files", 10 * FILES, lambda: list(detector.detect_files(files))),
    ]:
        with torch.inference_mode():
            peer_seconds = best_seconds(lambda: peer(*batch), 5) / 80 * audio_seconds
        print_row(f"Detection, {work}", "CDur", peer_seconds, best_seconds(ours), 4)


def compare_memory(folder: Path) -> None:
    lengths = {"10 s": 10, "30 min": 1800, "5 h": 18000}
    files = {name: write_audio(folder / f"{name}.wav", seconds, 1) for name, seconds in lengths.items()}
    for classes in (10, 100):
        new_model("default", files["10 s"], classes).save(folder / "model")
        command, peaks = (
            [sys.executable, "-m", "sedkit", "detect", folder / "model", "-o", folder / "out"],
            {},
        )
        for name, path in files.items():
            _, peaks[name], seconds = cost_of(*command, path)
            print(f"sedkit detect, {classes} classes, {name}: {seconds:.1f} s in all, {peaks[name]:.0f} MB")
        print(
            f"5 h take {peaks['5 h'] / peaks['30 min']:.2f} times the memory of 30 min (target: 1.25 at most)"
        )


if __name__ == "__main__":
    restart_as_a_job()
    with tempfile.TemporaryDirectory() as name:
        compare_speed(Path(name))
        compare_memory(Path(name))
