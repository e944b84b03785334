"""AN4: etc/ holds the transcripts and the dictionary, and wav/ a folder for each speaker."""

from pathlib import Path

from sedkit.core.clips import Clip
from sedkit.io.audio import find_audio
from sedkit.io.transcripts import read_utterances
from sedkit.recipe.corpus import Corpus, corpus_root
from sedkit.recipe.speech import Units, speech_corpus, split_by_speaker


def prepare(folder: Path, units: Units = "phones", pieces: int = 100) -> Corpus:
    root = corpus_root(folder, "etc/an4.dic")
    audio = {path.stem: path for path in find_audio(root / "wav")}
    sets, missing = {}, {}
    for name, part in {"train": "train", "eval": "test"}.items():
        said = read_utterances(root / "etc" / f"an4_{part}.transcription", "trn")
        missing[name] = [key for key in said if key not in audio]
        sets[name] = [
            (
                Clip(key, str(audio[key]), speaker=audio[key].parent.name),
                [w for w in words if w not in ("<s>", "</s>")],
            )
            for key, (words, _) in said.items()
            if key in audio
        ]
    sets["train"], sets["dev"] = split_by_speaker(sets["train"], 0.1)
    corpus = speech_corpus(sets, units, root / "etc/an4.dic", pieces)
    corpus.missing = missing
    return corpus
