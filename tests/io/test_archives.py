import multiprocessing
import os
import pickle
import shutil
import subprocess

import kaldiio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedkit.core.errors import InputError
from sedkit.io.archives import Archive, ArchiveWriter, read_scp, write_scp
from sedkit.io.files import file_digest

RANDOM = np.random.default_rng(0)
SHAPES = {"Y-a_1": (37, 5), "b": (1, 3), "mésange": (120, 8)}
MATRICES = {key: RANDOM.normal(3, 5, shape).astype(np.float32) for key, shape in SHAPES.items()}
# Kaldi's numbers for CM, CM2 and CM3.
FORMS = [("float32", None), ("float64", None), ("float32", 2), ("float32", 3), ("float32", 5)]

needs_kaldi = pytest.mark.skipif(not shutil.which("copy-feats"), reason="Kaldi is not on the PATH")


def dump(ark, matrices):
    with ArchiveWriter(ark) as writer:
        entries = {key: (ark, writer.write(key, matrix)) for key, matrix in matrices.items()}
    write_scp(ark.with_suffix(".scp"), entries)
    return ark.with_suffix(".scp")


def assert_same(found, expected, tolerance=0):
    assert sorted(found) == sorted(expected)
    for key in expected:
        np.testing.assert_allclose(found[key], expected[key], rtol=0, atol=tolerance)


