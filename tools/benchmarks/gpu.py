"""CUDA against the CPU: the loss and gradients of every loss, pooling and network, then the speed of
training and detection. Exits 1 if any differ. `--device cpu` only tries this script."""

import argparse
import copy
import importlib.util
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import numpy as np
import torch
from audio import RATE, noise
from models import new_trainer
from peers import Peer
from pydantic import TypeAdapter
from table import HEADER, versus
from timing import best_seconds

from sedkit import InputError
from sedkit.core.settings.experiment import Settings
from sedkit.core.settings.network import PoolingKind
from sedkit.inference.detector import Detector
from sedkit.inference.model import Model, choose_device
from sedkit.losses.objective import total_loss
from sedkit.training.batches import Batch, moved
from sedkit.training.loop import Trainer

SETTINGS = TypeAdapter(Settings)
# Of the loss, the gradient and the scores, each as a share of its size.
TOLERANCES = {"single": 2e-3, "mixed": 0.1}
PLAIN = {"shift": False, "stretch": 0, "warp": 0, "filter_db": 0, "gain_db": 0, "addition": 0}

Sections = dict[str, dict[str, Any]]


def cases() -> Iterator[tuple[str, Sections]]:
    yield "frame, MIL and inherited", {}
    yield "CTL", {"loss": {"ctl": 1, "frame": 0, "mil": 0}}
    yield "count CTC", {"loss": {"count": 1, "frame": 0, "mil": 0}}
    yield "CTC", {"network": {"output": "tokens"}}
    yield "hinted CTC", {"network": {"output": "tokens"}, "loss": {"hint_frames": 3, "middle_seconds": 0.4}}
    yield "monophonic and keyframes", {"network": {"output": "monophonic"}, "augmentation": PLAIN}
    yield "tagger", {"network": {"output": "tagger"}}
    yield "mixup", {"augmentation": {"mixup": 0.2}}
    yield "mean teacher", {"mean_teacher": {"weight": 1}}
    for kind in get_args(PoolingKind):
        yield f"{kind} pooling", {"network": {"pooling": kind}}
    for kind in ("global", "clip", "pca"):
        yield f"blstm, {kind}", {"network": {"encoder": "blstm", "normalise": kind, "components": 8}}
    yield "cdur", {"network": {"encoder": "cdur"}}
    for kind in ("sn_f", "sn_r"):
        network = {"encoder": kind, "normalise": "none"}
        yield kind, {"features": {"kind": "waveform"}, "network": network, "augmentation": PLAIN}
    if importlib.util.find_spec("timm"):
        yield "image", {"network": {"encoder": "image", "backbone": "resnet18", "pretrained": False}}
    else:
        print("image: not checked, as timm is not installed")


def copy_on(trainer: Trainer, device: torch.device) -> Trainer:
    model = Model(trainer.model.description, copy.deepcopy(trainer.model.network).to(device))
    return Trainer(model, trainer.settings, trainer.train, trainer.dev)


def results(trainer: Trainer, batch: Batch, device: torch.device, mixed: bool) -> list[torch.Tensor]:
    """The loss, the gradient and the scores. Dropout is off, since each device draws its own."""
    trainer, batch = copy_on(trainer, device), moved(batch, device)
    network, scale = trainer.model.network.train(), 1024.0  # as the gradient scaler would
    for layer in network.modules():
        if isinstance(layer, torch.nn.Dropout):
            layer.eval()
    with torch.autocast("cuda", torch.float16, enabled=mixed and device.type == "cuda"):
        outputs = network(batch.features, batch.counts)
    loss = sum(total_loss(outputs, it, trainer.targets.output, trainer.settings.loss) for it in batch.targets)
    if teacher := trainer.state.teacher:
        loss = loss + teacher.loss(outputs, batch.features, batch.counts, 1.0)
    (scale * loss).backward()
    gradient = torch.cat([it.grad.flatten() for it in network.parameters() if it.grad is not None]) / scale
    return [it.detach().cpu() for it in (loss, gradient, network.probabilities(outputs)[outputs.mask])]


def agrees(name: str, sections: Sections, device: torch.device, folder: Path) -> bool:
    trainer = new_trainer(SETTINGS.validate_python(sections), [2.0, 2.3, 2.0, 2.6, 3.0], folder)
    batch, row, good = next(trainer.batches()), f"{name:<28}", True
    expected = results(trainer, batch, torch.device("cpu"), mixed=False)
    for precision, tolerance in TOLERANCES.items():
        found = results(trainer, batch, device, precision == "mixed")
        gaps = [float((a - b).norm() / b.norm()) for a, b in zip(found, expected, strict=True)]
        row += f"  {precision} " + " ".join(f"{gap:7.1e}" for gap in gaps)
        good &= all(gap <= tolerance for gap in gaps)  # false for NaN
    print(row, " ok" if good else " DIFFERS", flush=True)
    return good


def seconds_on(trainer: Trainer, device: torch.device, steps: int, samples: np.ndarray) -> list[float]:
    """Of training, with reading and augmentation, and of detection. Both end by copying to the CPU."""
    trainer = copy_on(trainer, device)
    batches = trainer.batches()
    training = best_seconds(lambda: [trainer.step(batch) for batch in islice(batches, steps)], seconds=10)
    trainer.model.network.eval()
    detector = Detector(trainer.model)
    return training + best_seconds(lambda: detector.detect((samples, RATE)), seconds=10)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--steps", type=int, default=50, help="of training, to time")
    parser.add_argument("--minutes", type=int, default=30, help="of detection, to time")
    args = parser.parse_args()
    try:
        device = choose_device(args.device)
    except InputError as error:
        parser.error(str(error))
    print(torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU", "torch", torch.__version__)
    print("Relative differences from the CPU in the loss, the gradient and the scores:")
    with tempfile.TemporaryDirectory() as folder:
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # TF32 is not single precision
            verdicts = [agrees(name, sections, device, Path(folder)) for name, sections in cases()]
        trainer = new_trainer(
            SETTINGS.validate_python({"data": {"labels": "tags"}}), [10.0] * 64, Path(folder)
        )
        samples = noise(60 * args.minutes, np.random.default_rng(0))
        times = [seconds_on(trainer, it, args.steps, samples) for it in (torch.device("cpu"), device)]
    works = [f"Training, {args.steps} steps, on {device}", f"Detection, {args.minutes} min, on {device}"]
    print(HEADER)
    for work, on_cpu, on_device in zip(works, *times, strict=True):
        print(versus(work, "Python", Peer("CPU"), on_cpu, on_device, None))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
