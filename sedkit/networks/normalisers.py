"""The first layer: features, as the archives hold them, to what an encoder reads.

Normalising inside the network lets augmentation work on true log powers, and puts the statistics in
the model file. Each layer maps (batch, frames, dim) to (batch, frames, planes, bands).
"""

import torch
from torch import Tensor, nn

from sedkit.core.settings.network import NetworkSettings
from sedkit.networks.padding import frame_mask, subsampled


class Normaliser(nn.Module):
    def __init__(self, planes: int, bands: int) -> None:
        super().__init__()
        self.planes, self.bands = planes, bands

    def forward(self, features: Tensor, counts: Tensor) -> Tensor:
        return features.unflatten(2, (-1, self.bands))


class Background(Normaliser):
    """The spectrum above the clip's own background, band by band, and above its mean background.

    The first plane hides the place and the recorder. The second keeps a sound that fills the whole clip,
    which the first takes for background. Neither depends on the gain. Deltas pass through.
    """

    PERCENTILE = 0.2
    EVERY = 4  # frames: neighbours are alike, and sorting is slow
    RANGE = 18.4  # 80 dB below the peak; keeps digital silence from passing for a background

    def __init__(self, planes: int, bands: int) -> None:
        super().__init__(planes + 1, bands)

    def forward(self, features: Tensor, counts: Tensor) -> Tensor:
        planes = features.unflatten(2, (-1, self.bands))
        padding = ~frame_mask(counts, features.shape[1])
        peak = planes[:, :, 0].amax(2).masked_fill(padding, -torch.inf).amax(1)
        spectrum = torch.maximum(planes[:, :, 0], peak[:, None, None] - self.RANGE)
        sample = spectrum[:, :: self.EVERY].masked_fill(padding[:, :: self.EVERY, None], torch.inf)
        rank = ((subsampled(counts, self.EVERY) - 1) * self.PERCENTILE).long()
        needed = sample.shape[1] if torch.compiler.is_exporting() else int(rank.max()) + 1
        lowest = sample.topk(needed, dim=1, largest=False).values
        floor = lowest.gather(1, rank[:, None, None].expand(-1, 1, self.bands))
        above = [spectrum - floor, spectrum - floor.mean(2, keepdim=True)]
        # Planes last in memory, as the convolutions want them.
        return torch.stack([*above, *planes[:, :, 1:].unbind(2)], dim=3).mul_(0.5).transpose(2, 3)


class PerClip(Normaliser):
    """Each clip's own mean taken away, then the training set's deviation divided out."""

    def __init__(self, planes: int, bands: int) -> None:
        super().__init__(planes, bands)
        self.mean = nn.Buffer(torch.zeros(planes * bands))
        self.deviation = nn.Buffer(torch.ones(planes * bands))

    def centre(self, features: Tensor, counts: Tensor) -> Tensor:
        real = features.masked_fill(~frame_mask(counts, features.shape[1])[..., None], 0.0)
        return real.sum(1, keepdim=True) / counts[:, None, None]

    def forward(self, features: Tensor, counts: Tensor) -> Tensor:
        return ((features - self.centre(features, counts)) / self.deviation).unflatten(2, (-1, self.bands))


class Global(PerClip):
    """The training set's mean and deviation."""

    def centre(self, features: Tensor, counts: Tensor) -> Tensor:
        return self.mean


class Projection(Normaliser):
    """The training set's principal components."""

    def __init__(self, dim: int, components: int) -> None:
        super().__init__(1, components)
        self.weight = nn.Buffer(torch.zeros(dim, components))
        self.bias = nn.Buffer(torch.zeros(components))

    def forward(self, features: Tensor, counts: Tensor) -> Tensor:
        return (features @ self.weight + self.bias)[:, :, None]


def build_normaliser(settings: NetworkSettings, planes: int, bands: int) -> Normaliser:
    if settings.normalise == "pca":
        return Projection(planes * bands, settings.components)
    return {"none": Normaliser, "background": Background, "clip": PerClip, "global": Global}[
        settings.normalise
    ](planes, bands)
