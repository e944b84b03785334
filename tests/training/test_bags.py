"""Long recordings: bags, pieces, and the labels that cannot be bounded."""

from dataclasses import replace

import numpy as np
import pytest
from small_trainer import GRID, trainer_for

from sedkit import Event, InputError
from sedkit.core.labels import Labels
from sedkit.core.settings.training import TrainingSettings
from sedkit.io.archives import Archive, ArchiveWriter, write_scp
from sedkit.training import bags as bags_module
from sedkit.training.examples import Example, Keyframes
from sedkit.training.long_clips import bounded

FRAMES, EVENT = 15000, 25
BANDS = {"A": slice(2, 6), "B": slice(10, 14)}
BAGS = {
    "data": {"labels": "tags"},
    "self_training": {"rounds": 2},
    "training": {"steps": 120, "cut_frames": 192},
}


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """Five minutes each. A and B sound twice in half of them, and a louder sound 60 times in all of them."""
    folder, rng = tmp_path_factory.mktemp("recordings"), np.random.default_rng(0)
    entries, known = {}, {}
    with ArchiveWriter(folder / "feats.ark") as writer:
        for number in range(12):
            features = rng.normal(rng.normal(0, 1, 16), 0.3, (FRAMES, 16))
            starts, events = iter(rng.permutation(np.arange(0, FRAMES - 100, 107)).tolist()), []
            for label in [label for bit, label in enumerate(BANDS) if number >> bit & 1] * 2:
                features[(start := next(starts)) : start + EVENT, BANDS[label]] += 5
                events.append(Event(start * 0.02, (start + EVENT) * 0.02, label))
            for _ in range(60):
                features[(start := next(starts)) : start + EVENT, 6:10] += 7
            key = f"r{number:02}"
            entries[key] = folder / "feats.ark", writer.write(key, features)
            known[key] = Labels.from_events(events)
    write_scp(folder / "feats.scp", entries)
    archive = Archive(folder / "feats.scp")
    return [Example(key, archive, (key,), FRAMES, FRAMES * 0.02, it, key) for key, it in known.items()]


@pytest.fixture(autouse=True)
def early_searches(monkeypatch):
    """The trainings here are short."""
    monkeypatch.setattr(bags_module, "SEARCH_FROM", 1)


def share_of_true_digests(trainer, recordings):
    """Of those that hold just the classes that they are labelled with."""
    events, true = {it.id: it.labels.events for it in recordings}, []
    for digest in trainer.bags.clips():
        starts = np.array(digest.excerpts) * 0.02
        stops = starts + digest.duration / len(starts)
        held = {e.label for e in events[digest.id] if ((starts < e.offset) & (stops > e.onset)).any()}
        true.append(held == digest.labels.tags)
    return np.mean(true)


def test_a_rare_event_is_learned_from_the_tags_of_long_recordings(recordings, tmp_path):
    trainer = trainer_for(recordings[:8], recordings[8:], BAGS)
    assert share_of_true_digests(trainer, recordings) > 0.9
    trainer.run(tmp_path / "checkpoint")
    assert share_of_true_digests(trainer, recordings) > 0.9
    assert trainer.state.progress.history[-1]["event_f1"] > 0.8
    assert trainer.model.description.window == 192


def test_a_bag_is_searched_to_its_end_but_never_held_whole(recordings, tmp_path, monkeypatch):
    reads, rows = [], Archive.rows
    monkeypatch.setattr(Archive, "rows", lambda *given: reads.append(given[2:]) or rows(*given))
    trainer = trainer_for(recordings[1:3], recordings[3:4], BAGS)
    before = len(reads)
    assert trainer.bags.search(0.11, step=12)
    assert (
        sum(stop - start for start, stop in reads[before:]) == 4 * FRAMES
    )  # for novelty, and by the network
    assert next(trainer.batches()).features.shape[1] <= 192 * 1.2
    assert max(stop - start for start, stop in reads) < FRAMES / 10


def test_searches_take_the_bags_in_turn_when_there_is_no_time_for_all(recordings):
    bags, changed = trainer_for(recordings[:4], recordings[8:9], BAGS).bags, []
    for step, done in enumerate([0.11, 0.15, 0.21, 0.31], 1):
        before = dict(bags.starts)
        bags.search(done, step)
        changed.append([number for number in before if bags.starts[number] is not before[number]])
    assert changed == [[0], [], [1], [2]]


def test_every_tag_of_a_crowded_bag_has_its_place_in_each_digest(recordings):
    bags = trainer_for(recordings[:2], recordings[8:9], BAGS).bags
    scores, cells = np.zeros((-(-FRAMES // bags.cell), 10), np.float32), np.arange(9) * 117
    scores[cells, np.arange(9)] = 0.4
    digests, blanks = np.split(bags.draw(0, scores[:, :9], scores[:, 9:])[..., None] - cells * bags.cell, 2)
    assert ((-bags.cell <= digests) & (digests <= 0)).any(axis=1).all()
    assert not ((-2 * bags.cell < blanks) & (blanks < bags.cell)).any()


def cut(example, *read, **settings):
    return bounded([example], read, TrainingSettings(**settings), GRID)


def test_a_long_unlabelled_recording_is_cut_with_its_keyframes(recordings):
    times = np.arange(3.0, 300, 5)
    taught = replace(recordings[0], labels=Labels(), keyframes=Keyframes(times, np.eye(len(times))))
    pieces = cut(taught, "events")
    assert np.array_equal(np.concatenate([it.channel() for it in pieces]), taught.channel())
    assert {it.frames for it in pieces} == {500} and not any(it.labels.level for it in pieces)
    assert np.concatenate([it.first * 0.02 + it.keyframes.times for it in pieces]) == pytest.approx(times)


def test_the_rare_events_of_a_long_timed_recording_are_in_half_of_its_pieces(recordings):
    pieces = cut(recordings[3], "events", "tags")
    assert sum(it.frames for it in {it.id: it for it in pieces}.values()) == FRAMES
    assert 0.4 < np.mean([bool(it.labels.events) for it in pieces]) <= 0.5


def test_counts_and_sequences_are_learned_whole_up_to_a_batch(recordings, caplog):
    ordered = replace(recordings[3], labels=recordings[3].labels.at_most("sequence"))
    assert cut(ordered, "sequence") == [ordered]
    (bag,) = cut(ordered, "counts", "tags", batch_frames=9000)
    assert bag.bag and bag.labels == Labels.from_tags("AB") and "only their tags" in caplog.text
    with pytest.raises(InputError, match=r"'r03' has 15000 frames.*training\.batch_frames"):
        cut(ordered, "sequence", batch_frames=9000)


def test_a_clip_of_a_minute_is_left_whole(recordings):
    minute = replace(recordings[1], frames=3001, labels=Labels.from_tags("A"))
    assert cut(minute, "tags", batch_frames=100) == [minute]
