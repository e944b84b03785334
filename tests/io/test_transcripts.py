import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedkit.core.transcripts import Alternation, OptionalWord
from sedkit.io.markup import NO_WORD, parse_transcript
from sedkit.io.transcripts import StmSegment, format_trn, read_stm, read_utterances

awkward = st.text("a(){}/@;\\*:", min_size=1, max_size=5)


@given(st.dictionaries(awkward, st.lists(awkward, max_size=4), max_size=3))
def test_trn_reads_back_literally(tmp_path_factory, transcripts):
    path = tmp_path_factory.getbasetemp() / "round.trn"
    path.write_text(format_trn(transcripts))
    assert {name: read.transcript for name, read in read_utterances(path).items()} == transcripts


def test_a_space_in_a_token_is_written_as_in_a_data_directory():
    assert format_trn({"u": ["Car alarm:on", "b"], "v": []}) == "Car%20alarm:on b (u)\n(v)\n"


def test_markup():
    assert parse_transcript(r"and/or {a/b c/@} (uh) x;tag a\;b ;") == [
        "and/or",
        Alternation((("a",), ("b", "c"), (NO_WORD,))),
        OptionalWord("uh"),
        "x",
        "a;b",
        ";",
    ]


@pytest.mark.parametrize(
    "line", ["a b (u)", "a b(u)", " a\tb ( u ) ", "\ufeff;; note\r\n\r\na b (u)\r", "u a b"]
)
def test_ways_to_write_one_utterance(tmp_path, line):
    (tmp_path / "ref").write_text(line, encoding="utf-8")
    assert {name: read.transcript for name, read in read_utterances(tmp_path / "ref").items()} == {
        "u": ["a", "b"]
    }


def test_stm_keeps_words_as_written(tmp_path):
    path = tmp_path / "talk.stm"
    path.write_text(
        ";; a comment\ntalk 1 ann 0.5 2 <F0_M> <sil> the(2) {NOISE} (talk-1)\n"
        "talk 1 gap 2 3 <o,,unknown> ignore_time_segment_in_scoring\ntalk 1 ann 3 4\n"
    )
    first, gap, empty = read_stm(path)
    assert first == StmSegment(
        "talk", "1", "ann", 0.5, 2, "<F0_M>", ("<sil>", "the(2)", "{NOISE}", "(talk-1)"), 2
    )
    assert (first.ignored, gap.ignored, empty.label, empty.words) == (False, True, "", ())
