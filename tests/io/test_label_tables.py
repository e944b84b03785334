import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.core.labels import Labels
from sedkit.io.clip_names import match_names
from sedkit.io.event_tables import format_events
from sedkit.io.label_tables import read_labels

HEADER = "filename\tonset\toffset\tevent_label\n"
ROWS = "-a_1.wav\t0.5\t1.25\tDog\n-a_1.wav\t2\t3\tCar alarm\nb.wav\t\t\t\n"
COMMAS = ROWS.replace("\t", ",")


@pytest.fixture
def read(tmp_path):
    def read_text(text, classes=None, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_labels(tmp_path / "labels.csv", classes)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        ROWS,
        COMMAS,
        (HEADER + ROWS).replace("\n", "\r\n"),
        HEADER + ROWS.replace("\t\t\t", ""),
        HEADER + ROWS.replace("\t\t\t", "\tNA\tNA\tNA"),
        HEADER + ROWS + HEADER,
        HEADER + "-\t(s)\t(s)\t-\n" + ROWS + "Total\t2.5\t4.25\n",
        "\ufeffLabels, by file\n\n File Name ;Start (s);END;Class\n;;;\n-a_1.wav;0,5;1,25;Dog\n"
        "-a_1.wav;2;3; Car alarm \n\nb.wav;;;\n",
        "-a_1.wav;0,5;1,25;Dog\n-a_1.wav;2;3;Car alarm\nb.wav\n",
        ",event_label,onset,offset,filename\n0,Car alarm,2,3,-a_1.wav\n1,Dog,.5,1.25,-a_1.wav\n2,,,,b.wav",
        "0,Car alarm,2,3,-a_1.wav\n1,Dog,.5,1.25,-a_1.wav\n2,,,,b.wav",
        "id,file,start,duration,label,notes\n1,-a_1.wav,0.5,0.75,Dog,loud\n2,-a_1.wav,2,1,Car alarm\n3,b.wav",
        '# checked twice\n-a_1.wav  0.5 1.25 Dog\n-a_1.wav 2 3 "Car alarm"\nb.wav\n',
    ],
)
def test_timed_tables_as_people_have_them(read, text):
    assert read(text) == {
        "-a_1.wav": Labels.from_events([Event(0.5, 1.25, "Dog"), Event(2, 3, "Car alarm")]),
        "b.wav": Labels.from_events([]),
    }


@pytest.mark.parametrize(
    "text",
    [
        "filename\tevent_labels\na.wav\tDog,Cat\nb.wav\t\nc.wav\tDog\n",
        "a.wav\tDog, Cat\nb.wav\nc.wav\tDog\n",
        'filename,tags\na.wav,"Dog;Cat"\nb.wav,\nc.wav,Dog\n',
        "filename,tags\na.wav,Dog,Cat\nb.wav\nc.wav,Dog\n",
        "a.wav,Dog,Cat\nb.wav\nc.wav,Dog\n",
        "file,label\na.wav,Dog\nb.wav,\nc.wav,Dog\na.wav,Cat\n",
        "filename,Cat,Dog\na.wav,1,1\nb.wav,0,0\nc.wav,,1\n",
        "filename\tlabels\na.wav\t['Dog', 'Cat']\nb.wav\t[]\nc.wav\t['Dog']\n",
        '# YTID, start_seconds, end_seconds, positive_labels\na.wav, 30, 40, "Dog,Cat"\nb.wav, 0, 10,\n'
        'c.wav, 0, 10, "Dog"\n',
    ],
)
def test_tag_tables_as_people_have_them(read, text):
    tags = {"a.wav": ["Cat", "Dog"], "b.wav": [], "c.wav": ["Dog"]}
    assert read(text) == {name: Labels.from_tags(clip) for name, clip in tags.items()}


@pytest.mark.parametrize("header", ["", "filename\n"])
def test_names_alone_are_unlabelled_and_not_negatives(read, header):
    assert read(f"{header}a b.wav\nc, d.WAV\n") == {"a b.wav": Labels(), "c, d.WAV": Labels()}


@pytest.mark.parametrize("times", ["0.5\t1,300.5", "0,5\t1.300,5", "0,500\t1\xa0300,5"])
def test_grouped_thousands_are_read_where_they_are_clear(read, times):
    assert read(f"a.wav\t{times}\tDog\n")["a.wav"].events == (Event(0.5, 1300.5, "Dog"),)


def test_times_under_unknown_headings_are_not_dropped_silently(read, caplog):
    assert read("file,t0,t1,label\na.wav,0,1,Dog\n")["a.wav"].level == "tags"
    assert "ignoring t0, t1" in caplog.text


def test_a_spreadsheets_unicode_text_is_read(read):
    assert read("filename\ttags\né.wav\t犬\n", encoding="utf-16") == {"é.wav": Labels.from_tags(["犬"])}


