import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from sedkit import Event
from sedkit.core.clips import Clip
from sedkit.core.labels import Labels
from sedkit.io.data_dir import DataDir, classes_of, read_data_dir, write_data_dir

names = st.sampled_from(["Dog", "Police car (siren)", "50% off", "Ünï, code", "a%20b"])
labels = st.one_of(
    st.just(Labels()),
    st.builds(Labels.from_tags, st.lists(names)),
    st.builds(Labels.from_counts, st.dictionaries(names, st.integers(0, 9))),
    st.builds(Labels.from_sequence, st.lists(names)),
    st.builds(
        Labels.from_events, st.lists(st.builds(Event, st.floats(0, 1), st.floats(1, 2), names, st.just(1.0)))
    ),
)


@given(st.lists(labels, min_size=1, max_size=6))
def test_any_mix_of_levels_reads_back(tmp_path_factory, known):
    clips = [Clip(f"c{n}", f"/a b/{n}.wav", it, speaker="site 1", duration=2.5) for n, it in enumerate(known)]
    data, folder = DataDir(clips, classes_of(clips), ["gone 1.wav"]), tmp_path_factory.mktemp("data")
    write_data_dir(folder, data)
    assert read_data_dir(folder) == data


@pytest.fixture
def make(tmp_path):
    """Writes a data directory whose clips a and b last one second. Keywords are more tables."""
    for seed, name in enumerate("abc"):
        soundfile.write(tmp_path / f"{name}.wav", np.random.default_rng(seed).uniform(-0.5, 0.5, 8000), 8000)

    def write(name="train", wav="a a.wav\nb b.wav\n", **tables):
        (tmp_path / "data" / name).mkdir(parents=True)
        for table, text in {"wav.scp": wav, **tables}.items():
            (tmp_path / "data" / name / table).write_bytes(text.encode())
        return tmp_path / "data" / name

    return write


def test_tables_as_people_type_them(make, sedkit):
    folder = make(wav="\ufeffb\tb.wav \r\n\r\na  a.wav", tags="a Dog\na Cat\nb\n", counts="a Dog 2\na Cat 1")
    assert [clip.labels for clip in read_data_dir(folder).clips] == [
        Labels.from_counts({"Dog": 2, "Cat": 1}),
        Labels.from_tags([]),
    ]
    assert sedkit("check", folder)[0] == 0


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"wav": "a a.wav\na b.wav"}, "wav.scp:2: 'a' is already on line 1"),
        ({"wav": "a a.wav\nb gone.wav"}, "gone.wav: No such file"),
        ({"wav": "a cat a.wav |"}, "wav.scp:1: cat a.wav |: this is a shell command"),
        ({"wav": ""}, "lists no clips"),
        ({"tags": "a Dog\nz Dog"}, "tags:2: 'z' is not a clip"),
        ({"tags": "a Dog,Cat"}, "tags:1: separate fields with spaces"),
        ({"tags": "a dog", "classes": "Dog"}, "did you mean 'Dog'?"),
        ({"tags": "a Cat", "counts": "a Dog 1"}, "tags:1: this disagrees with"),
        ({"counts": "a Dog 1.5"}, "counts:1: the count '1.5'"),
        ({"events": "a 0.5 0.2 Dog"}, "events:1: the offset 0.2 is before"),
        ({"events": "a nan 0.2 Dog"}, "events:1: 'nan' is not a number"),
        ({"events": "b\na 500 700 Dog"}, "events:2: Dog starts at 500 s"),
        ({"text": "a Dog:on"}, "text:1: 'Dog:on' has no 'Dog:off'"),
        ({"utt2dur": "a 3"}, "utt2dur:1: the audio lasts 1 s, not 3 s"),
        ({"segments": "s a 0.5 9"}, "segments:1: it runs to 9 s"),
        ({"segments": "s z 0 1"}, "segments:1: the recording 'z'"),
    ],
)
def test_check_names_file_line_and_cause(make, sedkit, tables, message):
    status, _, errors = sedkit("check", make(**tables))
    assert status == 2
    assert message in errors


def test_check_reports_every_problem_at_once(make, sedkit, tmp_path):
    (tmp_path / "b.wav").write_bytes((tmp_path / "b.wav").read_bytes()[:5000])
    errors = sedkit("check", make(tags="y\nz"))[2]
    assert "3 problems" in errors and "wav.scp:2" in errors and "cut off" in errors


def test_a_copy_in_another_format_is_a_leak(make, sedkit, tmp_path):
    soundfile.write(tmp_path / "copy.flac", *soundfile.read(tmp_path / "b.wav", dtype="int16"))
    make(), make("train_more"), make("train_dev", "x c.wav\ny copy.flac")
    status, _, errors = sedkit("check", tmp_path / "data")
    assert status == 2
    assert "2 problems" in errors and "train/wav.scp:2: a leak: 'b'" in errors


@pytest.mark.parametrize(("start", "status"), [(0.5, 0), (0.4, 2)])
def test_segments_leak_only_where_they_overlap(make, sedkit, start, status):
    assert sedkit("check", make(segments="s a 0 0.5"), make("dev", segments=f"t a {start} 1"))[0] == status


def test_tables_are_in_c_order(tmp_path):
    write_data_dir(tmp_path, DataDir([Clip(key, "/x.wav") for key in ("a_b", "é", "B", "a", "a-b")], []))
    command = [shutil.which("sort"), "-c", "-k1,1", tmp_path / "wav.scp"]
    assert subprocess.run(command, env={"LC_ALL": "C"}).returncode == 0
