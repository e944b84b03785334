import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import soundfile
import soxr
import torch
from hypothesis import given
from hypothesis import strategies as st

import sedkit as package
from sedkit.core.settings.decoding import Rule
from sedkit.core.settings.features import FeatureSettings
from sedkit.decoding.decoder import Decoder
from sedkit.inference.detector import Detector
from sedkit.inference.model import load_tensors, save_tensors
from sedkit.inference.windows import windows_of


@given(st.integers(1, 700), st.integers(1, 120), st.integers(1, 5), st.integers(1, 300))
def test_windows_score_each_frame_once_however_the_blocks_come(frames, length, stride, block):
    numbers = np.arange(frames, dtype=np.float32)[:, None]
    windows = list(windows_of(np.split(numbers, range(block, frames, block)), length, stride))
    kept = np.concatenate([window.features[::stride][window.kept] for window in windows])
    assert np.array_equal(kept, numbers[::stride])
    assert all(min(frames, length) <= len(it.features) <= 1.25 * (length + stride) + stride for it in windows)


def test_windows_change_nothing_for_a_network_with_a_short_reach(new_model):
    whole, cut = (Detector(new_model(window=n, layers=0, normalise="global")) for n in (10**6, 200))
    audio = np.random.default_rng(0).normal(0, 0.1, 16000 * 47), 16000
    np.testing.assert_allclose(cut.scores(audio).values, whole.scores(audio).values, atol=1e-5)


@pytest.fixture
def model_file(new_model, tmp_path):
    """A model built to hear class A wherever the audio is far above its background."""
    model = new_model(
        channels=(1,), time_kernels=(1,), time_strides=(1,), layers=0, cells=1, local_branch=False
    )
    for name, parameter in model.network.named_parameters():
        parameter.data.fill_(0.0 if "bias" in name else 0.5)
    model.network.head.bias.data = torch.tensor([-12.0, -1e4, -1e4])
    decoder = Decoder("double", (Rule(low=0.5, gap_seconds=0.1),) * 3)
    replace(model, description=replace(model.description, decoder=decoder)).save(
        tmp_path / "model.safetensors"
    )
    return tmp_path / "model.safetensors"


def bursts(seconds, *spans):
    samples = np.random.default_rng(0).normal(0, 1e-3, 16000 * seconds)
    for onset, offset in spans:
        samples[round(onset * 16000) : round(offset * 16000)] *= 100
    return samples


@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (8000, 1), (44100, 2), (96000, 3)])
def test_any_rate_and_channel_count_give_the_true_times(model_file, tmp_path, rate, channels):
    spans = [(start, start + 0.6) for start in np.arange(0.5, 29, 2.1)]
    samples = np.tile(soxr.resample(bursts(30, *spans), 16000, rate)[:, None], channels)
    soundfile.write(tmp_path / "a.wav", samples, rate, "FLOAT")
    detector = package.load(model_file)
    events = detector.detect(tmp_path / "a.wav")
    np.testing.assert_allclose([event[:2] for event in events], spans, atol=0.03)
    assert detector.detect((samples, rate)) == events


def test_channels_are_scored_apart_and_averaged(new_model):
    detector = Detector(new_model(FeatureSettings(bands=16, channels="each")))
    left, right = bursts(3, (1, 2)), bursts(3, (0, 0.5))
    both = detector.scores((np.stack([left, right], axis=1), 16000))
    expected = (detector.scores((left, 16000)).values + detector.scores((right, 16000)).values) / 2
    np.testing.assert_allclose(both.values, expected, atol=1e-6)
    assert both.duration == 3


@pytest.mark.parametrize("samples", [np.zeros(1), np.zeros(16000)])
def test_silence_and_a_single_sample_hold_no_events(model_file, samples):
    assert package.load(model_file).detect((samples, 16000)) == []


@pytest.mark.parametrize(
    "audio", [(np.zeros(0), 16000), (np.full(99, np.nan), 16000), (np.zeros(9), 0), np.zeros(9)]
)
def test_bad_samples_are_refused(model_file, audio):
    with pytest.raises(package.InputError):
        package.load(model_file).detect(audio)


@pytest.mark.parametrize(
    "settings", [{}, {"encoder": "cdur", "pooling": "power"}, {"encoder": "blstm", "output": "tokens"}]
)
def test_a_saved_model_gives_the_same_scores(new_model, tmp_path, settings):
    model, audio = new_model(**settings), (bursts(2, (0.5, 1)), 16000)
    model.save(tmp_path / "m")
    loaded = package.load(tmp_path / "m", "cpu")
    assert loaded.model.description == model.description
    assert np.array_equal(loaded.scores(audio).values, Detector(model).scores(audio).values)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "cut off"),
        (lambda path: torch.save({}, path), "not a sedkit model"),
        (lambda path: safetensors.torch.save_file({"w": torch.ones(1)}, path), "not a sedkit model"),
        (lambda path: save_tensors(path, {}, load_tensors(path)[1]), "damaged"),
        (lambda path: save_tensors(path, {}, {"format": 99}), "upgrade sedkit"),
        (lambda path: path.unlink(), "No such file"),
    ],
)
def test_a_bad_model_file_gets_one_clear_message(model_file, sedkit, damage, message):
    damage(model_file)
    status, _, errors = sedkit("detect", model_file, "a.wav")
    assert status == 2 and message in errors and str(model_file) in errors


def test_one_bad_file_does_not_cost_the_others(model_file, sedkit, tmp_path):
    for name in ("x/a b.WAV", "x/same.wav", "x/y/same.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, bursts(2, (1, 1.5)) * ("same" not in name), 16000)
    (tmp_path / "x/empty.wav").touch()
    status, table, errors = sedkit("detect", model_file, tmp_path / "x")
    rows = [line.split("\t") for line in table.splitlines()]
    assert rows[0] == ["filename", "onset", "offset", "event_label", "confidence"]
    assert [row[0] for row in rows[1:]] == [
        "a b.WAV",
        str(tmp_path / "x/same.wav"),
        str(tmp_path / "x/y/same.wav"),
    ]
    assert status == 2 and "1 of 4 files" in errors and "empty.wav: the file is empty" in errors
    assert (
        json.loads(sedkit("detect", model_file, tmp_path / "x", "--format", "json")[1])["a b.WAV"][0]["label"]
        == "A"
    )


def test_a_failed_run_leaves_earlier_output_and_audio_alone(model_file, sedkit, tmp_path):
    for name in ("out.tsv", "a.wav"):
        (tmp_path / name).write_text("earlier")
        assert sedkit("detect", model_file, tmp_path / "a.wav", "-o", tmp_path / name)[0] == 2
        assert (tmp_path / name).read_text() == "earlier"


def test_an_unknown_device_is_refused(model_file, sedkit):
    for device in ("gpu", "cuda:99"):
        status, _, errors = sedkit("detect", model_file, "a.wav", "--device", device)
        assert status == 2 and device in errors
