"""What lets stages 1 and 2 grow no faster than the corpus."""

import tracemalloc

import kaldiio
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from sedkit.core.clips import Clip, Segment
from sedkit.core.settings.experiment import Settings
from sedkit.core.settings.features import FeatureSettings
from sedkit.features.frontend import Frontend
from sedkit.io.archives import ArchiveWriter
from sedkit.io.audio import AudioInfo
from sedkit.io.data_dir import DataDir, write_data_dir
from sedkit.recipe.checking import leaks
from sedkit.recipe.dumps import read_moments
from sedkit.recipe.jobs.features import features
from sedkit.recipe.plan import Plan

RANKS = {"train": 0, "train_more": 0, "dev": 1, "eval": 2}
spans = st.tuples(st.sampled_from(list(RANKS)), st.sampled_from("xy"), st.integers(0, 20), st.integers(1, 9))


@given(st.lists(spans, max_size=14))
def test_the_clips_that_leak_are_those_that_overlap_one_of_a_later_role(uses):
    sets = {name: DataDir([], []) for name in RANKS}
    for number, (name, audio, start, length) in enumerate(uses):
        segment = Segment(audio, start, start + length)
        sets[name].clips.append(Clip(str(number), audio, segment=segment, duration=length))
    found = leaks(sets, {audio: AudioInfo(1, 1, 30, audio, False) for audio in "xy"})
    assert sorted(int(fault.clip) for fault in found) == [
        number
        for number, (name, audio, start, length) in enumerate(uses)
        if any(RANKS[n] > RANKS[name] and a == audio and -k < s - start < length for n, a, s, k in uses)
    ]


@given(st.lists(st.integers(0, 300), max_size=4))
def test_blocks_are_written_as_one_matrix(tmp_path_factory, lengths):
    ark = tmp_path_factory.mktemp("blocks") / "a.ark"
    blocks = [np.random.default_rng(rows).random((rows, 3), np.float32) for rows in [*lengths, 1]]
    with ArchiveWriter(ark) as writer:
        writer.write_blocks("long", blocks)
        writer.write("next", blocks[-1])
    read = dict(kaldiio.load_ark(str(ark)))
    assert np.array_equal(read["long"], np.concatenate(blocks)) and np.array_equal(read["next"], blocks[-1])


@pytest.mark.parametrize("channels", ["mix", "each"])
def test_a_long_recordings_features_are_made_in_flat_memory(tmp_path, channels):
    settings, peaks = Settings(features=FeatureSettings(channels=channels)), []
    for seconds in (70, 70, 280):  # the first loads the kernels
        samples = np.random.default_rng(0).integers(-999, 999, (seconds * 16000, 2), np.int16)
        soundfile.write(tmp_path / "a.wav", samples, 16000)
        write_data_dir(
            tmp_path / "data/a", DataDir([Clip("a", str(tmp_path / "a.wav"), duration=seconds)], [])
        )
        tracemalloc.start()
        features(Plan(settings, tmp_path, tmp_path, tmp_path, tmp_path / "a", tmp_path, 1, None), 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.25 * peaks[1]
    expected = [
        Frontend(settings.features)(it, 16000) for it in (samples.T if channels == "each" else [samples])
    ]
    written = [matrix for _, matrix in kaldiio.load_ark(str(tmp_path / "out/feats.1.ark"))]
    np.testing.assert_allclose(written, expected, atol=1e-4)
    np.testing.assert_allclose(
        read_moments(tmp_path / "moments.1.json").mean, np.mean(expected, (0, 1), float), atol=1e-4
    )
