"""A training step of the default system against CDur's, with reading, augmentation and the optimiser."""

from collections.abc import Iterator
from itertools import islice

import torch
from audio import class_names
from models import new_trainer, settings_of
from peers import CDUR, Peer
from table import Row, versus
from timing import Bench, Work

from sedkit.core.settings.network import NetworkSettings
from sedkit.core.vocabulary import Vocabulary
from sedkit.networks.network import Network

CASES = [(16, 10, 10), (4, 2, 3), (24, 20, 527)]  # clips in a batch, their seconds, and classes
TARGET = 10


def steps_of(bench: Bench, config: str, steps: int, clips: int, seconds: int, classes: int) -> Work:
    settings = settings_of(config, f"training.batch_clips={clips}")
    trainer = new_trainer(settings, [seconds] * 4 * clips, bench.new_folder(), classes)
    batches = trainer.batches()
    trainer.step(next(batches))  # the first also allocates
    return lambda: [trainer.step(batch) for batch in islice(batches, steps)]


def unequal_lengths(bench: Bench) -> Row:
    """Packed sequences would make it nine times slower."""
    settings = NetworkSettings(encoder="blstm", normalise="global", layers=2, cells=160, output="tokens")
    network, clips = Network(settings, Vocabulary(tuple(class_names(10))), 1, 40), bench.size(25, 2)
    features = torch.randn(clips, 400, 40)
    times = bench.best(
        lambda: network(features, torch.full([clips], 400)).frames.sum().backward(),
        lambda: network(features, torch.linspace(200, 400, clips).long()).frames.sum().backward(),
    )
    return versus("A BLSTM step on unequal lengths", "Python", Peer("equal lengths"), *times, 0.67)


def rows(bench: Bench) -> Iterator[Row]:
    for number, (clips, *shape) in enumerate(CASES):
        case = bench.size(clips, 2), *shape
        # Turns of about the same length meet the same noise.
        works = steps_of(bench, "cdur", 1, *case), steps_of(bench, "default", TARGET, *case)
        theirs, ours = bench.best(*works, seconds=3)
        work = "A training step, {} × {} s, {} classes".format(*case)
        yield versus(work, "Python", CDUR, theirs, ours / TARGET, TARGET).bold(number == 0)
    yield unequal_lengths(bench)
