from dataclasses import replace

import numpy as np
import pytest
import torch

import sedkit
from sedkit.core.settings.features import FeatureSettings, SourceSettings
from sedkit.features.blur import blur_frames
from sedkit.features.frontend import Frontend
from sedkit.inference.detector import Detector
from sedkit.inference.sources import Frames, opened
from sedkit.inference.transfer import TransferFrontend, on_grid
from sedkit.networks.soundnet import RELEASED, VARIANTS, SoundNet

CPU = torch.device("cpu")
WAVEFORM = FeatureSettings(kind="waveform")


@pytest.mark.parametrize(
    ("table", "rate", "name", "hertz", "seconds"),
    [
        (RELEASED, 22050, "conv2", 689, 0.026),
        (RELEASED, 22050, "conv5", 10.8, 0.51),
        (RELEASED, 22050, "conv7", 0.67, 4.13),
        (VARIANTS, 16000, "pool1", 1600, 0.0045),
        (VARIANTS, 16000, "conv4", 40, 0.21),
        (VARIANTS, 16000, "pool5", 10, 0.34),
    ],
)
def test_frame_rates_and_fields_are_the_thesis_tables(table, rate, name, hertz, seconds):
    assert (rate / table[name].hop, table[name].field / rate) == pytest.approx((hertz, seconds), rel=0.02)


def test_soundnets_output_hears_14_and_a_half_seconds_four_times_in_20():
    network = SoundNet("conv8").eval()
    assert network.layer.field / 22050 == pytest.approx(14.5, abs=0.05)
    assert network(torch.zeros(20 * 22050)).shape == (4, 1401)


@pytest.mark.parametrize("name", ["conv1", "conv3"])
def test_the_table_says_which_samples_a_frame_really_hears(name):
    torch.manual_seed(0)
    samples, layer = torch.randn(40000, requires_grad=True), RELEASED[name]
    SoundNet(name).eval()(samples)[30].sum().backward()
    heard, centre = samples.grad.nonzero(), layer.centre + 30 * layer.hop
    ends = heard.min().item(), heard.max().item() + 1
    assert ends == pytest.approx((centre - layer.field / 2, centre + layer.field / 2), abs=0.02 * layer.field)


@pytest.mark.parametrize("settings", [{"encoder": "sn_f"}, {"encoder": "sn_r", "cell": "lstm"}])
def test_waveform_networks_give_ten_frames_a_second_whatever_the_padding(new_model, settings):
    network, features = (
        new_model(WAVEFORM, normalise="none", layers=2, cells=4, **settings).network,
        torch.randn(2, 100, 160),
    )
    together, alone = (
        network(features, torch.tensor([100, 43])),
        network(features[1:, :43], torch.tensor([43])),
    )
    assert together.counts.tolist() == [10, 5]
    torch.testing.assert_close(together.frames[1:, :5], alone.frames, atol=1e-4, rtol=1e-4)


def test_rows_are_averaged_or_held_onto_the_grid():
    rows = torch.tensor([[0.0], [2], [4], [6]])
    assert on_grid(Frames(rows, 0.5, 1), 3, 2).flatten().tolist() == [1, 5, 6]
    assert on_grid(Frames(rows, 0, 2), 4, 1).flatten().tolist() == [0, 2, 2, 4]


def test_joined_features_of_long_audio_equal_their_parts(tmp_path):
    parts = [{"bands": 8}, {"kind": "fbank", "centred": True, "hop": 320, "bands": 5}]
    settings = FeatureSettings(kind="transfer", hop=320, sources=[{"features": part} for part in parts])
    audio = np.random.default_rng(0).normal(0, 0.1, 16000 * 47), 16000
    expected = np.hstack([Frontend(FeatureSettings(**part))(*audio) for part in parts])
    np.testing.assert_allclose(TransferFrontend.open(settings, tmp_path, CPU)(*audio), expected, atol=1e-3)


