import json
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from sed_scores_eval import intersection_based

from sedkit import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.scores import Scores
from sedkit.io.archives import ArchiveWriter, write_scp
from sedkit.io.event_tables import format_events
from sedkit.io.frame_scores import format_durations
from sedkit.scoring.psds import score_psds

CLASSES = ["A", "B", "C"]
GRID = FrameGrid(16000, 1280 * 125, -480)  # 10 s frames, so that a few false alarms stay under 100 an hour
SCENARIOS = {
    "psds1": {"dtc_threshold": 0.7, "gtc_threshold": 0.7},
    "psds2": {"dtc_threshold": 0.1, "gtc_threshold": 0.1, "cttc_threshold": 0.3, "alpha_ct": 0.5},
}


def system(seed, steps=1000, grid=GRID):
    """Events may overlap, have no length, pass the clip's end, and share edges with frames."""
    rng = np.random.default_rng(seed)
    reference, scores = {}, {}
    for clip in range(rng.integers(1, 5)):
        frames, labels = rng.integers(1, 36), [*CLASSES * (clip == 0), *rng.choice(CLASSES, rng.integers(5))]
        times = np.cumsum(rng.uniform(0, [10 * frames, 80], (len(labels), 2)), axis=1).round(
            rng.choice([-1, 2])
        )
        events = sorted(Event(*pair, str(label)) for pair, label in zip(times.tolist(), labels, strict=True))
        values = rng.random((frames, 3)) * 0.6
        for onset, offset, label, _ in events:
            values[round(onset / 10) : round(offset / 10), CLASSES.index(label)] += rng.random() * 0.5
        name = f"clip {clip}.wav"
        reference[name] = events
        scores[name] = Scores(np.float32((values * steps).round() / steps), grid, 10.0 * frames)
    return reference, scores


def frame_of(clip):
    times = clip.edge_times
    # With float64 scores, pandas 3 gives sed_scores_eval a read-only view, which it cannot take.
    return pd.DataFrame(
        {"onset": times[:-1], "offset": times[1:]} | dict(zip(CLASSES, clip.values.T, strict=True))
    )


@settings(max_examples=80)
@given(st.integers(0, 10**6), st.sampled_from([2, 6, 1000]), st.sampled_from([GRID, FrameGrid(1, 10)]))
def test_scores_equal_sed_scores_evals_with_ties_and_odd_events(seed, steps, grid):
    reference, scores = system(seed, steps, grid)
    ours = score_psds(reference, scores, CLASSES).to_json()
    truth = {name: [event[:3] for event in events] for name, events in reference.items()}
    frames = {name: frame_of(clip) for name, clip in scores.items()}
    durations = {name: clip.duration for name, clip in scores.items()}
    # It refuses references that overlap, but its formulas hold for them, and we take them as given.
    with mock.patch("sed_scores_eval.base_modules.io.assert_non_connected_events"):
        for name, scenario in SCENARIOS.items():
            try:
                total, by_class, *_ = intersection_based.psds(
                    frames, truth, durations, alpha_st=1, **scenario
                )
            except IndexError:  # it fails on a class whose counts no threshold changes
                reject()
            assert ours[name] == pytest.approx(total, abs=1e-6)
            assert {c: it[name] for c, it in ours["psds_classes"].items()} == pytest.approx(
                by_class, abs=1e-6
            )
        usual = intersection_based.fscore(frames, truth, 0.5, **SCENARIOS["psds1"])[0]
        best = intersection_based.best_fscore(frames, truth, **SCENARIOS["psds1"])[0]
    assert ours["intersection_f1"] == pytest.approx(usual["macro_average"], abs=1e-6)
    assert ours["best_intersection_f1"] == pytest.approx(best["macro_average"], abs=1e-6)


def test_published_values(sedkit, real_data):
    folder = real_data / "scoring/frame_scores"
    files = folder / "ground_truth.tsv", folder / "scores", "--durations", folder / "audio_durations.tsv"
    result = json.loads(sedkit("score", "psds", *files, "--json")[1])
    assert (round(result["psds1"], 6), round(result["psds2"], 6)) == (0.269743, 0.581055)
    assert "0.2697 | 0.5811" in sedkit("score", "psds", *files)[1]


