"""For size.py: a corpus with AudioSet's number of classes, whose clips share a few files of audio."""

import sys
from pathlib import Path

import numpy as np
import soundfile

from sedkit.core.clips import Clip
from sedkit.core.labels import Labels
from sedkit.recipe.corpus import Corpus

FILES, RATE, STEPS = 100, 16000, 20
CLASSES = [f"class{number}" for number in range(527)]


def write_audio(folder: Path) -> None:
    folder.mkdir()
    for number in range(FILES):
        soundfile.write(
            folder / f"{number}.wav", np.random.default_rng(number).normal(0, 0.1, 10 * RATE), RATE
        )


def prepare(folder: Path, clips: int) -> Corpus:
    """One to three tags a clip. The nth class is n^1.5 times as rare as the first."""
    rng, shares = np.random.default_rng(0), np.arange(1, len(CLASSES) + 1) ** -1.5
    tags = rng.choice(len(CLASSES), (clips, 3), p=shares / shares.sum())
    train = [
        Clip(f"Y{n:011}", f"{folder}/{n % FILES}.wav", Labels.from_tags(CLASSES[i] for i in row[: 1 + n % 3]))
        for n, row in enumerate(tags)
    ]
    return Corpus({"train": train}, CLASSES)


def sample(data_dir: Path) -> None:
    """Stage 3 up to its first steps, with balanced batches. Every clip's features are one matrix."""
    import kaldiio

    from sedkit.core.settings.experiment import Settings
    from sedkit.core.settings.training import TrainingSettings
    from sedkit.features.frontend import Frontend
    from sedkit.features.normalisation import Moments
    from sedkit.io.data_dir import read_data_dir
    from sedkit.io.files import write_json
    from sedkit.recipe.dumps import Dump, write_moments
    from sedkit.recipe.jobs.train import examples_of
    from sedkit.training.loop import Trainer
    from sedkit.training.preparation import prepare as prepare_model

    data, settings = read_data_dir(data_dir), Settings(training=TrainingSettings(balance="batches"))
    frontend, folder = Frontend(settings.features), data_dir.with_name("dump")
    matrix = frontend(*soundfile.read(data.clips[0].audio))
    write_moments(folder / "moments.json", Moments().accumulate(matrix))
    write_json(folder / "grid.json", {"rate": RATE, "hop": settings.features.hop})
    kaldiio.save_mat(str(folder / "matrix"), matrix)
    for table, value in {"feats.scp": folder / "matrix", "utt2num_frames": len(matrix)}.items():
        (folder / table).write_text("".join(f"{clip.id} {value}\n" for clip in data.clips), encoding="utf-8")

    dump = Dump(folder)
    clips = examples_of(data, dump)
    model, train, dev = prepare_model(settings, data.classes, dump.grid, dump.moments, clips, [])
    trainer = Trainer(model, settings, train, dev)
    for _, batch in zip(range(STEPS), trainer.batches(), strict=False):
        trainer.step(batch)


if __name__ == "__main__":
    {"audio": write_audio, "sample": sample}[sys.argv[1]](Path(sys.argv[2]))
