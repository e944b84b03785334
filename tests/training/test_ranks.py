"""Two gloo ranks on the CPU, started once by the launcher that `--ngpu` uses. This file is their program."""

import pickle
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from small_trainer import trainer_for

from sedkit.core.labels import LEVELS, Labels
from sedkit.training import bags
from sedkit.training.launching import joined, launch
from sedkit.training.loop import Trainer
from sedkit.training.ranks import Ranks

EXACT = {
    "network": {"channels": [8, 64], "cells": 8, "dropout": 0},
    # With SGD and no clipping, a gradient of the wrong size shows in the weights.
    "training": {"batch_clips": 5, "optimiser": "sgd", "learning_rate": 0.1, "clip_norm": None, "warm_up": 0},
}
STEPS = {
    "every activity loss": {"loss": {"ctl": 1, "count": 1}, "self_training": {"rounds": 1}},
    "mean teacher": {"mean_teacher": {"weight": 5, "ramp": 1e-9}},
    "mixup and weights": {"augmentation": {"mixup": 1}, "training": {"balance": "weights"}},
    "idle layers": {"loss": {"mil": 0}, "network": {"pooling": "attention"}},
    "monophonic": {"network": {"output": "monophonic", "encoder": "blstm"}},
    "hinted ctc": {"network": {"output": "tokens"}, "loss": {"hint_frames": 2}},
    "tagger": {"network": {"output": "tagger"}},
    "one clip each": {"training": {"batch_clips": 2}},
    "fewer clips than ranks": {"training": {"batch_clips": 1}},
}
RUN = {
    "self_training": {"rounds": 2},
    "mean_teacher": {"weight": 1},
    "training": {"steps": 12, "validations": 4, "cut_frames": 96},
}


def mixed_trainer(examples, sections, **network):
    mixed = [replace(it, labels=it.labels.at_most(LEVELS[n % 4])) for n, it in enumerate(examples[:18])]
    mixed += [replace(it, labels=Labels()) for it in examples[18:21]]
    mixed += [
        replace(it, labels=it.labels.at_most("tags"), bag=True) for it in examples[21:24] if sections is RUN
    ]
    return trainer_for(mixed, examples[-4:], EXACT, sections, network=network)


def weights_of(trainer):
    return {name: it for name, it in trainer.model.network.state_dict().items() if it.is_floating_point()}


# At the kink of a ReLU, a rounding error switches a whole gradient on or off.
@patch("torch.nn.functional.relu", torch.nn.functional.silu)
def stepped(examples, case):
    trainer, losses = mixed_trainer(examples, STEPS[case]), []
    for step, batch in zip(range(3), trainer.batches(), strict=False):
        trainer.state.progress.step = step
        losses.append(trainer.step(batch))
    return weights_of(trainer) | {"losses": torch.tensor(losses)}


@patch.object(bags, "SEARCH_FROM", 1)
def trained(examples, checkpoint, dropout, fatal=None):
    trainer = mixed_trainer(examples, RUN, dropout=dropout)

    def step(batch):
        if trainer.state.progress.step == fatal:
            raise KeyboardInterrupt
        return Trainer.step(trainer, batch)

    trainer.step = step
    trainer.run(checkpoint)
    return weights_of(trainer)


def be_a_rank(folder):
    examples = pickle.loads((folder / "examples").read_bytes())
    results = {case: stepped(examples, case) for case in STEPS}
    results["run"] = trained(examples, folder / "run", 0)
    results["unbroken"] = trained(examples, folder / "unbroken", 0.2)
    with pytest.raises(KeyboardInterrupt):
        trained(examples, folder / "broken", 0.2, fatal=8)
    results["resumed"] = trained(examples, folder / "broken", 0.2)
    torch.save(results, folder / f"rank{Ranks().rank}")


@pytest.fixture(scope="module")
def ranks(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    (folder / "examples").write_bytes(pickle.dumps(examples))
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
        monkeypatch.chdir(Path(__file__).parent)
        launch(2, [Path(__file__).stem, str(folder)])
    return [torch.load(folder / f"rank{rank}") for rank in range(2)]


@pytest.mark.parametrize("case", STEPS)
def test_steps_on_two_ranks_equal_those_of_one_process(examples, ranks, case):
    torch.testing.assert_close(ranks[0][case], stepped(examples, case), atol=2e-5, rtol=1e-4)


def test_a_run_with_bags_and_self_training_equals_that_of_one_process(examples, ranks, tmp_path):
    torch.testing.assert_close(ranks[0]["run"], trained(examples, tmp_path / "run", 0), atol=1e-3, rtol=1e-3)


def test_the_ranks_end_with_the_same_weights(ranks):
    torch.testing.assert_close(ranks[0], ranks[1], atol=0, rtol=0)


def test_resumed_ranks_end_as_unbroken_ones_do(ranks):
    torch.testing.assert_close(ranks[0]["resumed"], ranks[0]["unbroken"], atol=0, rtol=0)


if __name__ == "__main__":
    with joined(cuda=False):
        be_a_rank(Path(sys.argv[1]))
