"""How far training has come, and the learning rate there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from sedkit.core.settings.training import TrainingSettings


@dataclass
class Progress:
    """All that a resumed run needs besides weights and optimiser."""

    step: int = 0
    seconds: float = 0.0
    rounds: int = 0  # of self-training
    adaptive_factor: float = 1.0
    idle_epochs: int = 0
    best: float | None = None
    best_step: int = 0
    losses: list[float] = field(default_factory=list)  # since the last validation
    history: list[dict[str, float]] = field(default_factory=list)

    @property
    def validations_since_best(self) -> int:
        return sum(point["step"] > self.best_step for point in self.history)


@dataclass(frozen=True)
class Schedule:
    settings: TrainingSettings
    batches_per_epoch: int
    passes: int = 1  # equal shares of training, in each of which the rate rises and falls anew

    @property
    def steps(self) -> int | None:
        epochs = self.settings.epochs and self.settings.epochs * self.batches_per_epoch
        return min(filter(None, (self.settings.steps, epochs)), default=None)

    def done(self, progress: Progress) -> float:
        """From 0 to 1, by whichever limit is nearest."""
        by_steps = progress.step / self.steps if self.steps else 0.0
        minutes = self.settings.max_minutes
        return min(max(by_steps, progress.seconds / 60 / minutes if minutes else 0.0), 1.0)

    def stalled(self, progress: Progress) -> bool:
        patience = self.settings.patience or math.inf
        return progress.idle_epochs >= 5 or progress.validations_since_best >= patience

    def learning_rate(self, progress: Progress) -> float:
        settings, passed = self.settings, self.done(progress) * self.passes
        done = passed - min(int(passed), self.passes - 1)
        decayed = max(done - settings.hold, 0.0) / (1 - settings.hold)
        factor = {
            "linear": 1 - decayed * (1 - settings.final_factor),
            "exponential": settings.final_factor**decayed,
            "adaptive": progress.adaptive_factor,
            "plateau": progress.adaptive_factor,
        }[settings.schedule]
        if done < settings.warm_up:
            factor *= 0.02 + 0.98 * done / settings.warm_up
        return settings.learning_rate * factor

    def validation_due(self, progress: Progress) -> bool:
        done = self.done(progress)
        if self.settings.schedule == "adaptive" or not self.settings.validations:
            return done == 1.0 or progress.step % self.batches_per_epoch == 0
        last = progress.history[-1]["done"] if progress.history else 0.0
        return int(done * self.settings.validations) > int(last * self.settings.validations)

    def adapt(self, progress: Progress, errors: Sequence[float]) -> None:
        """The rules of Wang (2017), sections 3.1 and 3.3, after a validation. `errors` ends with its own."""
        stale = progress.validations_since_best
        if self.settings.schedule == "plateau" and stale and stale % 5 == 0:
            progress.adaptive_factor *= 0.9
        if self.settings.schedule == "adaptive" and len(errors) > 1:
            gain = (errors[-2] - errors[-1]) / errors[-2] if errors[-2] else 0.0
            progress.adaptive_factor *= 1.05 if gain > 0.01 else 0.8 if gain < 0.005 else 1.0
            progress.idle_epochs = progress.idle_epochs + 1 if gain < 0.001 else 0
