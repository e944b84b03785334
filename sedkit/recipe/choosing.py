"""The settings that `sedkit new` chooses from the data, each with its reason. It never sees eval."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from sedkit.core.clips import Clip
from sedkit.core.events import Event
from sedkit.core.settings.decoding import Rule, ScoringSettings
from sedkit.core.settings.features import FeatureSettings
from sedkit.core.settings.network import NetworkSettings
from sedkit.recipe.listening import Heard, listen, shortest_window

RATES = (16000, 24000, 32000, 48000, 96000, 192000, 256000, 384000)
HOPS = (0.02, 0.01, 0.005, 0.0025, 0.001)  # seconds
HOPS_A_FRAME = 4  # of the default network
FEWEST_HOP_SAMPLES = 64  # or neighbouring windows would hold nearly the same samples
MANY_CLASSES = 20
FEWEST_EVENTS = 10  # to measure lengths by, or to tune a class on
WIDEST_BIN_HZ = 100  # that the lowest mel bands can hold
BRIEF_SECONDS = 0.25
MOSTLY = 0.7
TWO_PASSES = 10000  # steps
PIECE_SECONDS, MOST_PIECE_HOPS = 10, 1000


class Choice(NamedTuple):
    key: str
    value: object
    reason: str


@dataclass(frozen=True)
class Timing:
    """Of a typical event, in seconds, and how that is known."""

    length: float
    gap: float
    evidence: str

    @property
    def is_brief(self) -> bool:
        return self.length < BRIEF_SECONDS


def chosen_settings(train: Sequence[Clip], dev: Sequence[Clip]) -> list[Choice]:
    labelled = [clip for clip in train if clip.labels.level]
    heard = listen([clip for clip in labelled if clip.labels.tags])
    timing = timing_of([*train, *dev], heard)
    rate, why = chosen_rate(heard)
    hops = [hop for hop in HOPS if hop * rate >= FEWEST_HOP_SAMPLES] or HOPS[:1]
    # Two frames to an event, roughly.
    hop = next((hop for hop in hops if HOPS_A_FRAME * hop <= timing.length / 1.75), hops[-1])
    return [
        Choice("data.skip_bad_clips", True, "name damaged files and copies of dev or eval audio, and go on"),
        Choice("features.sample_rate", rate, why),
        *framing(rate, hop, timing),
        *learning(labelled, len(train) - len(labelled), timing),
        *batching(heard, hop),
        *decoding(dev, timing, HOPS_A_FRAME * hop),
    ]


def timing_of(clips: Sequence[Clip], heard: Heard) -> Timing:
    lengths = [e.offset - e.onset for clip in clips for e in clip.labels.events or () if e.offset > e.onset]
    if len(lengths) >= FEWEST_EVENTS:
        length, gaps = median(lengths), [gap for clip in clips for gap in gaps_in(clip.labels.events or ())]
        gap = float(np.percentile(gaps, 25)) if len(gaps) >= FEWEST_EVENTS else length
        return Timing(length, gap, f"the median of {len(lengths)} timed events lasts {spoken(length)}")
    if burst := heard.burst_seconds:
        return Timing(burst, burst, f"bursts in the audio last about {spoken(burst)}")
    return Timing(1.0, 1.0, "no burst stands out in the audio")


def gaps_in(events: Sequence[Event]) -> Iterator[float]:
    for first, second in pairwise(sorted(events, key=lambda event: (event.label, event.onset))):
        if first.label == second.label and second.onset > first.offset:
            yield second.onset - first.offset


def chosen_rate(heard: Heard) -> tuple[int, str]:
    if heard.rate is None:
        return FeatureSettings().sample_rate, "the default, as no recording could be read"
    if heard.top_hz is None:
        return heard.rate, "the recordings' own, as no sound stands out"
    rate = min([heard.rate, *(rate for rate in RATES if rate >= 2.1 * heard.top_hz)])
    return rate, f"sounds reach {heard.top_hz / 1000:.1f} kHz, in recordings at {heard.rate} Hz"


def framing(rate: int, hop: float, timing: Timing) -> Iterator[Choice]:
    samples = round(hop * rate)
    window = max(2 * samples, shortest_window(rate))
    yield Choice("features.hop", samples, f"frames of {spoken(HOPS_A_FRAME * hop)}: {timing.evidence}")
    yield Choice("features.window", window, spoken(window / rate))
    if window < rate / WIDEST_BIN_HZ:
        yield Choice("features.low_hz", rate // 32, "so short a window cannot resolve the bands below this")


def learning(clips: Sequence[Clip], unlabelled: int, timing: Timing) -> Iterator[Choice]:
    classes = Counter(tag for clip in clips for tag in clip.labels.tags or ())
    tagged = classes.total() / len(classes) / len(clips)
    how_common = f"the mean class is in {tagged:.0%} of the clips"
    if (bias := round(math.log(tagged))) < NetworkSettings().output_bias:
        yield Choice("network.output_bias", bias, how_common)
    if len(classes) >= MANY_CLASSES:
        yield Choice("network.cells", 96, f"wider, for {len(classes)} classes")
    if timing.is_brief:
        yield Choice("network.layers", 0, "a brief sound needs no memory of the whole clip")
        if len(classes) >= MANY_CLASSES:
            yield Choice("network.time_kernels", [3, 3, 5, 3], "among so many classes, its phrase names it")
        else:
            yield Choice("decoding.rule.low", 0.5, "until tuned, a sound lasts while it scores this")
        yield Choice("decoding.method", "double", "`scaled` would drop a lone note as a fragment of a phrase")
        yield Choice("augmentation.warp", 0.02, "brief notes are told apart by their pitch")
        yield Choice("augmentation.slide_bands", 0, "which this would change too")
        yield Choice("augmentation.stretch", 0.1, "and by their tempo")
    if tagged > MOSTLY:
        yield Choice("network.local_branch", False, f"{how_common}, so this would take every frame for it")
        yield Choice("augmentation.addition", 0.3, "more would leave too few negatives")
    elif timing.is_brief:
        yield Choice("loss.inherited", 0.5, "most frames of a tagged clip do not hold a brief sound")
        yield Choice("augmentation.addition", 0.8, "brief sounds seldom mask each other")
    levels = Counter(clip.labels.level for clip in clips)
    if timing.is_brief and levels["counts"] + levels["sequence"] < MOSTLY * len(clips):
        yield Choice("self_training.rounds", 0, "with no counts to go by, it would join notes that are close")
    elif unlabelled:
        yield Choice(
            "training.steps", TWO_PASSES, f"half for a second pass, with {unlabelled} unlabelled clips"
        )
    if levels["sequence"]:
        yield Choice("loss.ctl", 1, "learns from the order of onsets and offsets")


def batching(heard: Heard, hop: float) -> Iterator[Choice]:
    """Keeps a step's cost near that of the default's 10 s clips."""
    hops = min(round(PIECE_SECONDS / hop), MOST_PIECE_HOPS)
    if max(heard.clip_seconds, default=0) > 2 * hops * hop:
        yield Choice("training.cut_frames", hops, f"long timed clips are cut into {spoken(hops * hop)}")


def decoding(dev: Sequence[Clip], timing: Timing, frame: float) -> Iterator[Choice]:
    usual = ScoringSettings()
    collar = min(max(float(f"{timing.length / 2:.1g}"), frame), usual.collar)
    segment = min(10 ** round(math.log10(max(timing.length, 2 * frame))), usual.segment)
    gap = min(float(f"{timing.gap / 2:.1g}"), Rule().gap_seconds)
    yield Choice("decoding.rule.gap_seconds", gap, "until tuned, a pause this short does not end an event")
    events = Counter(event.label for clip in dev for event in clip.labels.events or ())
    if not events:
        yield Choice("decoding.tune", True, "takes effect once dev has timed labels")
    elif (typical := median(events.values())) < FEWEST_EVENTS and len(events) >= MANY_CLASSES:
        reason = f"the median class has {typical:g} events in dev: too few to tune on its own event F1"
        yield Choice("decoding.tune_for", "segment_micro", reason)
    else:
        yield Choice("decoding.tune_for", "event", f"the median class has {typical:g} events in dev")
    yield Choice("scoring.collar", collar, f"onsets must be good to half an event, and to {usual.collar} s")
    yield Choice("scoring.segment", segment, f"about as long as an event, and at most {usual.segment:g} s")


def spoken(seconds: float) -> str:
    return f"{seconds:.2g} s" if seconds >= 0.995 else f"{float(f'{seconds * 1000:.2g}'):g} ms"


def format_choices(choices: Sequence[Choice]) -> str:
    """YAML, with each reason as a comment."""
    sections: dict[str, list[str]] = {}
    for key, value, reason in choices:
        section, _, name = key.partition(".")
        sections.setdefault(section, []).append(f"  {name}: {str(value).lower()}  # {reason}\n")
    return "".join(f"{section}:\n{''.join(lines)}" for section, lines in sections.items())
