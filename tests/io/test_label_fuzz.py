"""Damaged files give a result or an InputError, and nothing else."""

import io
import logging
import random
from contextlib import suppress

import pytest

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.io.data_dir import read_data_dir
from sedkit.io.event_formats import FORMATS, Recording
from sedkit.io.event_tables import read_durations
from sedkit.io.label_tables import read_labels
from sedkit.io.tables import read_table
from sedkit.io.tag_scores import tag_scores_in
from sedkit.io.transcript_pairs import read_pair

RECORDINGS = [
    Recording("a.wav", "/a.wav", 9.0, 8000, [Event(0.5, 2, "Dog"), Event(1, 1, "Great tit", 0.5)]),
    Recording("b.wav", "/b.wav", 3.0, 8000, []),
]
PHRASES = (
    "NA nan inf -1 1e999 1,234 99999999999999999999 a.wav filename label onset duration count present "
    "sequence species2 name id Total :on :off %20 %FF <ALT_BEGIN> <ALT> <ALT_END> ;; \\ud800 [] null"
)
WORDS = [
    *"\t\n\r,;|\"' \\/{}()<>@*%#=-.0x\0\ufeff²٣",
    *PHRASES.split(),
    *["Begin Time (s)", "End File", "\t\t\t", '"TextTier"', "9" * 400, "9" * 5000],
]
KALDI = {
    "wav.scp": "r a.wav\n",
    "segments": "a r 0 1\nb r 1 2\nc r 2 3\nd r 3 4\n",
    "utt2dur": "a 1\nb 1\n",
    "utt2spk": "a s\nb s\n",
    "events": "a 0.1 0.5 Dog\n",
    "text": "b Dog:on Dog:off\n",
    "counts": "c Dog 2\n",
    "tags": "d Dog\na Dog\n",
    "classes": "Dog\n",
}
TRANSCRIPTS = {
    "ref.trn": "a { b / c / @ } (d) e (s-1)\nf (s-2)\n",
    "hyp.trn": "a b e (s-1)\n",
    "ref.stm": ";; note\nr 1 s 0 2 <o> a { b / c }\nr 1 s 2 3 IGNORE_TIME_SEGMENT_IN_SCORING\n",
    "hyp.ctm": "r 1 0 1 a\nr 1 * * <ALT_BEGIN>\nr 1 1 .5 b\nr 1 * * <ALT>\nr 1 * * @\nr 1 * * <ALT_END>\n",
}
LABELS = {
    "tags.csv": 'filename,tags\na.wav,"Dog,Air horn, truck horn"\nb.wav,\nc.wav,Dog\n',
    "bare.csv": "a.wav;0,5;1;Dog\nb.wav\nc.wav;1;2;Dog\n",
    "wide.csv": "file,site,Dog,Cat\na.wav,north,2,x\nb.wav,south,0,\n",
    "pairs.csv": "file,species,count,present\na.wav,Dog,2,1\na.wav,Cat,,1\nb.wav,Cat,0,0\n",
    "order.csv": "file,sequence\na.wav,Dog:on Dog:off\nb.wav,\n",
    "scores.tsv": "filename\tDog\tCat\na.wav\t0.5\t1e-3\nb.wav\t0\t1\n",
    "lengths.tsv": "filename\tduration\na.wav\t10\n",
    "own.csv": "start,duration,label\n0,1,Dog\n",
    "own.txt": "Dog\nCat\n",
    "text": "a Dog Cat\nb\n",
    "a.eaf": '<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="a.wav" TIME_ORIGIN="1"/></HEADER>'
    '<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t" TIME_VALUE="5"/></TIME_ORDER><TIER TIER_ID="Dog"><ANNOTATION>'
    '<ALIGNABLE_ANNOTATION TIME_SLOT_REF1="t" TIME_SLOT_REF2="t"/></ANNOTATION></TIER></ANNOTATION_DOCUMENT>',
}
for form, entry in FORMATS.items():
    entry.write(stream := io.StringIO(), RECORDINGS if entry.holds_many else RECORDINGS[:1])
    LABELS[form + entry.suffix] = stream.getvalue()


def damaged(text, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 1, 3, 12, len(text)])
        lines = text.splitlines(keepends=True) or [""]
        cell = rng.choice(text.replace(",", " ").replace('"', " ").split() or ["a"])
        text = rng.choice(
            [
                text[:start] + rng.choice(WORDS) + text[end:],
                text[:start] + text[end:],
                text.replace(cell, rng.choice([*WORDS, ""]), rng.choice([1, 9])),
                "".join(rng.choices(lines, k=len(lines))),
            ]
        )
    return text


def readers_of(name, folder):
    path = folder / name
    if name in LABELS and not (folder / "wav.scp").exists():
        return [
            lambda: read_labels(path),
            lambda: read_labels(folder, ["Dog", "Cat", "Great tit"]),
            lambda: tag_scores_in(read_table(path), ["Dog"]),
            lambda: tag_scores_in(read_table(folder)),
            lambda: read_durations(path, ["a"]),
        ]
    if name in KALDI:
        return [lambda: read_data_dir(folder), lambda: read_table(folder)]
    hypothesis = "hyp.trn" if name.endswith("trn") else "hyp.ctm"
    reference = "ref.trn" if name.endswith("trn") else "ref.stm"
    return [lambda: read_pair(folder / reference, folder / hypothesis), lambda: read_labels(path)]


CASES = [(name, {name: text}) for name, text in LABELS.items()]
CASES += [(name, files) for files in (KALDI, TRANSCRIPTS) for name in files]


@pytest.mark.parametrize(("name", "files"), CASES, ids=[name for name, _ in CASES])
def test_damage_gives_a_result_or_an_input_error(tmp_path, caplog, name, files):
    caplog.set_level(logging.ERROR, "sedkit")
    for file, text in files.items():
        (tmp_path / file).write_text(text, encoding="utf-8")
    rng, read = random.Random(name), 0
    for _ in range(60):
        (tmp_path / name).write_text(damaged(files[name], rng), encoding="utf-8")
        for reader in readers_of(name, tmp_path):
            with suppress(InputError):
                reader()
                read += 1
    assert read  # or the damage never gets past the first check
