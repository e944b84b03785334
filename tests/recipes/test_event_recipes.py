import json
import shutil

import numpy as np
import pytest
import soundfile

from sedkit.io.archives import ArchiveWriter, write_scp
from sedkit.io.data_dir import read_data_dir
from sedkit.io.files import shipped_folder

QUICK = "--set", "training.steps=4", "--set", "training.validations=1", "--nj", 1


def write_noise(path, seed, seconds=1.0, rate=8000, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).normal(0, 0.1, (int(seconds * rate), channels)), rate)


@pytest.mark.parametrize(("recipe", "advice"), [("dcase2018", "download_data.py"), ("noiseme", "not public")])
def test_a_corpus_that_cannot_be_fetched_says_how_to_get_it(shell, tmp_path, recipe, advice):
    assert advice in shell(f"egs/{recipe}/run.sh", "--workdir", tmp_path, status=2).stderr


def test_dcase2018_reads_the_real_metadata_and_reports_missing_clips(shell, real_data, tmp_path):
    shutil.copytree(real_data / "dcase2018/metadata", tmp_path / "corpus/metadata")
    for seed, table in enumerate(["train/weak", "test/test", "eval/eval"]):
        rows = (tmp_path / f"corpus/metadata/{table}.csv").read_text().splitlines()[1:]
        folder = tmp_path / "corpus/audio" / (table if "train" in table else table[:4])
        for number, name in enumerate(list(dict.fromkeys(row.split("\t")[0] for row in rows))[:5]):
            write_noise(folder / name, [seed, number], 10, 44100, 2)
    words = "--corpus", tmp_path / "corpus", "--workdir", tmp_path
    result = shell("egs/dcase2018/run.sh", *words, *QUICK)
    assert "1573 of 1578 clips have no audio" in result.stderr
    assert "Coverage:  5 of 880 clips" in result.stdout


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("corpus"), ["filename;onset;offset;event_label"]
    for number in range(10):
        write_noise(folder / "audio" / f"rec {number}.wav", number, seconds=13, channels=2)
        rows += [
            f"rec {number}.wav;{row}" for row in ("0,5;2;Speech", "4;6;dog", "7;9;door bell", "0;13;hum")
        ]
    (folder / "labels.csv").write_text("\n".join(rows))
    (folder / "merge.txt").write_text("# classes\nspeech\nanimal: cat, dog\nBackground hum  # dropped\n")
    return folder


@pytest.mark.parametrize("config", ["default", "thesis"])
def test_noiseme_merges_splits_and_trains_ctc_from_the_frame_wise_model(shell, recordings, tmp_path, config):
    words = "--corpus", recordings, "--workdir", tmp_path, "--config", f"conf/{config}.yaml"
    result = shell(
        "egs/noiseme/run.sh", *words, "--set", f"prepare.merge_map={recordings / 'merge.txt'}", *QUICK
    )
    assert "stay classes of their own: door bell (10)" in result.stderr
    sets = [read_data_dir(tmp_path / "data" / name) for name in ("train", "dev", "eval")]
    assert [len(data.clips) for data in sets] == [6, 2, 2]
    assert sets[0].classes == ["animal", "door bell", "speech"]
    for model in ("framewise", "hinted"):
        score = json.loads((tmp_path / "exp" / config / model / "eval/score.json").read_text())
        assert score["words"] == 12 and score["event"]["macro_f1"] is not None
        assert ("frame_accuracy" in score) == (model == "framewise")


def test_noiseme_keeps_a_given_test_set_out_of_training(shell, recordings, tmp_path):
    shutil.copytree(recordings, tmp_path / "corpus")
    rows = (recordings / "labels.csv").read_text().splitlines()
    (tmp_path / "corpus/labels.csv").write_text("\n".join(rows[:-12]))
    (tmp_path / "corpus/test.csv").write_text("\n".join(rows[:1] + rows[-8:]))
    words = "--corpus", tmp_path / "corpus", "--workdir", tmp_path, "--set", "prepare.unlabelled=audio"
    shell("egs/noiseme/run.sh", *words, "--stop-stage", 1)
    assert [clip.id for clip in read_data_dir(tmp_path / "data/train_unlabelled").clips] == ["audio/rec%207"]
    assert list(read_data_dir(tmp_path / "data/eval").names().values()) == ["rec 8.wav", "rec 9.wav"]
    assert len(read_data_dir(tmp_path / "data/dev").clips) == 2


@pytest.mark.parametrize("corpus", ["data", "."])
def test_a_corpus_where_the_recipe_writes_is_refused(shell, recordings, tmp_path, corpus):
    shutil.copytree(recordings, tmp_path / "data")
    words = "--corpus", tmp_path / corpus, "--workdir", tmp_path
    assert "cannot hold the corpus" in shell("egs/noiseme/run.sh", *words, status=2).stderr


OWN_PREPARE = """
from sedkit.io.data_dir import read_data_dir
from sedkit.recipe.corpus import Corpus

def prepare(folder):
    return Corpus({"train": read_data_dir(folder).clips}, features=folder / "feats.scp")
"""
OWN_CONFIG = """
data: {dev: null, test: [], allow_commands: true}
features: {kind: external, sample_rate: 100, hop: 10, window: 10}
network: {encoder: blstm, normalise: global}
augmentation: {warp: 0, filter_db: 0, gain_db: 0, addition: 0}
"""


def test_a_users_own_recipe_over_a_kaldi_directory_with_pipes_and_outside_features(shell, tmp_path, sedkit):
    recipe, corpus = tmp_path / "mine", tmp_path / "kaldi"
    shutil.copytree(shipped_folder("egs") / "an4", recipe, ignore=shutil.ignore_patterns("[de][aoux]*"))
    (recipe / "local/prepare.py").write_text(OWN_PREPARE)
    (recipe / "conf/default.yaml").write_text(OWN_CONFIG)
    with ArchiveWriter(ark := tmp_path / "outside.ark") as writer:
        entries = {key: (ark, writer.write(key, np.eye(10, 5))) for key in "abcd"}
    write_scp(corpus / "feats.scp", entries)
    for seed, key in enumerate("abcd"):
        write_noise(corpus / f"{key}.wav", seed)
    (corpus / "wav.scp").write_text("".join(f"{key} cat {corpus}/{key}.wav |\n" for key in "abcd"))
    (corpus / "tags").write_text("a x\nb y\nc x y\nd\n")
    assert "holding out 1" in shell(recipe / "run.sh", "--corpus", corpus, *QUICK).stderr
    status, _, errors = sedkit("detect", recipe / "exp/default/model.safetensors", corpus / "a.wav")
    assert status == 2 and "external" in errors
    ark.touch()
    assert "outside.ark changed" in shell(recipe / "run.sh", "--stage", 3, status=2).stderr
