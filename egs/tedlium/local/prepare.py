"""TED-LIUM release 1: {train,dev,test}/{sph,stm} and TEDLIUM.150K.dic."""

import re
from collections.abc import Iterable
from pathlib import Path

from sedkit.core.clips import Clip, Segment
from sedkit.io.kaldi_tables import escaped
from sedkit.io.transcripts import read_stm
from sedkit.recipe.corpus import Corpus, corpus_root
from sedkit.recipe.speech import Units, Utterance, plain_word, speech_corpus, split_by_speaker

# <sil>, {NOISE}, {UH}(2), and the bracketed name that ends a training line
NOT_A_WORD = re.compile(r"(<.*>|\{.*\})(\(\d+\))?|\(.*\)")


def prepare(folder: Path, units: Units = "phones", pieces: int = 500) -> Corpus:
    root = corpus_root(folder, "TEDLIUM.150K.dic")
    sets, missing = {}, {}
    for name in ("train", "dev", "test"):
        utterances = [
            it for stm in sorted((root / name / "stm").glob("[!.]*.stm")) for it in utterances_of(stm)
        ]
        sets[name] = [(clip, words) for clip, words in utterances if Path(clip.audio).exists()]
        missing[name] = [clip.id for clip, _ in utterances if not Path(clip.audio).exists()]
    sets["train"], sets["valid"] = split_by_speaker(sets["train"], 0.05)
    corpus = speech_corpus(sets, units, root / "TEDLIUM.150K.dic", pieces)
    corpus.missing = missing
    return corpus


def utterances_of(stm: Path) -> list[Utterance]:
    """A talk is one speaker, so that none is split between training and validation."""
    talk, audio = escaped(stm.stem), stm.parent.parent / "sph" / f"{stm.stem}.sph"
    utterances = {}
    for line in read_stm(stm):
        if not line.ignored and line.end > line.start and (words := spoken_words(line.words)):
            key = f"{talk}-{round(line.start * 100):07}-{round(line.end * 100):07}"
            utterances[key] = (
                Clip(key, str(audio), segment=Segment(talk, line.start, line.end), speaker=talk),
                words,
            )
    return list(utterances.values())


def spoken_words(fields: Iterable[str]) -> list[str]:
    """The transcripts write `it 's` for `it's`."""
    words: list[str] = []
    for field in fields:
        if re.fullmatch(r"'(s|t|d|m|re|ve|ll)", plain_word(field)) and words:
            words[-1] = plain_word(words[-1]) + plain_word(field)
        elif not NOT_A_WORD.fullmatch(field):
            words.append(field)
    return words
