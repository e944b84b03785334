"""Token scores and their reports against the real sclite, NIST's published reports and plain search."""

import functools
import random
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedkit.core.errors import InputError
from sedkit.core.transcripts import Alternation
from sedkit.io.transcript_pairs import read_pair
from sedkit.reports.sclite import token_report
from sedkit.scoring import edits, word_graphs
from sedkit.scoring.tokens import score_tokens

needs_sclite = pytest.mark.skipif(not shutil.which("sctk"), reason="needs sclite, from Debian's sctk")
sentences = st.lists(st.sampled_from("abcd"), max_size=9)
WORDS = ["a", "b", "c", "dd", "A", "eee", "f"]


def body(report):
    """The lines that sclite and we must share: all but blank ones and explanations."""
    explanation = r"[*+#] |  rather than|Reference: |Coverage: | {8}(for which|which the|and FALSELY)"
    return [line for line in report.splitlines() if line.strip() and not re.match(explanation, line)]


def assert_like_sclite(sedkit, files, sclite_options=("-D",), our_options=()):
    """`files` holds the text of the reference and of the hypothesis, by paths that end in their formats."""
    for path, text in files.items():
        path.write_text(text)
    reference, hypothesis = files
    inputs = ["-r", reference, reference.suffix[1:], "-h", hypothesis, hypothesis.suffix[1:], "-i", "rm"]
    for layout in ("pralign", "sum", "rsum", "dtl"):
        command = ["sctk", "sclite", *inputs, *sclite_options, "-f", "0", "-o", layout, "stdout"]
        expected = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        expected = expected.replace("substitions  ", "substitutions").replace(
            "occurances", "occurrences"
        )  # 2.10
        ours = sedkit("score", "tokens", reference, hypothesis, *our_options, "--report", layout)[1]
        assert body(ours) == [line for line in body(expected) if not line.startswith("Attributes")]


def random_text(generator, marked, longest=12, depth=0):
    def item():
        chance = generator.random() if marked else 1
        if chance < 0.15 and depth < 2:
            branches = [random_text(generator, marked, 2, depth + 1) for _ in range(generator.randint(2, 3))]
            return "{ " + " / ".join(branch or "@" for branch in branches) + " }"
        return ("({})" if 0.15 < chance < 0.3 else "{}").format(generator.choice(WORDS))

    return " ".join(item() for _ in range(generator.randint(0, longest)))


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A short relative path, since it is the reports' title."""
    monkeypatch.chdir(tmp_path)
    return tmp_path.relative_to(tmp_path)


