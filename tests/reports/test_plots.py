import re

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.metrics import precision_recall_curve

from sedkit.reports.sound import BANDS, COLUMNS, band_powers, height_of
from sedkit.scoring.precision_recall import PrecisionRecall


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 20)), min_size=1).filter(lambda it: max(it)[0]))
def test_precision_and_recall_equal_scikit_learns(rows):
    truth, scores = np.transpose(rows) / [[1], [20]]
    counted = PrecisionRecall(1)
    for part in np.array_split(np.arange(len(rows)), 3):
        counted.add(truth[part, None], scores[part, None])
    precision, recall, _ = precision_recall_curve(truth, scores)
    assert np.allclose(counted.curve(0), (recall[recall > 0][::-1], precision[recall > 0][::-1]))


@pytest.mark.parametrize(("seconds", "rate"), [(2, 16000), (3, 96000), (300, 8000)])
def test_a_short_tone_shows_at_its_time_and_pitch_however_the_blocks_come(seconds, rate):
    samples, start = np.zeros(seconds * rate, np.float32), seconds * rate * 3 // 4
    samples[start : start + rate // 50] = np.sin(2 * np.pi * 2000 * np.arange(rate // 50) / rate)
    power = band_powers(np.split(samples, [7, 100, *range(5000, len(samples), 65536)]), rate, len(samples))
    column, band = np.unravel_index(power.argmax(), power.shape)
    assert column / COLUMNS == pytest.approx(0.75 + 0.01 / seconds, abs=0.003)
    assert band / BANDS == pytest.approx(height_of(2000, rate / 2), abs=0.015)
    assert np.allclose(power, band_powers([samples], rate, len(samples)), atol=1e-3)


@pytest.fixture
def plot(sedkit, new_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, seconds=3.0, output="activity"):
        new_model(output=output).save(tmp_path / "model.safetensors")
        soundfile.write(
            "$a_$ <b>.wav", np.random.default_rng(0).normal(0, 0.1, (int(seconds * 8000), 2)), 8000
        )
        return sedkit("plot", "model.safetensors", "$a_$ <b>.wav", *words)

    return run


@pytest.mark.parametrize("seconds", [0.01, 3.0])
def test_a_picture_is_named_after_its_audio(plot, tmp_path, seconds):
    assert plot(seconds=seconds)[0] == 0
    with Image.open(tmp_path / "$a_$ <b>.png") as picture:
        assert picture.width == 1650 and np.asarray(picture.convert("L"))[60:230, 300:1600].mean() < 220


def test_a_long_file_gives_a_small_page_and_a_part_of_it_can_be_heard(plot, tmp_path):
    assert plot("-o", "all.html", seconds=200, output="tokens")[0] == 0
    whole = (tmp_path / "all.html").read_text(encoding="utf-8")
    assert len(whole) < 500_000 and 'data-audio="' not in whole and "--start" in whole
    plot("-o", "part.html", "--start", 20, "--end", 21, seconds=30, output="tokens")
    part = (tmp_path / "part.html").read_text(encoding="utf-8")
    peaks = list(map(float, re.findall(r"<title>o(?:n|ff) at ([\d.]+) s", part)))
    assert 'data-audio="' in part and peaks and all(19.9 < peak < 21.1 for peak in peaks)


@pytest.mark.parametrize(
    ("words", "cause"),
    [("-o take.wav", "ends in .png"), ("--start 5", "past its end"), ("--start 2 --end 1", "after it")],
)
def test_bad_options_are_named(plot, words, cause):
    status, _, errors = plot(*words.split())
    assert status == 2 and cause in errors
