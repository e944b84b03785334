"""Damaged files give a result or an InputError, and nothing else. FUZZ_CASES=20000 looks for longer."""

import json
import os
import random
from contextlib import suppress
from dataclasses import asdict

import kaldiio
import numpy as np
import pytest

from sedkit import InputError
from sedkit.io.archives import Archive
from sedkit.io.config import load_config
from sedkit.io.data_dir import read_data_dir
from sedkit.io.files import value_digest

CASES = int(os.environ.get("FUZZ_CASES", 250))
ODD = [b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\n", b" ", b"\r", b"\t", b"-1", b"nan", b"1e999"]
ODD += [b"%", b"9" * 5000, b"x" * 300, *b"| : .. / , %ff %00".split(), "²٣\u2028".encode(), b""]
YAML = [*b"[ ] { }".split(), b"? ", b"- ", b"&a ", b"*a", b"<<: ", b'"', b"'", b"null", b".", b"---\n", b"#"]
YAML += [b"!!%s " % tag for tag in b"int float bool binary set timestamp omap pairs str map seq null".split()]
YAML += [*rb'2020-13-45 2020-01-01 0x_ 1:2 "\U99999999" "\0" "\ud800"'.split(), b"[{1: 2, a: 3}]"]

CONFIG = b"""base: base.yaml
prepare: {lists: &a [x, {y: 1}], other: *a}
data:
  train: [a, b]
  dev: null
features: {bands: 40, hop: 320}
training.learning_rate: 1e-3
models:
- name: one
  network: {encoder: crnn}
- {name: two, fusion: {members: {one: 1.0}}}
"""
TABLES = {
    "wav.scp": b"r1 a.wav\nr2 sox b.wav -t wav - |\n",
    "segments": b"a r1 0 1.5\nb r1 1.5 3\nc r2 0 2\nd r2 2 4\n",
    "utt2dur": b"a 1.5\nb 1.5\nc 2\nd 2\n",
    "utt2spk": b"a s%201\nb s2\nc s2\nd s2\n",
    "classes": b"Dog\nAlarm%20bell\n",
    "events": b"a 0.1 0.9 Dog\na 0.5 1 Alarm%20bell\n",
    "text": b"b Dog Dog\n",
    "counts": b"c Dog 2\n",
    "tags": b"a Dog Alarm%20bell\nd\n",
    "missing": b"e\n",
}


def damaged(data, rng, words):
    for _ in range(rng.choice([1, 1, 2, 4])):
        after_spaces = [index + 1 for index, byte in enumerate(data) if byte in b" \n"]
        start = rng.choice(after_spaces) if after_spaces and rng.random() < 0.5 else rng.randint(0, len(data))
        copied = data[rng.randint(0, len(data)) :][:20]
        piece = rng.choice([*rng.choices(words, k=4), rng.randbytes(1), copied])
        data = data[:start] + piece + data[start + rng.choice([0, 1, 3, len(piece), len(data)]) :]
    return data


def fuzz(folder, files, read, words=ODD):
    """A failure leaves its files in the folder."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    read()
    rng, accepted = random.Random(0), 0
    for _ in range(CASES):
        name = rng.choice(list(files))
        (folder / name).write_bytes(damaged(files[name], rng, words))
        with suppress(InputError):
            read()
            accepted += 1
        (folder / name).write_bytes(files[name])
    assert 0 < accepted < CASES


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # values that overflow are refused where they are used
@pytest.mark.parametrize(("dtype", "method"), [("f4", None), ("f8", None), ("f4", 2), ("f4", 3)])
def test_arks_and_scps(tmp_path, monkeypatch, dtype, method):
    monkeypatch.chdir(tmp_path)
    matrices = {key: np.arange(6, dtype=dtype).reshape(3, 2) for key in ("a", "b")}
    kaldiio.save_ark("a.ark", matrices, "a.scp", compression_method=method)

    def read():
        archive = Archive("a.scp")
        for key in archive:
            assert archive[key].shape == archive.shape(key)
            assert max(archive.shape(key)[0], archive[key].size) <= (tmp_path / "a.ark").stat().st_size
            np.testing.assert_array_equal(archive.rows(key, 1, 2), archive[key][1:2])

    fuzz(tmp_path, {name: (tmp_path / name).read_bytes() for name in ("a.ark", "a.scp")}, read)


def test_configs(tmp_path):
    def read():
        for settings in load_config(tmp_path / "c.yaml").values():
            value_digest(asdict(settings))  # as a stamp does
            json.dumps(asdict(settings), default=str, ensure_ascii=False).encode()

    fuzz(
        tmp_path,
        {"c.yaml": CONFIG, "base.yaml": b"download: {a: [1]}\nloss: {mil: 2.0}\n"},
        read,
        ODD + 2 * YAML,
    )


def test_data_directories(tmp_path):
    def read():
        data = read_data_dir(tmp_path)
        assert len(data.names()) == len(data.clips) > 0

    fuzz(tmp_path, TABLES, read)
