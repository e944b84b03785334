"""Layers whose result does not depend on what pads a batch."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def frame_mask(counts: Tensor, frames: int) -> Tensor:
    """(batch, frames), true where a clip has a frame."""
    return torch.arange(frames, device=counts.device) < counts[:, None]


def is_padded(counts: Tensor, frames: int) -> bool:
    """An exported graph hears one clip, and cannot branch on its length."""
    return not torch.compiler.is_exporting() and int(counts.min()) < frames


def subsampled(counts: Tensor, stride: int) -> Tensor:
    return (counts + stride - 1) // stride


def reversed_in_time(frames: Tensor, counts: Tensor) -> Tensor:
    """Each clip of (batch, frames, width) backwards, with its padding still last."""
    batch, length, width = frames.shape
    steps = torch.arange(length, device=frames.device)
    order = torch.where(steps < counts[:, None], counts[:, None] - 1 - steps, steps)
    rows = order + length * torch.arange(batch, device=frames.device)[:, None]
    return frames.reshape(-1, width).index_select(0, rows.flatten()).view(batch, length, width)


def without_padding(maps: Tensor, counts: Tensor) -> Tensor:
    """(batch, channels, frames, bands) with 0 in the padding, as a convolution sees past a clip's end."""
    if not is_padded(counts, maps.shape[2]):
        return maps
    return torch.where(frame_mask(counts, maps.shape[2])[:, None, :, None], maps, 0.0)


class ZeroPadding(nn.Module):
    forward = staticmethod(without_padding)


class MaskedBatchNorm(nn.BatchNorm2d):
    """Batch norm of (batch, channels, frames, bands) that leaves padding out, and sets it to 0."""

    over_ranks: Callable[[Tensor], Tensor] | None = None  # sums over the processes that share a batch

    def forward(self, maps: Tensor, counts: Tensor) -> Tensor:  # type: ignore[override]
        batch, channels, frames, bands = maps.shape
        if not self.training or int(counts.min()) == frames:
            return without_padding(self.normalised(maps), counts)
        rows = frame_mask(counts, frames).flatten().nonzero()[:, 0]
        by_frame = maps.permute(0, 2, 3, 1).reshape(batch * frames, bands, channels)
        real = self.normalised(by_frame.index_select(0, rows)[None].permute(0, 3, 1, 2))
        padded = real.new_zeros(by_frame.shape).index_copy_(0, rows, real.permute(0, 2, 3, 1)[0])
        return padded.view(batch, frames, bands, channels).permute(0, 3, 1, 2)

    def normalised(self, maps: Tensor) -> Tensor:
        if self.training and self.over_ranks:
            return self.normalised_over(maps.float(), self.over_ranks)
        if self.training and maps.numel() == self.num_features:  # one value has no variance
            return nn.functional.batch_norm(maps, self.running_mean, self.running_var, self.weight, self.bias)
        return super().forward(maps)

    def normalised_over(self, maps: Tensor, summed: Callable[[Tensor], Tensor]) -> Tensor:
        """torch's SyncBatchNorm runs only on GPUs. Sums of squares need double precision."""
        assert self.running_mean is not None and self.running_var is not None and self.momentum
        variance, mean = (moment.double() for moment in torch.var_mean(maps, (0, 2, 3), correction=0))
        own = torch.stack([torch.ones_like(mean), mean, variance + mean.square()])
        count, total, squares = summed(own * (maps.numel() // self.num_features))
        mean, variance = (total / count).float(), (squares / count - (total / count).square()).float()
        with torch.no_grad():
            self.running_mean.lerp_(mean, self.momentum)
            self.running_var.lerp_((variance * count / (count - 1)).float(), self.momentum)
        scale = self.weight * (variance + self.eps).rsqrt()
        return (maps - mean[:, None, None]) * scale[:, None, None] + self.bias[:, None, None]
