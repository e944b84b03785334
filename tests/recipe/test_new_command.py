import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from sedkit import Event
from sedkit.core.clips import Clip
from sedkit.core.labels import Labels
from sedkit.features.frontend import Frontend
from sedkit.io.config import load_config
from sedkit.io.data_dir import DataDir
from sedkit.recipe.checking import check_sets
from sedkit.recipe.holding_out import choose_split, place_of
from sedkit.recipe.own_corpus import linked_corpus

EGS = Path(__file__).parents[2] / "egs"


def write_calls(path, rate=8000, hertz=1000, length=0.1, gap=0.1, calls=2, seed=0):
    """Tones in noise, as long again as they take up. Gives their times."""
    samples = np.random.default_rng(seed).normal(0, 0.01, round(2 * calls * (length + gap) * rate))
    tone = 0.1 * np.sin(2 * np.pi * hertz * np.arange(round(length * rate)) / rate)
    onsets = [gap + call * (length + gap) for call in range(calls)]
    for onset in onsets:
        samples[round(onset * rate) :][: len(tone)] += tone * np.hanning(len(tone)) ** 0.3
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate)
    return [(onset, onset + length) for onset in onsets]


def write_rows(path, header, rows):
    path.write_text("\n".join([header, *rows]) + "\n")
    return path


def ids(corpus):
    return {name: sorted(clip.id for clip in clips) for name, clips in corpus.sets.items()}


@pytest.fixture
def new(sedkit, tmp_path):
    def run(*words, name="my recipe"):
        status, _, said = sedkit("new", tmp_path / name, "--audio", tmp_path / "wavs", *words)
        assert status == 0, said
        return tmp_path / name

    return run


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(
    ("rate", "hertz", "length", "gap", "chosen_rate", "collars"),
    [
        pytest.param(384000, 80000, 0.008, 0.05, 192000, (0.002, 0.006), id="bats"),
        pytest.param(44100, 9000, 0.08, 0.1, 24000, (0.02, 0.05), id="birds"),
        pytest.param(44100, 3000, 0.03, 0.1, 16000, (0.01, 0.04), id="clicks"),
        pytest.param(48000, 200, 1.5, 1.0, 16000, (0.2, 0.2), id="engines"),
        pytest.param(8000, 200, 1.5, 1.0, 8000, (0.2, 0.2), id="telephone"),
    ],
)
def test_settings_suit_the_sounds(new, tmp_path, timed, rate, hertz, length, gap, chosen_rate, collars):
    times = [write_calls(tmp_path / f"wavs/{n}.wav", rate, hertz, length, gap, seed=n) for n in range(8)]
    rows = [f"{n}.wav,call" + f",{a},{b}" * timed for n, own in enumerate(times) for a, b in own]
    table = write_rows(tmp_path / "labels.csv", "file,species" + ",start,end" * timed, rows)
    settings = load_config(new("--train", table) / "conf/default.yaml")[""]
    features = settings.features
    assert features.sample_rate == chosen_rate
    assert features.low_hz < hertz < features.top_hz
    assert features.hop * np.prod(settings.network.time_strides) / chosen_rate <= 1.1 * length
    assert collars[0] <= settings.scoring.collar <= collars[1]
    assert settings.decoding.rule.gap_seconds < gap
    assert np.isfinite(Frontend(features)(*soundfile.read(tmp_path / "wavs/0.wav"))).all()


@pytest.mark.parametrize(("length", "tagged", "steps"), [(0.5, 8, 5000), (0.5, 6, 10000), (0.05, 6, 5000)])
def test_a_second_pass_for_unlabelled_audio_does_not_shorten_the_first(new, tmp_path, length, tagged, steps):
    for n in range(8):
        write_calls(tmp_path / f"wavs/{n}.wav", length=length, gap=0.5, seed=n)
    table = write_rows(tmp_path / "tags.csv", "file,tags", [f"{n}.wav,call" for n in range(tagged)])
    assert load_config(new("--train", table) / "conf/default.yaml")[""].training.steps == steps


def test_eval_has_no_say_in_the_settings(new, tmp_path):
    for n in range(4):
        write_calls(tmp_path / f"wavs/{n}.wav", 48000, seed=n)
    train = write_rows(tmp_path / "train.csv", "file,tags", [f"{n}.wav,call" for n in range(4)])
    configs = []
    for hertz, length in ((1000, 0.5), (20000, 0.01)):
        times = write_calls(tmp_path / "wavs/x.wav", 48000, hertz, length, calls=12)
        table = write_rows(tmp_path / "x.csv", "file,start,end,label", [f"x,{a},{b},call" for a, b in times])
        configs.append(new("--train", train, "--eval", table, name=str(hertz)) / "conf/default.yaml")
    assert configs[0].read_text() == configs[1].read_text()


