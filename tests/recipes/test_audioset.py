import runpy
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sedkit import InputError
from sedkit.io.data_dir import read_data_dir

FILES = [
    "Y--PJHxphWEs_30.000_40.000.wav",
    "--ZhevVpy1s.flac",
    "more/Y--4gqARaEJE.wav",
    "2ceUOv8A3FE_20000_30000.wav",
    "Y-5QrBL6MzLg_60.000_70.000.wav",
    "PNaLTW50fxM_60.000_70.000.wav",
]


@pytest.fixture
def prepared(shell, real_data, tmp_path):
    (tmp_path / "corpus/more").mkdir(parents=True)
    for path in [*real_data.glob("audioset/*"), *real_data.glob("dcase2017/*")]:
        (tmp_path / "corpus" / path.name).symlink_to(path)
    for seed, name in enumerate(FILES):
        soundfile.write(tmp_path / "corpus" / name, np.random.default_rng(seed).normal(0, 0.1, 80000), 8000)

    def run(config, *sets):
        words = "--corpus", tmp_path / "corpus", "--workdir", tmp_path, "--config", f"conf/{config}.yaml"
        shell("egs/audioset/run.sh", *words, "--stop-stage", 1)
        return [read_data_dir(tmp_path / "data" / name) for name in sets]

    return run


def tags(data):
    return {clip.id: clip.labels.tags for clip in data.clips}


def test_all_527_classes_over_the_clips_that_are_there(prepared):
    train, test = prepared("default", "train", "eval")
    assert len(train.classes) == 527 and len(test.clips) + len(test.missing) == 20371
    assert tags(train)["Y--PJHxphWEs"] == {"Speech", "Gush"}
    assert tags(test)["Y--4gqARaEJE"] == {"Domestic animals, pets", "Squeak", "Dog", "Animal"}


def test_noisemes_classes_follow_the_ontology(prepared):
    train, test = prepared("noiseme", "train", "eval")
    assert len(train.classes) == 16
    assert tags(train)["Y--PJHxphWEs"] == {"speech", "noise_ongoing"}
    assert "animal" in tags(test)["Y--4gqARaEJE"]


def test_dcase2017_has_times_for_dev_and_eval(prepared):
    train, dev, test = prepared("dcase2017", "train", "dev", "eval")
    assert len(train.classes) == 17 and tags(train)["Y2ceUOv8A3FE"] == {"Train horn", "Train"}
    assert (0.917, 2.029, "Train horn", 1.0) in dev.clips[0].labels.events
    assert (len(dev.clips) + len(dev.missing), len(test.clips) + len(test.missing)) == (488, 1103)


def test_a_segment_list_from_a_spreadsheet_reads_the_same_or_names_the_line(tmp_path):
    read = runpy.run_path(Path(__file__).parents[2] / "egs/audioset/local/prepare.py")["segment_tags"]
    path, names = tmp_path / "list.csv", {"/m/0a": ["Dog"], "/t/dd1": ["Rain"]}
    for row in ['--PJHxphWEs, 30.000, 40.000, "/m/0a,/t/dd1"', "--PJHxphWEs;30,0;40,0;/m/0a;/t/dd1;\n;;;"]:
        path.write_text(f"# YTID, start_seconds\n{row}\n")
        assert {key: it.tags for key, it in read(path, names).items()} == {"--PJHxphWEs": {"Dog", "Rain"}}
    path.write_text("#NAME?,30,40,/m/0a\n")
    with pytest.raises(InputError, match=":1: expected a YouTube id"):
        read(path, names)
