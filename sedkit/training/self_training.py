"""Self-training: the model times the events of its own training clips, and then learns from those times."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch

from sedkit.core.events import Event
from sedkit.core.labels import Labels
from sedkit.core.settings.training import SelfTrainingSettings
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.guided import guided_events
from sedkit.inference.model import Model
from sedkit.training.examples import Example

Guesses = Mapping[int, Sequence[Event]]  # by the example's place in the training set

# An unlabelled clip joins training only if no class's tag lies between these.
SURELY_ABSENT, SURELY_PRESENT = 0.3, 0.5


def rounds_due(settings: SelfTrainingSettings, done: float) -> int:
    """How many rounds should have begun. They share the time after `start` equally."""
    if done < settings.start:
        return 0
    return min(int((done - settings.start) / (1 - settings.start) * settings.rounds) + 1, settings.rounds)


def guess_events(model: Model, examples: Sequence[Example]) -> Guesses:
    vocabulary, guesses = model.description.vocabulary, {}
    untimed = {index: example for index, example in enumerate(examples) if example.labels.events is None}
    heard = model.outputs(example.channels() for example in untimed.values())
    for (index, example), outputs in zip(untimed.items(), heard, strict=True):
        labels, scores = example.labels, model.scores(outputs, example.duration)
        if labels.tags is None:
            assert scores.tags is not None
            if ((scores.tags > SURELY_ABSENT) & (scores.tags < SURELY_PRESENT)).any():
                continue
            tags = zip(vocabulary.classes, scores.tags, strict=True)
            labels = Labels.from_tags(label for label, score in tags if score >= SURELY_PRESENT)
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
