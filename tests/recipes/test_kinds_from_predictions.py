import json

CONFIG = "download: {train: 100, dev: 30, eval: 40, seed: 1}\ndata: {labels: events}\n"
CONFIG += "training: {steps: 150, validations: 1, batch_clips: 4}\n"
KINDS = {
    "transient": ["Chirp", "Knock"],
    "continuous": ["Motor", "Steam"],
    "intermittent": ["Alarm", "Bleat"],
}


def test_a_models_detections_show_the_kind_of_each_generated_class(shell, tmp_path):
    (tmp_path / "short.yaml").write_text(CONFIG)
    shell("egs/synth/run.sh", "--workdir", tmp_path, "--config", tmp_path / "short.yaml", "--nj", 1)
    structure = json.loads((tmp_path / "exp/short/eval/score.json").read_text())["structure"]
    for source in ("reference", "detected"):
        found = {label: own["kind"] for label, own in structure[source]["classes"].items()}
        assert found == {label: kind for kind, labels in KINDS.items() for label in labels}
