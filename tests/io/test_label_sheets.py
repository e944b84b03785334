"""Tags, counts and sequences in spreadsheets, in folders, and in data directories."""

import json
import runpy

import numpy as np
import pytest
import soundfile

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.core.labels import Labels
from sedkit.io.files import shipped_folder
from sedkit.io.label_tables import labels_digest, read_labels
from sedkit.recipe.corpus import AudioFolder

tags, counts, sequence, timed = Labels.from_tags, Labels.from_counts, Labels.from_sequence, Labels.from_events


@pytest.fixture
def folder(tmp_path):
    def write(files, name="labels"):
        for file, text in files.items():
            (tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / file).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def read(folder):
    return lambda text, classes=None: read_labels(folder({"sheet.csv": text}) / "sheet.csv", classes)


@pytest.mark.parametrize(
    "text",
    [
        "file,Wren,Great tit\na.wav,x,X\nb.wav,,\nc.wav,,✓\n",
        "file;Wren;Great tit\na.wav;yes;TRUE\nb.wav;no;-\nc.wav;NA;1,0\n",
        "Recording,Site,Date,Wren,Great tit,Who,Total\na.wav,3,2024-05-01,1,1,Al,2\n"
        "b.wav,3,,0,0,Bo,0\nc.wav,4,,0,1,Al,1",
        '"","Wren","Great tit"\n"a.wav",1,1\n"b.wav",0,0\n"c.wav",0,1\n',
        "Survey of May\nAufnahme,Wren,Great tit\na.wav,1,1\nb.wav,0,0\nc.wav,0,1\n",
        "ID,Take,Species\n1,a.wav,Wren\n2,a.wav,Great tit\n3,b.wav,none\n4,c.wav,Great tit\n",
        "Number,file,species\n1,a.wav,Wren\n2,a.wav,Great tit\n3,b.wav,\n4,c.wav,Great tit\n",
        "file,species,present\na.wav,Wren,1\na.wav,Great tit,1\nb.wav,Wren,0\nc.wav,Wren,0\n"
        "c.wav,Great tit,1",
        "file,species,heard\na.wav,Wren,x\na.wav,Great tit,x\nb.wav,Wren,\nc.wav,Great tit,x\n",
        "file,species,abundance\na.wav,Wren,3\na.wav,Great tit,\nb.wav,,\nc.wav,Great tit,1\n",
        "file,Species 1,Species 2\na.wav,Wren,Great tit\nb.wav,,\nc.wav,Great tit,\n",
        "file,species,species2\na.wav,Wren,Great tit\nb.wav,,\nc.wav,Great tit,\n",
        "file,start time,common name\na.wav,06:30,Wren;Great tit\nb.wav,06:40,\nc.wav,06:50,Great tit\n",
        "file,species,count\na.wav,Wren;Great tit,2\nb.wav,Wren,0\nc.wav,Great tit,1\n",
    ],
)
def test_sheets_of_presence(read, text):
    assert read(text) == {
        "a.wav": tags(["Wren", "Great tit"]),
        "b.wav": tags([]),
        "c.wav": tags(["Great tit"]),
    }


@pytest.mark.parametrize(
    "text",
    [
        "file,Wren,Owl\na.wav,3,1\nb.wav,0,\nc.wav,x,2\n",
        "file;site;Wren;Owl\na.wav;7;3,0;1,0\nb.wav;7;0;0\nc.wav;8;10+;2\n",
        "file,species,count\na.wav,Wren,3\na.wav,Owl,1\nb.wav,Owl,0\nc.wav,Wren,\nc.wav,Owl,2\n",
        "count,species,file\n3e+00,Wren,a.wav\n1,Owl,a.wav\n0,Owl,b.wav\nx,Wren,c.wav\n2,Owl,c.wav\nTotal,,",
        "file,species,N\na.wav,Wren,3.0\na.wav,Owl,1\nb.wav,,\nc.wav,Wren,>5\nc.wav,Owl,2\n",
    ],
)
def test_sheets_of_counts_where_one_is_not_known(read, text):
    expected = {"a.wav": counts({"Wren": 3, "Owl": 1}), "b.wav": counts({}), "c.wav": tags(["Wren", "Owl"])}
    assert read(text) == expected


@pytest.mark.parametrize(
    ("heading", "cell", "classes", "tokens"),
    [
        ("sequence", "Owl Wren Owl", None, ["Owl", "Wren", "Owl"]),
        ("sequence", "Great tit,Owl,Owl", None, ["Great tit", "Owl", "Owl"]),
        ("Sequence", "Great tit > Owl", None, ["Great tit", "Owl"]),
        ("sequence", "Great tit Owl", ["Great tit", "Owl"], ["Great tit", "Owl"]),
        ("tokens", "Great%20tit Owl", None, ["Great tit", "Owl"]),
        ("labels", "Great tit:on Great tit:off", None, ["Great tit:on", "Great tit:off"]),
    ],
)
def test_sequences(read, heading, cell, classes, tokens):
    labels = read(f"file,{heading}\na.wav,{cell}\nb.wav,\n", classes)
    assert labels == {"a.wav": sequence(tokens), "b.wav": sequence([])}


