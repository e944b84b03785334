import json

import numpy as np
import pytest

from sedkit.core.events import Event
from sedkit.io.event_tables import format_events
from sedkit.scoring.structure import temporal_structure


def train(rng, length, gap, count):
    """Events whose lengths and gaps are drawn by the given functions."""
    times = np.cumsum([value for _ in range(count) for value in (gap(rng), length(rng))]).reshape(-1, 2)
    return [Event(onset, offset, "x") for onset, offset in times.tolist()]


def between(low, high):
    return lambda rng: rng.uniform(low, high)


@pytest.mark.parametrize(
    ("length", "gap", "count", "kind"),
    [
        (between(0.05, 0.4), lambda rng: rng.exponential(20), 30, "transient"),  # doors
        (between(0.1, 0.9), between(0, 9), 1, "transient"),
        (between(3, 60), lambda rng: rng.exponential(20), 10, "continuous"),  # engines
        (between(3, 20), between(0.1, 1), 10, "continuous"),  # rain, with lulls
        (between(0.5, 1.5), between(0.05, 0.1), 5, "continuous"),  # a motor, as a weak detector hears it
        (between(0.04, 0.06), between(0.05, 0.1), 20, "intermittent"),  # a cricket
        (between(0.1, 0.4), between(0.2, 1.2), 6, "intermittent"),  # barks
        (between(0.1, 0.2), between(29, 31), 10, "intermittent"),  # a smoke alarm's low battery
        (between(2.9, 3.1), between(2.9, 3.1), 10, "intermittent"),  # a foghorn
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_generated_classes_of_known_kind(length, gap, count, kind, seed):
    rng = np.random.default_rng(seed)
    assert temporal_structure(train(rng, length, gap, count) for _ in range(10))["x"].kind == kind


def test_the_command_counts_overlaps_once_and_finds_no_gap_between_clips(sedkit, tmp_path):
    clips = {
        "a": [Event(1.3, 2.3, "Dog"), Event(1.5, 2.0, "Dog"), Event(2.6, 2.7, "Dog"), Event(0, 1, "Cat")],
        "b": [Event(2.8, 22.8, "Dog")],
        "c": [],
    }
    (table := tmp_path / "events.tsv").write_text(format_events(clips))
    found = json.loads(sedkit("structure", table, "--json")[1])["classes"]
    assert found["Dog"]["histograms"] == {
        "counts": [1, 1, 0, 0, 0, 0, 0, 0, 0],
        "durations": [1, 0, 0, 0, 1, 0, 0, 0, 1],
        "gaps": [0, 0, 1, 0, 0, 0, 0, 0, 0],
    }
    assert (found["Cat"]["kind"], found["Cat"]["median_gap"]) == (None, None)
    assert "| Dog   | intermittent |" in sedkit("structure", table)[1]
    table.write_text(format_events({"c": []}))
    assert sedkit("structure", table)[0] == 2


def test_the_kinds_of_real_household_sounds(sedkit, real_data):
    found = json.loads(sedkit("structure", real_data / "scoring/desed/validation.tsv", "--json")[1])[
        "classes"
    ]
    assert {found[label]["kind"] for label in ("Frying", "Vacuum_cleaner", "Running_water")} == {"continuous"}
    assert {found[label]["kind"] for label in ("Dog", "Alarm_bell_ringing")} == {"intermittent"}


def test_a_folder_of_label_files_has_a_digest_too(sedkit, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text("1.0\t5.0\tRain\n")
    status, out, _ = sedkit("structure", tmp_path)
    assert status == 0 and "sha256" in out and "continuous" in out