def write_source(kind, new_model, path):
    torch.manual_seed(0)
    if kind == "soundnet":
        torch.save(SoundNet("conv8").state_dict(), path)
        return {"soundnet": path.name, "layer": "conv4"}
    if kind in ("crnn", "sn_f"):
        model = (
            new_model(normalise="none")
            if kind == "crnn"
            else new_model(WAVEFORM, normalise="none", encoder=kind)
        )
        model.save(path)
        return {"model": path.name, "layer": "convolutions.2" if kind == "crnn" else "fc1"}
    library = pytest.importorskip("transformers")
    if kind == "whisper":
        sizes = {
            f"{side}_{size}": 1 for side in ("encoder", "decoder") for size in ("layers", "attention_heads")
        }
        model, extractor = (
            library.WhisperModel(library.WhisperConfig(d_model=8, **sizes)),
            library.WhisperFeatureExtractor(),
        )
    else:
        sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "conv_dim": [8] * 7}
        model, extractor = (
            library.Wav2Vec2Model(library.Wav2Vec2Config(**sizes)),
            library.Wav2Vec2FeatureExtractor(),
        )
    model.save_pretrained(path), extractor.save_pretrained(path)
    return {"huggingface": path.name, "layer": 1}


@pytest.mark.parametrize("kind", ["soundnet", "crnn", "sn_f", "whisper", "wav2vec2"])
def test_a_layer_lies_on_the_grid_and_travels_in_the_model_file(new_model, tmp_path, kind):
    settings = FeatureSettings(kind="transfer", sources=[write_source(kind, new_model, tmp_path / "source")])
    frontend = TransferFrontend.open(settings, tmp_path, CPU)
    quiet = np.random.default_rng(0).normal(0, 1e-3, 48000)
    other = np.concatenate([quiet[:20800], 0.02 * np.sin(np.arange(4800)), quiet[25600:]])
    change = np.abs(frontend(other, 16000) - frontend(quiet, 16000)).mean(axis=1)
    change = np.maximum(change - np.median(change), 0) ** 2
    assert len(change) == 30 and np.average(np.arange(30), weights=change) == pytest.approx(14, abs=0.6)

    model = new_model(encoder="blstm", normalise="none")
    description = replace(
        model.description, features=settings, grid=frontend.grid, dim=frontend(quiet, 16000).shape[1]
    )
    model = type(model)(description, description.build().eval(), frontend.stored())
    model.save(tmp_path / "model")
    (tmp_path / "source").rename(tmp_path / "gone")
    loaded = sedkit.load(tmp_path / "model", "cpu")
    assert np.array_equal(loaded.frontend(other, 16000), frontend(other, 16000))
    assert np.array_equal(loaded.scores((other, 16000)).values, Detector(model).scores((other, 16000)).values)


@pytest.mark.parametrize("kind", ["whisper", "wav2vec2", "stable"])
def test_a_hugging_face_layer_is_the_whole_models_hidden_state(tmp_path, kind):
    library = pytest.importorskip("transformers")
    if kind == "whisper":
        sizes = {"encoder_layers": 2, "encoder_attention_heads": 1, "decoder_attention_heads": 1}
        model = library.WhisperModel(library.WhisperConfig(d_model=8, encoder_ffn_dim=8, **sizes))
        extractor, whole = library.WhisperFeatureExtractor(), model.encoder
    else:
        sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 1, "conv_dim": [8] * 7}
        config = library.Wav2Vec2Config(do_stable_layer_norm=kind == "stable", **sizes)
        model = whole = library.Wav2Vec2Model(config)
        extractor = library.Wav2Vec2FeatureExtractor()
    model.eval().save_pretrained(tmp_path), extractor.save_pretrained(tmp_path)
    samples = torch.randn(8000, generator=torch.Generator().manual_seed(0))
    given = extractor(samples.numpy(), sampling_rate=16000, return_tensors="pt")
    with torch.no_grad():
        states = whole(given[extractor.model_input_names[0]], output_hidden_states=True)
        for layer, state in enumerate([*states.hidden_states[:-1], states.last_hidden_state]):
            source = opened(SourceSettings(huggingface=str(tmp_path), layer=layer), tmp_path)
            torch.testing.assert_close(source(samples).values, state[0])


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_weights_file_cannot_run_code(tmp_path):
    torch.save({"conv1.0.weight": Trap(tmp_path / "ran")}, tmp_path / "w")
    settings = FeatureSettings(kind="transfer", sources=[{"soundnet": "w", "layer": "conv1"}])
    with pytest.raises(sedkit.InputError, match="only a dictionary of tensors"):
        TransferFrontend.open(settings, tmp_path, CPU)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("width", [1, 9])
def test_a_moving_mean_blurs_by_half_its_width(width):
    noise = np.random.default_rng(0).normal(size=(5000, 4))
    assert blur_frames([sum(np.roll(noise, lag, 0) for lag in range(width))]) == pytest.approx(
        width / 2, rel=0.1
    )
