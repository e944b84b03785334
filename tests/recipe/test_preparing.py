import numpy as np
import pytest
import soundfile

from sedkit import Event, InputError
from sedkit.core.clips import Clip
from sedkit.core.labels import Labels
from sedkit.io.data_dir import DataDir
from sedkit.recipe.checking import Checked, Fault
from sedkit.recipe.corpus import AudioFolder
from sedkit.recipe.jobs.corpus import without_faults
from sedkit.recipe.shards import own_shards
from sedkit.recipe.splitting import balanced_split


@pytest.mark.parametrize("seed", range(3))
def test_the_split_balances_rare_classes_too(seed):
    rng = np.random.default_rng(seed)

    def events():
        return [Event(0, rng.exponential(5), f"c{n}") for n in range(10) if rng.random() < 0.8 / (1 + n)]

    clips = [Clip(str(number), "", Labels.from_events(events())) for number in range(400)]
    sets = balanced_split(clips, {"train": 3, "dev": 1, "eval": 1})
    assert sorted(clip.id for own in sets.values() for clip in own) == sorted(clip.id for clip in clips)
    for label in (f"c{n}" for n in range(10)):
        seconds = [
            sum(e.offset for c in own for e in c.labels.events if e.label == label) for own in sets.values()
        ]
        np.testing.assert_allclose(np.array(seconds) / sum(seconds), [0.6, 0.2, 0.2], atol=0.02)


def test_no_set_of_a_tiny_split_is_empty():
    clips = [Clip(name, "", Labels.from_events([Event(0, 1, name)])) for name in "abc"]
    assert [len(own) for own in balanced_split(clips, {"a": 3, "b": 1, "c": 1}).values()] == [1, 1, 1]


@pytest.mark.parametrize("jobs", [1, 3, 50])
def test_jobs_share_the_same_shards_whatever_their_number(jobs):
    clips = [Clip(str(number), "", duration=250.0) for number in range(20)]
    shared = [shard for job in range(1, jobs + 1) for shard in own_shards(clips, job, jobs)]
    assert sorted(shared) == [(n + 1, clips[3 * n : 3 * n + 3]) for n in range(7)]


def test_rows_find_their_audio_however_it_is_named(tmp_path):
    for name in ("a b.WAV", "x/same.wav", "y/same.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, np.zeros(9), 8000)
    (tmp_path / "t.csv").write_text("filename,event_labels\na b.wav,Dog\nx/same.wav,\ngone.wav,Cat\n")
    clips, missing = AudioFolder(tmp_path).clips_of(tmp_path / "t.csv")
    assert {clip.id: clip.labels.tags for clip in clips} == {"a%20b": {"Dog"}, "x/same": set()}
    assert missing == ["gone.wav"]
    (tmp_path / "t.csv").write_text("filename,event_labels\nsame.wav,Dog\n")
    with pytest.raises(InputError, match="could be"):
        AudioFolder(tmp_path).clips_of(tmp_path / "t.csv")


def test_a_clip_that_is_left_out_is_missing_under_its_own_name():
    checked = Checked({"dev": DataDir([], [])}, {}, [Fault("dev", "dawn%20chorus", InputError("empty"))])
    assert without_faults(checked)["dev"].missing == ["dawn chorus"]