def test_classes_on_one_side_only():
    perfect = {"x": Scores(np.float32([[0, 1], [1, 1], [0, 1]]), FrameGrid(1, 1), 3.0)}
    assert score_psds({"x": [Event(1, 2, "A")]}, perfect, "AB").to_json()["psds2"] == 1
    result = score_psds({"x": [Event(1, 2, "A"), Event(1, 2, "Z")]}, perfect, "AB").to_json()
    assert (result["psds1"], result["intersection_f1"]) == (0, 0.5)
    assert score_psds({"x": []}, perfect, "AB").to_json()["psds1"] is None


@pytest.fixture
def written(sedkit, tmp_path):
    """One system as score tables and as stage 4 leaves it, a way to score either, and the true PSDS2."""
    reference, scores = system(2)
    (tmp_path / "ref.tsv").write_text(format_events(reference))
    (tmp_path / "tables").mkdir()
    keys, ark = (
        {name: "site/" + name[:-4].replace(" ", "%20") for name in scores},
        tmp_path / "dev/scores.ark",
    )
    with ArchiveWriter(ark) as writer:
        write_scp(
            ark.with_suffix(".scp"), {keys[n]: (ark, writer.write(keys[n], scores[n].values)) for n in keys}
        )
    about = {
        "grid": {"rate": GRID.rate, "hop": GRID.hop, "origin": GRID.origin},
        "vocabulary": {"classes": CLASSES},
    }
    (tmp_path / "decoding.json").write_text(json.dumps(about))
    (tmp_path / "dev/durations.tsv").write_text(
        format_durations({n: it.duration for n, it in scores.items()})
    )
    for name, clip in scores.items():
        frame_of(clip).to_csv(tmp_path / "tables" / f"{name[:-4]}.tsv", sep="\t", index=False)

    def run(where):
        options = ["--durations", tmp_path / "dev/durations.tsv"] if where == "tables" else []
        return sedkit("score", "psds", tmp_path / "ref.tsv", tmp_path / where, *options, "--json")

    return run, score_psds(reference, scores, CLASSES).to_json()["psds2"]


def test_archives_and_tables_give_one_score(written, tmp_path):
    run, expected = written
    table = tmp_path / "tables/clip 1.tsv"
    resaved = (
        pd.read_csv(table, sep="\t")
        .iloc[:, ::-1]
        .assign(Remarks="checked")
        .to_csv(sep=";", decimal=",", lineterminator="\r\n")
    )
    table.write_text("\ufeffScores\r\n" + resaved)
    assert expected > 0
    for where in ("dev/scores.scp", "tables"):
        assert json.loads(run(where)[1])["psds2"] == pytest.approx(expected)
    table.unlink()
    _, out, err = run("tables")
    assert "no detections: clip 1.wav" in err
    assert json.loads(out)["psds2"] != pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "tables/clip 1.tsv",
            "onset,offset,A,B,C\n0,1,0,0,0\n2,3,0,0,0\n",
            "1.tsv:3: this frame starts at 2",
        ),
        ("tables/clip 1.tsv", "onset,offset,A,B,C\n0,1,0,nan,0\n", "1.tsv:2: B 'nan' is not a plain number"),
        ("tables/clip 1.tsv", "onset,offset,A,B\n0,1,0,0\n", "classes differ from those of clip 0.tsv in C"),
        ("tables/clip 1.tsv", "0,1,0,0,0\n", "needs a header"),
        ("tables/other.tsv", "onset,offset,A,B,C\n", "clip 'other' is not in"),
        ("decoding.json", '{"grid": {"rate": 1, "hop": 1}, "vocabulary": {"classes": ["A"]}}', "token model"),
        ("decoding.json", "{", "not as stage 4 wrote it"),
    ],
)
def test_bad_scores_are_named(written, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    status, _, err = written[0]("tables" if "/" in name else "dev/scores.scp")
    assert status == 2
    assert message in err
