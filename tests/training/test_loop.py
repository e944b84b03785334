from dataclasses import replace

import pytest
import torch
from small_trainer import trainer_for

from sedkit import InputError
from sedkit.core.labels import Labels
from sedkit.training.loop import Trainer
from sedkit.training.preparation import start_from
from sedkit.training.self_training import guess_events


def only(weight):
    return {"frame": 0, "mil": 0, weight: 1}


@pytest.mark.parametrize(
    ("sections", "measure", "least", "most"),
    [
        ({}, "event_f1", 0.9, 1),
        ({"data": {"labels": "tags"}, "self_training": {"rounds": 2}}, "event_f1", 0.9, 1),
        ({"data": {"labels": "counts"}, "loss": only("count")}, "map", 0.95, 1),
        (
            {
                "data": {"labels": "sequence"},
                "loss": only("ctl") | {"mil": 1},
                "network": {"local_branch": False},
            },
            "event_f1",
            0.8,
            1,
        ),
        (
            {"network": {"output": "monophonic", "encoder": "blstm", "normalise": "pca", "components": 4}},
            "frame_accuracy",
            0.9,
            1,
        ),
        (
            {"network": {"output": "tokens"}, "loss": {"hint_frames": 1}, "training": {"steps": 200}},
            "token_error",
            0,
            0.25,
        ),
        ({"network": {"output": "tagger"}, "training": {"balance": "weights"}}, "map", 0.9, 1),
    ],
    ids=["timed", "tags", "counts", "ctl", "monophonic", "hinted", "tagger"],
)
def test_every_supervision_learns(examples, tmp_path, sections, measure, least, most):
    trainer = trainer_for(examples[:45], examples[45:], **sections)
    trainer.run(tmp_path / "checkpoint")
    assert least <= trainer.state.progress.history[-1][measure] <= most


@pytest.mark.parametrize("optimiser", ["adamw", "muon", "sgd"])
def test_a_resumed_run_ends_with_the_same_weights(examples, tmp_path, monkeypatch, optimiser):
    def new():
        training = {"steps": 20, "validations": 4, "optimiser": optimiser}
        return trainer_for(
            examples,
            [],
            data={"labels": "tags"},
            self_training={"rounds": 2},
            mean_teacher={"weight": 1},
            network={"channels": [8, 32]},  # wide enough for Muon
            training=training,
        )

    (whole := new()).run(tmp_path / "whole")
    for fatal in (7, 12, 18):
        killed = new()

        def step(batch, killed=killed, fatal=fatal):
            if killed.state.progress.step == fatal:
                raise KeyboardInterrupt
            return Trainer.step(killed, batch)

        monkeypatch.setattr(killed, "step", step)
        with pytest.raises(KeyboardInterrupt):
            killed.run(tmp_path / "broken")
    (resumed := new()).run(tmp_path / "broken")
    torch.testing.assert_close(
        resumed.model.network.state_dict(), whole.model.network.state_dict(), atol=0, rtol=0
    )


def test_from_tags_alone_the_local_branch_learns_that_silence_is_no_sound(examples, tmp_path):
    trainer = trainer_for(examples[:45], examples[45:], data={"labels": "tags"})
    trainer.run(tmp_path / "checkpoint")
    noise = torch.randn(1, 80, 16) * 0.3
    assert (
        trainer.model.network(noise, torch.tensor([80])).local.sigmoid().mean() < 0.15
    )  # a tag's chance is 0.6


def test_weak_training_is_not_selected_by_timed_labels(examples):
    assert trainer_for(examples[:45], examples[45:]).select_by == "event_f1"
    assert trainer_for(examples[:45], examples[45:], data={"labels": "tags"}).select_by == "map"


def test_unlabelled_clips_never_become_negatives(examples, tmp_path):
    clips = examples[:20] + [replace(it, labels=Labels()) for it in examples[20:45]]
    assert len(trainer_for(clips, examples[45:]).train) == 20
    trainer = trainer_for(clips, examples[45:], self_training={"rounds": 1}, training={"steps": 160})
    trainer.run(tmp_path / "checkpoint")
    guessed = {index: {event.label for event in events} for index, events in trainer.state.guesses.items()}
    assert len(guessed) > 10 and all(tags == examples[index].labels.tags for index, tags in guessed.items())


