"""Training speed of the default system against the CDur-shaped baseline, and the BLSTM's
cost on clips of unequal length. Run it on a quiet machine."""

import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile
import torch
from timing import best_seconds, print_row, restart_as_a_job

from sedkit.core.labels import Labels
from sedkit.core.settings.network import NetworkSettings
from sedkit.core.vocabulary import Vocabulary
from sedkit.features.frontend import Frontend
from sedkit.features.normalisation import Moments
from sedkit.io.archives import Archive, ArchiveWriter, write_scp
from sedkit.io.config import load_config
from sedkit.networks.network import Network
from sedkit.training.examples import Example
from sedkit.training.loop import Trainer
from sedkit.training.preparation import prepare

CONFIGS = Path(__file__).resolve().parents[2] / "egs/dcase2018/conf"
CLASSES = list("abcdefghij")
CLIPS, RATE = 320, 16000


def write_audio(path: Path, seconds: int, seed: int) -> Path:
    rng = np.random.default_rng(seed)
    with soundfile.SoundFile(path, "w", RATE, 1) as sound:
        for _ in range(seconds):
            sound.write(rng.normal(0, rng.uniform(0.01, 0.2), RATE))
    return path


def new_trainer(config: str, files: list[Path], folder: Path) -> Trainer:
    settings = load_config(CONFIGS / f"{config}.yaml")[""]
    frontend, ark = Frontend(settings.features), folder / f"{config}.ark"
    with ArchiveWriter(ark) as writer:
        entries = {
            path.stem: (ark, writer.write(path.stem, frontend(*soundfile.read(path)))) for path in files
        }
    write_scp(ark.with_suffix(".scp"), entries)
    archive = Archive(ark.with_suffix(".scp"))
    examples = [
        Example(key, archive, (key,), 500, 10.0, Labels.from_tags(CLASSES[n % 10]), key)
        for n, key in enumerate(archive)
    ]
    moments = Moments().accumulate(examples[0].channel())
    model, train, dev = prepare(settings, CLASSES, frontend.grid, moments, examples, examples[:1])
    return Trainer(model, settings, train, dev)


def seconds_a_step(steps: dict[Trainer, int]) -> list[float]:
    """With reading, augmentation and the optimiser. Taking turns, both meet the same noise."""
    streams = {trainer: trainer.batches() for trainer in steps}

    def turn(trainer: Trainer) -> float:
        batches = islice(streams[trainer], steps[trainer])
        return best_seconds(lambda: [trainer.step(batch) for batch in batches], 1) / steps[trainer]

    return np.median([[turn(trainer) for trainer in steps] for _ in range(8)][1:], axis=0).tolist()


def compare_lengths() -> None:
    settings = NetworkSettings(encoder="blstm", normalise="global", layers=2, cells=160, output="tokens")
    network, features = Network(settings, Vocabulary(tuple(CLASSES)), 1, 40), torch.randn(25, 400, 40)
    equal, unequal = (
        best_seconds(lambda counts=counts: network(features, counts).frames.sum().backward(), 5)
        for counts in (torch.full([25], 400), torch.linspace(200, 400, 25).long())
    )
    print(
        f"A BLSTM step on unequal lengths costs {unequal / equal:.2f} times equal ones (target: 1.5 at most)"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [write_audio(folder / f"{number}.wav", 10, number) for number in range(CLIPS)]
        ours, peer = (new_trainer(config, files, folder) for config in ("default", "cdur"))
        peer_seconds, our_seconds = seconds_a_step({peer: 3, ours: 30})
        print_row("Training, a step of 16 clips of 10 s", "CDur", peer_seconds, our_seconds, 10)
    compare_lengths()


if __name__ == "__main__":
    restart_as_a_job()
    main()