@pytest.mark.parametrize("told_by", ["column", "folder"])
def test_a_site_stays_in_one_set_with_its_unlabelled_audio(new, tmp_path, told_by):
    names = {f"site {n // 3}{'/' if told_by == 'folder' else '-'}{n}": n // 3 for n in range(18)}
    for name, site in names.items():
        write_calls(tmp_path / f"wavs/{name}.wav")
        write_calls(tmp_path / f"wavs/site {site}/unheard.wav")
    rows = [f"{name}.wav;wren" + f";S{site}" * (told_by == "column") for name, site in names.items()]
    table = write_rows(tmp_path / "tags.csv", "File;Species" + ";Site" * (told_by == "column"), rows)
    sets = ids(linked_corpus(new("--train", table) / "corpus"))
    assert (len(sets["dev"]), len(sets["eval"])) == (3, 3)
    assert [len({name[:8] for name in sets[role]}) for role in ("dev", "eval")] == [1, 1]
    assert len(sets["train"]) == 12 + (4 if told_by == "folder" else 6)


def test_folders_that_are_classes_are_not_held_out_whole():
    clips = [Clip(f"{tag}/{n}", "", Labels.from_tags([tag])) for tag in "abcdef" for n in range(7)]
    split = choose_split(clips, ["dev", "eval"])
    for role in ("train", "dev", "eval"):
        assert {clip.id[0] for clip in clips if place_of(clip, split) == role} == set("abcdef")


@given(st.lists(st.tuples(st.sets(st.sampled_from("abc")), st.booleans()), min_size=3, max_size=30))
def test_no_set_is_empty_and_timed_clips_are_held_out_first(rows):
    clips = [
        Clip(str(n), "", Labels.from_events(Event(0, 1, tag) for tag in tags).at_most(level))
        for n, (tags, timed) in enumerate(rows)
        for level in ["events" if timed else "tags"]
    ]
    split = choose_split(clips, ["dev", "eval"])
    assert {place_of(clip, split) for clip in clips} == {"train", "dev", "eval"}
    if sum(bool(clip.labels.events) for clip in clips) >= 3:
        assert all(clip.labels.level == "events" for clip in clips if place_of(clip, split) != "train")


def test_sources_of_every_level_mix(new, tmp_path):
    for name in "abcdefgh":
        write_calls(tmp_path / f"wavs/{name}.wav")
    tags = write_rows(tmp_path / "tags.csv", "file,tags", ["a.wav,wren", "b.wav,wren", "g.wav,wren"])
    more = write_rows(tmp_path / "owls.csv", "file,tags", ["a.wav,owl"])
    timed = write_rows(tmp_path / "timed.csv", "file,start,end,label", ["b.wav,0.1,0.2,wren"])
    held = {
        role: write_rows(tmp_path / f"{role}.csv", "file,tags", [f"{name}.wav,owl"])
        for role, name in (("dev", "g"), ("eval", "h"))
    }
    kaldi = tmp_path / "kaldi"
    kaldi.mkdir()
    for table, text in {
        "wav.scp": "c wavs/c.wav\nd wavs/d.wav",
        "segments": "c1 c 0 0.3\nc2 c 0.3 0.6\nd1 d 0 0.5",
        "counts": "c1 owl 2",
        "text": "c2 owl:on owl:off\nd1 owl wren owl",
    }.items():
        (kaldi / table).write_text(text)
    recipe = new("--train", tags, more, "--train", timed, kaldi, "--dev", held["dev"], "--eval", held["eval"])
    corpus = linked_corpus(recipe / "corpus")
    clips = {clip.id: clip for clip in corpus.sets["train"]}
    assert {name: clip.labels.level for name, clip in clips.items()} == {
        **{"a": "tags", "b": "events", "c1": "counts", "c2": "sequence", "d1": "counts"},
        **{"e": None, "f": None},
    }
    assert clips["a"].labels.tags == {"wren", "owl"}
    assert clips["a"].segment.end == pytest.approx(0.8)
    assert (ids(corpus)["dev"], ids(corpus)["eval"]) == (["g"], ["h"])
    assert load_config(recipe / "conf/default.yaml")[""].loss.ctl
    assert len(linked_corpus(recipe / "corpus", unlabelled=False).sets["train"]) == 5


def test_new_labels_join_training_and_moved_audio_is_named(new, tmp_path):
    for n in range(9):
        write_calls(tmp_path / f"wavs/{n}.wav")
    table = write_rows(tmp_path / "tags.csv", "file,tags", [f"{n}.wav,wren" for n in range(5)])
    folder = new("--train", table) / "corpus"
    before = ids(linked_corpus(folder))
    write_rows(table, "file,tags", [f"{n}.wav,wren" for n in range(9)])
    assert ids(after := linked_corpus(folder)) == before
    assert all(clip.labels.tags for clip in after.sets["train"])
    (tmp_path / "wavs").rename(tmp_path / "moved")
    with pytest.raises(ValueError, match="wavs, which is gone"):
        linked_corpus(folder)


@pytest.mark.parametrize(
    ("rows", "words", "message"),
    [
        (["0.wav,a", "1.wav,a"], [], "2 labelled recordings are too few"),
        (["x.wav,a", "y.wav,a"], [], "any clip of --train, such as x.wav"),
        (["0.wav,", "1.wav,", "2.wav,"], [], "name no class"),
        (["0.wav,a"], ["--dev", "absent.csv"], "absent.csv: No such file"),
        (["0.wav,a"], ["--dev", "tags.csv", "--eval", "tags.csv"], "dev and of eval both list 0"),
        (["0.wav,a"], ["--from", "synth"], "takes no --audio"),
    ],
)
def test_bad_input_leaves_nothing_behind(sedkit, tmp_path, monkeypatch, rows, words, message):
    monkeypatch.chdir(tmp_path)
    for n in range(3):
        write_calls(tmp_path / f"wavs/{n}.wav")
    write_rows(tmp_path / "tags.csv", "file,tags", rows)
    status, _, said = sedkit("new", "a/birds", "--audio", "wavs", "--train", "tags.csv", *words)
    assert (status, message in said) == (2, True), said
    assert sorted(path.name for path in tmp_path.iterdir()) == ["tags.csv", "wavs"]


def test_a_folder_with_files_is_kept_and_a_misspelt_recipe_is_named(sedkit, tmp_path):
    (tmp_path / "run.sh").write_text("mine")
    assert "exists already" in sedkit("new", tmp_path, "--from", "synth")[2]
    assert (tmp_path / "run.sh").read_text() == "mine"
    assert "did you mean 'synth'" in sedkit("new", tmp_path / "demo", "--from", "synt")[2]


@pytest.mark.parametrize("recipe", sorted(path.parent.name for path in EGS.glob("*/run.sh")))
def test_a_copy_has_the_shipped_settings_wherever_it_is(sedkit, tmp_path, recipe):
    assert sedkit("new", tmp_path, "--from", recipe)[0] == 0
    for config in (EGS / recipe).glob("conf/*.yaml"):
        assert load_config(tmp_path / "conf" / config.name) == load_config(config)
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} == {"conf", "local"}


