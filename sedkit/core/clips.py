"""A stretch of audio with whatever is known about it."""

from dataclasses import dataclass, field

from sedkit.core.labels import Labels


@dataclass(frozen=True, slots=True)
class Segment:
    """Part of a recording, in seconds."""

    recording: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Clip:
    """`audio` is a path, or a command that ends in `|`. Label times count from the clip's own start."""

    id: str
    audio: str
    labels: Labels = field(default_factory=Labels)
    segment: Segment | None = None
    speaker: str | None = None
    duration: float | None = None

    @property
    def recording(self) -> str:
        return self.segment.recording if self.segment else self.id
