"""Each set is a table of labels and a folder of audio."""

from pathlib import Path

from sedkit.recipe.corpus import Corpus


def prepare(folder: Path) -> Corpus:
    corpus = Corpus()
    for name in ("train", "dev", "eval"):
        corpus.add_table(name, folder / f"{name}.tsv", folder / "audio" / name)
    return corpus
