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
from sedkit.inference import long_scores
from sedkit.inference.detector import Detector
from sedkit.inference.model import load_tensors, save_tensors
from sedkit.inference.vetting import harmless
from sedkit.inference.windows import outputs_of, windows_of
from sedkit.networks.network import Outputs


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


class Hasty(torch.nn.Module):
    """Repeats its input's peaks two frames early in one window, and two frames late in the next."""

    stride = 1

    def __init__(self):
        super().__init__()
        self.unused, self.shift = torch.nn.Parameter(torch.zeros(1)), 2

    def forward(self, features, counts):
        for row in features:
            self.shift *= -1
            row[:] = row.roll(self.shift, 0)
        return Outputs(features, counts)

    def probabilities(self, outputs):
        return outputs.frames


@pytest.mark.parametrize("phase", range(0, 41, 3))
def test_a_peak_that_two_windows_place_apart_is_given_once(phase):
    peaks = np.zeros((4000, 1), np.float32)
    peaks[20 + phase : -20 : 41] = 1
    (outputs,) = outputs_of(Hasty(), [[peaks]], 100)
    assert outputs.frames.shape[1] == 4000
    np.testing.assert_allclose(outputs.frames[0].nonzero()[:, 0], peaks.nonzero()[0], atol=2)


def test_events_keep_their_times_across_every_seam_of_a_long_recording(model_file, bursts):
    spans = [(start, start + 0.5) for start in np.arange(0.5, 599, 1.37)]  # seams are 1.6 s apart
    events = package.load(model_file).detect((bursts(600, *spans), 16000))
    np.testing.assert_allclose([event[:2] for event in events], spans, atol=0.03)


@pytest.mark.parametrize("output", ["activity", "tokens"])
def test_scores_too_many_to_hold_decode_as_they_would_whole(new_model, bursts, monkeypatch, output):
    model = new_model(output=output, output_bias=0.0)
    model.network.head.weight.data *= 30
    if output == "activity":
        rules = Rule(low=0.5, high=0.5), Rule(0.3, 0.4, 0.0, 0.6), Rule(low=0.45, high=0.5, gate=0.3)
        model = replace(model, description=replace(model.description, decoder=Decoder("double", rules)))
    detector, samples = Detector(model), bursts(120, *((n, n + 0.7) for n in range(0, 120, 3)))
    (outputs,) = model.outputs([[[detector.frontend(samples, 16000)]]])
    whole = model.decode([model.scores(outputs, 120.0)])[0].events
    monkeypatch.setattr(long_scores, "HELD_BYTES", 4 * 2 * 1500)  # two classes at a time
    assert len({event.label for event in whole}) > 1 and detector.detect((samples, 16000)) == whole


@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (8000, 1), (44100, 2), (96000, 3)])
def test_any_rate_and_channel_count_give_the_true_times(model_file, bursts, tmp_path, rate, channels):
    spans = [(start, start + 0.6) for start in np.arange(0.5, 29, 2.1)]
    samples = np.tile(soxr.resample(bursts(30, *spans), 16000, rate)[:, None], channels)
    soundfile.write(tmp_path / "a.wav", samples, rate, "FLOAT")
    detector = package.load(model_file)
    events = detector.detect(tmp_path / "a.wav")
    np.testing.assert_allclose([event[:2] for event in events], spans, atol=0.03)
    assert detector.detect((samples, rate)) == events


def test_channels_are_scored_apart_and_averaged(new_model, bursts):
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
    "audio",
    [(np.zeros(0), 16000), (np.full(99, np.nan), 16000), (np.zeros(9), 0), (np.zeros(9), 1), np.zeros(9)],
)
def test_bad_samples_are_refused(model_file, audio):
    with pytest.raises(package.InputError):
        package.load(model_file).detect(audio)


@pytest.mark.parametrize(
    "settings", [{}, {"encoder": "cdur", "pooling": "power"}, {"encoder": "blstm", "output": "tokens"}]
)
def test_a_saved_model_gives_the_same_scores(new_model, bursts, tmp_path, settings):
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


@pytest.mark.parametrize(
    ("place", "change", "message"),
    [
        ("network", {"cells": 10**12}, "network.cells"),
        ("network", {"cells": 16000, "layers": 16000}, "far larger"),
        ("network", {"layers": 16000}, "far larger"),
        ("network", {"channels": [2] * 10**5}, "entries"),
        ("network", {"encoder": "image", "backbone": "a/b"}, "backbone"),
        ("features", {"window": 10**10}, "features.window"),
        ("features", {"bands": 10**9}, "features.bands"),
        ("features", {"sample_rate": 10**12}, "features.sample_rate"),
        ("features", {"bands": 8}, "damaged"),
        ("grid", {"hop": 1}, "frame grid"),
        ("vocabulary", {"classes": ["A", "A", "B"]}, "name of its own"),
        ("decoder", {"rules": [{}]}, "1 rules for 3"),
        ("decoder", {"rules": [{"median_seconds": 1e9}] * 3}, "median_seconds"),
        ("", {"window": 0}, "positive"),
        ("", {"sources": [7]}, "damaged"),
        ("", {"sources": [{"kind": "huggingface", "config": {"model_type": "bert"}}]}, "may hold whisper"),
    ],
)
def test_an_absurd_description_is_refused_before_it_takes_memory(model_file, place, change, message):
    weights, header = load_tensors(model_file)
    (header[place] if place else header).update(change)
    save_tensors(model_file, weights, header)
    with pytest.raises(package.InputError, match=f"model.safetensors: .*{message}"):
        package.load(model_file)


def test_weights_that_are_not_numbers_are_refused(model_file):
    weights, header = load_tensors(model_file)
    save_tensors(model_file, weights | {"head.bias": torch.full([3], torch.nan)}, header)
    with pytest.raises(package.InputError, match=r"head\.bias holds NaN"):
        package.load(model_file)


def test_a_source_cannot_name_code_for_transformers_to_fetch():
    config = {"model_type": "hubert", "hidden_size": 8}
    asking = config | dict.fromkeys(["attn_implementation", "_attn_implementation_internal", "auto_map"], "x")
    assert harmless({"kind": "huggingface", "config": asking})["config"] == config


def test_an_unknown_device_is_refused(model_file, sedkit):
    for device in ("gpu", "cuda:99"):
        status, _, errors = sedkit("detect", model_file, "a.wav", "--device", device)
        assert status == 2 and device in errors
