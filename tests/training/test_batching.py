from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sedkit import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.settings.experiment import Settings
from sedkit.core.settings.training import AugmentationSettings, TrainingSettings
from sedkit.training.batches import BatchMaker, BatchPlan
from sedkit.training.examples import cut_at_silences, held_out
from sedkit.training.schedule import Progress, Schedule
from sedkit.training.targets import TargetMaker

NONE = {"shift": False, "stretch": 0, "warp": 0, "filter_db": 0, "gain_db": 0, "addition": 0, "masks": 0}


@given(st.lists(st.integers(1, 900), min_size=1, max_size=80), st.integers(0, 50))
def test_an_epoch_has_each_clip_once_in_batches_of_bounded_size(lengths, step):
    plan = BatchPlan(lengths, 6, 2000, seed=1)
    assert sorted(np.concatenate(plan.epoch(3))) == list(range(len(lengths)))
    assert all(len(batch) <= 6 and len(batch) * plan.lengths[batch].max() <= 2200 for batch in plan.epoch(3))
    assert np.array_equal(next(plan.steps(step))[1], next(islice(plan.steps(0), step, None))[1])


@pytest.mark.parametrize("longest", [40, 10**6])
def test_clips_come_as_often_as_their_repeats_even_in_shortened_epochs(monkeypatch, longest):
    monkeypatch.setattr("sedkit.training.batches.LONGEST_EPOCH", longest)
    repeats = np.array([1, 50, 3, 20, 1, 125])
    plan = BatchPlan([900, 100, 500, 300, 200, 100], 6, 1000, 0, repeats.tolist())
    batches = [batch for number in range(200) for batch in plan.epoch(number)]
    seen = np.bincount(np.concatenate(batches))
    assert seen.sum() == 200 * min(longest, 200)
    assert seen / seen.sum() == pytest.approx(repeats / 200, abs=0.002)
    assert max(len(batch) * plan.lengths[batch].max() for batch in batches) <= 1100


def batch_of(examples, new_model, step=0, **augmentation):
    settings = Settings(augmentation=AugmentationSettings(**NONE | augmentation))
    targets = TargetMaker.for_model(new_model(encoder="blstm"), settings.loss)
    return BatchMaker(examples, settings, targets)[step, np.arange(12)]


@pytest.mark.parametrize("step", range(5))
def test_augmented_times_still_say_where_the_sound_is(examples, new_model, step):
    batch = batch_of(examples, new_model, step, shift=True, stretch=0.3, addition=0.7, warp=0.05, gain_db=1)
    (targets,) = batch.targets
    for row, count in enumerate(batch.counts):
        loud = batch.features[row, :count][:, [4, 12]] > 2.7
        assert (loud != targets.activity.values[row, :count, :2]).sum() <= 6  # frames on an edge
        assert loud.any(0).tolist() == targets.tags.values[row, :2].bool().tolist()


def test_mixup_mixes_labels_as_it_mixes_features(examples, new_model):
    batch = batch_of(examples, new_model, mixup=1.0)
    mixed = sum(targets.shares[:, None, None] * targets.activity.values for targets in batch.targets)
    assert 0.1 < batch.targets[0].shares.mean() < 0.9
    torch.testing.assert_close(batch.features[:, :80, 2:6].mean(2) / 5, mixed[:, :80, 0], atol=0.12, rtol=0)


def test_masks_change_features_and_no_label(examples, new_model):
    plain, masked = batch_of(examples, new_model), batch_of(examples, new_model, masks=2, mask_seconds=0.2)
    assert 0.05 < (plain.features != masked.features).float().mean() < 0.7
    assert torch.equal(plain.targets[0].activity.values, masked.targets[0].activity.values)


def test_cuts_fall_in_silences_and_lose_nothing(examples):
    events = [Event(1, 4, "A"), Event(6, 11, "B"), Event(13, 38, "A")]
    long = replace(examples[0], frames=400, duration=40.0, labels=Labels.from_events(events))
    pieces = list(cut_at_silences(long, 100, FrameGrid(10, 1)))
    assert [piece.first for piece in pieces] == np.cumsum(
        [0] + [piece.frames for piece in pieces[:-1]]
    ).tolist()
    assert sum(piece.frames for piece in pieces) == 400 and max(piece.frames for piece in pieces) <= 100
    assert 40 < pieces[1].first < 60 and 110 < pieces[2].first < 130
    assert sum(e.offset - e.onset for piece in pieces for e in piece.labels.events) == pytest.approx(33)
    tagged = replace(long, labels=long.labels.at_most("tags"))
    assert list(cut_at_silences(tagged, 100, FrameGrid(10, 1))) == [tagged]


def test_held_out_clips_share_no_speaker_with_training(examples):
    train, dev = held_out(examples, 0.3, seed=0)
    assert len(train) + len(dev) == 60 and dev
    assert {it.group for it in train}.isdisjoint(it.group for it in dev)


def test_the_thesis_schedule_holds_for_twelve_epochs_then_halves_each():
    settings = TrainingSettings(
        steps=None,
        epochs=24,
        schedule="exponential",
        learning_rate=3,
        warm_up=0,
        hold=0.5,
        final_factor=2**-12,
    )
    rates = [Schedule(settings, 10).learning_rate(Progress(step=10 * epoch)) for epoch in (0, 12, 13, 24)]
    assert rates == pytest.approx([3, 3, 1.5, 3 / 4096])


def test_the_schedule_fits_itself_to_a_time_limit():
    schedule = Schedule(TrainingSettings(steps=10**6, max_minutes=2, hold=0.5), 10)
    assert schedule.learning_rate(Progress(step=5, seconds=90)) == pytest.approx(
        schedule.settings.learning_rate / 2
    )


def test_the_adaptive_schedule_follows_the_dev_error():
    schedule, progress = Schedule(TrainingSettings(schedule="adaptive"), 10), Progress()
    for error, factor in (0.98, 1.05), (0.993, 1.05), (0.998, 1.05 * 0.8):
        schedule.adapt(progress, [1.0, error])
        assert progress.adaptive_factor == pytest.approx(factor)
    for _ in range(5):
        assert not schedule.stalled(progress)
        schedule.adapt(progress, [1.0, 1.0])
    assert schedule.stalled(progress)


def test_the_plateau_schedule_decays_after_every_five_validations_with_no_new_best():
    schedule, progress, rates = Schedule(TrainingSettings(schedule="plateau", warm_up=0), 10), Progress(), []
    for step in range(12):
        progress.history.append({"step": step})
        schedule.adapt(progress, [1.0])
        rates.append(schedule.learning_rate(progress) / schedule.settings.learning_rate)
    assert rates == pytest.approx([1] * 5 + [0.9] * 5 + [0.81] * 2)
