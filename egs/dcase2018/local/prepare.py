"""DCASE 2018 task 4, as its baseline's repository lays it out."""

import logging
from pathlib import Path

from sedkit.recipe.corpus import Corpus, corpus_root

logger = logging.getLogger("sedkit.recipe")

# The task's `test` set is its development set.
SETS = {
    "train_weak": ("train/weak.csv", "train/weak"),
    "train_unlabelled": ("train/unlabel_in_domain.csv", "train/unlabel_in_domain"),
    "dev": ("test/test.csv", "test"),
    "eval": ("eval/eval.csv", "eval"),
}


def prepare(folder: Path) -> Corpus:
    folder = corpus_root(folder, "metadata/train/weak.csv")
    corpus = Corpus()
    for name, (table, audio) in SETS.items():
        table_path, audio_path = folder / "metadata" / table, folder / "audio" / audio
        is_absent = not (table_path.exists() and any(audio_path.glob("*")))
        if name != "train_unlabelled" or not is_absent:
            corpus.add_table(name, table_path, audio_path)
    drop_scored_clips_from_training(corpus)
    return corpus


def drop_scored_clips_from_training(corpus: Corpus) -> None:
    """The first release of test.csv listed clips of the training sets too."""
    scored = {clip.id for name in ("dev", "eval") for clip in corpus.sets[name]}
    for name, clips in corpus.sets.items():
        if name.startswith("train") and (shared := sum(clip.id in scored for clip in clips)):
            logger.warning("%s: leaving out %d clips that dev or eval lists too", name, shared)
            corpus.sets[name] = [clip for clip in clips if clip.id not in scored]