@pytest.mark.parametrize(
    ("name", "text"), [("text", "a%20b x,y Z%20z\nc\n"), ("a.trn", "x,y Z%20z (a b)\n(c)")]
)
def test_transcripts_are_sequences(folder, name, text):
    assert read_labels(folder({name: text}) / name) == {"a b": sequence(["x,y", "Z z"]), "c": sequence([])}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,Wren,Owl\na.wav,1,0\nb.wav,?,1\n", ":3: .*'Wren' holds '\\?'"),
        ("file,Wren,Owl\na.wav,1,0.5\n", ":2: .*'Owl' holds '0.5'"),
        ("file,Wren,Wren\na.wav,1,0\n", ":1: two columns are headed 'Wren'"),
        ("file,species,count\na.wav,Wren,1.000\n", ":2: count '1.000' is not a whole number"),
        ("file,species,count\na.wav,Wren,-1\n", ":2: count '-1'"),
        ("file,species,count\na.wav,,4\n", ":2: the row has a count but no class"),
        (
            "file,species,count\na.wav,Wren,1\na.wav,Wren,2\n",
            ":3: clip 'a.wav' already has a count of 'Wren'",
        ),
        ("file,species,present\na.wav,Wren,0\nb.wav,Wren,\n", ":3: 'present' is empty"),
        ("file,sequence\na.wav,Owl\na.wav,Wren\n", ":3: clip 'a.wav' already has a sequence"),
        ("file,sequence\na.wav,Owl:on\n", ":2: 'Owl:on' has no 'Owl:off'"),
        ("Take,species\na,Wren\n", ":1: if 'Take' names the recordings"),
        ("species,a.wav,b.wav\nWren,1,0\nOwl,0,1\n", ":1: .*a row for each recording"),
    ],
)
def test_unclear_sheets_are_refused(read, text, message):
    with pytest.raises(InputError, match=f"sheet.csv{message}"):
        read(text)


def test_a_total_is_no_recording_and_accents_make_no_second_class(read, caplog):
    assert read("file,Me\u0301sange\na,1\nb,2\nTotal,3\n") == {
        n: counts({"Mésange": c}) for n, c in [("a", 1), ("b", 2)]
    }
    assert "the row 'Total' on line 4 is left out" in caplog.text
    assert read("a.wav,0,1,Me\u0301sange\na.wav,2,3,Mésange\n")["a.wav"].counts == {"Mésange": 2}


def test_a_folder_of_tracks_among_other_files(folder, caplog):
    files = {
        "north/a.txt": "0.5\t1\tOwl\n",
        "south/a.txt": "",
        "b_labels.txt": "1.5\t2\tWren\n",
        "README.txt": 'Tracks, as "exported',
        "south/CONFIG.TXT": "Gain : Medium\n",
        "todo.txt": "check the owl\n",
        ".hidden/c.txt": "0\t1\tOwl\n",
        "._b.txt": "\0",
    } | dict.fromkeys(["north/a.wav", "south/a.WAV", "b.flac", "unheard.wav"], "")
    (folder(files) / "north/loop").symlink_to(folder({}))
    clips, missing = AudioFolder(folder({})).clips_of(folder({}))
    assert {clip.id: clip.labels for clip in clips} == {
        "north/a": timed([Event(0.5, 1, "Owl")]),
        "south/a": timed([]),
        "b": timed([Event(1.5, 2, "Wren")]),
    }
    assert not missing and "do not look like labels: todo.txt" in caplog.text


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ("Wren\nGreat tit\n", tags(["Wren", "Great tit"])),
        ("Wren, Great tit", tags(["Wren", "Great tit"])),
        ("species\nWren\nGreat tit\n", tags(["Wren", "Great tit"])),
        ("species,count\nWren,2\n", counts({"Wren": 2})),
        ("sequence\nWren Owl Wren\n", sequence(["Wren", "Owl", "Wren"])),
        ("sequence\nWren\nGreat tit\nWren\n", sequence(["Wren", "Great tit", "Wren"])),
    ],
)
def test_a_folder_of_untimed_files(folder, first, expected):
    labels = read_labels(folder({"a.txt": first, "b.txt": "\n"}))
    assert labels == {"a": expected, "b": timed([]).at_most(expected.level)}


