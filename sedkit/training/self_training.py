"""Self-training: the model times the events of its own training clips, and then learns from those times."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import torch

from sedkit.core.events import Event
from sedkit.core.labels import Labels
from sedkit.core.settings.experiment import Settings
from sedkit.core.settings.training import SelfTrainingSettings
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.guided import guided_events
from sedkit.inference.model import Model
from sedkit.training.examples import Example

Guesses = Mapping[int, Sequence[Event]]  # by the example's place in the training set

# The share of its class's peak above which a frame is in an event. A model that has seen only tags is unsure
# of an event's edges. One that has learned from guesses is not, and so low a bar would widen them each round.
FIRST_LOW, LOW = 0.15, 0.35

# The score that gives an unlabelled clip a tag. A missed sound is taught as silence, which does more harm
# than a wrong tag. For that reason too, clips that seem empty stay out.
HEARD = 0.35


def passes_for(examples: Sequence[Example], settings: Settings) -> int:
    """Unlabelled clips wait for a second pass: from them, a half-trained model learns its own mistakes."""
    return 2 if settings.self_training.rounds and not all(it.labels.level for it in examples) else 1


def rounds_due(settings: SelfTrainingSettings, done: float) -> int:
    """How many rounds should have begun. They share the time after `start` equally."""
    if done < settings.start:
        return 0
    return min(int((done - settings.start) / (1 - settings.start) * settings.rounds) + 1, settings.rounds)


def guess_events(model: Model, examples: Sequence[Example], first: bool, unlabelled: bool) -> Guesses:
    vocabulary, guesses = model.description.vocabulary, {}
    untimed = {
        index: it
        for index, it in enumerate(examples)
        if it.labels.events is None and (unlabelled or it.labels.level)
    }
    heard = model.outputs(example.channels() for example in untimed.values())
    for (index, example), outputs in zip(untimed.items(), heard, strict=True):
        labels, scores = example.labels, model.scores(outputs, example.duration)
        if labels.tags is None:
            assert scores.tags is not None
            if not (tags := list(compress(vocabulary.classes, scores.tags >= HEARD))):
                continue
            labels = Labels.from_tags(tags)
        guesses[index] = guided_events(scores, labels, vocabulary, FIRST_LOW if first else LOW)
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
