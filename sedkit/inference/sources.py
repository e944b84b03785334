"""Where transfer features come from. Each source can be rebuilt from its `about` and its weights alone."""

from __future__ import annotations

import math
import pickle
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor, nn

from sedkit.core.errors import InputError, suggestion
from sedkit.core.settings.features import FeatureSettings, SourceSettings
from sedkit.features.frontend import Frontend
from sedkit.inference.model import Description, Model
from sedkit.inference.vetting import SPEECH_MODELS
from sedkit.networks.soundnet import SoundNet

About = Mapping[str, Any]


class Frames(NamedTuple):
    """Row i is centred on `first + i * hop` seconds."""

    values: Tensor
    first: float
    hop: float


class Source(nn.Module):
    """Called with samples at `rate`, on its own device."""

    rate: int

    def __init__(self, about: About) -> None:
        super().__init__()
        self.about = about


class PlainSource(Source):
    """Ordinary features, to join with learned ones."""

    def __init__(self, about: About) -> None:
        super().__init__(about)
        self.frontend = Frontend(TypeAdapter(FeatureSettings).validate_python(about["features"]))
        self.rate = self.frontend.grid.rate

    def forward(self, samples: Tensor) -> Frames:
        grid, values = self.frontend.grid, torch.from_numpy(self.frontend(samples.cpu().numpy(), self.rate))
        return Frames(values.to(samples.device), (grid.origin + grid.hop / 2) / grid.rate, grid.seconds)


class ModelSource(Source):
    """A layer of a sedkit model, by the end of its name."""

    def __init__(self, about: About) -> None:
        super().__init__(about)
        description = TypeAdapter(Description).validate_python(about["model"])
        if description.members or description.features.kind in ("transfer", "external"):
            raise InputError("a source of features must be one network that reads ordinary features")
        self.plain = PlainSource({"features": asdict(description.features)})
        self.network = description.build()
        self.rate = self.plain.rate
        names = [
            name
            for name, module in self.network.named_modules()
            if type(module).forward is not nn.Module.forward
        ]
        found = [name for name in names if f".{name}".endswith(f".{about['layer']}")]
        if len(found) != 1:
            cause = "more than one layer" if found else "no layer"
            hint = suggestion(about["layer"], names) or f"; it has {', '.join(filter(None, names))}"
            raise InputError(f"the model has {cause} '{about['layer']}'{hint}")
        self.layer = found[0]

    def forward(self, samples: Tensor) -> Frames:
        inputs, heard = self.plain(samples), []
        # A copy, since the next layer may work in place.
        hook = self.network.get_submodule(self.layer).register_forward_hook(
            lambda _, __, out: heard.append((out[-1] if isinstance(out, tuple) else out).clone())
        )
        with hook:
            self.network(inputs.values[None], torch.tensor([len(inputs.values)], device=samples.device))
        if not heard or heard[0].ndim < 3:
            raise InputError(f"the layer '{self.layer}' gives no frames")
        is_map = heard[0].ndim == 4 and self.layer != "normaliser"
        values = (heard[0][0].transpose(0, 1) if is_map else heard[0][0]).flatten(1)
        if len(values) > len(inputs.values):  # a waveform network's first layers
            hop = inputs.hop * len(inputs.values) / len(values)
            return Frames(values, 0.0, hop)
        # Of the strides that give this many frames, the largest that the network can have.
        strides = [
            n for n in range(1, self.network.stride + 1) if math.ceil(len(inputs.values) / n) == len(values)
        ]
        stride = max(
            (n for n in strides if self.network.stride % n == 0), default=len(inputs.values) / len(values)
        )
        late = 0.0 if self.network.get_submodule("encoder").centred else (stride - 1) / 2
        return Frames(values, inputs.first + late * inputs.hop, stride * inputs.hop)


class SoundNetSource(Source):
    rate = SoundNet.RATE

    def __init__(self, about: About) -> None:
        super().__init__(about)
        self.network = SoundNet(about["layer"])

    def forward(self, samples: Tensor) -> Frames:
        layer = self.network.layer
        return Frames(self.network(samples), layer.centre / self.rate, layer.hop / self.rate)


def import_transformers() -> Any:
    try:
        import transformers
    except ImportError:
        raise InputError(
            'these features need transformers: in sedkit\'s folder, pip install ".[pretrained]"'
        ) from None
    return transformers