@pytest.mark.parametrize(
    ("cell", "classes", "tags"),
    [
        ("Train horn,Air horn, truck horn", None, ["Train horn", "Air horn, truck horn"]),
        ("Air horn, truck horn", None, ["Air horn, truck horn"]),
        ("dog, cat", None, ["dog", "cat"]),
        ("Dog, cat", ["Dog", "cat"], ["Dog", "cat"]),
        ("Boat, Water vehicle, Dog", ["Boat, Water vehicle", "Dog"], ["Boat, Water vehicle", "Dog"]),
        ("x,y,z", ["x,y", "x", "z"], ["x,y", "z"]),
    ],
)
def test_class_names_with_commas(read, cell, classes, tags):
    assert read(f"a.wav\t{cell}\n", classes)["a.wav"].tags == set(tags)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no clips"),
        (HEADER + "a.wav\t2\t1\tDog\n", ":2: the offset 1 is before the onset 2"),
        (HEADER + "a.wav\t-1\t1\tDog\n", ":2: the onset -1 is negative"),
        (HEADER + "\na.wav\t0\tinf\tDog\n", ":3: offset 'inf' is not a plain number"),
        (HEADER + "a.wav\t0:01\t2\tDog\n", ":2: onset '0:01' .* in seconds"),
        (HEADER + "a.wav\t\t\tDog\n", ":2: onset is empty"),
        (HEADER + "a.wav\t0\t1\n", ":2: the event has times but no label"),
        (HEADER + "\t0\t1\tDog\n", ":2: the file name is empty"),
        (HEADER + "a.wav\t0.5\t1,234\tDog\n", ":2: offset '1,234' has a comma"),
        (HEADER + 'a.wav\t0\t1\t"Dog\n' + ROWS, ":2: a quotation mark"),
        (HEADER + "a.wav\t0\t1\tDgo\n", ":2: unknown class 'Dgo'; did you mean 'Dog'"),
        (HEADER + ROWS + "By Al\n", ":5: 'By Al' is not an audio file's name"),
        ("My labels\n" + ROWS, ":1: 'My labels' is not an audio file's name"),
        ("filename,onset,offset,label\na.wav,0,5,1,5,Dog\n", ":2: 6 cells, but the header has 4"),
        ("filename,start (ms),end (ms),label\na.wav,0,500,Dog\n", ":1: .* in seconds"),
        ("filename,onset,offset\na.wav,0,1\n", ":1: .* event_label"),
        ("filename,label,label\na.wav,Dog,Dog\n", ":1: two columns are headed 'label'"),
        ("filename,what\na.wav,Dog\n", ":2: no column is headed event_labels"),
        (HEADER + "a.wav\t1,200\t1,300\tDog\n", ":2: onset '1,200' has a comma that may not be decimal"),
        ("a.wav\tDog\t3\n", ":1: cannot tell what the columns hold"),
    ],
)
def test_bad_tables_name_the_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=f"labels.csv.*{message}"):
        read(text, ["Dog", "Car alarm"])


def test_oddities_are_reported_and_kept(read, caplog):
    labels = read("a.wav,0,2,Dog\na.wav,0,2,Dog\na.wav,1,3,Dog\na.wav,4,4,dog\n")
    assert len(labels["a.wav"].events) == 4
    for finding in "repeated rows: 1", "within a class: 1", "zero length: 1", "'Dog' and 'dog'":
        assert finding in caplog.text


texts = st.text("ab-=+@'\"#,; é", min_size=1, max_size=6).map(str.strip).filter(bool)
events = st.builds(lambda start, label: Event(start / 1000, 9.0, label, 0.25), st.integers(0, 9000), texts)


@given(st.dictionaries(texts.map("{}.wav".format), st.lists(events, max_size=3), min_size=1), st.booleans())
def test_written_events_are_text_in_a_spreadsheet_and_read_back(tmp_path_factory, clips, header):
    text = format_events({}, header) + "".join(format_events({n: e}, header=False) for n, e in clips.items())
    assert text == format_events(clips, header)
    assert not any(
        cell[:1] in tuple("=+-@") for row in csv.reader(text.splitlines(), "excel-tab") for cell in row
    )
    path = tmp_path_factory.getbasetemp() / "written_events.tsv"
    path.write_text(text, encoding="utf-8")
    assert read_labels(path) == {name: Labels.from_events(clip) for name, clip in clips.items()}


def test_names_match_with_or_without_folder_and_extension():
    known = ["Y-a_30.000_40.000.wav", "north/x.wav", "south/x.wav", "é.flac"]
    given = ["Y-a_30.000_40.000", "C:\\audio\\north\\x.WAV", "/data/south/x", "e\u0301.wav"]
    assert list(match_names("hyp", dict.fromkeys(given, 1), known, "ref").values()) == known


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["x"], "could be 'a/x.wav' or 'b/x.wav'"),
        (["c/y", "d/y"], "both stand for"),
        (["z"], "is not in ref"),
    ],
)
def test_unclear_names_are_errors(given, message):
    with pytest.raises(InputError, match=f"hyp:7: .*{message}"):
        match_names("hyp", dict.fromkeys(given, 7), ["a/x.wav", "b/x.wav", "y.wav"], "ref")


@pytest.mark.parametrize(
    ("name", "clips", "classes", "level"),
    [
        ("dcase2018/metadata/train/weak.csv", 1578, 10, "tags"),
        ("dcase2018/metadata/train/unlabel_in_domain.csv", 14412, 0, None),
        ("dcase2018/metadata/test/test.csv", 288, 10, "events"),
        ("dcase2017/groundtruth_strong_label_testing_set.csv", 488, 17, "events"),
        ("dcase2017/training_set.csv", 51172, 17, "tags"),
        ("audioset/eval_segments.csv", 20371, 527, "tags"),
    ],
)
def test_real_tables(real_data, name, clips, classes, level):
    labels = read_labels(real_data / name).values()
    assert (len(labels), {clip.level for clip in labels}) == (clips, {level})
    assert len({tag for clip in labels for tag in clip.tags or ()}) == classes


def test_every_audioset_name_survives_joining(real_data, read):
    with (real_data / "audioset/class_labels_indices.csv").open() as stream:
        names = [row["display_name"] for row in csv.DictReader(stream)]
    text = "".join(f"{i}.wav\t{names[i - 1]},{name}\n" for i, name in enumerate(names))
    for classes in None, names:
        assert {tag for clip in read(text, classes).values() for tag in clip.tags} == set(names)
