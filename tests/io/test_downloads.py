import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sedkit import InputError
from sedkit.io.downloads import download_corpus, fetch, unpack


def tar_of(name, content=b"sound" * 1000):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as tar:
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        tar.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


BODY = tar_of("corpus/a.txt")
SHA256 = hashlib.sha256(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.asked.append(asked)
        start = asked if self.server.ranges else 0
        self.send_response(416 if start >= len(BODY) else 206 if start else 200)
        self.send_header("Content-Length", str(len(BODY) - start))
        self.end_headers()
        self.wfile.write(BODY[start : self.server.stop])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.ranges, server.stop = [], True, None
        server.url = f"http://127.0.0.1:{server.server_port}/corpus.tar"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_resumes(server, tmp_path, ranges):
    server.stop, server.ranges = 3000, ranges
    with pytest.raises(InputError, match="run again to resume"):
        download_corpus(server.url, SHA256, tmp_path / "out")
    server.stop = None
    download_corpus(server.url, SHA256, tmp_path / "out")
    assert server.asked == [0, 3000]
    assert (tmp_path / "out/corpus/a.txt").stat().st_size == 5000


def test_a_complete_file_is_kept(server, tmp_path):
    (tmp_path / "f").write_bytes(BODY)
    fetch(server.url, SHA256, tmp_path / "f")
    assert (tmp_path / "f").read_bytes() == BODY


def test_a_wrong_checksum_leaves_nothing(server, tmp_path):
    with pytest.raises(InputError, match=SHA256):
        download_corpus(server.url, "0" * 64, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_archive_cannot_write_outside_its_folder(tmp_path):
    (tmp_path / "t").write_bytes(tar_of("../escaped"))
    with pytest.raises(InputError, match="cannot be unpacked"):
        unpack(tmp_path / "t", tmp_path / "out")
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_nor_can_it_through_a_link_or_an_absolute_name(tmp_path, kind, caplog):
    (mine := tmp_path / "mine").write_text("kept")
    link = tarfile.TarInfo("link")
    link.type, link.linkname = kind, str(mine)
    for name in ("link", str(mine)):
        (tmp_path / "t").write_bytes(link.tobuf() + tar_of(name))
        unpack(tmp_path / "t", tmp_path / "out")
    assert mine.read_text() == "kept" and (tmp_path / "out/link").stat().st_size == 5000
    assert "'link' is left out" in caplog.text
