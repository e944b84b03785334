"""CPU time and peak memory as a corpus grows: each stage of egs/dcase2018 on copies of Soundscapes, and
data preparation and the sampler on as many clips as AudioSet has."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from stage_costs import EGS, Cost, cost_of, print_costs, setting, stage_costs

TABLES = {
    "train/weak.csv": "train/weak",
    "train/unlabel_in_domain.csv": "train/unlabel_in_domain",
    "test/test.csv": "test",
    "eval/eval.csv": "eval",
}
# One round and one validation show what the passes over all the audio cost.
SHORT_TRAINING = ("training.steps=100", "training.validations=1", "self_training.rounds=1")


def enlarge(corpus: Path, copy: Path, times: int) -> None:
    """With links, each within its own set: the same audio in two sets would be a leak."""
    for table, folder in TABLES.items():
        header, *rows = (corpus / "metadata" / table).read_text(encoding="utf-8").splitlines()
        (copy / "metadata" / table).parent.mkdir(parents=True, exist_ok=True)
        lines = [header, *(f"{number}_{row}" for number in range(times) for row in rows)]
        (copy / "metadata" / table).write_text("\n".join(lines) + "\n", encoding="utf-8")
        (copy / "audio" / folder).mkdir(parents=True)
        for file in (corpus / "audio" / folder).iterdir():
            for number in range(times):
                (copy / "audio" / folder / f"{number}_{file.name}").symlink_to(file.resolve())


def soundscapes_costs(corpus: Path, times: int, folder: Path) -> Iterator[tuple[str, Cost]]:
    enlarge(corpus, folder / "corpus", times)
    options = ["--corpus", folder / "corpus", "--workdir", folder / "work", *setting(*SHORT_TRAINING)]
    return stage_costs("dcase2018", options)


def many_clips_costs(clips: int, folder: Path) -> Iterator[tuple[str, Cost]]:
    """many_clips.py stands in for a recipe's local/prepare.py."""
    program, recipe = Path(__file__).with_name("many_clips.py"), folder / "recipe"
    shutil.copytree(EGS / "synth", recipe, ignore=shutil.ignore_patterns("data", "dump", "exp", "downloads"))
    shutil.copyfile(program, recipe / "local/prepare.py")
    cost_of(sys.executable, program, "audio", folder / "corpus")
    words = ["--corpus", folder / "corpus", "--stage", 1, "--stop-stage", 1, "--nj", 1]
    yield "stage 1", cost_of(recipe / "run.sh", *words, "--set", f"prepare.clips={clips}")
    yield "sampler", cost_of(sys.executable, program, "sample", recipe / "data/train")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soundscapes", type=Path, help="the corpus; without it, only --clips is measured")
    parser.add_argument("--times", type=int, nargs="*", default=[1, 10], help="0.4 GB of $TMPDIR for each")
    parser.add_argument("--clips", type=int, nargs="*", default=[200_000, 2_000_000])
    args = parser.parse_args()
    for times in args.times if args.soundscapes else ():
        with tempfile.TemporaryDirectory() as folder:
            print_costs(f"Soundscapes x {times}", soundscapes_costs(args.soundscapes, times, Path(folder)))
    for clips in args.clips:
        with tempfile.TemporaryDirectory() as folder:
            print_costs(f"{clips:,} clips", many_clips_costs(clips, Path(folder)))


if __name__ == "__main__":
    main()
