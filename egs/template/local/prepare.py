"""Lists the recordings and labels that corpus/ links to."""

from pathlib import Path

from sedkit.recipe.corpus import Corpus
from sedkit.recipe.own_corpus import linked_corpus


def prepare(folder: Path, unlabelled: bool = True) -> Corpus:
    """With `unlabelled`, audio that no label file lists joins the training set."""
    return linked_corpus(folder, unlabelled)