def write_data_dir(folder, **tables):
    folder.mkdir()
    for name, text in tables.items():
        (folder / name.replace("_", ".")).write_text(text)
    return folder


def all_clips(recipe):
    return {clip.id: clip for clips in linked_corpus(recipe / "corpus").sets.values() for clip in clips}


@pytest.mark.parametrize("below", ["", "May/"])
def test_a_row_with_no_audio_does_not_label_its_namesake_at_another_site(new, tmp_path, below):
    for name in (f"north/{below}1", f"north/{below}2", f"north/{below}3", f"south/{below}0"):
        write_calls(tmp_path / f"wavs/{name}.wav")
    rows = [f"north/{below}{n}.wav,owl" for n in range(3)] + ["old disk/3.wav,owl"]
    corpus = linked_corpus(new("--train", write_rows(tmp_path / "tags.csv", "file,tags", rows)) / "corpus")
    labelled = {clip.id for clips in corpus.sets.values() for clip in clips if clip.labels.level}
    assert labelled == {f"north/{below}{n}" for n in (1, 2, 3)}
    assert corpus.missing["train"] == [f"north/{below}0.wav"]


def test_two_recordings_may_not_share_an_id(sedkit, tmp_path):
    for name in "ab":
        write_calls(tmp_path / f"wavs/{name}.wav")
        tables = {"wav_scp": f"rec wavs/{name}.wav", "segments": f"{name} rec 0 0.5", "tags": f"{name} owl"}
        write_data_dir(tmp_path / name, **tables)
    words = "--audio", tmp_path / "wavs", "--train", tmp_path / "a", tmp_path / "b"
    status, _, said = sedkit("new", tmp_path / "birds", *words)
    assert (status, "the id 'rec' stands for" in said) == (2, True), said


