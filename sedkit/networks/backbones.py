"""timm's image networks as encoders (Wang et al. 2018, section 2.2)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from sedkit.core.errors import InputError, suggestion
from sedkit.core.settings.network import NetworkSettings
from sedkit.networks.encoders import Encoded, Encoder, as_maps
from sedkit.networks.padding import is_padded, subsampled
from sedkit.networks.recurrent import Bidirectional

PROBE_FRAMES = 64


def timm_model(name: str, planes: int, pretrained: bool) -> Any:
    try:
        import timm
    except ImportError:
        raise InputError(
            'the image encoder needs timm: in sedkit\'s folder, pip install ".[pretrained]"'
        ) from None
    if not timm.is_model(name):  # also keeps a model file from naming a download
        hint = suggestion(name.partition(".")[0], timm.list_models())
        raise InputError(f"network.backbone is '{name}', which timm does not have{hint}")
    try:
        return timm.create_model(name, pretrained=pretrained, in_chans=planes, num_classes=0, global_pool="")
    except Exception as error:  # each of timm's ways to download fails in its own way
        if not pretrained:
            raise InputError(f"timm cannot build the backbone '{name}': {error}") from None
        cause = f"the pretrained weights of '{name}' cannot be had ({type(error).__name__})"
        raise InputError(f"{cause}; to train without them, add --set network.pretrained=false") from None


def keep_time(backbone: nn.Module, only_stem_strides: bool) -> None:
    """Pad every window so that frames stay centred, and take the strides in time out of all but the first."""
    layers = [it for it in backbone.modules() if isinstance(it, nn.Conv2d | nn.MaxPool2d | nn.AvgPool2d)]
    for index, layer in enumerate(layers):
        if isinstance(layer, nn.Conv2d) and layer.padding == (0, 0):
            layer.padding = tuple(size // 2 for size in layer.kernel_size)
        if index and only_stem_strides:
            layer.stride = (1, layer.stride if isinstance(layer.stride, int) else layer.stride[1])


class Image(Encoder):
    """A backbone, a convolution in time, and one BiGRU gated by another.

    With no recurrent layers it is the backbone alone, strides and all, as a tagger wants it.
    """

    centred = True

    def __init__(self, settings: NetworkSettings, planes: int, bands: int) -> None:
        super().__init__()
        self.backbone = timm_model(settings.backbone, planes, pretrained=False)
        keep_time(self.backbone, only_stem_strides=settings.layers > 0)
        channels, bands = self.probe(settings.backbone, planes, bands)
        self.local_width = self.context_width = channels
        self.recurrent = None
        if settings.layers:
            cells, layers = settings.cells, settings.layers
            self.local_width, self.context_width = cells, 2 * cells
            self.squeeze = nn.Sequential(nn.Dropout(0.5), nn.Conv1d(channels * bands, cells, 3, padding=1))
            self.recurrent, self.gate = (Bidirectional(nn.GRU, cells, cells, layers) for _ in range(2))
        self.dropout = nn.Dropout(settings.dropout)

    def probe(self, name: str, planes: int, bands: int) -> tuple[int, int]:
        """Find the stride, and give the channels and bands that come out."""
        try:
            with torch.no_grad():
                even, odd = (
                    self.backbone.eval().forward_features(torch.zeros(1, planes, frames, bands)).shape
                    for frames in (PROBE_FRAMES, PROBE_FRAMES + 1)
                )
            self.stride = PROBE_FRAMES // even[2]
            suits = len(even) == 4 and odd[2] == even[2] + 1 and even[1] == self.backbone.num_features
        except (RuntimeError, AssertionError):
            suits = False
        if not suits:
            raise InputError(f"the backbone '{name}' cannot keep to a frame grid; ResNets and Xception can")
        self.backbone.train()
        return even[1], even[3]

    def take_pretrained(self, settings: NetworkSettings, planes: int) -> None:
        self.backbone.load_state_dict(timm_model(settings.backbone, planes, pretrained=True).state_dict())

    def unpadded(self, planes: Tensor) -> Tensor:
        maps = self.backbone.forward_features(as_maps(planes))
        return self.squeeze(maps.transpose(2, 3).flatten(1, 2)) if self.recurrent else maps.mean(3)

    def by_length(self, planes: Tensor, counts: Tensor) -> Tensor:
        """timm's layers know nothing of padding, so clips of each length go through by themselves."""
        frames, parts, order = -(-planes.shape[1] // self.stride), [], []
        for count in counts.unique().tolist():
            order.append((counts == count).nonzero()[:, 0])
            local = self.unpadded(planes[order[-1], :count])
            parts.append(functional.pad(local, (0, frames - local.shape[2])))
        return torch.cat(parts)[torch.cat(order).argsort()]

    def forward(self, planes: Tensor, counts: Tensor) -> Encoded:
        padded = is_padded(counts, planes.shape[1])
        local = (self.by_length(planes, counts) if padded else self.unpadded(planes)).transpose(1, 2)
        if not self.recurrent:
            return Encoded(local, self.dropout(local))
        counts = subsampled(counts, self.stride)
        return Encoded(
            local, self.dropout(self.recurrent(local, counts) * self.gate(local, counts).sigmoid())
        )
