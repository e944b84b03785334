"""Training curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANELS = {
    "loss": {"train_loss": "training", "loss": "validation"},
    "validation": {
        "map": "tag mAP",
        "event_f1": "event F1, untuned",
        "token_error": "token error rate",
        "frame_accuracy": "frame accuracy",
    },
    "learning rate": {"learning_rate": "rate"},
}


def plot_curves(history: Sequence[Mapping[str, float]], kept_step: int, path: Path) -> None:
    figure = _figure(12, 3.5)
    steps = [point["step"] for point in history]
    for axes, (title, curves) in zip(figure.subplots(1, len(PANELS)), PANELS.items(), strict=True):
        for key, label in curves.items():
            if key in history[0]:
                axes.plot(steps, [point[key] for point in history], marker=".", label=label)
        axes.axvline(kept_step, color="grey", linestyle=":", label="kept")
        axes.set(title=title, xlabel="step", ylim=(0, None))
        axes.legend()
    figure.savefig(path, dpi=90)


def plot_lines(lines: Mapping[str, Sequence[tuple[float, float]]], x: str, y: str, path: Path) -> None:
    figure = _figure(11, 5)
    axes = figure.subplots()
    for label, points in lines.items():
        axes.plot(*zip(*sorted(points), strict=True), marker="o", label=label)
    axes.set(xlabel=x, ylabel=y)
    figure.legend(loc="outside right upper", fontsize="small")
    figure.savefig(path, dpi=90)


def _figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure  # slow to import, and the page reads PANELS without it

    return Figure(figsize=(width, height), layout="constrained")
