import json
import subprocess
import sys

import pytest

STM = "rec A ann 0 2 a b\nrec A gap 2 4 IGNORE_TIME_SEGMENT_IN_SCORING\nrec A bob 4 6 (uh) c\n"


@pytest.fixture
def score(sedkit, tmp_path, monkeypatch):
    """Write the files, and score the second against the first."""
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return sedkit("score", "tokens", *list(files)[:2], *options)

    return run


def counts(output):
    return [json.loads(output)[key] for key in ("words", "sub", "del", "ins", "error_rate")]


def test_kaldi_text_against_trn_with_an_utterance_left_out(score):
    files = {"text": "s-1 a b c\ns-2 d\nt-1\n", "hyp.trn": "y (t-1)\nA x c (S-1)\n"}
    status, out, err = score(files, "--json")
    assert (status, counts(out)) == (0, [4, 1, 1, 1, 0.75])
    assert list(json.loads(out)["speakers"]) == ["s", "t"]
    assert "leaves out 1 of 3 utterances" in err


def test_unsorted_ctm_with_an_excluded_region_and_an_optional_word(score):
    files = {"stm": STM, "out": "rec a 4.5 1 c 0.9\nrec a 2.5 1 noise\nrec a 1 .5 b\nrec a 0 1 a\n"}
    assert counts(score(files, "--json")[1]) == [4, 0, 0, 0, 0]
    assert counts(score(files, "--json", "--no-optional")[1]) == [4, 0, 1, 0, 0.25]


def test_an_empty_hypothesis_deletes_everything(score):
    assert counts(score({"ref": "a b (u)\n", "hyp": ""}, "--json")[1]) == [2, 0, 2, 0, 1]


def test_speakers_and_training_counts(score):
    files = {"ref": "u a b\n", "hyp": "u a\n", "utt2spk": "u ann\n", "train": "v b b b a\n"}
    rows = [
        line.replace("|", "").split()
        for line in score(files, "--utt2spk", "utt2spk", "--train", "train")[1].split("\n")
    ]
    assert ["ann", "1", "2", "50.0", "0.0", "50.0", "0.0", "50.0", "100.0"] in rows
    assert ["b", "3", "1", "1", "0", "100.0", "0.0", "100.0"] in rows


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"r": "", "h": "a (u)"}, "r: the reference has no utterances"),
        ({"r.stm": ";; nothing", "h": "rec A 0 1 a"}, "r.stm: the reference has no utterances"),
        ({"r": "a (u)\nb\n", "h": ""}, "r:2: a trn line must end with its id"),
        ({"r": "a (u)\nb (u)\n", "h": ""}, "r:2: read as trn, the id 'u' repeats line 1"),
        ({"r": "a (utt1)\n", "h": "\na (utt2)\n"}, "h:2: the id 'utt2' is not in r; did you mean 'utt1'?"),
        ({"r": "a (u)\n", "h": "a (u)\na (U)\n"}, "h:2: this is a second line for the id 'u'"),
        ({"r": "{ a / b (u)\n", "h": ""}, "r:1: an alternation is never closed"),
        ({"r": "a } (u)\n", "h": ""}, "r:1: an alternation goes on or ends here"),
        ({"r": "{ a / } (u)\n", "h": ""}, "r:1: an alternation has an empty branch"),
        ({"r": "{" * 99 + " (u)\n", "h": ""}, "r:1: alternations are nested"),
        ({"r.stm": STM, "h.trn": ""}, "an stm reference goes with a ctm hypothesis"),
        ({"r.ctm": "", "h.stm": STM}, "in that order"),
        ({"r.stm": "rec A ann 0,5 2 a\n", "h": ""}, "r.stm:1: the start '0,5' is not a number of seconds"),
        ({"r.stm": "rec A ann 3 2 a\n", "h": ""}, "r.stm:1: the segment ends at 2, before"),
        ({"r.stm": "rec A 0 2\n", "h": ""}, "r.stm:1: an stm line needs"),
        ({"r.stm": STM, "h": "rec 1 0 1 a\n"}, "h:1: recording 'rec', channel '1' is not in r.stm"),
        ({"r.stm": STM, "h": "rec A 0 nan a\n"}, "h:1: the duration 'nan'"),
        ({"r.stm": STM, "h": "rec A 0 1\n"}, "h:1: a ctm line needs"),
        ({"r.stm": STM, "h": "rec A * * <ALT_BEGIN>\nrec A 0 1 a\n"}, "h:1: an alternation is never closed"),
    ],
)
def test_bad_input_names_file_line_and_cause(score, files, message):
    status, out, err = score(files)
    assert (status, out) == (2, "")
    assert message in err


def test_plain_scoring_imports_neither_torch_nor_numba(tmp_path):
    (tmp_path / "ref").write_text("a (u)\n")
    code = (
        "import sys; from sedkit.cli import main; status = main(['score', 'tokens', 'ref', 'ref']);"
        "sys.exit(status or bool({'torch', 'numba'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)
