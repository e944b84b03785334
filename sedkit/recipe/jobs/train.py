"""Stage 3: one model."""

import logging
import shutil
from dataclasses import asdict, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml

from sedkit.core.errors import InputError
from sedkit.features.normalisation import Moments
from sedkit.inference.fusing import fused
from sedkit.inference.model import Model
from sedkit.inference.transfer import TransferFrontend
from sedkit.io.data_dir import DataDir, read_data_dir
from sedkit.io.files import write_json, write_text
from sedkit.io.tag_scores import format_tag_scores
from sedkit.recipe.dumps import Dump, channel_keys
from sedkit.recipe.plan import Plan
from sedkit.recipe.publishing import MODEL, TRAINED, UNLABELLED
from sedkit.recipe.stages import CHECKPOINT
from sedkit.recipe.teachers import device_of, earlier_model, taught
from sedkit.reports.curves import plot_curves
from sedkit.training.examples import Example
from sedkit.training.launching import is_launched, joined, launch
from sedkit.training.loop import Trainer
from sedkit.training.preparation import prepare, start_from
from sedkit.training.ranks import Ranks

logger = logging.getLogger(__name__)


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
    cuda, gpus = device_of(plan).type == "cuda", plan.ngpu or 0
    if gpus > 1 and not is_launched() and not plan.settings.fusion.members:
        if (found := torch.cuda.device_count()) < gpus:
            raise InputError(f"--ngpu is {gpus}, but torch finds only {found}")
        launch(gpus, ["sedkit", "job", "train", str(plan.work)])
        return
    with joined(cuda):
        make_model(plan)


def make_model(plan: Plan) -> None:
    settings = plan.settings
    sets = {
        name: (read_data_dir(plan.data(name)), Dump(plan.dump(name))) for name in settings.data.learned_from
    }
    clips = [example for name in settings.data.train for example in examples_of(*sets[name])]
    if members := settings.fusion.members:
        model = fused({name: earlier_model(plan, name) for name in members}, members)
        facts: dict[str, Any] = {"labels": ["fusion"], "seconds": 0.0}
    else:
        model, facts = trained(plan, sets, clips)
        if Ranks().rank:
            return
        plot_curves(facts["history"], facts["kept_step"], plan.out / "curves.png")
        if settings.features.sources:  # the model file must run on audio by itself
            frontend = TransferFrontend.open(settings.features, plan.workdir, torch.device("cpu"))
            model = replace(model, sources=frontend.stored())
    model.save(plan.out / TRAINED)
    shutil.copyfile(plan.out / TRAINED, plan.out / MODEL)
    if settings.network.output == "tagger":
        tag_unlabelled(model, [clip for clip in clips if not clip.labels.level], plan.out / UNLABELLED)
    write_json(plan.out / "training.json", facts)
    write_text(plan.out / "config.yaml", yaml.safe_dump(asdict(settings), sort_keys=False))


def trained(
    plan: Plan, sets: dict[str, tuple[DataDir, Dump]], clips: list[Example]
) -> tuple[Model, dict[str, Any]]:
    settings, device = plan.settings, device_of(plan)
    dev = examples_of(*sets[settings.data.dev]) if settings.data.dev else []
    data, dump = sets[settings.data.train[0]]
    given, clips = clips, taught(plan, clips)
    if added := sum(old.labels.level != new.labels.level for old, new in zip(given, clips, strict=True)):
        logger.info("earlier models labelled %d clips", added)
    tags = [min(len(clip.labels.tags), 4) for clip in clips if clip.labels.tags is not None]
    facts: dict[str, Any] = {"pseudo_labelled": added, "clips_by_tags": [tags.count(n) for n in range(5)]}

    moments = reduce(Moments.merge, (sets[name][1].moments for name in settings.data.train), Moments())
    model, clips, dev = prepare(settings, data.classes, dump.grid, moments, given, dev, clips)
    if source := settings.training.start_from:
        start_from(model, earlier_model(plan, source))
    model.network.to(device)
    weights = sum(parameter.numel() for parameter in model.network.parameters())
    logger.info(
        "%d clips, %d classes, %s weights, on %s", len(clips), len(data.classes), f"{weights:,}", device
    )
    trainer = Trainer(model, settings, clips, dev)
    trainer.run(plan.work / CHECKPOINT)

    progress = trainer.state.progress
    facts["labels"] = list(dict.fromkeys(clip.labels.level or "unlabelled" for clip in clips))
    return model, facts | {
        "seconds": progress.seconds,
        "kept_step": progress.best_step,
        "history": progress.history,
    }


def tag_unlabelled(model: Model, clips: list[Example], path: Path) -> None:
    if clips:
        heard = zip(clips, model.outputs(clip.channels() for clip in clips), strict=True)
        scores = np.array([model.scores(outputs, clip.duration).tags for clip, outputs in heard])
        write_text(
            path, format_tag_scores([clip.id for clip in clips], model.description.vocabulary.classes, scores)
        )
