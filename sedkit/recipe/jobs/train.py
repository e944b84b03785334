"""Stage 3: one model."""

import logging
import shutil
from dataclasses import asdict
from functools import reduce

import torch
import yaml

from sedkit.core.errors import InputError
from sedkit.features.normalisation import Moments
from sedkit.inference.model import Model, choose_device
from sedkit.io.data_dir import DataDir, read_data_dir
from sedkit.io.files import write_json, write_text
from sedkit.recipe.dumps import Dump, channel_keys
from sedkit.recipe.plan import Plan
from sedkit.recipe.publishing import MODEL, TRAINED
from sedkit.recipe.stages import CHECKPOINT
from sedkit.reports.curves import plot_curves
from sedkit.training.examples import Example
from sedkit.training.loop import Trainer
from sedkit.training.preparation import prepare, start_from

logger = logging.getLogger(__name__)


def device_of(plan: Plan) -> torch.device:
    if plan.ngpu and not torch.cuda.is_available():
        raise InputError(f"--ngpu is {plan.ngpu}, but torch finds no GPU")
    return choose_device("cpu" if plan.ngpu == 0 else None)


def examples_of(data: DataDir, dump: Dump) -> list[Example]:
    return [
        Example(
            clip.id,
            dump.archive,
            channel_keys(clip, dump.archive),
            dump.frames[clip.id],
            clip.duration or 0.0,
            clip.labels,
            group=clip.speaker or clip.recording,
        )
        for clip in data.clips
    ]


def train(plan: Plan) -> None:
    settings, device = plan.settings, device_of(plan)
    sets = {
        name: (read_data_dir(plan.data(name)), Dump(plan.dump(name))) for name in settings.data.learned_from
    }
    clips = [example for name in settings.data.train for example in examples_of(*sets[name])]
    dev = examples_of(*sets[settings.data.dev]) if settings.data.dev else []
    data, dump = sets[settings.data.train[0]]
    moments = reduce(Moments.merge, (sets[name][1].moments for name in settings.data.train), Moments())
    model, clips, dev = prepare(settings, data.classes, dump.grid, moments, clips, dev)
    if source := settings.training.start_from:
        start_from(model, Model.load(plan.target.with_name(source) / TRAINED, "cpu"))
    model.network.to(device)
    weights = sum(parameter.numel() for parameter in model.network.parameters())
    logger.info(
        "%d clips, %d classes, %s weights, on %s", len(clips), len(data.classes), f"{weights:,}", device
    )

    trainer = Trainer(model, settings, clips, dev)
    trainer.run(plan.work / CHECKPOINT)
    model.save(plan.out / TRAINED)
    shutil.copyfile(plan.out / TRAINED, plan.out / MODEL)
    progress = trainer.state.progress
    known = [example.labels.level for example in clips if example.labels.level]
    facts = {
        "labels": list(dict.fromkeys(known)),
        "seconds": progress.seconds,
        "kept_step": progress.best_step,
    }
    write_json(plan.out / "training.json", facts | {"history": progress.history})
    write_text(plan.out / "config.yaml", yaml.safe_dump(asdict(settings), sort_keys=False))
    plot_curves(progress.history, progress.best_step, plan.out / "curves.png")
