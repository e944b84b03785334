from pydantic import TypeAdapter

from sedkit.core.grid import FrameGrid
from sedkit.core.settings.experiment import Settings
from sedkit.features.normalisation import Moments
from sedkit.training.loop import Trainer
from sedkit.training.preparation import prepare

GRID = FrameGrid(16000, 320)
SMALL = {
    "features": {"bands": 16},
    "network": {"channels": [8, 16], "time_kernels": [3, 3], "time_strides": [2, 2], "cells": 16},
    "training": {"steps": 100, "batch_clips": 8, "validations": 2, "learning_rate": 0.02},
}


def trainer_for(train, dev, *bases, **sections):
    """Of classes A and B. Each of `bases` changes some settings of SMALL, and then `sections` do."""
    tree = {}
    for changes in (SMALL, *bases, sections):
        tree |= {name: tree.get(name, {}) | section for name, section in changes.items()}
    settings = TypeAdapter(Settings).validate_python(tree)
    moments = Moments().accumulate(train[0].archive.rows(train[0].keys[0], 0, 80))
    model, train, dev = prepare(settings, ["A", "B"], GRID, moments, train, dev)
    return Trainer(model, settings, train, dev)
