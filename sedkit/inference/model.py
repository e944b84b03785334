"""A trained model, and its one file: weights as safetensors, with everything else as JSON in the header."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
from pydantic import TypeAdapter

from sedkit.core.errors import InputError
from sedkit.core.grid import FrameGrid
from sedkit.core.scores import Scores
from sedkit.core.settings.base import Positive
from sedkit.core.settings.features import FeatureSettings
from sedkit.core.settings.network import NetworkSettings
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.decoder import Decoded, Decoder
from sedkit.inference.windows import Matrix, outputs_of
from sedkit.io.files import replacing
from sedkit.networks.fusion import Fusion
from sedkit.networks.network import Network, Outputs

FORMAT_VERSION = 1
SOURCES = "sources/"


@dataclass(frozen=True)
class Member:
    weight: Positive
    network: NetworkSettings


@dataclass(frozen=True)
class Description:
    """All of a model but its weights. `grid` is that of the features, and `window` counts their frames."""

    features: FeatureSettings
    grid: FrameGrid
    dim: int
    window: int
    network: NetworkSettings
    vocabulary: Vocabulary
    decoder: Decoder
    members: tuple[Member, ...] = ()  # of a fusion, whose `network` is then its first member's

    def build(self) -> Network | Fusion:
        planes = self.features.deltas + 1
        settings = [member.network for member in self.members] or [self.network]
        networks = [Network(own, self.vocabulary, planes, self.dim // planes) for own in settings]
        return Fusion(networks, [member.weight for member in self.members]) if self.members else networks[0]


class Stored(NamedTuple):
    """The networks behind transfer features, as a model file keeps them."""

    abouts: list[dict[str, Any]]
    weights: dict[str, torch.Tensor]


def choose_device(name: str | None = None) -> torch.device:
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    name = name or ("cuda" if present[1:] else "cpu")
    if {"cuda": "cuda:0"}.get(name, name) not in present:
        raise InputError(f"there is no device '{name}'; torch finds {', '.join(present)}")
    return torch.device(name)


@dataclass(frozen=True)
class Model:
    description: Description
    network: Network | Fusion
    sources: Stored | None = None

    @property
    def grid(self) -> FrameGrid:
        """Where the frames of its scores lie."""
        return self.network.grid(self.description.grid)

    def outputs(self, clips: Iterable[Sequence[Iterable[Matrix]]]) -> Iterator[list[Outputs]]:
        """For each clip, the outputs of its channels. A channel is a stream of blocks of features."""
        clips, again = tee(clips)
        channels = outputs_of(self.network, chain.from_iterable(clips), self.description.window)
        return (list(islice(channels, len(clip))) for clip in again)

    def scores(self, channels: Sequence[Outputs], duration: float) -> Scores:
        """The mean over a clip's channels. A network with no pooling tags a class by its highest score."""
        values = (
            torch.cat([self.network.probabilities(outputs) for outputs in channels]).mean(0).cpu().numpy()
        )
        if pooled := [outputs.tags.sigmoid() for outputs in channels if outputs.tags is not None]:
            return Scores(values, self.grid, duration, torch.cat(pooled).mean(0).cpu().numpy())
        classes = len(self.description.vocabulary.classes)
        peaks = values.max(axis=0)[1 if self.description.network.output == "tokens" else 0 :]
        return Scores(values, self.grid, duration, np.reshape(peaks, (classes, -1)).max(axis=1))

    def decode(self, clips: Sequence[Scores]) -> list[Decoded]:
        about = self.description
        return about.decoder.decode(clips, about.vocabulary, about.network.output)

    def save(self, path: Path) -> None:
        header = {"format": FORMAT_VERSION, **asdict(self.description)}
        weights = dict(self.network.state_dict())
        if self.sources:
            header["sources"] = self.sources.abouts
            weights |= {SOURCES + name: tensor for name, tensor in self.sources.weights.items()}
        save_tensors(path, weights, header)

    @classmethod
    def load(cls, path: str | Path, device: str | None = None) -> Model:
        weights, header = load_tensors(Path(path))
        version = header.pop("format", None)
        if version != FORMAT_VERSION:
            cause = f"this model has format {version}; upgrade sedkit, which reads format {FORMAT_VERSION}"
            raise InputError.at(path, None, cause if version else "this is not a sedkit model")
        extra = {
            name.removeprefix(SOURCES): weights.pop(name)
            for name in list(weights)
            if name.startswith(SOURCES)
        }
        sources = Stored(header.pop("sources"), extra) if "sources" in header else None
        try:
            description = TypeAdapter(Description).validate_python(header)
            with torch.random.fork_rng(devices=[]):  # loading must not disturb the caller's random numbers
                network = description.build()
            network.load_state_dict(weights)
        except InputError as error:
            raise InputError.at(path, None, str(error)) from None
        except (ValueError, RuntimeError) as error:
            raise InputError.at(
                path, None, f"this model is damaged: {' '.join(str(error).split())}"
            ) from None
        return cls(description, network.to(choose_device(device)).eval(), sources)


def save_tensors(path: Path, tensors: dict[str, torch.Tensor], header: dict) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as partial:
        partial.write_bytes(safetensors.torch.save(plain, {"sedkit": json.dumps(header)}))


def load_tensors(path: Path) -> tuple[dict[str, torch.Tensor], dict]:
    path.open("rb").close()  # names the file if it is missing, which safetensors does not
    try:
        with safetensors.safe_open(path, "pt") as stored:
            header = dict(json.loads((stored.metadata() or {}).get("sedkit", "{}")))
            return {name: stored.get_tensor(name) for name in stored.keys()}, header  # noqa: SIM118
    except (safetensors.SafetensorError, ValueError, TypeError) as error:
        raise InputError.at(path, None, f"this is not a sedkit model, or it is cut off ({error})") from None
