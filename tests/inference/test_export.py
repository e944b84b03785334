import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sedkit.core.errors import InputError
from sedkit.core.settings.features import FeatureSettings
from sedkit.features.frontend import Frontend
from sedkit.inference import export
from sedkit.inference.detector import Detector
from sedkit.inference.fusing import fused
from sedkit.inference.graph import Rows, Spectrum

onnxruntime = pytest.importorskip("onnxruntime", reason="the export extra is not installed")


def noise(length):
    rng = np.random.default_rng(length)
    return (rng.normal(0.01, 0.1, length) * np.sin(np.arange(length) / 999 + 1)).astype(np.float32)


@pytest.mark.parametrize(
    "settings",
    [
        {"bands": 16},
        {"window": 331, "hop": 77, "bands": 8, "centred": False, "deltas": 1},
        {"kind": "fbank", "deltas": 2},
        {"kind": "waveform"},
    ],
)
def test_the_exported_front_end_gives_the_same_features_at_any_length(settings):
    settings = FeatureSettings(**settings)
    frontend, module = Frontend(settings), (Spectrum if settings.is_spectrum else Rows)(settings)

    @given(st.integers(20, 3000))
    def check(length):
        own, exported = frontend(noise(length), 16000), module(torch.from_numpy(noise(length))).numpy()
        assert own.shape == exported.shape
        # Very short audio is mirrored into a few lines of spectrum, with only rounding noise between them.
        np.testing.assert_allclose(exported, own, atol=2e-3 if length >= settings.window else 0.1)

    check()


def assert_same_scores(model, session):
    for length in (1, 481, 1281, 5000, 16000 * 31 + 7):
        own = Detector(model).scores((noise(length), 16000))
        scores, tags = session.run(["scores", "tags"], {"samples": noise(length)})
        assert scores.shape == own.values.shape
        np.testing.assert_allclose(scores, own.values, atol=1e-4)
        np.testing.assert_allclose(tags, own.tags, atol=1e-4)


def test_the_default_network_runs_in_onnxruntime_and_describes_itself(new_model, sedkit, tmp_path):
    model = new_model(window=2000)
    model.save(tmp_path / "m.safetensors")
    assert sedkit("export", tmp_path / "m.safetensors")[0] == 0
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert_same_scores(model, session)
    about = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    assert about["classes"] == about["columns"] == ["A", "B", "C"] and len(about["decoder"]["rules"]) == 3
    assert about["grid"] == {"rate": 16000, "hop": 1280, "origin": -480}
    assert about["window"] == {"frames": 500, "margin": 50}
    assert b"networks/" not in (tmp_path / "m.onnx").read_bytes()


def test_a_fusion_of_grus_and_lstms_runs_in_onnxruntime(new_model, tmp_path):
    features, common = FeatureSettings(kind="fbank", bands=8, deltas=1), {"window": 4000, "cells": 4}
    members = {
        "gru": new_model(features, encoder="cdur", normalise="clip", pooling="attention", **common),
        "lstm": new_model(features, encoder="blstm", stack=4, normalise="global", **common),
    }
    model = fused(members, {"gru": 1.0, "lstm": 2.0})
    export.export_onnx(model, tmp_path / "m.onnx")
    assert_same_scores(model, onnxruntime.InferenceSession(tmp_path / "m.onnx"))


def test_a_graph_with_other_scores_is_not_kept(new_model, tmp_path, monkeypatch):
    from onnx import parser

    wrong = parser.parse_model(
        '<ir_version: 8, opset_import: ["": 18]> g (float[n] samples) => (float[n] scores, float[n] tags)'
        "{scores = Abs(samples) tags = Abs(samples)}"
    )
    monkeypatch.setattr(export, "converted", lambda _: wrong.SerializeToString())
    with pytest.raises(InputError, match="would differ"):
        export.export_onnx(new_model(), tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_exported_is_refused_with_the_cause(new_model, sedkit, tmp_path):
    new_model(FeatureSettings(kind="statistics"), encoder="blstm", normalise="none").save(tmp_path / "m")
    status, _, errors = sedkit("export", tmp_path / "m")
    assert status == 2 and "cannot be exported: its features are of kind statistics" in errors
    assert "ends in .onnx" in sedkit("export", tmp_path / "m", "-o", tmp_path / "m")[2]


def test_telemetry_is_off_before_onnxruntime_starts(new_model, tmp_path):
    new_model().save(tmp_path / "m.safetensors")
    program = """if True:
        import os, sys
        from sedkit.cli import main

        def stop_at_import(event, about):
            if event == "import" and about[0].startswith("onnxruntime"):
                print(os.getenv("ORT_DISABLE_TELEMETRY"), os.getenv("HF_HUB_DISABLE_TELEMETRY"), flush=True)
                os._exit(0)

        sys.addaudithook(stop_at_import)
        main(["export", "m.safetensors"])
    """
    env = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=env, capture_output=True)
    assert done.stdout.split() == [b"1", b"1"], done.stderr
