"""Self-training: the model times the events of its own training clips, and then learns from those times."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from sedkit.core.events import Event
from sedkit.core.labels import Labels
from sedkit.core.settings.training import SelfTrainingSettings
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.guided import guided_events
from sedkit.inference.model import Model
from sedkit.training.examples import Example

Guesses = Mapping[int, Sequence[Event]]  # by the example's place in the training set

# An unlabelled clip joins training only if it has a tag, and no class's score lies between these. Clips
# that seem empty hold the faint sounds that the model misses: as negatives, they would make it miss more.
SURELY_ABSENT, SURELY_PRESENT = 0.25, 0.8


def rounds_due(settings: SelfTrainingSettings, done: float) -> int:
    """How many rounds should have begun. They share the time after `start` equally."""
    if done < settings.start:
        return 0
    return min(int((done - settings.start) / (1 - settings.start) * settings.rounds) + 1, settings.rounds)


def sure_tags(scores: NDArray[np.float32], classes: Sequence[str]) -> list[str]:
    """None at all if any class is in doubt."""
    heard = np.flatnonzero(scores > SURELY_ABSENT)
    return [classes[i] for i in heard.tolist()] if (scores[heard] >= SURELY_PRESENT).all() else []


def guess_events(model: Model, examples: Sequence[Example]) -> Guesses:
    vocabulary, guesses = model.description.vocabulary, {}
    untimed = {index: example for index, example in enumerate(examples) if example.labels.events is None}
    heard = model.outputs(example.channels() for example in untimed.values())
    for (index, example), outputs in zip(untimed.items(), heard, strict=True):
        labels, scores = example.labels, model.scores(outputs, example.duration)
        if labels.tags is None:
            assert scores.tags is not None
            if not (tags := sure_tags(scores.tags, vocabulary.classes)):
                continue
            labels = Labels.from_tags(tags)
        guesses[index] = guided_events(scores, labels, vocabulary)
    return guesses


def with_guesses(examples: Sequence[Example], guesses: Guesses) -> list[Example]:
    return [
        replace(example, labels=Labels.from_events(guesses[index]), guessed=True)
        if index in guesses
        else example
        for index, example in enumerate(examples)
    ]


def guesses_as_tensors(guesses: Guesses, vocabulary: Vocabulary) -> dict[str, torch.Tensor]:
    rows = [
        (index, event.onset, event.offset, vocabulary.class_index[event.label])
        for index, events in guesses.items()
        for event in events
    ]
    return {"clips": torch.tensor(list(guesses)), "events": torch.tensor(rows, dtype=torch.float64)}


def guesses_from_tensors(tensors: Mapping[str, torch.Tensor], vocabulary: Vocabulary) -> Guesses:
    guesses: dict[int, list[Event]] = {index: [] for index in tensors["clips"].tolist()}
    for index, onset, offset, label in tensors["events"].tolist():
        guesses[int(index)].append(Event(onset, offset, vocabulary.classes[int(label)]))
    return guesses
