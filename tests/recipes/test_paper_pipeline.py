import json
import shutil

import numpy as np
import pytest

import sedkit as package
from sedkit.io.archives import Archive
from sedkit.io.files import shipped_folder

pytest.importorskip("timm")

CONFIG = """
base: {base}
data: {{train: [train_weak, train_unlabelled], test: []}}
features: {{bands: 16, hop: 2048}}
network: {{backbone: resnet18, pretrained: false, cells: 4}}
training: {{steps: 2, batch_clips: 2}}
models:
  - {{name: tagger, data: {{fold: 2}}, network: {{output: tagger, layers: 0}}}}
  - {{name: sure, pseudo_labels: {{tagger: tagger, thresholds: [1, 1, 1]}}}}
  - {{name: all, pseudo_labels: {{tagger: tagger, thresholds: [0, 0, 1]}}}}
  - {{name: fusion, fusion: {{members: {{sure: 1, all: 2}}}}}}
"""


@pytest.fixture
def corpus(shell, tmp_path):
    """egs/synth's clips in the layout of DCASE 2018."""
    sizes = [word for name in ("train", "dev", "eval") for word in ("--set", f"download.{name}=10")]
    shell("egs/synth/run.sh", "--workdir", tmp_path / "synth", "--stop-stage", 0, *sizes)
    made, folder = tmp_path / "synth/downloads/corpus", tmp_path / "corpus"
    for name, audio, table in (
        ("train", "train/weak", "train/weak"),
        ("dev", "test", "test/test"),
        ("eval", "eval", "eval/eval"),
    ):
        shutil.copytree(made / "audio" / name, folder / "audio" / audio)
        (folder / "metadata" / table).parent.mkdir(parents=True)
        shutil.copy(made / f"{name}.tsv", folder / "metadata" / f"{table}.csv")
    (folder / "audio/train/unlabel_in_domain").mkdir()
    for name in ("a.wav", "b.wav"):
        shutil.copy(made / "audio/train/train_0000.wav", folder / "audio/train/unlabel_in_domain" / name)
    (folder / "metadata/train/unlabel_in_domain.csv").write_text("filename\na.wav\nb.wav\n")
    return folder


def test_tagger_pseudo_labels_crnns_and_fusion(shell, corpus, tmp_path):
    base = str(shipped_folder("egs") / "dcase2018/conf/paper_crnn.yaml")
    (tmp_path / "small.yaml").write_text(CONFIG.format(base=json.dumps(base)))
    words = "--corpus", corpus, "--workdir", tmp_path, "--config", tmp_path / "small.yaml", "--nj", 1

    errors = shell(
        "egs/dcase2018/run.sh", *words, "--set", "network={backbone: resnet18.x, pretrained: true}", status=2
    ).stderr
    assert "--set network.pretrained=false" in errors and not (tmp_path / "exp").exists()

    result, exp = shell("egs/dcase2018/run.sh", *words), tmp_path / "exp/small"
    facts = [json.loads((exp / name / "training.json").read_text()) for name in ("sure", "all")]
    assert [it["pseudo_labelled"] for it in facts] == [0, 2]
    assert facts[1]["clips_by_tags"][2] == facts[0]["clips_by_tags"][2] + 2
    assert "by their number of tags" in result.stdout and "fusion and its members" in result.stdout
    assert (exp / "pseudo_labels.png").stat().st_size
    assert "| small/fusion |" in (exp.parent / "RESULTS.md").read_text()
    assert len(package.load(exp / "fusion/model.safetensors").model.description.members) == 2


DISTIL = """
data: {train: [train_weak, train_unlabelled], test: []}
training: {steps: 2, batch_clips: 2, validations: 1}
models:
  - {name: teacher}
  - name: student
    features: {kind: waveform}
    network: {normalise: none, encoder: sn_f, output: monophonic}
    augmentation: {shift: false, stretch: 0, warp: 0, filter_db: 0, gain_db: 0, addition: 0}
    distillation: {teacher: teacher}
    data: {labels: tags}
  - {name: agreed, agreement: {models: [teacher, student], most_error: 1000}}
"""
TRANSFER = """
data: {train: [train_weak], test: []}
features:
  kind: transfer
  sources: [{model: exp/distil/student/model.safetensors, layer: fc1}, {features: {}}]
network: {normalise: global, encoder: blstm}
augmentation: {warp: 0, filter_db: 0, gain_db: 0, addition: 0}
training: {steps: 2, validations: 1}
"""


def test_a_distilled_layer_feeds_a_model_that_runs_on_audio(shell, corpus, tmp_path):
    said = ""
    for name, text in {"distil": DISTIL, "transfer": TRANSFER}.items():
        (tmp_path / f"{name}.yaml").write_text(text)
        words = "--corpus", corpus, "--workdir", tmp_path, "--config", tmp_path / f"{name}.yaml"
        said += shell("egs/dcase2018/run.sh", *words, "--stop-stage", 3 if name == "distil" else 4).stderr
    assert "12 clips" in said and "lose half their correlation" in said
    assert json.loads((tmp_path / "exp/distil/agreed/training.json").read_text())["pseudo_labelled"] == 2
    shutil.rmtree(tmp_path / "exp/distil")
    scores = package.load(tmp_path / "exp/transfer/model.safetensors", "cpu").scores(
        corpus / "audio/test/dev_0000.wav"
    )
    np.testing.assert_allclose(
        scores.values, Archive(tmp_path / "exp/transfer/dev/scores.scp")["dev_0000"], atol=1e-4
    )
