"""Detection end to end against CDur's network alone, and the command's memory on long audio.

CDur runs one ready batch of up to 80 s, and its time is scaled to the audio's length.
"""

from collections.abc import Iterator

import torch
from audio import Clips
from models import new_model
from peers import CDUR, Peer
from stage_costs import cost_of
from table import Row, versus
from timing import SEDKIT, Bench, run

from sedkit.inference.detector import Detector

CASES = [
    (Clips(1, 3600), 10),
    (Clips(320, 10), 10),
    (Clips(1, 2, 8000, suffix="ogg"), 3),
    (Clips(2, 300, 48000, 2, "flac"), 100),
]
TARGET = 4
FLAT = 0.8  # ten times the audio may take a quarter more memory


def speed(bench: Bench, clips: Clips, classes: int, is_main: bool) -> Iterator[Row]:
    folder, total = bench.new_folder(), clips.number * clips.seconds
    files, (sample,) = clips.write(folder / "audio"), clips._replace(number=1, seconds=60).write(folder)
    model, peer = new_model("default", sample, classes), new_model("cdur", sample, classes)
    model.save(folder / "model")
    detector, count, seconds = Detector(model), min(max(total // 10, 1), 8), min(total, 10)
    frames = peer.description.grid.frames_in(seconds)
    batch = torch.randn(count, frames, peer.description.dim), torch.full([count], frames)
    a_batch, singly, together, command = bench.best(
        torch.inference_mode()(lambda: peer.network(*batch)),
        lambda: [detector.detect(file) for file in files],
        lambda: list(detector.detect_files(files)),
        lambda: run(*SEDKIT, "detect", folder / "model", folder / "audio"),
    )
    work, theirs = f"Detection, {clips}, {classes} classes", a_batch * total / (count * seconds)
    yield versus(work, "`detect_files`", CDUR, theirs, together, TARGET).bold(is_main)
    yield versus(work, "`detect`", CDUR, theirs, singly, TARGET)
    yield versus(work, "command", *CDUR.as_a_script(theirs), command, TARGET)


def memory(bench: Bench) -> Iterator[Row]:
    folder, lengths = bench.new_folder(), [Clips(1, seconds).sized(bench) for seconds in (1800, 18000)]
    files = [clips.write(folder, seed)[0] for seed, clips in enumerate(lengths)]
    for classes in 10, 100:
        new_model("default", files[0], classes).save(folder / "model")
        short, long = (cost_of(*SEDKIT, "detect", folder / "model", it, "-o", folder / "out") for it in files)
        work = f"Memory of detection, {lengths[1]}, {classes} classes"
        peer = Peer("a tenth of the length")
        yield versus(work, "command", peer, short.megabytes, long.megabytes, FLAT, "MB").bold(classes == 10)


def rows(bench: Bench) -> Iterator[Row]:
    for number, (clips, classes) in enumerate(CASES):
        yield from speed(bench, clips.sized(bench), classes, number == 0)
    yield from memory(bench)
