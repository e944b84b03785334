"""A model file may come from a stranger. It must not run code, nor ask for sizes that it does not hold."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from sedkit.core.errors import InputError

MOST_LISTED = 256  # layers, members or sources
# The largest number anywhere under each key of the header.
LARGEST = {
    **dict.fromkeys(("network", "members", "decoder"), 1 << 14),
    **dict.fromkeys(("grid", "dim", "window", "sources"), 1 << 24),
}
# Of transformers' other models, some fetch weights or code while they are built.
SPEECH_MODELS = ("whisper", "wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat")


def check_sizes(header: Mapping[str, Any]) -> None:
    for key, most in LARGEST.items():
        for name, value in _entries(key, header.get(key)):
            if isinstance(value, int | float) and not abs(value) <= most:
                raise ValueError(f"{name} is {value}, and no model has more than {most}")
            if isinstance(value, list) and len(value) > MOST_LISTED and key not in ("decoder", "sources"):
                raise ValueError(f"{name} has {len(value)} entries")


def _entries(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    yield name, value
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _entries(f"{name}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _entries(name, inner)


def harmless(about: dict[str, Any]) -> dict[str, Any]:
    """A transfer source's description, less the settings by which transformers would fetch code."""
    if about["kind"] != "huggingface":
        return about
    if (kind := about["config"]["model_type"]) not in SPEECH_MODELS:
        raise InputError(f"it asks for a {kind} model, and a model file may hold {', '.join(SPEECH_MODELS)}")
    unsafe = ("implementation", "kernel_config", "use_kernels", "auto_map", "quantization")
    config = {key: value for key, value in about["config"].items() if not any(it in key for it in unsafe)}
    return about | {"config": config}


class Allowance(TorchFunctionMode):
    """Stops the building of a network, before it takes the memory, once it outgrows these totals."""

    def __init__(self, tensors: int, numbers: int) -> None:
        super().__init__()
        self.tensors, self.numbers = tensors, numbers

    def __torch_function__(self, function: Callable, _: Any, args: tuple = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function in (torch.empty, torch.zeros, torch.ones):
            self.tensors -= 1
            self.numbers -= function(*args, **kwargs | {"device": "meta"}).numel()
            if min(self.tensors, self.numbers) < 0:
                raise ValueError("it describes a far larger network than its weights fill")
        return function(*args, **kwargs)
