import numpy as np
import pytest

from sedkit import Event
from sedkit.core.labels import Labels
from sedkit.io.archives import Archive, ArchiveWriter, write_scp
from sedkit.training.examples import Example


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """Clips of 16 bands and 20 ms frames, in which A raises the low bands and B the high ones."""
    folder, rng = tmp_path_factory.mktemp("examples"), np.random.default_rng(0)
    entries, known = {}, {}
    with ArchiveWriter(folder / "feats.ark") as writer:
        for number in range(60):
            features, events = rng.normal(0, 0.3, (rng.integers(80, 101), 16)), []
            for label, bands in {"A": slice(2, 6), "B": slice(10, 14)}.items():
                if rng.random() < 0.5:
                    start, length = rng.integers(5, 40), rng.integers(15, 35)
                    features[start : start + length, bands] += 5
                    events.append(Event(start * 0.02, (start + length) * 0.02, label))
            key = f"c{number:02}"
            entries[key] = folder / "feats.ark", writer.write(key, features)
            known[key] = len(features), len(features) * 0.02, Labels.from_events(events)
    write_scp(folder / "feats.scp", entries)
    archive = Archive(folder / "feats.scp")
    return [Example(key, archive, (key,), *facts, group=key[:2]) for key, facts in known.items()]