def test_a_data_directory_meets_tables_and_unlisted_audio(new, tmp_path):
    for name in ("wavs/a", "wavs/b", "wavs/c", "wavs/d", "copies/d"):
        write_calls(tmp_path / f"{name}.wav")
    tags = write_rows(tmp_path / "tags.csv", "file,tags", [f"{name}.wav,owl" for name in "abc"])
    kaldi = write_data_dir(tmp_path / "k", wav_scp="u wavs/a.wav\nd copies/d.wav", counts="u owl 2\nd owl 1")
    recipe = new("--train", tags, kaldi)
    assert sorted(name for names in ids(linked_corpus(recipe / "corpus")).values() for name in names) == list(
        "abcd"
    )
    assert all_clips(recipe)["a"].labels.counts == {"owl": 2}


def test_a_recipe_among_the_labels_does_not_learn_its_own_detections(new, tmp_path):
    for name in "abcd":
        write_calls(tmp_path / f"wavs/{name}.wav")
    for name in "abc":
        (tmp_path / f"wavs/{name}.txt").write_text("0.1\t0.2\towl\n")
    recipe = new("--train", tmp_path / "wavs", name="wavs/birds")
    before = all_clips(recipe)
    (recipe / "exp").mkdir()
    write_rows(recipe / "exp/events.tsv", "filename,onset,offset,event_label", ["d.wav,0,0.5,owl"])
    assert all_clips(recipe) == before


def test_sites_come_from_a_folder_of_tables_and_before_recorders(new, tmp_path):
    (tmp_path / "sheets").mkdir()
    for site in range(5):
        for n in range(2):
            write_calls(tmp_path / f"wavs/{site}-{n}.wav")
        rows = [f"{site}-{n}.wav,R{site}{n},S{site},owl" for n in range(2)]
        write_rows(tmp_path / f"sheets/{site}.csv", "file,recorder,site,species", rows)
    split = (new("--train", tmp_path / "sheets") / "corpus/split").read_text().splitlines()
    assert [line[:-1] for line in split] == ["dev site S", "eval site S"]


def test_damaged_and_oddly_named_files_do_not_stop_a_corpus_of_segments(new, tmp_path):
    for n, name in enumerate(["a", "b", "c", "line\nbreak", "odd"]):
        write_calls(tmp_path / f"wavs/{name}.wav", seed=n)
    with suppress(OSError):  # macOS has no such names
        (tmp_path / "wavs/odd.wav").rename(tmp_path / os.fsdecode(b"wavs/caf\xe9.wav"))
    (tmp_path / "wavs/empty.wav").touch()
    forms = {"wav_scp": "{0} wavs/{0}.wav\n", "segments": "{0}1 {0} 0 0.5\n", "tags": "{0}1 owl\n"}
    tables = {table: "".join(map(form.format, "abc")) for table, form in forms.items()}
    clips = all_clips(new("--train", write_data_dir(tmp_path / "k", **tables)))
    assert clips.keys() - {"odd"} == {"a1", "b1", "c1", "empty"}
    faults = check_sets({"train": DataDir(list(clips.values()), ["owl"])}, False, 1).faults
    assert [fault.clip for fault in faults] == ["empty"]


def test_a_split_as_people_edit_it_holds_its_sites_out_or_says_so(new, tmp_path, caplog):
    sites = ["North Marsh", "Old wood", "Hill"]
    for n in range(3):
        write_calls(tmp_path / f"wavs/{n}.wav")
    table = write_rows(tmp_path / "tags.csv", "file,site,tags", [f"{n}.wav,{sites[n]},owl" for n in range(3)])
    folder = new("--train", table) / "corpus"
    (folder / "split").write_text("Dev Site North Marsh\r\neval\tsite\tOld%20wood\neval site Hil\n")
    assert ids(linked_corpus(folder)) == {"train": ["2"], "dev": ["0"], "eval": ["1"]}
    assert caplog.messages[-1].endswith("lacks: site Hil")
