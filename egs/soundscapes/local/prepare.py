"""The sets of egs/dcase2018, under the same names."""

from pathlib import Path

from sedkit.recipe.corpus import Corpus, corpus_root


def prepare(folder: Path, oracle: bool = False) -> Corpus:
    """With `oracle`, train_weak has its true times, from which data.labels can take any level."""
    folder, corpus = corpus_root(folder, "metadata/oracle/weak.tsv"), Corpus()
    for name, table, audio in [
        ("train_weak", "oracle/weak.tsv" if oracle else "train/weak.csv", "train/weak"),
        ("train_unlabelled", "train/unlabel_in_domain.csv", "train/unlabel_in_domain"),
        ("dev", "test/test.csv", "test"),
        ("eval", "eval/eval.csv", "eval"),
    ]:
        corpus.add_table(name, folder / "metadata" / table, folder / "audio" / audio)
    return corpus
