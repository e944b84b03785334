import json
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedkit.core.events import Event
from sedkit.reports.timelines import timelines
from sedkit.scoring.alignment import Kind, align_events
from sedkit.scoring.detection import score_events

events = st.builds(
    lambda start, length, label: Event(start / 10, (start + length) / 10, label),
    st.integers(0, 25),
    st.integers(0, 20),
    st.sampled_from("ab"),
)
clips = st.fixed_dictionaries({name: st.lists(events, max_size=8) for name in "xy"})


def drawn(line):
    """Each run of a letter is an event of that class, and a character is a quarter of a second."""
    return [Event(run.start() / 4, run.end() / 4, run[1]) for run in re.finditer(r"(\w)\1*", line)]


def kinds(side):
    return " ".join(Kind(kind).name.lower() for kind in side.kind)


@pytest.mark.parametrize(
    ("ref", "hyp", "ref_kinds", "hyp_kinds"),
    [
        ("aaa.", "aaa.", "correct", "correct"),
        ("aaa.", "bbb.", "confusion", "confusion"),
        ("aaa.", ".aa.", "onset", "onset"),
        ("aaa.", "a...", "offset", "offset"),
        ("aaa.", ".a..", "both_ends", "both_ends"),
        ("aaaa", "a.aa", "split", "split split"),
        ("a.aa", "aaaa", "merge merge", "merge"),
        ("aa..", "..aa", "miss", "false_alarm"),
        ("aaaa", "bb..", "miss", "false_alarm"),
        ("aaaaaaaaaaaa", "aaaaaaaaaa.a", "correct", "correct split"),
        ("aaaaaaaaaa.a", "aaaaaaaaaaaa", "correct merge", "correct"),
        ("aaaaaaaaaa.aaaa", "aaaaaaaaaaaa...", "correct miss", "correct"),
    ],
)
def test_each_kind(ref, hyp, ref_kinds, hyp_kinds):
    alignment = align_events({"x": drawn(ref)}, {"x": drawn(hyp)})
    assert (kinds(alignment.ref), kinds(alignment.hyp)) == (ref_kinds, hyp_kinds)


@settings(max_examples=150)
@given(clips, clips, st.sampled_from([0.1, 0.2, 1.0]))
def test_kinds_add_up_to_the_scores_own_counts(reference, hypothesis, collar):
    counts = score_events(reference, hypothesis, collar=collar).event
    alignment = align_events(reference, hypothesis, collar=collar, sites={"x": "north", "y": "south"})
    by_class = alignment.by_class()
    for side, total in (by_class.ref, counts.reference), (by_class.hyp, counts.hypothesis):
        assert side.sum(axis=1).tolist() == total.tolist()
        assert side[:, Kind.CORRECT].tolist() == counts.correct.tolist()
    for tally in by_class, alignment.by_clip(), alignment.by_site(), alignment.total():
        assert (
            tally.ref[:, Kind.CONFUSION].sum() == tally.hyp[:, Kind.CONFUSION].sum() == counts.substitutions
        )
        assert tally.ref[:, Kind.ONSET :].sum() == counts.deletions
        assert tally.hyp[:, Kind.ONSET :].sum() == counts.insertions
        assert tally.errors.sum() == counts.substitutions + counts.deletions + counts.insertions
        assert not tally.ref[:, Kind.FALSE_ALARM].any() and not tally.hyp[:, Kind.MISS].any()
    assert sum(count for was, said, count in alignment.confusions() if was != said) == counts.substitutions
    listed = "\n".join(timelines(alignment))
    assert len(re.findall(r"REF \d", listed)) == (counts.reference - counts.correct).sum()
    assert len(re.findall(r"HYP \d", listed)) == (counts.hypothesis - counts.correct).sum()
    json.dumps(alignment.to_json(), allow_nan=False)


@settings(max_examples=150)
@given(clips, clips)
def test_unpaired_events_are_explained_as_a_search_of_all_pairs_would(reference, hypothesis):
    alignment = align_events(reference, hypothesis)

    def rows(side):
        table = side.events
        columns = zip(table.clip, table.label, table.onset, table.offset, side.kind, strict=True)
        return [((clip, label), on, max(off, on + 1e-9), kind) for clip, label, on, off, kind in columns]

    def overlapping(row, others):
        return [
            it
            for it in others
            if it[3] > Kind.CONFUSION and it[0] == row[0] and it[1] < row[2] and row[1] < it[2]
        ]

    ref, hyp = rows(alignment.ref), rows(alignment.hyp)
    for own, others, many, part, alone in (
        (ref, hyp, Kind.SPLIT, Kind.MERGE, Kind.MISS),
        (hyp, ref, Kind.MERGE, Kind.SPLIT, Kind.FALSE_ALARM),
    ):
        for row in (row for row in own if row[3] > Kind.CONFUSION):
            met = overlapping(row, others)
            if len(met) > 1:
                assert row[3] == many
            elif met and len(overlapping(met[0], own)) == 1:
                assert row[3] == met[0][3] and row[3] in (Kind.ONSET, Kind.OFFSET, Kind.BOTH_ENDS)
            else:
                assert row[3] in ([part] if met else [part, alone])


def test_events_that_all_overlap_are_not_paired_one_by_one():
    reference = [Event(start, 1e6, "a") for start in range(50_000)]
    alignment = align_events({"x": reference}, {"x": [it._replace(onset=it.onset + 0.5) for it in reference]})
    assert (alignment.ref.kind == Kind.SPLIT).all() and (alignment.hyp.kind == Kind.MERGE).all()


def test_a_long_clip_gets_many_short_timelines_that_list_every_error():
    reference = [Event(start, start + 1, "a") for start in np.arange(1000) * 3.0]
    _, *passages = timelines(align_events({"x": reference}, {"x": reference[::2]}))
    assert max(len(passage.splitlines()) for passage in passages) < 30
    assert Counter(re.findall(r"^  (\w+) +REF", "\n".join(passages), re.MULTILINE)) == {"miss": 500}


def test_the_command_reports_kinds_by_site_and_draws_timelines(sedkit, tmp_path):
    tables = {
        "ref": "a.wav,0,2,Dog\na.wav,4,8,Cat\nb.wav,0,1,Dog\n",
        "hyp": "a.wav,0,2,Cat\na.wav,5,8,Cat\nb.wav,5,6,Dog\n",
        "durations": "filename,duration\na,8\nb,1800\n",
        "sites": "Filename;Notes;Site\na;;north\nb;windy;south\nc;;east\n",
    }
    for name, text in tables.items():
        (tmp_path / name).write_text(text)
    command = "score", "events", tmp_path / "ref", tmp_path / "hyp", "--durations", tmp_path / "durations"
    found = json.loads(sedkit(*command, "--sites", tmp_path / "sites", "--json")[1])["alignment"]
    assert found["confusions"] == [{"reference": "Dog", "hypothesis": "Cat", "count": 1}]
    assert (found["sites"]["south"]["false_alarms_per_hour"], found["sites"]["north"]["wrong_per_hour"]) == (
        2,
        900,
    )
    out = sedkit(*command, "--report", "errors", "align")[1]
    assert f"Cat REF: |{' ' * 40}{'<' * 40}|\n    HYP: |{'C' * 20}{' ' * 30}{'<' * 30}|" in out
    assert "onset        REF 4.000-8.000 Cat  HYP 5.000-8.000 Cat" in out and "WORST CLIPS" in out

    (tmp_path / "sites").write_text("a\tnorth\n")
    status, _, errors = sedkit(*command, "--sites", tmp_path / "sites")
    assert status == 2 and "'b.wav' has no site" in errors