def test_unlabelled_clips_wait_for_a_second_pass_that_starts_from_the_model_without_them(examples, tmp_path):
    clips = examples[:20] + [replace(it, labels=Labels()) for it in examples[20:45]]
    sections = {"data": {"labels": "tags"}, "self_training": {"rounds": 2}}
    alone, both = (
        trainer_for(train, examples[45:], training={"steps": steps, "validations": steps // 16}, **sections)
        for train, steps in ((clips[:20], 32), (clips, 64))
    )
    for name, trainer in ("alone", alone), ("both", both):
        torch.manual_seed(0)
        trainer.run(tmp_path / name)
    first, second = (
        [(it["learning_rate"], it["train_loss"]) for it in run.state.progress.history]
        for run in (alone, both)
    )
    assert second[:2] == first and [rate for rate, _ in second[2:]] == [rate for rate, _ in first]
    assert max(both.state.guesses) >= 20


def test_a_clip_in_which_the_model_hears_nothing_is_not_taught_as_empty(examples):
    model = trainer_for(examples[:45], examples[45:], network={"output_bias": -9}).model
    clips = [replace(examples[0], labels=labels) for labels in (Labels(), Labels.from_tags([]))]
    assert guess_events(model, clips, first=True, unlabelled=True) == {1: []}


def test_clips_whose_tokens_cannot_fit_are_named_before_training(examples, caplog):
    crowded = replace(examples[0], labels=Labels.from_sequence(["A:on", "A:off"] * 20))
    trainer = trainer_for([crowded, *examples[1:45]], examples[45:], network={"output": "tokens"})
    assert len(trainer.train) == 44 and "too few frames" in caplog.text and "c00" in caplog.text


def test_only_labelled_clips_that_no_loss_reads_are_warned_of(examples, caplog):
    clips = [replace(examples[0], labels=Labels()), replace(examples[1], labels=Labels.from_tags("A"))]
    assert len(trainer_for(clips + examples[2:45], examples[45:], network={"output": "tokens"}).train) == 43
    assert "c01" in caplog.text and "c00" not in caplog.text


def test_labels_that_no_loss_reads_are_an_error(examples):
    with pytest.raises(InputError, match="no training clip has the labels"):
        trainer_for(examples, [], network={"output": "tokens"}, data={"labels": "tags"})


def test_weights_that_the_last_step_ruins_are_not_kept(examples):
    trainer = trainer_for(examples[:45], examples[45:])
    trainer.model.network.head.bias.data[0] = torch.nan
    with pytest.raises(InputError, match="weights are not finite"):
        trainer.validate()


def test_a_model_file_is_no_checkpoint(examples, tmp_path):
    trainer = trainer_for(examples[:45], examples[45:])
    trainer.model.save(tmp_path / "checkpoint")
    with pytest.raises(InputError, match="not a checkpoint of this model"):
        trainer.run(tmp_path / "checkpoint")


def test_a_diverging_run_stops_with_advice(examples, tmp_path):
    training = {"optimiser": "sgd", "learning_rate": 1e30, "clip_norm": None}
    with pytest.raises(InputError, match=r"lower training\.learning_rate"):
        trainer_for(examples, [], training=training).run(tmp_path / "checkpoint")


def test_ctc_starts_from_a_frame_wise_models_encoder(new_model):
    source, model = new_model(output="monophonic"), new_model(output="tokens")
    for parameter in source.network.parameters():
        parameter.data += 1
    start_from(model, source)
    torch.testing.assert_close(model.network.encoder.state_dict(), source.network.encoder.state_dict())
    with pytest.raises(InputError, match="another shape"):
        start_from(new_model(cells=8), source)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_training_on_cuda_learns(examples, tmp_path):
    trainer = trainer_for(examples[:45], examples[45:], data={"labels": "tags"}, self_training={"rounds": 2})
    trainer.model.network.cuda()
    trainer = Trainer(trainer.model, trainer.settings, trainer.train, trainer.dev)
    trainer.run(tmp_path / "checkpoint")
    assert trainer.state.progress.history[-1]["event_f1"] > 0.9
