"""The one training loop."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from sedkit.core.errors import InputError
from sedkit.core.settings.experiment import Settings
from sedkit.inference.model import Model
from sedkit.losses.objective import total_loss
from sedkit.networks.network import Network
from sedkit.training.bags import Bags
from sedkit.training.balance import ClassWeights, repeats_of, tag_chances
from sedkit.training.batches import Batch, BatchMaker, BatchPlan, batches_from
from sedkit.training.examples import Example
from sedkit.training.ranks import Ranks
from sedkit.training.schedule import Schedule
from sedkit.training.self_training import guess_events, passes_for, rounds_due, with_guesses
from sedkit.training.state import TrainingState
from sedkit.training.targets import TargetMaker
from sedkit.training.validation import as_error, possible_measures, selecting_measure, validate

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 60  # between validations; also how often progress is shown
CURE = "lower training.learning_rate"


class Trainer:
    def __init__(
        self, model: Model, settings: Settings, train: Sequence[Example], dev: Sequence[Example]
    ) -> None:
        self.model, self.settings, self.train, self.dev = model, settings, train, dev
        self.targets = TargetMaker.for_model(model, settings.loss)
        assert isinstance(model.network, Network)
        self.ranks = Ranks()
        self.network = self.ranks.wrapped(model.network)
        self.bags = Bags(train, model, settings, self.ranks)
        self.state = TrainingState(model.network, settings, self.bags)
        self.schedule = Schedule(
            settings.training, len(self.plan(self.examples())), passes_for(train, settings)
        )
        possible = possible_measures(model, dev)
        self.select_by = selecting_measure(settings, possible, train)
        self.watched = "loss" if self.select_by == "last" else self.select_by
        self.cuda = self.state.device.type == "cuda"
        self.scaler = torch.GradScaler("cuda", enabled=self.cuda)

    def examples(self) -> list[Example]:
        """Those with labels, true or guessed. A mean teacher learns from the others too."""
        return [
            it
            for it in with_guesses(self.bags.clips(), self.state.guesses)
            if it.labels.level or it.keyframes or self.state.teacher
        ]

    def plan(self, examples: Sequence[Example]) -> BatchPlan:
        training = self.settings.training
        lengths = [it.frames for it in examples]
        repeats = repeats_of(examples) if training.balance == "batches" else None
        return BatchPlan(lengths, training.batch_clips, training.batch_frames, training.seed, repeats)

    def batches(self) -> Iterator[Batch]:
        examples = self.examples()
        weights = ClassWeights(examples) if self.settings.training.balance == "weights" else None
        chance = tag_chances(examples, self.targets.vocabulary.classes, self.settings.augmentation.addition)
        self.targets = replace(self.targets, chance=chance)
        maker = BatchMaker(examples, self.settings, self.targets, weights)
        return batches_from(self.state.progress.step, self.plan(examples), maker, self.state.device)

    def run(self, checkpoint: Path) -> None:
        """Train to the end, from the checkpoint if there is one, and leave the best weights in the model."""
        if checkpoint.exists():
            self.state.load(checkpoint)
            logger.info("resuming at step %d", self.state.progress.step)
        progress, batches = self.state.progress, self.batches()
        began, saved = self.ranks.by_first(time.monotonic) - progress.seconds, progress.seconds
        while not progress.history or (
            progress.history[-1]["done"] < 1 and not self.schedule.stalled(progress)
        ):
            if self.relabel():
                # Tags cannot show what the new labels bring, so models from before them do not compete.
                progress.best, batches = None, self.batches()
            progress.losses.append(self.step(next(batches)))
            progress.step += 1
            progress.seconds = self.ranks.by_first(time.monotonic) - began
            validating = self.schedule.validation_due(progress)
            if validating or progress.seconds - saved > CHECKPOINT_SECONDS:
                self.report(self.validate() if validating else {})
                self.ranks.by_first(partial(self.state.save, checkpoint))
                saved = progress.seconds
        self.model.network.load_state_dict(self.state.best_weights)
        self.model.network.eval()
        logger.info("kept the model of step %d (select_by: %s)", progress.best_step, self.select_by)

    def relabel(self) -> bool:
        """Search the bags and guess times, if either is due."""
        progress = self.state.progress
        passed = self.schedule.done(progress) * self.schedule.passes
        done, second_pass = min(passed, 1.0), self.schedule.passes > 1 and passed >= 1
        searched = self.bags.search(done, progress.step)
        due = rounds_due(self.settings.self_training, done) + second_pass
        if due <= progress.rounds and not (searched and self.state.guesses):
            return searched
        self.model.network.eval()
        guess = partial(guess_events, self.model, first=not self.state.guesses, unlabelled=second_pass)
        self.state.guesses = self.ranks.spread(guess, clips := self.bags.clips())
        progress.rounds = due
        if second_pass:
            tagged = [n in self.state.guesses for n, it in enumerate(clips) if not it.labels.level]
            logger.info("second pass, with tags for %d of the %d unlabelled clips", sum(tagged), len(tagged))
        return True

    def step(self, batch: Batch) -> float:
        network, optimiser, training = self.model.network, self.state.optimiser, self.settings.training
        if not network.training:
            network.train()
        for group in optimiser.param_groups:
            group["lr"] = self.schedule.learning_rate(self.state.progress)
        self.ranks.seed_dropout(training.seed, self.state.progress.step)
        with torch.autocast("cuda", torch.float16, enabled=self.cuda):
            outputs = self.ranks.outputs(self.network, batch.features, batch.counts)
        losses = [total_loss(outputs, it, self.targets.output, self.settings.loss) for it in batch.targets]
        if teacher := self.state.teacher:
            teacher.update(self.state.progress.step)
            done = self.schedule.done(self.state.progress)
            losses.append(teacher.loss(outputs, batch.features, batch.counts, done, self.ranks.outputs))
        loss = torch.stack(losses).sum()
        if not math.isfinite(value := loss.item()):
            step = self.state.progress.step + 1
            raise InputError(f"the loss is {value} at step {step}; {CURE}")
        optimiser.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(optimiser)
        if training.clip_value:
            torch.nn.utils.clip_grad_value_(network.parameters(), training.clip_value, foreach=True)
        if training.clip_norm:
            torch.nn.utils.clip_grad_norm_(network.parameters(), training.clip_norm, foreach=True)
        self.scaler.step(optimiser)
        self.scaler.update()
        return value

    def validate(self) -> dict[str, float]:
        progress = self.state.progress
        self.model.network.eval()
        if not all(weight.isfinite().all() for weight in self.model.network.parameters()):
            raise InputError(f"the weights are not finite after step {progress.step}; {CURE}")
        measures = self.ranks.by_first(partial(validate, self.model, self.dev, self.targets, self.settings))
        error = as_error(self.watched, measures[self.watched])
        if self.select_by == "last" or progress.best is None or error <= progress.best:
            progress.best = error
            self.state.keep_as_best()
        measures = {"train_loss": sum(progress.losses) / len(progress.losses), **measures}
        where = {"step": progress.step, "done": self.schedule.done(progress), "seconds": progress.seconds}
        progress.history.append(
            where | {"learning_rate": self.state.optimiser.param_groups[0]["lr"]} | measures
        )
        self.schedule.adapt(
            progress, [as_error(self.watched, it[self.watched]) for it in progress.history[-2:]]
        )
        progress.losses.clear()
        return measures

    def report(self, measures: dict[str, float]) -> None:
        progress = self.state.progress
        done = self.schedule.done(progress)
        left = progress.seconds * (1 - done) / done
        figures = "".join(f"  {name} {value:.4f}" for name, value in measures.items())
        logger.info(
            "%3.0f%%  step %d  %.0f s, %.0f s left%s",
            100 * done,
            progress.step,
            progress.seconds,
            left,
            figures,
        )