@needs_sclite
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("marked", [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("options", [(["-D"], []), (["-s"], ["--case-sensitive", "--no-optional"])])
def test_random_trn_equals_sclite(sedkit, here, seed, marked, options):
    generator = random.Random(seed)
    files = {
        here / name: "".join(f"{random_text(generator, side)} (s{n // 20}_{n})\n" for n in range(100))
        for name, side in zip(["ref.trn", "hyp.trn"], marked, strict=True)
    }
    assert_like_sclite(sedkit, files, *options)


@needs_sclite
@pytest.mark.parametrize("seed", range(6))
def test_random_stm_with_ctm_equals_sclite(sedkit, here, seed):
    """Times are on a coarse grid, so that many words are centred on a segment's end."""
    generator, stm, ctm = random.Random(seed), [], []
    ignore = [
        "IGNORE_TIME_SEGMENT_IN_SCORING",
        "ignore_time_segment_in_scoring",
        "IGNORETIMESEGMENTINSCORING",
    ]
    for track in ("one A", "one B", "two A"):
        for start in range(1, 24, 2):
            text = generator.choice(ignore) if generator.random() < 0.15 else random_text(generator, True)
            end = start + generator.randint(10, 25) / 10
            stm.append(f"{track} s{generator.randrange(3)} {start} {end:.1f} <o> {text}\n")
        for start in sorted(generator.sample(range(280), 80)):
            rows = [f"{start / 10} {generator.randint(1, 4) / 5} {generator.choice(WORDS)}" for _ in range(3)]
            other = generator.choice([rows[1], f"{start / 10} 0.2 @"])
            alternation = ["* * <ALT_BEGIN>", rows[0], "* * <ALT>", other, "* * <ALT_END>"]
            ctm += [f"{track} {row}\n" for row in (alternation if generator.random() < 0.1 else rows[2:])]
    assert_like_sclite(sedkit, {here / "ref.stm": "".join(stm), here / "hyp.ctm": "".join(ctm)})


@needs_sclite
def test_a_speaker_with_no_words_equals_sclite(sedkit, here):
    reference, hypothesis = "a b (s_1)\n(t_1)\nc (u_1)\n", "a (s_1)\nx (t_1)\nd e f (u_1)\n"
    assert_like_sclite(sedkit, {here / "ref.trn": reference, here / "hyp.trn": hypothesis})


@pytest.mark.parametrize(
    ("reference", "hypothesis", "name", "counts"),
    [
        ("csrnab.ref", "csrnab.hyp", "test1", (1406, 131, 12, 26)),
        ("lvc_ref.stm", "lvc_hyp.ctm", "test3", (1779, 540, 226, 171)),
    ],
)
def test_nist_reports(real_data, reference, hypothesis, name, counts):
    folder = real_data / "scoring/sclite"
    pair = read_pair(folder / reference, folder / hypothesis)
    speakers = {name: name[:3].lower() for name in pair.reference} if name == "test1" else pair.speakers
    score = score_tokens(pair.reference, pair.hypothesis, speakers)
    assert tuple(score.to_json()[key] for key in ("words", "sub", "del", "ins")) == counts
    layouts = {".sys": "sum", ".raw": "rsum", ".pra": "pralign", ".dtl": "dtl"}
    for path in folder.glob(f"{name}.*"):
        ours = token_report(score, [layouts[path.suffix]], system=f"./{hypothesis}", notes=pair.notes)
        assert body(ours) == body(path.read_text())


@functools.cache
def least_cost(reference, hypothesis):
    if not reference or not hypothesis:
        return 3 * len(reference + hypothesis)
    paired = least_cost(reference[1:], hypothesis[1:]) + 4 * (reference[0] != hypothesis[0])
    return min(paired, 3 + least_cost(reference[1:], hypothesis), 3 + least_cost(reference, hypothesis[1:]))


@given(st.lists(st.tuples(sentences, sentences), max_size=5), st.sampled_from([1, 40, 1 << 21]))
def test_both_aligners_find_the_same_cheapest_edits_whatever_the_table_size(pairs, cells):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(edits, "TABLE_CELLS", cells)
        found = edits.align_plain(pairs)
    assert found == [aligned[0] for aligned in word_graphs.align_graphs(pairs, str)]
    for (reference, hypothesis), steps in zip(pairs, found, strict=True):
        cost = sum({"C": 0, "S": 4, "D": 3, "I": 3}[step] for step in steps)
        assert cost == least_cost("".join(reference), "".join(hypothesis))


def test_the_compiled_search_equals_the_interpreted_one(monkeypatch):
    generator = random.Random(0)
    items = [*WORDS, Alternation((("a", "b"), ())), Alternation((("c",), ("f",)))]
    pairs = [(generator.choices(items, k=15), generator.choices(items, k=15)) for _ in range(40)]
    interpreted = word_graphs.align_graphs(pairs, str)
    monkeypatch.setattr(word_graphs, "WORTH_COMPILING", 0)
    assert word_graphs.align_graphs(pairs, str) == interpreted


def test_rates_are_summed_errors_over_summed_lengths():
    score = score_tokens({"a": [*"abcde"], "b": ["X"], "lost": ["y", "z"]}, {"a": [*"xyzab"], "b": ["x"]})
    assert [alignment.edits for alignment in score.alignments] == ["IIICCDDD", "C", "DD"]
    assert score.error_rate == 8 / 8
    assert score_tokens({"a": ["X", "y"]}, {"a": ["x", "y"]}, fold_case=False).error_rate == 0.5


def test_strings_are_never_markup():
    assert score_tokens({"a": ["(b)", "@", "{"]}, {}).total.deletions == 3


@pytest.mark.parametrize("reference", [{}, {"a": []}])
def test_nothing_to_score_still_reports(reference):
    score = score_tokens(reference, {})
    assert score.error_rate == 0
    assert "Sum/Avg" in token_report(score, ["sum", "rsum", "pralign", "dtl", "misses"])


def test_mistakes_in_a_call_are_named():
    with pytest.raises(InputError, match="'utt2' is not in the reference; did you mean 'utt1'"):
        score_tokens({"utt1": []}, {"utt2": []})
    with pytest.raises(TypeError, match="split it"):
        score_tokens({"a": "hello world"}, {})
    with pytest.raises(InputError, match="did you mean 'pralign'"):
        token_report(score_tokens({}, {}), ["pralgn"])


@pytest.mark.parametrize(
    "training", [{"Cat": 9, "Dog": 4}, {"Cat:on": 9, "Cat:off": 9, "Dog:on": 4, "Dog:off": 4}]
)
def test_misses_and_false_alarms_by_token_and_class(training):
    reference = {"1": ["Dog:on", "Dog:off", "Dog:on", "Dog:off"], "2": ["Cat:on", "Cat:off"], "3": []}
    hypothesis = {"1": ["Dog:on", "Dog:off"], "2": ["Cat:on", "Dog:off"], "3": ["Owl:on"]}
    report = token_report(score_tokens(reference, hypothesis, fold_case=False), ["misses"], training)
    rows = [" ".join(line.replace("|", " ").split()) for line in report.splitlines()]
    assert "Dog:off 4 2 1 1 50.0 50.0 100.0" in rows
    assert [row for row in rows if row.startswith(("Cat ", "Dog ", "Owl "))] == [
        "Cat 9 2 1 0 50.0 0.0 50.0",
        "Dog 4 4 2 1 50.0 25.0 75.0",
        "Owl 0 0 0 1 - - -",
    ]
    assert "All 6 3 2 50.0 33.3 83.3" in rows