def test_files_for_one_recording_add_up_or_must_agree(folder):
    header = "Selection\tBegin Time (s)\tEnd Time (s)\tSpecies\n"
    files = {
        "a.Table.1.selections.txt": f"{header}1\t0\t1\tOwl\n",
        "a.Table.2.selections.txt": f"{header}1\t2\t3\tWren\n",
        "tags.csv": "file,tags\na,Owl;Wren\nb,Owl\n",
    }
    assert read_labels(folder(files)) == {
        "a": timed([Event(0, 1, "Owl"), Event(2, 3, "Wren")]),
        "b": tags(["Owl"]),
    }
    with pytest.raises(InputError, match=r"tags.csv: .*selections.txt gives 'a' other labels"):
        read_labels(folder({"tags.csv": "file,tags\na,Owl\n"}))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.wav": ""}, "labels: this folder has no wav.scp, and no labels"),
        ({"a.txt": "0.5\t1\tOwl\n", "b.txt": "0.5\t1\tOwl\n3\t2\tOwl\n"}, "b.txt:2: the offset 2 is before"),
        ({"a.txt": "0.5\t1\tOwl\n", "b.txt": "0.5\t1\tOwk\n"}, "b.txt:1: unknown class 'Owk'"),
        ({"a.txt": "Owl,2\n"}, "a.txt: .*need a header"),
        ({"a.txt": "Owl Wren Owl\n"}, "a.txt: .*need a header"),
        ({"wav.scp": "a a.wav\n", "tags": "a Owk\n"}, "clip 'a' has the unknown class 'Owk'"),
    ],
)
def test_bad_folders(folder, files, message):
    with pytest.raises(InputError, match=message):
        read_labels(folder(files), ["Owl"])


def test_a_kaldi_data_directory_is_read_without_running_its_commands(folder, tmp_path):
    files = {
        "wav.scp": f"a touch {tmp_path}/ran |\nb b.wav\nc c.wav\nd d.wav\n",
        "events": "a 0 1 Great%20tit\n",
        "text": "b Owl Owl\n",
        "tags": "c\n",
    }
    assert read_labels(folder(files)) == {
        "a": timed([Event(0, 1, "Great tit")]),
        "b": sequence(["Owl", "Owl"]),
        "c": tags([]),
        "d": Labels(),
    }
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["a.txt", "tags"])
def test_a_folders_digest_follows_its_labels_alone(folder, name):
    files = {name: "a Owl\n"} | ({"wav.scp": "a a.wav\n"} if name == "tags" else {})
    first = labels_digest(folder(files))
    assert labels_digest(folder(files | {"a.wav": "audio"}, "elsewhere")) == first
    assert labels_digest(folder({name: "a Wren\n"})) != first


REFERENCE = "filename,onset,offset,label\na.wav,0,1,Owl\na.wav,2,3,Wren\nb.wav,0,1,Owl\nc.wav\n"


@pytest.fixture
def score(folder, sedkit):
    def run(kind, files, file="", reference=REFERENCE):
        given = folder({"ref.csv": reference}, "ref") / "ref.csv", folder(files) / file
        status, out, err = sedkit("score", kind, *given, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "0.1\t1\tOwl\n2\t3\tWren\n", "b.txt": "5.5\t6\tOwl\n", "c.txt": ""},
        {"wav.scp": "1 a.wav\n2 b.wav\n3 c.wav\n", "events": "1 0.1 1 Owl\n1 2 3 Wren\n2 5.5 6 Owl\n3\n"},
    ],
)
def test_folders_are_scored(score, files):
    result = score("events", files)
    assert (result["event"]["macro_f1"], result["coverage"]["covered"]) == (0.75, 3)


def test_two_tracks_of_one_recording_are_scored_whatever_their_names(score):
    result = score("events", {"found.txt": "0.1\t1\tOwl\n"}, "found.txt", "0.0\t1\tOwl\n")
    assert result["event"]["macro_f1"] == 1


@pytest.mark.parametrize(
    ("files", "file", "precision"),
    [
        ({"h.csv": "file,Owl,Wren\na,x,x\nb,x,\nc,,\n"}, "h.csv", 1),
        ({"h.csv": "file,species,count\na,Owl,2\na,Wren,1\nb,Owl,1\nc,Owl,0\n"}, "h.csv", 1),
        ({"h.csv": "file,sequence\na,Owl Wren\nb,Owl\nc,\n"}, "h.csv", 1),
        ({f"{n}.csv": f"species,score\nOwl,0.{s}\nWren,0.{s}\n" for n, s in ["a9", "b7", "c8"]}, "", 11 / 12),
    ],
)
def test_any_labels_are_scored_as_tags(score, files, file, precision):
    assert score("tags", files, file)["map"] == pytest.approx(precision)


def test_the_noiseme_recipe_takes_a_track_for_each_recording(folder):
    recipe = shipped_folder("egs") / "noiseme"
    files = {f"{n}.txt": "0.5\t2\tdog\n" for n in range(5)} | {
        "merge.txt": "animal: dog\n",
        "todo.txt": "more",
    }
    corpus = folder(files)
    for n in range(5):
        soundfile.write(corpus / f"{n}.wav", np.zeros(24000), 8000)
    sets = runpy.run_path(str(recipe / "local/prepare.py"))["prepare"](corpus, corpus / "merge.txt").sets
    assert [clip.labels for clips in sets.values() for clip in clips] == [
        timed([Event(0.5, 2, "animal")])
    ] * 5
