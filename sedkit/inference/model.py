"""A trained model, and its one file: weights as safetensors, with everything else as JSON in the header."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any, NamedTuple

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
from sedkit.inference.vetting import Allowance, check_sizes, harmless
from sedkit.inference.windows import Matrix, outputs_of
from sedkit.io.files import replacing
from sedkit.networks.fusion import Fusion
from sedkit.networks.network import Network, Outputs

FORMAT_VERSION = 1
SOURCES = "sources/"
MOST_STRIDE = 1 << 14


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

    def check(self) -> None:
        """What no single field shows."""
        classes, rules = self.vocabulary.classes, self.decoder.rules
        if min(self.grid.rate, self.grid.hop, self.dim, self.window, self.decoder.beam) < 1:
            raise ValueError("its grid, dim, window and beam must be positive")
        if not classes or len(set(classes)) < len(classes):
            raise ValueError("it must have classes, each with a name of its own")
        if rules and len(rules) != len(classes):
            raise ValueError(f"it has {len(rules)} rules for {len(classes)} classes")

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
        values, tags = self.probabilities(channels)
        return Scores(values.numpy(), self.grid, duration, tags.numpy())

    def probabilities(self, channels: Sequence[Outputs]) -> tuple[torch.Tensor, torch.Tensor]:
        """Of frames and of tags, averaged over channels. With no pooling, a tag is its highest score."""
        values = torch.cat([self.network.probabilities(outputs) for outputs in channels]).mean(0)
        if pooled := [outputs.tags.sigmoid() for outputs in channels if outputs.tags is not None]:
            return values, torch.cat(pooled).mean(0)
        peaks = values.amax(0)[1 if self.description.network.output == "tokens" else 0 :]
        return values, peaks.reshape(len(self.description.vocabulary.classes), -1).amax(1)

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
        chosen = choose_device(device)
        with blaming(path):
            model = cls._rebuilt(weights, header)
        model.network.to(chosen).eval()
        return model

    @classmethod
    def _rebuilt(cls, stored: dict[str, torch.Tensor], header: dict) -> Model:
        check_sizes(header)
        if broken := [name for name, tensor in stored.items() if not tensor.isfinite().all()]:
            raise ValueError(f"{broken[0]} holds NaN or infinity")
        weights = {name: it for name, it in stored.items() if not name.startswith(SOURCES)}
        extra = {name.removeprefix(SOURCES): it for name, it in stored.items() if name not in weights}
        sources = Stored(list(map(harmless, header.pop("sources"))), extra) if "sources" in header else None
        description = TypeAdapter(Description).validate_python(header)
        description.check()
        # Building makes some tensors that it does not keep.
        room = Allowance(2 * len(weights) + 256, 2 * sum(map(torch.numel, weights.values())) + (1 << 22))
        with room, torch.random.fork_rng(devices=[]):  # loading must not disturb the caller's random numbers
            network = description.build()
        network.load_state_dict(weights)
        if network.stride > MOST_STRIDE:
            raise ValueError(f"one frame of its scores would stand for over {MOST_STRIDE} of its features")
        return cls(description, network, sources)


@contextmanager
def blaming(path: str | Path) -> Iterator[None]:
    """A description that makes no sense fails in as many ways as there are layers to build."""
    try:
        yield
    except InputError as error:
        raise InputError.at(path, None, str(error)) from None
    except Exception as error:
        cause = textwrap.shorten(str(error)[:1000], 300)
        raise InputError.at(path, None, f"this model is damaged: {cause}") from error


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
    except (safetensors.SafetensorError, ValueError, TypeError, RecursionError) as error:
        raise InputError.at(path, None, f"this is not a sedkit model, or it is cut off ({error})") from None