class HuggingFaceSource(Source):
    """A hidden state of Whisper's encoder, or of wav2vec2 and its kin. Layer 0 enters the first block."""

    def __init__(self, about: About) -> None:
        super().__init__(about)
        library = import_transformers()
        config = library.AutoConfig.for_model(**about["config"])
        self.whisper = config.model_type == "whisper"
        if config.model_type not in SPEECH_MODELS:
            raise InputError(f"a {config.model_type} model is neither Whisper nor of wav2vec2's kind")
        if not (about["layer"].isdecimal() and int(about["layer"]) <= config.num_hidden_layers):
            raise InputError(
                f"the layer '{about['layer']}' is not a number from 0 to {config.num_hidden_layers}"
            )
        extractor = library.WhisperFeatureExtractor if self.whisper else library.Wav2Vec2FeatureExtractor
        self.extractor = extractor.from_dict(dict(about["extractor"]))
        config.mask_time_prob = config.mask_feature_prob = 0.0  # or there is a random vector to mask with
        config.add_adapter = False  # it would thin the frames
        whole = library.AutoModel.from_config(config, trust_remote_code=False).float()
        self.network, self.rate = whole.encoder if self.whisper else whole, self.extractor.sampling_rate
        if (layer := int(about["layer"])) < config.num_hidden_layers:  # later blocks would only take time
            stack = self.network if self.whisper else self.network.encoder
            del stack.layers[layer:]
            if self.whisper or getattr(config, "do_stable_layer_norm", False):  # their norm comes last
                stack.layer_norm = nn.Identity()
        self.hop, self.field = 1, 1
        for kernel, stride in (
            () if self.whisper else zip(config.conv_kernel, config.conv_stride, strict=True)
        ):
            self.hop, self.field = self.hop * stride, self.field + (kernel - 1) * self.hop

    def forward(self, samples: Tensor) -> Frames:
        padded = np.pad(samples.cpu().numpy(), (0, max(self.field - len(samples), 0)))
        given = self.extractor(padded, sampling_rate=self.rate, return_tensors="pt")
        inputs = given["input_features" if self.whisper else "input_values"].to(samples.device)
        values = self.network(inputs).last_hidden_state[0]
        if self.whisper:
            return Frames(values, 0.0, 2 * self.extractor.hop_length / self.rate)
        return Frames(values, self.field / 2 / self.rate, self.hop / self.rate)


KINDS = {
    "features": PlainSource,
    "model": ModelSource,
    "soundnet": SoundNetSource,
    "huggingface": HuggingFaceSource,
}


def rebuilt(about: About) -> Source:
    """With weights that are yet to be loaded."""
    return KINDS[about["kind"]](about).eval()


def opened(settings: SourceSettings, folder: Path) -> Source:
    """From where the settings say. Paths count from `folder`."""
    about: dict[str, Any] = {"kind": settings.kinds[0], "layer": str(settings.layer)}
    if settings.features:
        return rebuilt(about | {"features": asdict(settings.features)})
    if settings.model:
        model = Model.load(folder / settings.model, "cpu")
        about["model"], weights = asdict(model.description), model.network.state_dict()
    elif settings.soundnet:
        weights = soundnet_weights(folder / settings.soundnet)
    else:
        about["config"], about["extractor"], weights = hugging_face_parts(str(settings.huggingface), folder)
    source = rebuilt(about)
    network = source.get_submodule("network")
    try:
        network.load_state_dict({name: weights[name] for name in network.state_dict() if name in weights})
    except RuntimeError as error:
        raise InputError(
            f"the weights of the {about['kind']} source do not fit: {' '.join(str(error).split())}"
        ) from None
    return source


def soundnet_weights(path: Path) -> dict[str, Tensor]:
    """Only tensors are read from the file, so it cannot run code."""
    try:
        weights = dict(torch.load(path, "cpu", weights_only=True))
        return {
            name.replace("objs.0.", "objs.").replace("scns.0.", "scns."): it for name, it in weights.items()
        }
    except (
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        TypeError,
        ValueError,
        AttributeError,
        KeyError,
        IndexError,
    ):
        raise InputError.at(
            path, None, "this is not a PyTorch file that holds only a dictionary of tensors"
        ) from None


def hugging_face_parts(name: str, folder: Path) -> tuple[About, About, dict[str, Tensor]]:
    library, place = import_transformers(), str(folder / name) if (folder / name).is_dir() else name
    try:
        model = library.AutoModel.from_pretrained(place, trust_remote_code=False)
        extractor = library.AutoFeatureExtractor.from_pretrained(place, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"the Hugging Face model '{name}' cannot be had: {str(error).splitlines()[0]}"
        ) from None
    network = model.encoder if model.config.model_type == "whisper" else model
    config = {key: value for key, value in model.config.to_dict().items() if key != "_name_or_path"}
    return config, extractor.to_dict(), network.state_dict()