def copy_feats(*words, folder):
    subprocess.run(["copy-feats", *words], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def scp(tmp_path):
    return dump(tmp_path / "my feats, 10:30" / "a.ark", MATRICES)


def test_round_trip(scp):
    archive = Archive(scp)
    assert_same(archive, MATRICES)
    assert_same(kaldiio.load_scp(str(scp)), MATRICES)
    assert {key: archive.shape(key) for key in archive} == SHAPES
    assert "b" in archive and "c" not in archive and archive.get("c") is None
    assert archive["b"].flags.writeable


def test_scp_is_in_c_order_with_absolute_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scp("a.scp", {"b": ("x.ark", 2), "B": ("x.ark", 30)})
    assert (tmp_path / "a.scp").read_text() == f"B {tmp_path}/x.ark:30\nb {tmp_path}/x.ark:2\n"


@pytest.mark.parametrize(("dtype", "method"), FORMS)
def test_any_rows_of_any_form(tmp_path, dtype, method):
    ark, scp = str(tmp_path / "k.ark"), str(tmp_path / "k.scp")
    kaldiio.save_ark(ark, {k: m.astype(dtype) for k, m in MATRICES.items()}, scp, compression_method=method)
    archive, expected = Archive(scp), dict(kaldiio.load_ark(ark))

    @given(st.sampled_from(sorted(SHAPES)), st.integers(-5, 130), st.none() | st.integers(-5, 130))
    def check(key, start, stop):
        rows = archive.rows(key, start, stop)
        assert rows.dtype == np.float32
        np.testing.assert_allclose(rows, expected[key][start:stop], atol=1e-5)

    check()


@needs_kaldi
def test_kaldi_reads_ours(tmp_path):
    scp = dump(tmp_path / "with space" / "a.ark", MATRICES | {"empty": np.zeros((0, 4))})
    for source in (f"scp:{scp}", f"ark:{scp.with_suffix('.ark')}"):
        copy_feats(source, "ark:copy.ark", folder=tmp_path)
        assert (tmp_path / "copy.ark").stat().st_size == scp.with_suffix(".ark").stat().st_size
        assert_same(dict(kaldiio.load_ark(str(tmp_path / "copy.ark"))), Archive(scp))


@needs_kaldi
@pytest.mark.parametrize("method", [None, 1, 2, 3, 5])
def test_we_read_kaldis_from_any_folder(tmp_path, method):
    dump(tmp_path / "data" / "a.ark", MATRICES | {"empty": np.zeros((0, 0))})
    options = ["--compress=true", f"--compression-method={method}"] if method else []
    copy_feats(*options, "scp:data/a.scp", "ark,scp:data/k.ark,data/k.scp", folder=tmp_path)
    copy_feats("scp:data/k.scp", "ark:plain.ark", folder=tmp_path)
    assert_same(Archive(tmp_path / "data/k.scp"), dict(kaldiio.load_ark(str(tmp_path / "plain.ark"))), 1e-5)


def test_other_processes_share_an_archive(scp):
    archive = Archive(scp)
    assert_same(archive, MATRICES)
    keys = list(SHAPES) * 20
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        assert_same(dict(zip(keys, pool.map(archive.get, keys), strict=True)), MATRICES)


def test_a_stale_scp_is_noticed_though_the_lengths_are_equal(tmp_path):
    archive = Archive(dump(tmp_path / "a.ark", {"a": [[1]], "b": [[2]]}))
    assert archive["a"] == 1
    dump(tmp_path / "a.ark", {"b": [[2]], "a": [[1]]})
    with pytest.raises(InputError, match=r"'a' .* stale"):
        archive["a"]


def test_renamed_keys_and_single_matrices(scp):
    kaldiio.save_mat(str(scp.with_name("one.mat")), MATRICES["b"])
    scp.write_text(scp.read_text().replace("\nb ", "\nrenamed ") + "one one.mat\n")
    np.testing.assert_array_equal(Archive(scp, check_keys=False)["renamed"], MATRICES["b"])
    np.testing.assert_array_equal(Archive(scp)["one"], MATRICES["b"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a PKL" + pickle.dumps(np.ones((2, 2))), "not a Kaldi matrix"),
        (b"a \0BFV \4\1\0\0\0\0\0\0\0", "not a Kaldi matrix"),
        (b"a  [\n 1 2 ]\n", "text form"),
        (b"a \0BFM \4\1\0", "cut off"),
        (b"a \0BFM \4\xff\xff\xff\x7f\4\xff\xff\xff\x7f", "cut off"),
        (b"a \0BFM \4\xff\xff\xff\x7f\4\0\0\0\0", "rows but no columns"),
        (None, "No such file"),
    ],
)
def test_bad_archives(tmp_path, content, cause):
    if content:
        (tmp_path / "a.ark").write_bytes(content)
    write_scp(tmp_path / "a.scp", {"a": (tmp_path / "a.ark", 2)})
    with pytest.raises(InputError, match=rf"a\.scp: 'a' in .*{cause}"):
        Archive(tmp_path / "a.scp")["a"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("b cat a.ark |", "commands"), ("b a.ark:2[0:3]", "ranges"), ("a a.ark:9", "twice"), ("b", "expected")],
)
def test_bad_scp_lines(tmp_path, line, cause):
    (tmp_path / "a.scp").write_text(f"a a.ark:2\n\n{line}\n")
    with pytest.raises(InputError, match=rf"a\.scp:3: .*{cause}"):
        read_scp(tmp_path / "a.scp")


def test_a_pipe_or_a_device_is_no_archive(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    write_scp(tmp_path / "a.scp", {"a": (tmp_path / "pipe", 2), "b": ("/dev/zero", 0)})
    for key in "ab":
        with pytest.raises(InputError, match=f"'{key}' in"):
            Archive(tmp_path / "a.scp")[key]
    with pytest.raises(InputError, match="a device"):
        file_digest("/dev/zero")


def test_an_scp_edited_on_windows(scp):
    expected = read_scp(scp)
    scp.write_bytes(b"\xef\xbb\xbf" + scp.read_bytes().replace(b"\n", b" \r\n\r\n"))
    assert read_scp(scp) == expected


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [("a b", 0, "space"), ("", 0, "empty"), ("a", 0, "twice"), ("c", -np.inf, "NaN")],
)
def test_a_failed_write_leaves_the_old_archive(scp, key, value, cause):
    with pytest.raises(InputError, match=cause), ArchiveWriter(scp.with_suffix(".ark")) as writer:
        writer.write("a", [[1]])
        writer.write(key, [[value]])
    assert_same(Archive(scp), MATRICES)
    assert len(list(scp.parent.iterdir())) == 2
