import math

import pytest
import torch

from sedkit import Event
from sedkit.core.labels import Labels
from sedkit.core.settings.training import LossSettings
from sedkit.losses.frame import inherited_loss, monophonic_loss
from sedkit.losses.objective import total_loss
from sedkit.networks.network import Outputs
from sedkit.training.targets import TargetMaker

TIMED = Labels.from_events([Event(0.1, 0.5, "A"), Event(0.3, 0.7, "C")])


def test_the_monophonic_loss_accepts_any_class_that_is_on():
    logits = torch.tensor([[[0.1, 0.2, 0.3, 0.4]] * 3]).log()
    activity = torch.tensor([[[0.0, 0, 0], [1, 0, 1], [1, 1, 1]]])
    loss = monophonic_loss(logits, activity, torch.tensor([[True, True, False]]))
    assert loss.item() == pytest.approx(-math.log(0.1) - math.log(0.2 + 0.4))


@pytest.mark.parametrize("chance", [0.0, 0.2, 0.9])
def test_the_inherited_loss_is_the_cross_entropy_of_hearing_or_else_guessing(chance):
    logits, tags = torch.randn(2, 5, 3), torch.tensor([[1.0, 0, 1], [0, 0, 1]])
    guesses = chance + (1 - chance) * logits.sigmoid()
    expected = torch.nn.functional.binary_cross_entropy(
        guesses, tags[:, None].expand(2, 5, 3), reduction="none"
    )
    losses = inherited_loss(logits, tags, torch.full([3], chance), torch.ones(2, 5, dtype=torch.bool))
    torch.testing.assert_close(losses, expected.mean(2).sum(1))


@pytest.mark.parametrize(
    ("weight", "fed"),
    [("frame", [0]), ("ctl", [0, 1]), ("count", [0, 1, 2]), ("mil", [0, 1, 2, 3]), ("inherited", [1, 2, 3])],
)
def test_each_clip_feeds_just_the_losses_that_its_labels_allow(new_model, weight, fed):
    settings = LossSettings(**{"frame": 0, "mil": 0} | {weight: 1})
    labels = [TIMED, *(TIMED.at_most(level) for level in ("sequence", "counts", "tags")), Labels()]
    model, features = (
        new_model(local_branch=weight == "inherited"),
        torch.randn(5, 40, 16, requires_grad=True),
    )
    targets = TargetMaker.for_model(model, settings)(labels, [False] * 5, [40] * 5, torch.ones(5))
    total_loss(model.network(features, torch.full([5], 40)), targets, "activity", settings).backward()
    assert features.grad.abs().sum((1, 2)).nonzero().flatten().tolist() == fed


def test_ctc_is_the_summed_loss_over_the_summed_frames(new_model):
    maker = TargetMaker.for_model(new_model(output="tokens"), LossSettings())
    targets = maker([TIMED, Labels.from_events([])], [False] * 2, [40, 24], torch.ones(2))
    logits, counts = torch.randn(2, 10, 7), torch.tensor([10, 6])
    expected = torch.nn.functional.ctc_loss(
        logits.log_softmax(2).transpose(0, 1),
        torch.tensor([1, 5, 2, 6]),
        counts,
        torch.tensor([4, 0]),
        reduction="sum",
    )
    torch.testing.assert_close(
        total_loss(Outputs(logits, counts), targets, "tokens", LossSettings()), expected / 16
    )


def test_hints_surround_each_tokens_true_time(new_model):
    model = new_model(output="tokens", encoder="blstm", stack=5)  # frames of 0.1 s
    maker = TargetMaker.for_model(model, LossSettings(hint_frames=2))
    assert maker.tokens(TIMED, 8)[1].tolist() == [[0, 3], [1, 5], [3, 7], [5, 7]]
    assert maker.tokens(TIMED.at_most("sequence"), 8)[1].tolist() == [[0, 7]] * 4
