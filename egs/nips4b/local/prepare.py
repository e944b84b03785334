"""Training has the challenge's tags. Dev and eval have NIPS4Bplus's times."""

from pathlib import Path

from sedkit.recipe.corpus import Corpus, corpus_root

TABLES = {"train": "train_tags.tsv", "dev": "dev_events.tsv", "eval": "eval_events.tsv"}


def prepare(folder: Path) -> Corpus:
    folder, corpus = corpus_root(folder, TABLES["train"]), Corpus()
    for name, table in TABLES.items():
        corpus.add_table(name, folder / table, folder / "audio")
    return corpus
