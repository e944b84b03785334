from dataclasses import replace

import numpy as np
import pytest
import torch

from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.scores import Scores
from sedkit.core.settings.experiment import DataSettings, Settings
from sedkit.core.settings.training import (
    DistillationSettings,
    LossSettings,
    MeanTeacherSettings,
    TrainingSettings,
)
from sedkit.features.normalisation import Moments
from sedkit.losses.objective import Targets, total_loss
from sedkit.networks.network import Outputs
from sedkit.training.balance import ClassWeights, repeats_of
from sedkit.training.examples import held_out
from sedkit.training.mean_teacher import MeanTeacher
from sedkit.training.preparation import prepare
from sedkit.training.pseudo_labels import top_tags
from sedkit.training.schedule import Progress, Schedule
from sedkit.training.targets import TargetMaker
from sedkit.training.teaching import agreed, keyframes_of


@pytest.mark.parametrize(
    ("scores", "tags"),
    [
        ([0.0, 0.995, 0.005], {"b"}),
        ([0.48, 0.02, 0.5], {"a", "c"}),
        ([0.4, 0.3, 0.3], set("abc")),
        ([0.9, 0.1, 0], None),
    ],
)
def test_three_thresholds_keep_up_to_three_classes(scores, tags):
    assert top_tags(np.array(scores), "abc", (0.99, 0.47, 0.28)).tags == tags


def test_the_folds_hold_each_clip_out_once(examples):
    parts = [held_out(examples[:57], 1 / 5, 0, part)[1] for part in range(5)]
    assert sorted(example.id for part in parts for example in part) == [it.id for it in examples[:57]]


@pytest.mark.parametrize("fold", [None, 2])
def test_pseudo_labels_are_trained_on_and_never_held_out(examples, fold):
    given = [*examples[:10], *(replace(it, labels=Labels()) for it in examples[10:])]
    taught = [*examples[:10], *(replace(it, labels=Labels.from_tags("A")) for it in examples[10:])]
    job = Settings(data=DataSettings(dev=None, fold=fold)), "AB", FrameGrid(16000, 320), Moments(), given, []
    (_, train, dev), (*_, untaught_dev) = prepare(*job, taught), prepare(*job)
    assert dev == untaught_dev and train == [it for it in taught if it not in dev]


def test_both_kinds_of_class_balance(examples):
    skewed = [replace(it, labels=Labels.from_tags("A" if n < 58 else "B")) for n, it in enumerate(examples)]
    assert repeats_of(skewed) == [1] * 58 + [5] * 2
    weights = [ClassWeights(skewed)(example.labels) for example in skewed]
    assert (sum(weights[:58]), sum(weights[58:])) == pytest.approx((30, 30))


def test_patience_counts_validations_since_the_best():
    schedule = Schedule(TrainingSettings(patience=2), 10)
    history = [{"step": step} for step in (10, 20, 30)]
    assert [schedule.stalled(Progress(best_step=best, history=history)) for best in (10, 20)] == [True, False]


def test_the_teacher_is_a_running_mean_that_the_student_is_drawn_to(new_model):
    student = new_model().network
    teacher, start = MeanTeacher(student, MeanTeacherSettings(weight=2, decay=0.9)), student.head.bias.clone()
    features, counts = torch.randn(2, 40, 16), torch.tensor([40, 30])
    assert teacher.loss(student(features, counts), features, counts, 1.0) < 1e-10
    student.head.bias.data += 1
    teacher.update(step=100)
    torch.testing.assert_close(teacher.network.head.bias, start + 0.1)
    early, late = (teacher.loss(student(features, counts), features, counts, done) for done in (0.0, 0.3))
    late.backward()
    assert early < late / 100 and (student.head.bias.grad > 0).all()


def test_distillation_is_the_kl_divergence_at_the_keyframes_alone(new_model):
    values = np.zeros((100, 3), np.float32)
    values[30], values[80] = [0.5, 0.5, 0], [0, 0, 1]
    keyframes = keyframes_of(Scores(values, FrameGrid(10, 1), 10.0), DistillationSettings(), overlapping=True)
    np.testing.assert_allclose(keyframes.distributions, [[0.2, 0.4, 0.4, 0], [0, 0, 0, 1]])
    maker = TargetMaker.for_model(new_model(output="monophonic"), LossSettings())
    targets = Targets(torch.ones(2), keyframes=maker.keyframes([None, keyframes], [500, 500]))
    logits = torch.zeros(2, 125, 4, requires_grad=True)
    loss = total_loss(Outputs(logits, torch.tensor([125, 125])), targets, "monophonic", LossSettings())
    assert loss.item() == pytest.approx((0.2 * np.log(0.8) + 0.8 * np.log(1.6) + np.log(4)) / 2)
    loss.backward()
    assert logits.grad.abs().sum(2).nonzero().tolist() == [[1, 37], [1, 100]]


@pytest.mark.parametrize(
    ("tags", "second", "most_error", "level"),
    [
        ("A", "A:on A:off", 0, "sequence"),
        ("AB", "A:on A:off", 0, "tags"),
        ("A", "A:on", 0, "tags"),
        ("A", "A:on", 0.5, "sequence"),
    ],
)
def test_a_sequence_needs_both_models_and_the_tags(tags, second, most_error, level):
    assert agreed(Labels.from_tags(tags), ["A:on", "A:off"], second.split(), most_error).level == level
