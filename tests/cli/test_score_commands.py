import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest

from sedkit.io.tag_scores import format_tag_scores

HEADER = "filename\tonset\toffset\tevent_label\n"
REFERENCE = HEADER + "a.wav\t0\t1\tDog\na.wav\t2\t4\tCat\nb.wav\t\t\t\nc.wav\t0\t1\tDog\n"


@pytest.fixture
def score(sedkit, tmp_path):
    def run(kind, hypothesis, *options, reference=REFERENCE):
        (tmp_path / "ref.tsv").write_text(reference)
        (tmp_path / "hyp.csv").write_text(hypothesis)
        return sedkit("score", kind, tmp_path / "ref.tsv", tmp_path / "hyp.csv", *options)

    return run


@pytest.mark.parametrize(
    ("reference", "hypothesis", "digits", "expected"),
    [
        ("dcase2018/eval_2018-10-10.csv", "dcase2018/eval_results_baseline.csv", 3, [10.802, 4.807]),
        ("dcase2018/metadata/eval/eval.csv", "dcase2018/eval_results_baseline.csv", 3, [10.947, 4.748]),
        ("scoring/desed/validation.tsv", "scoring/desed/predictions0.5.csv", 2, [42.14, 42.35, 71.57, 77.03]),
    ],
)
def test_published_figures(sedkit, real_data, reference, hypothesis, digits, expected):
    result = json.loads(sedkit("score", "events", real_data / reference, real_data / hypothesis, "--json")[1])
    rates = [result[kind][key] for kind in ("event", "segment") for key in ("macro_f1", "micro_f1")]
    assert [round(100 * rate, digits) for rate in rates[: len(expected)]] == expected


def test_clips_left_out_and_negatives_both_count(score):
    status, out, err = score("events", "audio/a,0.1,1,Dog\naudio/b,0,1,Dog\n", "--json")
    result = json.loads(out)
    assert (status, result["coverage"]) == (0, {"covered": 2, "total": 3})
    assert (result["event"]["macro_f1"], result["event"]["micro_f1"]) == (0.25, 0.4)
    assert "leaves out 1 of 3 clips" in err


def test_the_table_shows_classes_coverage_and_digest(score):
    out = score("events", REFERENCE)[1]
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in out.splitlines()]
    assert ["Dog", "2", "2", "2", "100.00", "100.00", "100.00", "0.00"] in rows
    assert "3 of 3 clips" in out
    assert "sha256" in out
    assert "Event based metrics" in score("events", REFERENCE, "--official")[1]


@pytest.mark.parametrize("hypothesis", ["", HEADER, "a.wav\nb.wav\n"])
def test_a_silent_system_scores_zero(score, hypothesis):
    assert json.loads(score("events", hypothesis, "--json")[1])["event"]["macro_f1"] == 0


@pytest.mark.parametrize("header", ["", "filename;duration\n"])
def test_durations_end_the_segments(score, tmp_path, header):
    (tmp_path / "durations").write_text(f"{header}a;2,5\nb;10\nc;10\nunused;10\n")
    _, out, err = score("events", REFERENCE, "--durations", tmp_path / "durations", "--json")
    assert json.loads(out)["segment"]["classes"]["Cat"]["reference"] == 1
    assert "offsets past the clip's end: 1" in err


@pytest.mark.parametrize(
    ("kind", "hypothesis", "message"),
    [
        (
            "events",
            HEADER + "a.wav\t0\t1\tDog\nzebra.wav\t0\t1\tDog\n",
            "hyp.csv:3: clip 'zebra.wav' is not in",
        ),
        ("events", "a.wav,0,1,dog\na.wav,0,1,cat\n", "did you mean 'Cat'"),
        ("events", "filename\tevent_labels\na.wav\tDog\n", "use `sedkit score tags`"),
        ("tags", "filename,Dog,Cat\na.wav,0.5,nan\n", "hyp.csv:2: Cat 'nan' is not a plain number"),
        ("tags", "filename,Dog,Cat\na.wav,0,1\na.wav,1,0\n", "hyp.csv:3: clip 'a.wav' already has scores"),
        ("tags", "filename,Dog,Dog\na.wav,0,1\n", "hyp.csv:1: two columns are headed 'Dog'"),
    ],
)
def test_bad_input_exits_2_with_one_message(score, kind, hypothesis, message):
    status, out, err = score(kind, hypothesis)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("option", ["--collar=0", "--segment=nan", "--offset-fraction=20"])
def test_bad_options_exit_2(score, option):
    with pytest.raises(SystemExit, match="2"):
        score("events", REFERENCE, option)


@pytest.mark.parametrize(
    "hypothesis",
    [
        "filename,Dog,Cat\nc,0.2,0.1\nb,0.6,0.1\na,0.9,0.7\n",
        "FILENAME,DOG,CAT,Remarks\nc,0.2,0.1,faint\nb,0.6,0.1,\na,0.9,0.7,\n",
        "filename;label;score\na;Dog;0,9\na;Cat;0,7\nb;Dog;0,6\nc;Dog;0,2\n",
        "a.wav,0,1,Dog,0.1\na.wav,2,3,Dog,0.9\na.wav,0,1,Cat,0.7\nb.wav,0,1,Dog,0.6\nc.wav,0,1,Dog,0.2\n",
    ],
)
def test_tags_are_scored_from_scores_tags_or_events(score, hypothesis):
    result = json.loads(score("tags", hypothesis, "--json")[1])
    assert [result[key] for key in ("map", "auc", "macro_f1")] == pytest.approx([11 / 12, 0.75, 0.75])
    assert "91.67" in score("tags", hypothesis)[1]


