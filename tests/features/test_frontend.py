import itertools
import shutil
import subprocess
import tracemalloc

import librosa
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from sedkit.core.errors import InputError
from sedkit.core.settings.features import FeatureSettings
from sedkit.features.deltas import add_deltas
from sedkit.features.frontend import Frontend
from sedkit.io.archives import Archive
from sedkit.io.audio import find_audio, read_audio

PAPER = {"sample_rate": 22050, "window": 2048, "hop": 684, "bands": 128, "centred": False}
KINDS = ["logmel", "fbank", "statistics"]

needs_kaldi = pytest.mark.skipif(not shutil.which("compute-fbank-feats"), reason="Kaldi is not on the PATH")


def noise(*shape):
    return np.random.default_rng(0).normal(0, 0.1, shape).astype(np.float32)


def frontend(**settings):
    return Frontend(FeatureSettings(**settings))


def librosa_logmel(samples, s, size):
    """Frames are cut by hand, as librosa centres them otherwise."""
    if s.centred:
        frames, before = (len(samples) + s.hop // 2) // s.hop, s.window // 2 - s.hop // 2
        samples = np.pad(samples, (before, s.window), "symmetric")[: (frames - 1) * s.hop + s.window]
    extra = size - s.window
    samples = np.pad(samples.astype(np.float64), (extra // 2, extra - extra // 2))
    spectrum = librosa.stft(samples, n_fft=size, win_length=s.window, hop_length=s.hop, center=False)
    filters = librosa.filters.mel(sr=s.sample_rate, n_fft=size, n_mels=s.bands, fmin=s.low_hz, fmax=s.high_hz)
    return np.log(np.maximum(filters @ np.abs(spectrum) ** 2, 1e-10)).T


def kaldi_fbank(samples, s, folder):
    soundfile.write(folder / "a.wav", samples, s.sample_rate, "PCM_16")
    (folder / "wav.scp").write_text("a a.wav\n")
    options = {
        "sample-frequency": s.sample_rate,
        "frame-length": 1000 * s.window / s.sample_rate,
        "frame-shift": 1000 * s.hop / s.sample_rate,
        "num-mel-bins": s.bands,
        "low-freq": s.low_hz,
        "high-freq": s.high_hz or 0,
        "snip-edges": str(not s.centred).lower(),
        "dither": 0,
    }
    for command in (
        ["compute-fbank-feats", *(f"--{k}={v}" for k, v in options.items()), "scp:wav.scp", "ark:static.ark"],
        ["add-deltas", f"--delta-order={s.deltas}", "ark:static.ark", "ark,scp:k.ark,k.scp"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return Archive(folder / "k.scp")["a"]


@pytest.mark.parametrize(
    ("given", "size"),
    [
        ({}, 640),
        (PAPER, 2048),
        ({"window": 480, "hop": 161, "bands": 40, "low_hz": 1500, "high_hz": 7000}, 480),
        ({"window": 551, "hop": 551, "bands": 10, "low_hz": 50, "high_hz": 900}, 576),
        ({"window": 250, "hop": 7, "bands": 1, "centred": False}, 250),
    ],
)
def test_logmel_equals_librosas(given, size):
    settings = FeatureSettings(**given)
    samples = np.concatenate([noise(600 * settings.hop + 3), np.zeros(3 * settings.window, np.float32)])
    found = Frontend(settings)(samples, settings.sample_rate)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, librosa_logmel(samples, settings, size), atol=1e-3)


@pytest.mark.parametrize(("hop", "frames"), [(684, 320), (914, 240)])
def test_the_papers_features_from_stereo(hop, frames):
    stereo, given = noise(441000, 2), PAPER | {"hop": hop}
    found = frontend(**given, deltas=2)(stereo, 44100)
    mono = librosa.resample(stereo.mean(axis=1), orig_sr=44100, target_sr=22050)
    assert found.shape == (frames, 3 * 128)
    np.testing.assert_allclose(
        found[:, :128], librosa_logmel(mono, FeatureSettings(**given), 2048), atol=1e-3
    )
    np.testing.assert_array_equal(found, add_deltas(found[:, :128]))


@needs_kaldi
@pytest.mark.parametrize(
    ("given", "length"),
    [
        ({}, 100000),
        ({"deltas": 2, "centred": True}, 100079),
        ({"deltas": 2, "centred": True}, 100),
        ({"deltas": 1, "sample_rate": 8000, "window": 256, "hop": 80, "bands": 23, "high_hz": 3700}, 9000),
    ],
)
def test_fbank_equals_kaldis(tmp_path, given, length):
    settings = FeatureSettings(kind="fbank", **given)
    samples = noise(length) + 0.2
    samples[2000:4000], samples[6000:8000] = 0, 0.25
    expected = kaldi_fbank(samples, settings, tmp_path)
    np.testing.assert_allclose(Frontend(settings)(*read_audio(tmp_path / "a.wav")), expected, atol=1e-3)


@needs_kaldi
def test_fbank_of_real_speech_equals_kaldis(real_data, tmp_path):
    for path in find_audio(real_data / "an4")[::200]:
        expected = kaldi_fbank(read_audio(path)[0], FeatureSettings(kind="fbank"), tmp_path)
        found = frontend(kind="fbank")(*read_audio(tmp_path / "a.wav"))
        np.testing.assert_allclose(found, expected, atol=1e-3)


def test_deltas_equal_librosas_slopes():
    static = noise(1100, 3)
    slope = librosa.feature.delta(static, width=5, axis=0, mode="nearest")
    second = librosa.feature.delta(slope, width=5, axis=0, mode="nearest")
    np.testing.assert_allclose(add_deltas(static, 1), np.hstack([static, slope]), atol=1e-6)
    np.testing.assert_allclose(add_deltas(static)[2:-2, 6:], second[2:-2], atol=1e-6)
    np.testing.assert_array_equal(add_deltas(static, 0), static)


@given(
    st.sampled_from(["logmel", "fbank"]),
    st.booleans(),
    st.integers(0, 2),
    st.sampled_from([8000, 16000, 44100]),
    st.integers(1, 200000),
    st.lists(st.floats(0, 1), max_size=6),
)
def test_blocks_give_the_very_same_frames(kind, centred, deltas, rate, length, cuts):
    front, samples = frontend(kind=kind, centred=centred, deltas=deltas, hop=50), noise(length, 2)
    blocks = np.split(samples, sorted(int(cut * length) for cut in cuts))
    whole = front(samples, rate)
    assert len(whole) and whole.shape[1] == front.dim
    np.testing.assert_array_equal(np.concatenate(list(front.stream(blocks, rate))), whole)


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_stream_takes_little_memory(kind):
    front, block = frontend(kind=kind, deltas=int(kind != "statistics")), noise(32000)

    def peak(blocks):
        tracemalloc.start()
        for _ in front.stream(itertools.repeat(block, blocks), 8000):
            pass
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    front(block, 8000)
    assert peak(60) < 1.2 * peak(20)


@pytest.mark.parametrize("centred", [True, False])
@pytest.mark.parametrize("kind", ["logmel", "fbank"])
@pytest.mark.parametrize("rate", [16000, 44100])
def test_the_grid_places_a_click(kind, centred, rate):
    front = frontend(kind=kind, centred=centred)
    edges = front.grid.edge_times(len(front(np.zeros(rate), rate)), 1.0)
    for share in (0.1, 0.9):
        samples = np.zeros(rate)
        samples[round((edges[20] + share * front.grid.seconds) * rate)] = 1
        assert front(samples, rate).sum(axis=1).argmax() == 20


@pytest.mark.parametrize("kind", KINDS)
def test_silence_and_scraps(kind):
    front = frontend(kind=kind, deltas=2)
    assert np.isfinite(front(np.zeros(16000), 16000)).all()
    assert front(np.zeros(0), 48000).shape == (0, front.dim)
    assert front([0.5], 48000).shape == front([0.5], 16000).shape == (1, front.dim)


def test_integers_are_scaled():
    pcm = (noise(4000, 3) * 32768).astype(np.int16)
    np.testing.assert_allclose(frontend()(pcm, 16000), frontend()(pcm.mean(axis=1) / 32768, 16000), atol=1e-4)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros((2, 16000)), 16000, r"\(n, channels\)"),
        (np.zeros(900, np.uint8), 16000, "uint8"),
        (np.full(900, np.nan), 16000, "NaN"),
        (np.zeros(900), 0, "rate"),
    ],
)
def test_bad_samples(samples, rate, cause):
    with pytest.raises(InputError, match=cause):
        frontend()(samples, rate)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"hop": 700}, "skipped"),
        ({"high_hz": 9000}, "half of sample_rate"),
        ({"low_hz": 8000}, "low_hz"),
        ({"bands": 600}, "fewer bands"),
        ({"window": 1, "hop": 1, "kind": "fbank"}, "fewer bands"),
        ({"kind": "statistics", "hop": 1000}, "multiples of 160"),
        ({"kind": "external"}, "external"),
    ],
)
def test_bad_settings(given, cause):
    with pytest.raises(ValueError, match=cause):
        frontend(**given)


def test_each_kind_has_its_own_defaults():
    loaded = TypeAdapter(FeatureSettings).validate_python({"kind": "fbank", "bands": 80})
    assert loaded == FeatureSettings(kind="fbank", bands=80)
    assert (loaded.window, loaded.hop, loaded.bands, loaded.centred) == (400, 160, 80, False)
