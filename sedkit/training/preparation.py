"""From settings and examples to a model that is ready to train."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from sedkit.core.errors import InputError, listed
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Level
from sedkit.core.settings.decoding import DecodingSettings
from sedkit.core.settings.experiment import Settings
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.decoder import Decoder
from sedkit.features.normalisation import Moments
from sedkit.features.pca import fit_pca
from sedkit.inference.model import Description, Model
from sedkit.networks.backbones import Image
from sedkit.networks.network import Network
from sedkit.networks.normalisers import PerClip, Projection
from sedkit.training.examples import Example, cut_at_silences, held_out
from sedkit.training.long_clips import bounded, piece_frames
from sedkit.training.targets import TargetMaker, levels_read

logger = logging.getLogger(__name__)

PCA_LIMIT = 0.9
LONGEST_WINDOW_SECONDS = 60.0


def prepare(
    settings: Settings,
    classes: Sequence[str],
    grid: FrameGrid,
    moments: Moments,
    train: list[Example],
    dev: list[Example],
    taught: list[Example] | None = None,
) -> tuple[Model, list[Example], list[Example]]:
    """A new model, and its training and validation clips. With no dev labels, training clips are held out.

    `taught` is `train` with what earlier models add. Their guesses are trained on, and never validated on.
    """
    given, taught = train, taught or train
    middle = settings.loss.middle_seconds is not None
    vocabulary = Vocabulary.for_labels(classes, (example.labels for example in taught + dev), middle)
    if not vocabulary.has_boundaries and (settings.loss.ctl or middle):
        raise InputError(
            "loss.ctl and loss.middle_seconds need boundary tokens, but the sequences hold plain ones"
        )
    dev = [example for example in dev if example.labels.level]
    if settings.data.fold:
        train, dev = held_out(train, 1 / settings.data.folds, 0, settings.data.fold - 1)
    elif not dev:
        train, dev = held_out(train, settings.data.held_out, settings.training.seed)
        logger.info("no dev labels: holding out %d training clips", len(dev))
    kept = set(map(id, train))
    train = [
        forgetting(new, settings.data.labels)
        for old, new in zip(given, taught, strict=True)
        if id(old) in kept
    ]
    train = bounded(train, levels_read(settings.network.output, settings.loss), settings.training, grid)
    if longest := settings.training.cut_frames:
        train = [piece for example in train for piece in cut_at_silences(example, longest, grid)]

    heard_at_once = max(piece_frames(settings.training, grid) if it.bag else it.frames for it in train)
    window = min(heard_at_once, grid.frames_in(LONGEST_WINDOW_SECONDS))
    # Validation decodes by the defaults, so that training does not depend on the decoding settings.
    decoder = Decoder.untuned(DecodingSettings(), vocabulary, settings.network.output)
    dim = train[0].archive.shape(train[0].keys[0])[1]
    description = Description(settings.features, grid, dim, window, settings.network, vocabulary, decoder)
    torch.manual_seed(settings.training.seed)
    model = Model(description, description.build())
    assert isinstance(model.network, Network)
    if isinstance(encoder := model.network.encoder, Image) and settings.network.pretrained:
        encoder.take_pretrained(settings.network, model.network.normaliser.planes)
    train = usable(train, TargetMaker.for_model(model, settings.loss), settings)
    fit_normaliser(model, train, moments)
    return model, train, dev


def forgetting(example: Example, strongest: Level) -> Example:
    labels = example.labels.at_most(strongest)
    return example if labels is example.labels else replace(example, labels=labels)


def usable(examples: list[Example], targets: TargetMaker, settings: Settings) -> list[Example]:
    """Name, before any time is spent, the clips that training cannot learn from."""
    read = targets.levels_read()
    feeding = {
        it.id
        for it in examples
        if it.keyframes or any(getattr(it.labels, level) is not None for level in read)
    }
    if not feeding:
        raise InputError(
            f"no training clip has the labels that the losses read ({', '.join(sorted(read)) or 'none'});"
            f" data.labels is {settings.data.labels}"
        )
    if not settings.self_training.rounds and not settings.mean_teacher.weight:
        idle = [example for example in examples if example.id not in feeding]
        if unlabelled := sum(not it.labels.level for it in idle):
            logger.info("with no self-training, it does not learn from the %d unlabelled clips", unlabelled)
        if unread := [it.id for it in idle if it.labels.level]:
            logger.warning("leaving out %d clips whose labels no loss reads: %s", len(unread), listed(unread))
        examples = [example for example in examples if example.id in feeding]
    if unfit := {example.id for example in examples if not targets.fits(example.labels, example.frames)}:
        cause = f"{len(unfit)} clips have too few frames of {targets.grid.seconds:g} s for their labels"
        if len(unfit) > len(feeding) / 2:
            raise InputError(f"{cause}: {listed(sorted(unfit))}; use shorter frames, or a wider hint")
        logger.warning("%s, and are left out: %s", cause, " ".join(sorted(unfit)))
    return [example for example in examples if example.id not in unfit]


@dataclass
class Matrices:
    """The examples' features, which can be gone through many times and are never held together."""

    examples: Sequence[Example]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (matrix for example in self.examples for blocks in example.channels() for matrix in blocks)


def fit_normaliser(model: Model, examples: Sequence[Example], moments: Moments) -> None:
    layer = model.network.normaliser
    if isinstance(layer, Projection):
        weight, bias = fit_pca(Matrices(examples), layer.bands, PCA_LIMIT)
        layer.load_state_dict({"weight": torch.from_numpy(weight), "bias": torch.from_numpy(bias)})
    elif isinstance(layer, PerClip):
        layer.load_state_dict(
            {"mean": torch.from_numpy(moments.mean), "deviation": torch.from_numpy(moments.std)}
        )


def start_from(model: Model, source: Model) -> None:
    """Take the source's weights. Its output layers come too only if they mean the same."""
    ours, theirs = model.description, source.description
    same_outputs = (ours.vocabulary, ours.network.output) == (theirs.vocabulary, theirs.network.output)
    own, given = model.network.state_dict(), source.network.state_dict()
    wanted = [name for name in own if same_outputs or name.startswith(("normaliser.", "encoder."))]
    taken = {name: given[name] for name in wanted if name in given}
    clashing = [name for name in taken if taken[name].shape != own[name].shape]
    if clashing or (ours.network.encoder, ours.network.normalise) != (
        theirs.network.encoder,
        theirs.network.normalise,
    ):
        raise InputError(
            f"training.start_from names a model of another shape: {listed(clashing or ['encoder'])}"
        )
    model.network.load_state_dict(taken, strict=False)