@pytest.mark.parametrize("classes", [["Air horn, truck horn", "=x"], ["Event", "Name"], ["1", "2"]])
def test_written_tag_scores_keep_their_names_and_order(score, classes):
    scores = np.array([[1.0, 1e-30], [np.nextafter(np.float32(1), 0), 2e-30]], dtype=np.float32)
    reference = f"filename\ttags\n-a.wav\t{classes[0]}\nb.wav\t{classes[1]}\n"
    out = score(
        "tags", format_tag_scores(["-a.wav", "b.wav"], classes, scores), "--json", reference=reference
    )[1]
    assert {label: row["ap"] for label, row in json.loads(out)["classes"].items()} == dict.fromkeys(
        classes, 1
    )


def test_scoring_imports_nothing_heavy():
    heavy = "{'torch', 'scipy', 'numba', 'sed_eval'} & set(sys.modules)"
    code = f"import sys, sedkit.cli.score_events, sedkit.cli.score_tags; assert not {heavy}"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kind", ["events", "tags", "psds"])
def test_a_data_directorys_missing_clips_count_against_coverage_and_not_the_score(sedkit, tmp_path, kind):
    files = {
        "dev/wav.scp": "a /audio/a.wav\nb /audio/b.wav\n",
        "dev/events": "a 0 1 Dog\nb\n",
        "dev/missing": "gone%20away.wav\nlost\n",
        "hyp.tsv": HEADER + "gone away.wav\t0\t1\tDog\na.wav\t0\t1\tDog\nb.wav\t\t\t\n",
        "durations.tsv": "filename\tduration\na\t1\nb\t1\n",
    }
    for name, value in {"gone away": 0.9, "a": 0.8, "b": 0.1}.items():
        files[f"frames/{name}.tsv"] = f"onset\toffset\tDog\n0\t1\t{value}\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    words = "score", kind, tmp_path / "dev", tmp_path / ("frames" if kind == "psds" else "hyp.tsv")

    _, out, err = sedkit(*words, "--json")
    result = json.loads(out)
    assert result["coverage"] == {"covered": 2, "total": 4}
    assert result.get("event", result)["psds1" if kind == "psds" else "micro_f1"] == 1
    assert result["reference_file"]["sha256"] == hashlib.sha256(files["dev/events"].encode()).hexdigest()
    assert "missing are not scored: 1" in err and "no detections" not in err
    assert "2 of 4 clips" in sedkit(*words)[1]


def test_compare_leaves_out_a_data_directorys_missing_clips_too(sedkit, tmp_path):
    tables = {"wav.scp": "a /audio/a.wav\nb /audio/b.wav\n", "events": "a 0 1 Dog\nb\n", "missing": "lost\n"}
    (dev := tmp_path / "dev").mkdir()
    for name, text in tables.items():
        (dev / name).write_text(text)
    (tmp_path / "kept.tsv").write_text(kept := HEADER + "a.wav\t0\t1\tDog\nb.wav\t\t\t\n")
    (tmp_path / "all.tsv").write_text(kept + "lost.wav\t0\t1\tDog\n")

    status, out, err = sedkit("compare", dev, tmp_path / "all.tsv", "--json")
    assert (status, out) == sedkit("compare", dev, tmp_path / "kept.tsv", "--json")[:2]
    assert json.loads(out)["coverage"] == {"covered": 2, "total": 3}
    assert "missing are not scored: 1" in err and "no detections" not in err


@pytest.mark.parametrize(
    ("kind", "table", "text"),
    [
        ("events", "events", "u1 0 1 Great%20tit\nu1 2 3 Dog\nu2\n"),
        ("tags", "counts", "u1 Great%20tit 1\nu1 Dog 1\nu2\n"),
        ("tags", "tags", "u1 Dog Great%20tit\nu2\n"),
    ],
)
def test_the_table_that_stage_5_names_stands_for_its_data_directory(sedkit, tmp_path, kind, table, text):
    files = {"wav.scp": "u1 /audio/a.wav\nu2 /audio/b.wav\n", "missing": "lost\n", table: text}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "hyp.tsv").write_text(HEADER + "a.wav\t0\t1\tGreat tit\na.wav\t2\t3\tDog\nb.wav\t\t\t\n")

    result = json.loads(sedkit("score", kind, tmp_path / table, tmp_path / "hyp.tsv", "--json")[1])
    assert result.get("event", result)["macro_f1"] == 1
    assert result["coverage"] == {"covered": 2, "total": 3}
    assert result["reference_file"]["sha256"] == hashlib.sha256(text.encode()).hexdigest()


def test_the_events_of_a_partly_timed_data_directory_are_scored_alone(sedkit, tmp_path):
    files = {"wav.scp": "a /audio/a.wav\nb /audio/b.wav\n", "events": "a 0 1 Dog\n", "tags": "b Dog\n"}
    for name, content in (files | {"hyp.tsv": HEADER + "a.wav\t0\t1\tDog\n"}).items():
        (tmp_path / name).write_text(content)
    result = json.loads(sedkit("score", "events", tmp_path / "events", tmp_path / "hyp.tsv", "--json")[1])
    assert result["event"]["macro_f1"] == 1
