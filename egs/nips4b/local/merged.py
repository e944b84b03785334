"""Segment micro F1 with all classes merged into one: is anything calling? Run it after stage 4."""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from sedkit import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.scores import Scores
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.decoder import Decoder
from sedkit.io.archives import Archive
from sedkit.io.config import load_config
from sedkit.io.data_dir import read_data_dir
from sedkit.io.label_tables import read_labels
from sedkit.scoring.detection import score_events

ANY = Vocabulary(("call",))


def merged(events: Iterable[Event]) -> list[Event]:
    return [event._replace(label=ANY.classes[0]) for event in events]


class MergedSet:
    def __init__(self, experiment: Path, name: str) -> None:
        data = read_data_dir(experiment.resolve().parents[1] / "data" / name)
        grid = FrameGrid(**json.loads((experiment / "decoding.json").read_bytes())["grid"])
        archive, names = Archive(experiment / name / "scores.scp"), data.names()
        self.reference = {names[clip.id]: merged(clip.labels.events) for clip in data.clips}
        self.scores = [
            Scores(1 - (1 - archive[clip.id]).prod(axis=1, keepdims=True), grid, clip.duration)
            for clip in data.clips
        ]
        detected = read_labels(experiment / name / "events.tsv")
        self.by_class = [merged(detected[file].events) for file in self.reference]

    def f1(self, found: Iterable[Sequence[Event]], segment: float) -> float:
        score = score_events(self.reference, dict(zip(self.reference, found, strict=True)), segment=segment)
        return 100 * score.to_json()["segment"]["micro_f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", type=Path, help="such as exp/default")
    experiment = parser.parse_args().experiment
    settings = load_config(Path(__file__).parents[1] / "conf/default.yaml")[""]
    sets = {name: MergedSet(experiment, name) for name in ("dev", "eval") if (experiment / name).is_dir()}
    labels = [Labels.from_events(events) for events in sets["dev"].reference.values()]
    aim = settings.scoring.collar, settings.decoding.tune_for, (segment := settings.scoring.segment)
    untuned = Decoder.untuned(settings.decoding, ANY, "activity")
    decoder = untuned.tuned(sets["dev"].scores, labels, ANY, "activity", *aim)
    print("set\talways on\tevents.tsv, merged\tchance of any class, tuned on dev")
    for name, data in sets.items():
        always = [[Event(0.0, clip.duration, ANY.classes[0])] for clip in data.scores]
        retuned = [decoded.events for decoded in decoder.decode(data.scores, ANY, "activity")]
        print(name, *(f"{data.f1(it, segment):.1f}" for it in (always, data.by_class, retuned)), sep="\t")


if __name__ == "__main__":
    main()
