"""From transcripts to training targets, for speech recipes: phones by dictionary, or sentencepiece units."""

import io
import logging
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError, listed
from sedkit.core.labels import Labels
from sedkit.io.files import read_text, value_digest
from sedkit.recipe.corpus import Corpus

logger = logging.getLogger(__name__)

Units = Literal["phones", "pieces"]
Utterance = tuple[Clip, Sequence[str]]  # and its words, where `word(2)` picks a pronunciation


def plain_word(word: str) -> str:
    return re.sub(r"\(\d+\)$", "", word)


def read_dictionary(path: Path) -> dict[str, list[str]]:
    """Lines of a word and its phones. An entry with no phones is as good as none."""
    entries = (line.split() for line in reversed(read_text(path).split("\n")))
    return {fields[0].lower(): fields[1:] for fields in entries if fields[1:]}


def split_by_speaker(
    utterances: Sequence[Utterance], share: float
) -> tuple[list[Utterance], list[Utterance]]:
    """The rest, and a share of the speakers, chosen by a hash of their names."""
    speakers = sorted({clip.speaker or clip.recording for clip, _ in utterances}, key=value_digest)
    if len(speakers) < 2:
        raise InputError("the training set needs two speakers or more, to hold some out")
    held = set(speakers[: max(math.floor(share * len(speakers) + 0.5), 1)])
    sides: tuple[list[Utterance], list[Utterance]] = [], []
    for clip, words in utterances:
        sides[(clip.speaker or clip.recording) in held].append((clip, words))
    return sides


def speech_corpus(
    sets: Mapping[str, Sequence[Utterance]], units: Units, dictionary: Path, pieces: int
) -> Corpus:
    """One of the sets must be named `train`."""
    if units == "pieces":
        return piece_corpus(sets, pieces)
    entries = read_dictionary(dictionary)
    return Corpus({name: with_phones(name, utterances, entries) for name, utterances in sets.items()})


def with_phones(
    name: str, utterances: Sequence[Utterance], dictionary: Mapping[str, list[str]]
) -> list[Clip]:
    """Training drops an utterance with an unknown word. Other sets drop only the word, and stay whole."""
    clips, unknown = [], Counter[str]()
    for clip, words in utterances:
        spoken = [phones_of(word.lower(), dictionary) for word in words]
        unknown.update(word for word, phones in zip(words, spoken, strict=True) if not phones)
        if name != "train" or all(spoken):
            clips.append(replace(clip, labels=Labels.from_sequence(p for phones in spoken for p in phones)))
    if unknown:
        outcome = f"{len(utterances) - len(clips)} utterances are" if name == "train" else "their phones are"
        words = listed([word for word, _ in unknown.most_common()])
        logger.warning(
            "%s: %d words are not in the dictionary (%s); %s left out", name, unknown.total(), words, outcome
        )
    return clips


def phones_of(word: str, dictionary: Mapping[str, list[str]]) -> list[str]:
    """Empty if it is unknown. A word such as `cat's` may be known only in its two parts."""
    if known := dictionary.get(word) or dictionary.get(plain_word(word)):
        return known
    stem, apostrophe, ending = word.rpartition("'")
    parts = dictionary.get(stem), dictionary.get(apostrophe + ending)
    return parts[0] + parts[1] if parts[0] and parts[1] else []


def piece_corpus(sets: Mapping[str, Sequence[Utterance]], pieces: int) -> Corpus:
    import sentencepiece

    def text(words: Sequence[str]) -> str:
        return " ".join(map(plain_word, words))

    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text(words) for _, words in sets["train"]),
            model_writer=model,
            vocab_size=pieces,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",  # so that the units spell the very words that are scored
            num_threads=1,
            minloglevel=2,
        )
    except RuntimeError as error:
        raise InputError(f"prepare.pieces is {pieces}, but: {str(error).rpartition('] ')[2]}") from None
    encoder = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    encoded: dict[str, Sequence[Clip]] = {
        name: [
            replace(clip, labels=Labels.from_sequence(encoder.encode_as_pieces(text(words))))
            for clip, words in own
        ]
        for name, own in sets.items()
    }
    return Corpus(encoded, files={"pieces.model": model.getvalue()})
