"""Untrained models, ready to train or to detect."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from audio import RATE, class_names, noise, two_events
from stage_costs import CONFIGS

from sedkit.core.labels import LEVELS, Labels
from sedkit.core.settings.decoding import Rule
from sedkit.core.settings.experiment import Settings
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.decoder import Decoder
from sedkit.features.frontend import Frontend
from sedkit.features.normalisation import Moments
from sedkit.inference.detector import Detector
from sedkit.inference.model import Description, Model
from sedkit.io.archives import Archive, ArchiveWriter, write_scp
from sedkit.io.config import load_config
from sedkit.training.examples import Example, Keyframes
from sedkit.training.loop import Trainer
from sedkit.training.preparation import prepare


def settings_of(config: str, *overrides: str) -> Settings:
    return load_config(CONFIGS / f"{config}.yaml", overrides)[""]


def new_trainer(settings: Settings, lengths: list[float], folder: Path, classes: int = 10) -> Trainer:
    """On the CPU, with clips of these lengths that have each level of labels in turn."""
    frontend, moments, entries, rng = Frontend(settings.features), Moments(), {}, np.random.default_rng(0)
    with ArchiveWriter(folder / "feats.ark") as writer:
        for number, seconds in enumerate(lengths):
            moments.accumulate(matrix := frontend(noise(seconds, rng), RATE))
            entries[f"{number:04}"] = folder / "feats.ark", writer.write(f"{number:04}", matrix)
    write_scp(folder / "feats.scp", entries)
    archive, examples = Archive(folder / "feats.scp"), []
    for number, (key, seconds) in enumerate(zip(archive, lengths, strict=True)):
        labels = Labels.from_events(two_events(number, classes)).at_most(LEVELS[number % 4])
        taught = Keyframes(np.ones(1), rng.dirichlet(np.ones(classes + 1), 1).astype(np.float32))
        own = taught if settings.network.output == "monophonic" else None
        examples.append(
            Example(key, archive, (key,), archive.shape(key)[0], seconds, labels, key, keyframes=own)
        )
    model, train, dev = prepare(
        settings, class_names(classes), frontend.grid, moments, examples, examples[:1]
    )
    return Trainer(model, settings, train, dev)


def new_model(config: str, audio: Path, classes: int) -> Model:
    """Its rules find events in that audio. As after tuning, half have a median filter and a gate."""
    settings = settings_of(config)
    frontend, vocabulary = Frontend(settings.features), Vocabulary(tuple(class_names(classes)))
    about = Description(
        settings.features, frontend.grid, frontend.dim, 500, settings.network, vocabulary, Decoder("double")
    )
    torch.manual_seed(0)
    network = about.build().eval()
    levels = np.quantile(Detector(Model(about, network)).scores(audio).values, [0.9, 0.99], axis=0)
    rules = tuple(
        Rule(median_seconds=0.3 * (index % 2), low=low, high=high, gate=0.1 * (index % 2))
        for index, (low, high) in enumerate(levels.T.tolist())
    )
    return Model(replace(about, decoder=Decoder("double", rules)), network)
