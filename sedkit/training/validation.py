"""Measuring a model on clips that it does not learn from."""

from collections.abc import Sequence

import numpy as np
import torch

from sedkit.core.errors import InputError
from sedkit.core.scores import Scores
from sedkit.core.settings.experiment import Settings
from sedkit.inference.model import Model
from sedkit.losses.objective import total_loss
from sedkit.scoring.detection import score_events
from sedkit.scoring.frames import frame_accuracy
from sedkit.scoring.tags import average_precision
from sedkit.scoring.tokens import score_tokens
from sedkit.training.batches import moved
from sedkit.training.examples import Example
from sedkit.training.targets import TargetMaker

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
    model: Model, examples: Sequence[Example], targets: TargetMaker, collar: float
) -> dict[str, float]:
    """Every measure that the model and the labels allow."""
    scores, loss, frames = [], 0.0, 0
    examples = sorted(examples, key=lambda example: example.frames)  # pads least
    for example, outputs in zip(examples, model.outputs(it.channels() for it in examples), strict=True):
        scores.append(model.scores(outputs, example.duration))
        wanted = moved(
            targets([example.labels], [False], [example.frames], torch.ones(1)), outputs[0].frames.device
        )
        with torch.inference_mode():
            loss += float(total_loss(outputs[0], wanted, targets.output, targets.loss)) * len(
                scores[-1].values
            )
        frames += len(scores[-1].values)
    measures = [measure for measure in possible_measures(model, examples) if measure != "loss"]
    return {"loss": loss / frames} | {
        name: measured(name, model, examples, scores, collar) for name in measures
    }


def measured(
    measure: str, model: Model, examples: Sequence[Example], scores: list[Scores], collar: float
) -> float:
    vocabulary = model.description.vocabulary
    rows = [row for row, it in enumerate(examples) if getattr(it.labels, NEEDS[measure]) is not None]
    labels, scores = [examples[row].labels for row in rows], [scores[row] for row in rows]
    if measure == "map":
        truth = np.stack([vocabulary.tag_row(known) for known in labels]) > 0
        precisions = average_precision(truth, np.array([clip.tags for clip in scores]))[truth.any(axis=0)]
        return float(precisions.mean()) if len(precisions) else 0.0
    events = [known.events or () for known in labels]
    if measure == "frame_accuracy":
        return frame_accuracy(scores, events, vocabulary)
    names, decoded = [str(row) for row in rows], model.decode(scores)
    if measure == "token_error":
        reference = {name: known.scored_tokens for name, known in zip(names, labels, strict=True)}
        hypothesis = {name: found.tokens for name, found in zip(names, decoded, strict=True)}
        return score_tokens(reference, hypothesis, fold_case=False).error_rate
    found_events = {name: found.events for name, found in zip(names, decoded, strict=True)}
    return score_events(dict(zip(names, events, strict=True)), found_events, collar=collar).to_json()[
        "event"
    ]["macro_f1"]
