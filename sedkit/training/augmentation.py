"""Changes to a batch that keep its labels true. Spectra are natural logs of power."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from sedkit.core.events import Event
from sedkit.core.labels import Labels
from sedkit.core.settings.training import AugmentationSettings
from sedkit.networks.normalisers import Background
from sedkit.training.examples import Keyframes

NATS_PER_DB = math.log(10) / 10
FILTER_KNOTS = 5
STRETCH_STEPS = 2  # to each side of 1; torch prepares its kernels anew for each length it meets


@dataclass(frozen=True)
class Sample:
    features: Tensor  # (frames, dim)
    labels: Labels
    guessed: bool = False
    keyframes: Keyframes | None = None


def augmented(
    samples: list[Sample],
    settings: AugmentationSettings,
    frame_seconds: float,
    read: Collection[str],
    rng: np.random.Generator,
) -> list[Sample]:
    levels = np.array([background_level(it.features) for it in samples if settings.addition])
    if settings.stretch:
        factor = 1 + settings.stretch * rng.integers(-STRETCH_STEPS, STRETCH_STEPS + 1) / STRETCH_STEPS
        samples = [stretched(sample, factor, settings.interpolate) for sample in samples]
    if settings.shift:
        samples = [
            shifted(sample, int(rng.integers(len(sample.features))), frame_seconds) for sample in samples
        ]
    if settings.warp or settings.slide_bands or settings.filter_db or settings.gain_db:
        samples = [replace(sample, features=recoloured(sample.features, settings, rng)) for sample in samples]
    if settings.addition and len(samples) > 1:
        # With their backgrounds level, or the louder clip would bury sounds that the labels still name.
        partners, gains = samples[1:] + samples[:1], (levels - np.roll(levels, -1)).tolist()
        samples = [
            added(sample, partner, gain, read) if rng.random() < settings.addition else sample
            for sample, partner, gain in zip(samples, partners, gains, strict=True)
        ]
    if settings.masks:
        samples = [replace(s, features=masked(s.features, settings, frame_seconds, rng)) for s in samples]
    return samples


def background_level(spectrum: Tensor) -> float:
    """The mean over the bands of the background that the network subtracts."""
    frames = spectrum.numpy()[:: Background.EVERY]
    floor = np.sort(frames, axis=0)[int((len(frames) - 1) * Background.PERCENTILE)]
    return float(np.maximum(floor, frames.max() - Background.RANGE).mean())


def stretched(sample: Sample, factor: float, blend: bool) -> Sample:
    frames = max(round(len(sample.features) * factor), 1)
    if frames == len(sample.features):
        return sample
    as_image = sample.features[None, :, None].permute(0, 3, 1, 2)  # channels-last, so nothing is copied
    features = interpolate(as_image, (frames, 1), mode="bilinear" if blend else "nearest-exact")[0, :, :, 0].T
    labels, scale = sample.labels, frames / len(sample.features)
    if labels.events is not None:
        labels = Labels.from_events(Event(e.onset * scale, e.offset * scale, e.label) for e in labels.events)
    return replace(sample, features=features, labels=labels)


def shifted(sample: Sample, frames: int, frame_seconds: float) -> Sample:
    """Rotated in time. That can split an event, which untimed counts and sequences could not follow."""
    labels = sample.labels
    if labels.level in ("sequence", "counts"):
        return sample
    if labels.events is not None:
        length, shift = len(sample.features) * frame_seconds, frames * frame_seconds
        labels = Labels.from_events(part for event in labels.events for part in rotated(event, shift, length))
    return replace(sample, features=sample.features.roll(frames, 0), labels=labels)


def rotated(event: Event, shift: float, length: float) -> Iterator[Event]:
    onset, offset = min(event.onset, length) + shift, min(event.offset, length) + shift
    if onset < length:
        yield Event(onset, min(offset, length), event.label)
    if offset > length or onset >= length:
        yield Event(max(onset - length, 0.0), offset - length, event.label)


def recoloured(spectrum: Tensor, settings: AugmentationSettings, rng: np.random.Generator) -> Tensor:
    """As if from a slightly larger or smaller source, through another channel, at another level."""
    bands = np.arange(spectrum.shape[1], dtype=np.float32)
    sources = bands * np.float32(1 + rng.uniform(-settings.warp, settings.warp))
    if settings.slide_bands:
        sources += np.float32(rng.uniform(-settings.slide_bands, settings.slide_bands))
    sources = np.clip(sources if settings.interpolate else sources.round(), 0, bands[-1])
    warp = np.maximum(1 - np.abs(bands[:, None] - sources), 0)
    knots = rng.normal(rng.normal(0, settings.gain_db), settings.filter_db, FILTER_KNOTS) * NATS_PER_DB
    response = np.interp(bands, np.linspace(0, bands[-1], FILTER_KNOTS), knots).astype(np.float32)
    return torch.addmm(torch.from_numpy(response), spectrum, torch.from_numpy(warp))


def added(sample: Sample, other: Sample, gain: float, read: Collection[str]) -> Sample:
    """Both played at once, the other `gain` nats louder, unless that loses labels that the losses `read`."""
    labels = sample.labels.joined(other.labels)
    if any(getattr(sample.labels, level) is not None and getattr(labels, level) is None for level in read):
        return sample
    long, short = sorted([sample.features, other.features + gain], key=len, reverse=True)
    features = long[: len(short)].exp().add_(short.exp()).log_()  # several times faster than logaddexp
    if len(short) < len(long):
        features = torch.cat([features, long[len(short) :]])
    return Sample(features, labels, sample.guessed or other.guessed)


def masked(
    features: Tensor, settings: AugmentationSettings, frame_seconds: float, rng: np.random.Generator
) -> Tensor:
    """Stretches of bands and of frames set to their means (SpecAugment, Park et al. 2019)."""
    features, means = features.clone(), features.mean(0)
    frames, bands = features.shape
    for _ in range(settings.masks):
        width = rng.integers(min(settings.mask_bands, bands // 2) + 1)
        start = rng.integers(bands - width + 1)
        features[:, start : start + width] = means[start : start + width]
        width = rng.integers(min(round(settings.mask_seconds / frame_seconds), frames // 5) + 1)
        start = rng.integers(frames - width + 1)
        features[start : start + width] = means
    return features
