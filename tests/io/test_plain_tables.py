"""Tables as programs write them take quicker routes, which must end where the careful ones do."""

import numpy as np
import pytest

from sedkit.core.errors import InputError
from sedkit.io.delimited import split_rows
from sedkit.io.frame_scores import read_frame_scores


@pytest.mark.parametrize("delimiter", "\t;,|")
@pytest.mark.parametrize("space", ["", *" \v\f\x1f\xa0\u2003"])
def test_any_white_space_around_a_cell_is_trimmed(delimiter, space):
    text = f"title\na{space}{delimiter}{space}1\n\nb{delimiter}"
    assert list(split_rows("t", text, delimiter, 1)) == [(2, ["a", "1"]), (3, []), (4, ["b", ""])]


def scores_in(folder, text):
    (folder / "a.tsv").write_text(text)
    return read_frame_scores(folder, {"a": 50.0}, "ref")[1]["a"]


@pytest.mark.parametrize("ending", ["", "\n\n", "\n# a remark\n", "\t\n"])
@pytest.mark.parametrize("frames", [0, 1, 50])
def test_scores_keep_every_bit(tmp_path, ending, frames):
    values = np.random.default_rng(0).random((frames, 2)) ** 20
    rows = [f"{dog!r}\t{n}\t{n + 1}\t{cat!r}" for n, (dog, cat) in enumerate(values.tolist())]
    scores = scores_in(tmp_path, "\n".join(["Dog\tonset\toffset\tCat", *rows]) + ending)
    np.testing.assert_array_equal(scores.values, values)
    np.testing.assert_array_equal(scores.edge_times, np.arange(frames + 1))


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("2\t3\t0.5", ":4: this frame"),
        ("\n2\t3\t0.5", ":5: this frame"),
        ("1\t2\tnan", ":4: Dog 'nan'"),
        ("#REF!\t2\t0.5", ":4: onset '#REF!'"),
    ],
)
def test_a_fault_among_scores_has_its_line(tmp_path, rest, message):
    with pytest.raises(InputError, match=message):
        scores_in(tmp_path, f"title\nonset\toffset\tDog\n0\t1\t0.5\n{rest}\n")
