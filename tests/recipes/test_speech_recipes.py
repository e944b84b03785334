import json

import numpy as np
import pytest
import soundfile

from sedkit.io.data_dir import read_data_dir

DICTIONARY = "'s Z\ncat K AE T\nit IH T\nit's IH T S\nthe DH AH\nthe(2) DH IY\nsat S AE T\nhollow\n"
LINES = [
    "<sil> the(2) cat {NOISE} sat <sil>",
    "it 's the {UH}(2) cat 's",
    "ignore_time_segment_in_scoring",
    "the hollow cat",
    "<sil> {COUGH}",
]
QUICK = "--set", "training.steps=3", "--set", "training.validations=1", "--nj", 1


@pytest.fixture(scope="module")
def tedlium(tmp_path_factory):
    """A miniature of release 1, inside the folder that its archive unpacks to."""
    folder, rng = tmp_path_factory.mktemp("corpus"), np.random.default_rng(0)
    root = folder / "TEDLIUM_release1"
    for name, talks in {"train": 4, "dev": 1, "test": 2}.items():
        for part in ("sph", "stm"):
            (root / name / part).mkdir(parents=True)
        for talk in (f"{name.title()}Speaker{number}_2009" for number in range(talks)):
            samples = rng.normal(0, 0.1, 16000 * 11)
            soundfile.write(root / name / "sph" / f"{talk}.sph", samples, 16000, "PCM_16", "BIG", "NIST")
            label, end = ("<F0_M>", f" ({talk}-0.0-F0_M-S1)") if name == "train" else ("<o,f0,male>", "")
            rows = [
                f"{talk} 1 S1 {2 * n}.25 {2 * n + 2} {label} {words}{end}\n" for n, words in enumerate(LINES)
            ]
            (root / name / "stm" / f"{talk}.stm").write_text("".join(rows))
    (root / "test/sph/TestSpeaker1_2009.sph").unlink()
    (root / "TEDLIUM.150K.dic").write_text(DICTIONARY)
    return folder


def test_tedlium_trains_four_systems_and_prints_their_table(shell, tedlium, tmp_path):
    result = shell("egs/tedlium/run.sh", "--corpus", tedlium, "--workdir", tmp_path, *QUICK)
    sets = {name: read_data_dir(tmp_path / "data" / name).clips for name in ("train", "valid", "dev")}
    said = ["DH IY K AE T S AE T", "IH T S DH AH K AE T Z", "DH AH K AE T"]
    assert [" ".join(clip.labels.sequence) for clip in sets["dev"]] == said
    assert [" ".join(clip.labels.sequence) for clip in sets["train"]] == said[:2] * 3
    assert {clip.speaker for clip in sets["train"]}.isdisjoint(clip.speaker for clip in sets["valid"])
    assert "train: 3 words are not in the dictionary (hollow)" in result.stderr
    table = [line.replace("|", " ").split() for line in result.stdout.split("by set")[1].splitlines()]
    assert table[2] == ["System", "Labels", "train", "valid", "dev", "test"]
    assert [row[0] for row in table[4:8]] == [
        f"default/{name}" for name in ("sequence", "counts", "noisy_or", "max")
    ]
    score = json.loads((tmp_path / "exp/default/sequence/test/score.json").read_text())
    assert (score["words"], score["coverage"]) == (22, {"covered": 3, "total": 6})


def test_word_pieces_are_scored_as_words(shell, tedlium, tmp_path, sedkit):
    shell(
        "egs/tedlium/run.sh",
        "--corpus",
        tedlium,
        "--workdir",
        tmp_path,
        "--config",
        "conf/words.yaml",
        *QUICK,
    )
    dev = tmp_path / "exp/words/dev"
    assert [line.partition(" (")[0] for line in (dev / "ref.trn").read_text().splitlines()] == [
        "the cat sat",
        "it's the cat's",
        "the hollow cat",
    ]
    scored = json.loads(sedkit("score", "tokens", dev / "ref.trn", dev / "hyp.words.trn", "--json")[1])
    assert scored["error_rate"] == json.loads((dev / "score.json").read_text())["error_rate"]


def test_an4_holds_out_a_tenth_of_its_speakers(shell, real_data, tmp_path):
    shell("egs/an4/run.sh", "--corpus", real_data / "an4", "--workdir", tmp_path, "--stop-stage", 1)
    train, dev, test = (read_data_dir(tmp_path / "data" / name).clips for name in ("train", "dev", "eval"))
    assert (len(train) + len(dev), len(test), len({clip.speaker for clip in dev})) == (948, 130, 7)
    assert {clip.speaker for clip in train}.isdisjoint(clip.speaker for clip in dev)
