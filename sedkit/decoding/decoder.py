"""A model's way from frame scores to events and tokens."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.core.labels import Labels
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import DecodingSettings, F1Kind, Method, Rule
from sedkit.core.settings.network import Output
from sedkit.core.tokens import MIDDLE, timed_tokens
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.aims import Aim
from sedkit.decoding.beam import best_path, prefix_beam_search
from sedkit.decoding.lengths import scaled_rule, usual_lengths
from sedkit.decoding.operating_point import limited_rules
from sedkit.decoding.peaks import Peak, peak_events, with_blank
from sedkit.decoding.runs import activity_events
from sedkit.decoding.timeline import Timeline
from sedkit.decoding.tuning import tuned_rules
from sedkit.scoring.events import COLLAR
from sedkit.scoring.segments import SEGMENT
from sedkit.scoring.tokens import score_tokens

BLANK_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05)
AUTO_METHODS: tuple[Method, ...] = ("scaled", "boxes")
BOX_STEP, BOX_RATIO = 0.48, 3.0  # untuned


class Decoded(NamedTuple):
    events: list[Event]
    tokens: list[str]  # without middle tokens, which only help training


@dataclass(frozen=True)
class Decoder:
    method: Method
    rules: tuple[Rule, ...] = ()  # one a class, for all but `best_path` and `beam`
    threshold: float = 0.5
    beam: int = 1

    @classmethod
    def untuned(cls, settings: DecodingSettings, vocabulary: Vocabulary, output: Output) -> Decoder:
        """`auto` and `scaled` follow the settings' rule, as `double` does, until they are `adapted`."""
        method, rule = settings.method, settings.rule
        if method == "auto" and (output == "tokens" or not vocabulary.has_boundaries):
            method = "best_path"
        elif method == "auto" and rule.high != Rule().high:  # only `double` has a use for it
            method = "double"
        if method in ("best_path", "beam"):
            return cls(method, threshold=settings.threshold, beam=settings.beam)
        if method == "threshold":
            rule = replace(rule, low=settings.threshold, gap_seconds=0.0, high=0.0)
        elif method == "boxes":
            step, ratio = rule.step_seconds or BOX_STEP, rule.ratio or (0.0 if rule.margin else BOX_RATIO)
            confidence = rule.confidence or settings.threshold
            rule = replace(rule, step_seconds=step, ratio=ratio, high=0.0, confidence=confidence)
        return cls(method, (rule,) * len(vocabulary.classes))

    def adapted(self, clips: Iterable[Scores], tune_for: F1Kind = "event") -> Decoder:
        """Scaled to the length of each class's sounds in these clips. It reads no labels."""
        if self.method not in ("auto", "scaled"):
            return self
        if self.method == "auto" and tune_for != "event":  # a fragment of an event still earns its segments
            return replace(self, method="double")
        usual = usual_lengths(Timeline(list(clips)), range(len(self.rules)))
        if not any(usual):
            return replace(self, method="double")
        return replace(self, method="scaled", rules=tuple(map(scaled_rule, self.rules, usual)))

    def limited(
        self,
        clips: Sequence[Scores],
        labels: Sequence[Labels],
        vocabulary: Vocabulary,
        per_hour: float,
        collar: float = COLLAR,
    ) -> Decoder:
        """With the lowest thresholds that give the timed clips at most this many false alarms an hour."""
        timed, references = timed_clips(clips, labels)
        if not self.rules:
            raise InputError(f"decoding.false_alarms_per_hour moves thresholds, and {self.method} has none")
        if not timed:
            raise InputError("decoding.false_alarms_per_hour needs a dev set with timed labels")
        rules = limited_rules(timed, references, vocabulary.classes, self.rules, per_hour, collar)
        return replace(self, rules=rules)

    def tuned(
        self,
        clips: Sequence[Scores],
        labels: Sequence[Labels],
        vocabulary: Vocabulary,
        output: Output,
        collar: float,
        tune_for: F1Kind = "event",
        segment: float = SEGMENT,
    ) -> Decoder | None:
        """None if there is nothing to tune, or the labels say too little to tune it."""
        if self.rules:
            timed, references = timed_clips(clips, labels)
            if not any(references):
                return None
            methods = AUTO_METHODS if self.method == "auto" else (self.method,)
            aim = Aim(tune_for, collar, segment)
            method, rules = tuned_rules(timed, references, vocabulary.classes, methods, aim)
            return replace(self, method=method, rules=rules)
        expected = {
            str(row): known.scored_tokens for row, known in enumerate(labels) if known.sequence is not None
        }
        if output == "tokens" or not expected:
            return None

        def error_rate(decoder: Decoder) -> float:
            said = {row: decoder.decode_peaks(clips[int(row)], vocabulary, output).tokens for row in expected}
            return score_tokens(expected, said, fold_case=False).error_rate

        return min((replace(self, threshold=threshold) for threshold in BLANK_THRESHOLDS), key=error_rate)

    def decode(self, clips: Sequence[Scores], vocabulary: Vocabulary, output: Output) -> list[Decoded]:
        if not self.rules:
            return [self.decode_peaks(clip, vocabulary, output) for clip in clips]
        found = activity_events(clips, vocabulary.classes, self.rules) if clips else []
        if vocabulary.has_boundaries:
            return [Decoded(events, [token for _, token in timed_tokens(events)]) for events in found]
        return [Decoded(events, [event.label for event in events]) for events in found]

    def decode_peaks(self, clip: Scores, vocabulary: Vocabulary, output: Output) -> Decoded:
        if output == "tokens":
            values, names = clip.values, vocabulary.tokens
        else:
            values, names = with_blank(clip.values, self.threshold), ("", *vocabulary.classes)
        path = prefix_beam_search(values, self.beam) if self.method == "beam" else best_path(values)
        peaks = [Peak(names[token], frame, float(values[frame, token])) for token, frame in path]
        events = peak_events(peaks, clip)
        if output != "tokens" and vocabulary.has_boundaries:
            return Decoded(events, [token for _, token in timed_tokens(events)])
        return Decoded(events, [peak.token for peak in peaks if not peak.token.endswith(MIDDLE)])


def timed_clips(
    clips: Sequence[Scores], labels: Sequence[Labels]
) -> tuple[list[Scores], list[Sequence[Event]]]:
    rows = [row for row, known in enumerate(labels) if known.events is not None]
    return [clips[row] for row in rows], [labels[row].events or () for row in rows]
