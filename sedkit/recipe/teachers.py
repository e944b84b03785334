"""Labels for a model's training clips from the models before it in the config."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from sedkit.core.clips import Clip
from sedkit.core.errors import InputError
from sedkit.core.scores import Scores
from sedkit.inference.model import Model, choose_device
from sedkit.io.data_dir import read_data_dir
from sedkit.io.tables import read_table
from sedkit.io.tag_scores import tag_scores_in
from sedkit.recipe.dumps import Dump
from sedkit.recipe.plan import Plan, dump_folder
from sedkit.recipe.publishing import TRAINED, UNLABELLED
from sedkit.training.examples import Example
from sedkit.training.pseudo_labels import pseudo_labelled
from sedkit.training.teaching import agreed, keyframes_of


def device_of(plan: Plan) -> torch.device:
    if plan.ngpu and not torch.cuda.is_available():
        raise InputError(f"--ngpu is {plan.ngpu}, but torch finds no GPU")
    return choose_device("cpu" if plan.ngpu == 0 else None)


def earlier_model(plan: Plan, name: str) -> Model:
    return Model.load(plan.target.with_name(name) / TRAINED, str(device_of(plan)))


def dumped_scores(model: Model, dump: Dump, clips: Sequence[Clip]) -> Iterator[Scores]:
    for clip, outputs in zip(clips, model.outputs(map(dump.channels, clips)), strict=True):
        yield model.scores(outputs, clip.duration or 0.0)


def training_scores(plan: Plan, model: Model) -> Iterator[Scores]:
    """Of every training clip, in order, from the model's own features."""
    for name in plan.settings.data.train:
        dump = Dump(dump_folder(plan.workdir, model.description.features) / name)
        yield from dumped_scores(model, dump, read_data_dir(plan.data(name)).clips)


def training_tokens(plan: Plan, name: str) -> Iterator[list[str]]:
    model = earlier_model(plan, name)
    return (model.decode([scores])[0].tokens for scores in training_scores(plan, model))


def taught(plan: Plan, clips: list[Example]) -> list[Example]:
    """`clips` are all the training clips, in order."""
    settings = plan.settings
    if (tagger := settings.pseudo_labels.tagger) and not all(clip.labels.level for clip in clips):
        given = tag_scores_in(read_table(plan.target.with_name(tagger) / UNLABELLED))
        scores = dict(zip(given.names, given.values, strict=True))
        clips = pseudo_labelled(clips, scores, given.classes, settings.pseudo_labels.thresholds)
    if settings.agreement.models:
        first, second = (training_tokens(plan, name) for name in settings.agreement.models)
        clips = [
            replace(clip, labels=agreed(clip.labels, one, other, settings.agreement.most_error))
            for clip, one, other in zip(clips, first, second, strict=True)
        ]
    if settings.distillation.teacher:
        teacher = earlier_model(plan, settings.distillation.teacher)
        overlapping = teacher.description.network.output == "activity"
        clips = [
            replace(clip, keyframes=keyframes_of(heard, settings.distillation, overlapping))
            for clip, heard in zip(clips, training_scores(plan, teacher), strict=True)
        ]
    return clips
