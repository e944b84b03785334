"""A model's way from frame scores to events and tokens."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from sedkit.core.events import Event
from sedkit.core.labels import Labels
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import DecodingSettings, Measure, Rule
from sedkit.core.settings.network import Output
from sedkit.core.tokens import MIDDLE, timed_tokens
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.aims import Aim
from sedkit.decoding.beam import best_path, prefix_beam_search
from sedkit.decoding.peaks import Peak, peak_events, with_blank
from sedkit.decoding.runs import activity_events
from sedkit.decoding.tuning import tuned_rules
from sedkit.scoring.segments import SEGMENT
from sedkit.scoring.tokens import score_tokens

BLANK_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05)

Method = Literal["double", "threshold", "best_path", "beam"]


class Decoded(NamedTuple):
    events: list[Event]
    tokens: list[str]  # without middle tokens, which only help training


@dataclass(frozen=True)
class Decoder:
    method: Method
    rules: tuple[Rule, ...] = ()  # one a class, for `double` and `threshold`
    threshold: float = 0.5
    beam: int = 1

    @classmethod
    def untuned(cls, settings: DecodingSettings, vocabulary: Vocabulary, output: Output) -> Decoder:
        usual: Method = "double" if output != "tokens" and vocabulary.has_boundaries else "best_path"
        method = usual if settings.method == "auto" else settings.method
        if method in ("best_path", "beam"):
            return cls(method, threshold=settings.threshold, beam=settings.beam)
        rule = settings.rule
        if method == "threshold":
            rule = replace(rule, low=settings.threshold, gap_seconds=0.0, high=0.0)
        return cls(method, (rule,) * len(vocabulary.classes))

    def tuned(
        self,
        clips: Sequence[Scores],
        labels: Sequence[Labels],
        vocabulary: Vocabulary,
        output: Output,
        collar: float,
        tune_for: Measure = "event",
        segment: float = SEGMENT,
    ) -> Decoder | None:
        """None if there is nothing to tune, or the labels say too little to tune it."""
        if self.rules:
            rows = [row for row, known in enumerate(labels) if known.events is not None]
            references = [labels[row].events or () for row in rows]
            if not any(references):
                return None
            rules = tuned_rules(
                [clips[row] for row in rows],
                references,
                vocabulary.classes,
                self.method,
                Aim(tune_for, collar, segment),
            )
            return replace(self, rules=rules)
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
