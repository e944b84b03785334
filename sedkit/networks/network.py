"""A whole network: normaliser, encoder, output layers and pooling."""

import math
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sedkit.core.grid import FrameGrid
from sedkit.core.settings.network import NetworkSettings
from sedkit.core.vocabulary import Vocabulary
from sedkit.networks.backbones import Image
from sedkit.networks.encoders import Blstm, Cdur, Crnn
from sedkit.networks.normalisers import build_normaliser
from sedkit.networks.padding import frame_mask, is_padded, subsampled
from sedkit.networks.pooling import Pooling
from sedkit.networks.soundnet import Variant

ENCODERS = {"crnn": Crnn, "cdur": Cdur, "blstm": Blstm, "image": Image, "sn_f": Variant, "sn_r": Variant}


class Outputs(NamedTuple):
    """Logits, in single precision.

    `frames` is (batch, frames, outputs). Output 0 of `monophonic` is the background, and of `tokens` the
    blank. Under a softmax, `frames` already averages both branches.
    Only activity has `local`. It and a tagger have `tags`, (batch, classes).
    """

    frames: Tensor
    counts: Tensor
    tags: Tensor | None = None
    local: Tensor | None = None

    @property
    def mask(self) -> Tensor:
        return frame_mask(self.counts, self.frames.shape[1])


class Network(nn.Module):
    """Features have `planes` blocks of `bands` columns: a spectrum, say, and its deltas."""

    def __init__(self, settings: NetworkSettings, vocabulary: Vocabulary, planes: int, bands: int) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        classes = len(vocabulary.classes)
        outputs = {"monophonic": classes + 1, "tokens": len(vocabulary.tokens)}.get(settings.output, classes)
        self.normaliser = build_normaliser(settings, planes, bands)
        self.encoder = ENCODERS[settings.encoder](settings, self.normaliser.planes, self.normaliser.bands)
        self.stride = self.encoder.stride
        self.head = nn.Linear(self.encoder.context_width, outputs)
        self.local_head = self.attention = None
        if settings.has_local_branch:
            self.local_head = nn.Linear(self.encoder.local_width, outputs)
        if settings.output == "activity":
            self.pooling = Pooling(settings.pooling, classes, settings.p_norm)
            if settings.pooling == "attention":
                self.attention = nn.Linear(self.encoder.context_width, classes)
            for head in filter(None, (self.head, self.local_head)):
                nn.init.constant_(head.bias, settings.output_bias)

    def grid(self, features: FrameGrid) -> FrameGrid:
        """Where the output frames lie, given where the input frames do."""
        early = features.hop * (self.stride - 1) // 2 if self.encoder.centred else 0
        return replace(features.subsampled(self.stride), origin=features.origin - early)

    def forward(self, features: Tensor, counts: Tensor) -> Outputs:
        """`features` is (batch, frames, dim), and `counts` gives each clip's real frames."""
        with torch.autocast(features.device.type, enabled=False):
            planes = self.normaliser(features, counts)
        if is_padded(counts, features.shape[1]):
            planes = planes.masked_fill(~frame_mask(counts, features.shape[1])[..., None, None], 0.0)
        encoded = self.encoder(planes, counts)
        outputs = Outputs(self.head(encoded.context).float(), subsampled(counts, self.stride))
        local = self.local_head(encoded.local).float() if self.local_head else None
        if self.settings.output == "activity":
            attention = self.attention(encoded.context).float().log_softmax(2) if self.attention else None
            return outputs._replace(tags=self.pooling(outputs.frames, outputs.mask, attention), local=local)
        if local is not None:
            both = torch.logaddexp(outputs.frames.log_softmax(2), local.log_softmax(2))
            outputs = outputs._replace(frames=both - math.log(2))
        if self.settings.output != "tagger":
            return outputs
        pooled = (outputs.frames * outputs.mask[..., None]).sum(1) / outputs.counts[:, None]
        shares = pooled.log_softmax(1).clamp(max=-1e-7)
        return outputs._replace(
            tags=shares - (-torch.expm1(shares)).log()
        )  # so that a sigmoid gives the softmax

    def probabilities(self, outputs: Outputs) -> Tensor:
        """The frame scores that decoding reads: one column a class, or one a token with the blank first."""
        if self.settings.output == "activity":
            scores = outputs.frames.sigmoid()
            return scores if outputs.local is None else (scores + outputs.local.sigmoid()) / 2
        scores = outputs.frames.softmax(2)
        return scores[..., 1:] if self.settings.output == "monophonic" else scores
