import numpy as np
import pytest
import torch

import sedkit
from sedkit.core.settings.features import FeatureSettings
from sedkit.inference.detector import Detector
from sedkit.inference.fusing import fused
from sedkit.networks.backbones import timm_model

timm = pytest.importorskip("timm")


@pytest.mark.parametrize(
    ("backbone", "hop", "frames"), [("resnet18", 684, 160), ("legacy_xception", 914, 120)]
)
def test_only_the_stem_halves_time(new_model, backbone, hop, frames):
    features = FeatureSettings(sample_rate=22050, window=2048, hop=hop, bands=16, deltas=2, centred=False)
    model = new_model(features, window=999, encoder="image", backbone=backbone, normalise="global", cells=4)
    assert Detector(model).scores((np.zeros(220500), 22050)).values.shape == (frames, 3)


def test_a_tagger_gives_the_softmax_of_timms_own_pooled_features(new_model):
    settings = {"encoder": "image", "backbone": "resnet18", "layers": 0, "normalise": "global"}
    network = new_model(output="tagger", **settings).network
    plain, features = timm.create_model("resnet18", in_chans=1, num_classes=0).eval(), torch.randn(2, 70, 16)
    plain.load_state_dict(network.encoder.backbone.state_dict())
    expected = network.head(plain(features[:, None])).softmax(1)
    torch.testing.assert_close(network(features, torch.tensor([70, 70])).tags.sigmoid(), expected)


def test_weights_that_cannot_be_had_name_the_setting():
    with pytest.raises(sedkit.InputError, match=r"--set network\.pretrained=false"):
        timm_model("resnet18.no_such_weights", 3, pretrained=True)


@pytest.mark.parametrize(("backbone", "message"), [("resnet5", "did you mean"), ("test_vit", "frame grid")])
def test_an_unknown_or_unsuited_backbone_is_refused(new_model, backbone, message):
    with pytest.raises(sedkit.InputError, match=message):
        new_model(encoder="image", backbone=backbone)


def test_a_fusion_is_one_file_that_gives_the_weighted_mean(new_model, tmp_path):
    models = {"a": new_model(), "b": new_model(cells=8, pooling="max", local_branch=False)}
    fused(models, {"a": 3, "b": 1}).save(tmp_path / "m")
    audio = np.random.default_rng(0).normal(0, 0.1, 16000), 16000
    a, b = (Detector(model).scores(audio) for model in models.values())
    both = sedkit.load(tmp_path / "m", "cpu").scores(audio)
    np.testing.assert_allclose(both.values, 0.75 * a.values + 0.25 * b.values, atol=1e-6)
    np.testing.assert_allclose(both.tags, 0.75 * a.tags + 0.25 * b.tags, atol=1e-6)
    with pytest.raises(sedkit.InputError, match="differ in their frames"):
        fused(models | {"b": new_model(encoder="blstm")}, {"a": 1, "b": 1})
