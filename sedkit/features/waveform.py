"""The samples themselves, `hop` to a row, for networks that read waveforms."""

from collections.abc import Iterable, Iterator

from sedkit.features.framing import Floats, Framing


class Waveform:
    def __init__(self, hop: int) -> None:
        self.dim, self.framing = hop, Framing(hop, hop, centred=True)

    def stream(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        return (stretch.reshape(-1, self.dim) for stretch in self.framing.stretches(blocks, 512))
