import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
import torch

import sedkit as package
from sedkit.inference import file_groups
from sedkit.inference.detector import Detector
from sedkit.inference.model import load_tensors, save_tensors
from sedkit.io.event_formats import FORMATS
from sedkit.io.label_tables import read_labels

ODD_NAMES = ["a b.WAV", "=1+1.wav", "-rf.wav", "tab\t.wav", "line\n.wav", "é鳥.wav", "'\";.wav", "x/a b.WAV"]

# The command, killed with no warning while it writes the journal's third line.
KILLED = """
import os, signal, sys
from sedkit.cli import main
from sedkit.inference import file_groups

def record(self, key, detections, whole=file_groups.Journal.record):
    whole(self, key, detections)
    if len(self.offsets) == 3:
        self.file.truncate(self.file.tell() - 9)
        os.kill(os.getpid(), signal.SIGKILL)

file_groups.Journal.record, file_groups.MOST_FILES = record, 5
main(sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def small_groups(monkeypatch, tmp_path):
    monkeypatch.setattr(file_groups, "MOST_FILES", 5)
    monkeypatch.chdir(tmp_path)


def write(name, samples, rate=16000):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with Path(name).open("wb") as stream:
        soundfile.write(stream, samples, rate, format=Path(name).suffix[1:])
    return Path(name)


@pytest.fixture
def noises(new_model, bursts):
    """A model whose confidences show every bit of its scores, and files of many lengths."""
    new_model(output_bias=1.0).save(Path("model"))
    samples = bursts(70, *((n, n + 0.3) for n in range(70)))
    return [
        write(f"in/{n:02}.wav", samples[n * 999 :][: 9000 + 1777 * n if n < 24 else None]) for n in range(25)
    ]


def test_every_input_is_in_the_output_or_among_the_failures(model_file, bursts, sedkit):
    burst = bursts(2, (1, 1.5))
    good = [write(f"in/{name}", burst) for name in ODD_NAMES]
    for rate, suffix in [(8000, "wav"), (22050, "ogg"), (44100, "mp3"), (48000, "flac"), (192000, "wav")]:
        good.append(write(f"in/{rate}.{suffix}", np.tile(soxr.resample(burst, 16000, rate), (2, 1)).T, rate))
    bad = [write("in/none.wav", burst[:0]), write("in/1 Hz.wav", burst, 1)]
    for name, share in {"empty.wav": 0, "cut.wav": 0.5, "cut.flac": 0.5}.items():
        bad.append(write(f"in/{name}", bursts(9)))
        os.truncate(bad[-1], int(bad[-1].stat().st_size * share))
    Path("in/link.wav").symlink_to("gone")
    os.mkfifo("in/pipe.wav")
    bad += [Path("in/link.wav"), Path("in/pipe.wav"), Path("missing.wav")]

    status, output, errors = sedkit("detect", model_file, "in", "in/x", "missing.wav", "--format", "json")
    found = json.loads(output)
    assert set(found) == {str(path) if path.name == "a b.WAV" else path.name for path in good}
    for (event,) in found.values():
        assert [event["onset"], event["offset"]] == pytest.approx([1, 1.5], abs=0.04)
    assert status == 2 and f"{len(bad)} of {len(good) + len(bad)} files" in errors
    assert sorted(line.split(": ")[0].strip() for line in errors.splitlines()[1:]) == sorted(map(str, bad))


def test_files_together_give_what_each_gives_alone(noises):
    detector, threads = package.load("model"), torch.get_num_threads()
    for path, found in zip(noises, detector.detect_files(noises, 3), strict=True):
        alone = detector.detect(path)
        assert (found.path, found.duration) == (path, soundfile.info(path).duration)
        assert alone and [event[:3] for event in found.events] == [event[:3] for event in alone]
        confidences = pytest.approx([event[3] for event in alone], abs=1e-4)  # a GPU's kernels vary by batch
        assert [event.confidence for event in found.events] == confidences
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("audio", ["in", "in/24.wav"])
def test_the_output_does_not_depend_on_the_jobs(noises, sedkit, audio):
    results = {sedkit("detect", "model", audio, "--format", "json", "--nj", jobs) for jobs in (1, 2, 7)}
    ((status, output, _),) = results
    assert status == 0 and json.loads(output)["24.wav"]


def test_a_killed_run_resumes_and_trusts_only_what_is_unchanged(noises, sedkit, monkeypatch):
    words, journal = ["detect", "model", "in", "--format", "json", "-o", "out"], Path(".out.journal")
    killed = subprocess.run([sys.executable, "-c", KILLED, *words, "--nj", "1"])
    assert killed.returncode == -signal.SIGKILL and not Path("out").exists()
    left, heard, detect = journal.read_bytes(), [], Detector._detect_group
    monkeypatch.setattr(Detector, "_detect_group", lambda *args: heard.extend(args[1]) or detect(*args))

    def files_reused():
        fresh = sedkit(*words[:-2])[1]
        journal.write_bytes(left), heard.clear()
        assert sedkit(*words, "--nj", 2)[0] == 0 and Path("out").read_text() == fresh
        assert not list(Path().glob(".*"))
        return set(noises) - set(heard)

    first, second, *_ = file_groups.groups_of(noises)
    assert files_reused() == {*first, *second}

    before = noises[0].stat()
    write(noises[0], soundfile.read(noises[0])[0][::-1])
    os.utime(noises[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert files_reused() == set(second)

    weights, header = load_tensors(Path("model"))
    save_tensors(Path("model"), weights | {"head.bias": weights["head.bias"] + 0.1}, header)
    assert files_reused() == set()


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_can_fill_a_folder_as_the_audio_does(model_file, bursts, sedkit, name):
    for path in ("in/a.wav", "in/a.flac", "in/b.wav", "in/site/b.wav"):
        write(path, bursts(2, (1, 1.5)))
    assert sedkit("detect", model_file, "in", "-o", "out/", "--format", name)[0] == 0
    written, suffix = sorted(path for path in Path("out").rglob("*") if path.is_file()), FORMATS[name].suffix
    assert written == [Path("out", stem + suffix) for stem in ("a.flac", "a.wav", "b", "site/b")]
    alone = sedkit("detect", model_file, "in/a.wav", "--format", name)[1]
    assert "0.98" in alone and written[1].read_text() == alone


def test_names_too_long_or_not_text_cost_no_other_file(model_file, bursts, sedkit):
    for name in ("a" * 251, "b", *([os.fsdecode(b"\xe9")] if sys.platform == "linux" else [])):
        write(f"in/{name}.wav", bursts(1))
    status, _, errors = sedkit("detect", model_file, "in", "-o", "out", "--format", "textgrid")
    assert status == 2 and ": 1 of" in errors and "too long" in errors and Path("out/b.TextGrid").exists()
    for name in ("tsv", "raven", "ctm", "json"):
        assert sedkit("detect", model_file, "in", "-o", name, "--format", name)[0] == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["bad.wav", "-o", "in/a.txt"], "cannot be decoded"),
        (["in", "-o", "bad.wav"], "name of a table"),
        (["in/a.txt", "-o", "in/a.txt"], "name of a table"),
        (["in", "--format", "audacity", "-o", "in"], "labels of your own"),
        (["in", "--format", "audacity", "-o", "in/a.txt"], "not a folder"),
        (["in", "--format", "audacity"], "give -o FOLDER"),
        (["in", "--nj", "0"], "1 or more"),
    ],
)
def test_a_failed_run_leaves_earlier_files_alone(model_file, bursts, sedkit, words, message):
    write("in/a.wav", bursts(1))
    earlier = [Path("in/a.txt"), Path("bad.wav")]
    for path in earlier:
        path.write_text("earlier")
    status, _, errors = sedkit("detect", model_file, *words)
    assert status == 2 and message in errors and {path.read_text() for path in earlier} == {"earlier"}


@pytest.mark.parametrize("name", ["x.json", "x.ctm", "x.TextGrid", "x.Table.1.selections.txt", "x.txt"])
def test_the_outputs_name_chooses_the_format(model_file, bursts, sedkit, name):
    audio = write("x.wav", bursts(2, (1, 1.5)))
    assert sedkit("detect", model_file, audio, "-o", name)[0] == 0
    (labels,) = read_labels(name).values()
    assert labels.counts == {"A": 1}
    assert Path(name).read_text().startswith("filename") == (name == "x.txt")
