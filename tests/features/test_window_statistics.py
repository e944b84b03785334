import librosa
import numpy as np
import pytest
import scipy.stats

from sedkit.core.settings.features import FeatureSettings
from sedkit.features.frontend import Frontend
from sedkit.features.statistics import CEPSTRA, DESCRIPTORS, STATISTICS, Descriptors, summarise

RATE = 16000
SETTINGS = FeatureSettings(kind="statistics")
TIME = np.arange(RATE) / RATE
NOISE = np.random.default_rng(0).normal(0, 0.1, 10 * RATE).astype(np.float32)


def describe(samples):
    frames = np.concatenate(list(Descriptors(SETTINGS).stream([samples.astype(np.float32)])))
    return dict(zip(DESCRIPTORS, np.median(frames[:, CEPSTRA:], axis=0), strict=True))


def test_statistics_equal_scipys():
    track = np.random.default_rng(1).gamma(2, size=200).astype(np.float32)
    time = np.linspace(-1, 1, 200)
    expected = [
        *(track.mean(), track.std(), scipy.stats.skew(track), scipy.stats.kurtosis(track, fisher=False)),
        *(np.polyfit(time, track, 1)[0], np.polyfit(time, track, 2)[0]),
        *np.percentile(track, [0, 25, 50, 75, 100]),
        time[track.argmax()],
    ]
    np.testing.assert_allclose(summarise(track[None, None])[0], expected, rtol=1e-5)


def test_cepstra_equal_librosas():
    found = np.concatenate(list(Descriptors(SETTINGS).stream([NOISE[:RATE]])))[2:-2, :CEPSTRA]
    frames = librosa.util.frame(NOISE[80:RATE], frame_length=640, hop_length=160)
    tapered = (frames - frames.mean(axis=0)) * librosa.filters.get_window("hann", 640)[:, None]
    mel = librosa.feature.melspectrogram(
        S=np.abs(np.fft.rfft(tapered, 1024, axis=0)) ** 2, sr=RATE, n_mels=26
    )
    np.testing.assert_allclose(found, librosa.feature.mfcc(S=np.log(mel), n_mfcc=CEPSTRA).T, atol=1e-3)


@pytest.mark.parametrize("hertz", [90, 220, 700])
def test_pitch_is_found_without_its_fundamental(hertz):
    found = describe(sum(0.1 * np.sin(2 * np.pi * k * hertz * TIME) for k in (2, 3, 4)))
    assert found["pitch"] == pytest.approx(hertz / 1000, rel=0.02)


def test_a_tone_and_noise():
    tone, hiss = describe(0.5 * np.sin(2 * np.pi * 500 * TIME + 1)), describe(NOISE[:RATE])
    assert [tone[name] for name in ("energy", "crossings", "centroid", "flatness")] == pytest.approx(
        [np.log(0.125), 1 / 16, 0.5, 0], abs=0.01
    )
    assert [hiss[name] for name in ("pitch", "crossings", "centroid", "spread", "rolloff")] == pytest.approx(
        [0, 0.5, 4, 8 / 12**0.5, 6.8], rel=0.03
    )


@pytest.mark.parametrize(("centred", "frames"), [(True, 100), (False, 81)])
def test_windows_lie_on_the_grid_and_stream_alike(centred, frames):
    frontend = Frontend(FeatureSettings(kind="statistics", centred=centred))
    samples = NOISE * np.exp(-np.abs(np.arange(len(NOISE)) / RATE - 5.02) * 2)
    whole = frontend(samples, RATE)
    assert whole.shape == (frames, frontend.dim)
    np.testing.assert_array_equal(np.vstack(list(frontend.stream(np.array_split(samples, 37), RATE))), whole)
    energy = whole.reshape(frames, len(STATISTICS), 3, -1)[:, 0, 0, CEPSTRA + DESCRIPTORS.index("energy")]
    edges = frontend.grid.edge_times(frames, 10)
    assert edges[energy.argmax()] <= 5.02 < edges[energy.argmax() + 1]
