"""Measuring a model on clips that it does not learn from."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import torch

from sedkit.core.errors import InputError
from sedkit.core.scores import Scores
from sedkit.core.settings.experiment import Settings
from sedkit.decoding.decoder import Decoded
from sedkit.inference.model import Model
from sedkit.losses.objective import total_loss
from sedkit.networks.network import Outputs
from sedkit.scoring.detection import score_events
from sedkit.scoring.frames import frame_accuracy
from sedkit.scoring.tags import average_precision
from sedkit.scoring.tokens import score_tokens
from sedkit.training.examples import Example
from sedkit.training.targets import TargetMaker

DECODED_AT_ONCE = 64  # clips
NEEDS = {
    "frame_accuracy": "events",
    "event_f1": "events",
    "token_error": "sequence",
    "map": "tags",
    "loss": "tags",
}


def possible_measures(model: Model, examples: Sequence[Example]) -> list[str]:
    about = model.description
    suits = {
        "frame_accuracy": about.network.output == "monophonic",
        "event_f1": about.vocabulary.has_boundaries,
        "token_error": about.network.output == "tokens" or not about.vocabulary.has_boundaries,
    }
    known = {level for level in NEEDS.values() if any(getattr(it.labels, level) for it in examples)} | {
        "tags"
    }
    return [measure for measure, level in NEEDS.items() if level in known and suits.get(measure, True)]


def selecting_measure(settings: Settings, possible: list[str], training: Sequence[Example]) -> str:
    """`auto` reads times only if training does, so that a weakly trained model owes nothing to them."""
    wanted = settings.training.select_by
    if wanted == "auto":
        timed = any(example.labels.events is not None for example in training)
        order = ("frame_accuracy", "token_error", *(["event_f1"] if timed else []), "map")
        return next(measure for measure in order if measure in possible)
    if wanted != "last" and wanted not in possible:
        raise InputError(
            f"training.select_by is {wanted}, but this model and dev set give only {', '.join(possible)}"
        )
    return wanted


def as_error(measure: str, value: float) -> float:
    """Lower is better."""
    return value if measure in ("loss", "token_error") else 1 - value


def validate(
    model: Model, examples: Sequence[Example], targets: TargetMaker, settings: Settings
) -> dict[str, float]:
    """Every measure that the model and the labels allow. Frame scores are let go as it proceeds."""
    examples = sorted(examples, key=lambda example: example.frames)  # pads least
    tally, loss, frames = Tally(model, examples, settings.scoring.collar), 0.0, 0
    heard = zip(examples, model.outputs(it.channels() for it in examples), strict=True)
    while True:
        clips = []
        for example, outputs in islice(heard, DECODED_AT_ONCE):
            clips.append(model.scores(outputs, example.duration))
            loss += loss_of(example, outputs[0], targets, settings) * len(clips[-1].values)
            frames += len(clips[-1].values)
        if not clips:
            return {"loss": loss / frames} | {name: tally.measured(name) for name in tally.measures}
        tally.add(clips)


@torch.inference_mode()
def loss_of(example: Example, outputs: Outputs, targets: TargetMaker, settings: Settings) -> float:
    labels = example.labels
    if example.frames > settings.training.batch_frames:  # a lattice grows as frames times tokens
        labels = replace(labels, sequence=None, counts=None)
    wanted = targets([labels], [False], [example.frames], torch.ones(1))
    return float(total_loss(outputs, wanted, targets.output, targets.loss))


class Tally:
    """What the measures need of each clip's scores, which come in the order of `examples`."""

    def __init__(self, model: Model, examples: Sequence[Example], collar: float) -> None:
        self.model, self.vocabulary, self.collar = model, model.description.vocabulary, collar
        self.measures = [measure for measure in possible_measures(model, examples) if measure != "loss"]
        self.labels = [example.labels for example in examples]
        self.tags = np.empty((len(examples), len(self.vocabulary.classes)), np.float32)
        self.decoded: list[Decoded] = []
        self.clips, self.timed_frames, self.right_frames = 0, 0, 0.0

    def add(self, clips: list[Scores]) -> None:
        if "event_f1" in self.measures or "token_error" in self.measures:
            self.decoded += self.model.decode(clips)
        for row, clip in enumerate(clips, self.clips):
            self.tags[row], events = clip.tags, self.labels[row].events
            if "frame_accuracy" in self.measures and events is not None:
                self.right_frames += frame_accuracy([clip], [events], self.vocabulary) * len(clip.values)
                self.timed_frames += len(clip.values)
        self.clips += len(clips)

    def measured(self, measure: str) -> float:
        labels = {row: it for row, it in enumerate(self.labels) if getattr(it, NEEDS[measure]) is not None}
        if measure == "map":
            truth = np.stack([self.vocabulary.tag_row(known) > 0 for known in labels.values()])
            precisions = average_precision(truth, self.tags[list(labels)])[truth.any(axis=0)]
            return float(precisions.mean()) if len(precisions) else 0.0
        if measure == "frame_accuracy":
            return self.right_frames / self.timed_frames
        if measure == "token_error":
            reference = {str(row): known.scored_tokens for row, known in labels.items()}
            hypothesis = {str(row): self.decoded[row].tokens for row in labels}
            return score_tokens(reference, hypothesis, fold_case=False).error_rate
        events = {str(row): known.events or () for row, known in labels.items()}
        found = {str(row): self.decoded[row].events for row in labels}
        return score_events(events, found, collar=self.collar).to_json()["event"]["macro_f1"]
