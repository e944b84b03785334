import hashlib
import json

import numpy as np
import pytest
import soundfile

from sedkit import Event
from sedkit.io.config import load_config
from sedkit.io.data_dir import read_data_dir


@pytest.mark.parametrize(("recipe", "advice"), [("soundscapes", "ESC-10/archive"), ("nips4b", "figshare")])
def test_absent_sources_are_named_with_their_addresses(shell, tmp_path, recipe, advice):
    words = "--workdir", tmp_path / "work", "--set", f"download.sources={tmp_path / 'none'}"
    assert advice in shell(f"egs/{recipe}/run.sh", *words, status=2).stderr


def test_soundscapes_is_still_the_published_benchmark(shell, real_data, tmp_path):
    words = "--set", f"download.sources={real_data}", "--set", "download.scale=0.02"
    shell("egs/soundscapes/run.sh", "--workdir", tmp_path, "--stop-stage", 1, *words)
    tables = sorted((tmp_path / "downloads/corpus/metadata").glob("*/*"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in tables)).hexdigest()
    assert digest[:16] == "cfbc4955486687c3"  # from the generator that the published figures used
    assert read_data_dir(tmp_path / "data/train_weak").clips[0].labels.level == "tags"


def test_nips4b_is_prepared_from_the_challenges_files(shell, tmp_path):
    sources = tmp_path / "sources"
    sources.mkdir()
    sheet = [",,,,,", "file,count,empty,,Aegcau_call,Denmaj_drum", ",,,,1,2"]
    for number in ("001", "004", "009", "044"):  # train, eval, dev and unused
        name = f"nips4b_birds_trainfile{number}.wav"
        soundfile.write(sources / name, np.random.default_rng(int(number)).normal(0, 0.1, 44100), 44100)
        (sources / f"annotation_train{number}.csv").write_text("0.25,0.5,Denmaj_drum\n0.1,0.1,Unknown\n")
        sheet.append(f"{name},1,,,,1")
    (sources / "nips4b_birdchallenge_train_labels.csv").write_text("\n".join([*sheet, "total,4,,,0,4"]))
    words = "--workdir", tmp_path / "work", "--set", f"download.sources={sources}"
    shell("egs/nips4b/run.sh", *words, "--stop-stage", 1)
    train, dev, scored = (read_data_dir(tmp_path / "work/data" / it).clips for it in ("train", "dev", "eval"))
    assert [clip.id for clip in (*train, *dev, *scored)] == ["001", "009", "004"]
    assert train[0].labels.tags == {"Denmaj_drum"}
    assert dev[0].labels.events == (Event(0.25, 0.75, "Denmaj_drum"),)


def test_nips4b_has_the_settings_that_sedkit_new_chooses(sedkit, real_data, tmp_path):
    corpus = real_data / "nips4b"
    tables = {"train": "train_tags.tsv", "dev": "dev_events.tsv", "eval": "eval_events.tsv"}
    words = [f"--{name}={corpus / table}" for name, table in tables.items()]
    assert sedkit("new", tmp_path / "made", "--audio", corpus / "audio", *words)[0] == 0
    assert sedkit("new", tmp_path / "shipped", "--from", "nips4b")[0] == 0
    assert load_config(tmp_path / "made/conf/default.yaml") == load_config(
        tmp_path / "shipped/conf/default.yaml"
    )


def test_a_new_recipe_runs_past_a_bad_file_and_follows_its_table(shell, sedkit, tmp_path):
    (tmp_path / "wavs").mkdir()
    for number in range(8):
        samples = np.random.default_rng(number).normal(0, 0.1, 8000)
        soundfile.write(tmp_path / f"wavs/rec {number}.WAV", samples, 8000)
    (tmp_path / "wavs/empty.wav").touch()
    table, recipe = tmp_path / "tags.csv", tmp_path / "wavs/my birds"
    table.write_text("file,species\n" + "".join(f"rec {n},{'wren' * (n % 2)}\n" for n in range(7)))
    assert sedkit("new", recipe, "--audio", tmp_path / "wavs", "--train", table)[0] == 0
    result = shell(
        recipe / "run.sh", "--nj", 1, "--set", "training.steps=4", "--set", "training.validations=1"
    )
    assert "empty.wav" in result.stderr
    assert "tags" in json.loads((recipe / "exp/default/eval/score.json").read_text())
    table.write_text(table.read_text() + "rec 7,owl\n")
    shell(recipe / "run.sh", "--stop-stage", 1)
    assert read_data_dir(recipe / "data/train").classes == ["owl", "wren"]
