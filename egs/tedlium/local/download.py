"""TED-LIUM release 1, from OpenSLR."""

from pathlib import Path

from sedkit.io.downloads import download_corpus

URL = "http://www.openslr.org/resources/7/TEDLIUM_release1.tar.gz"
SHA256 = "30301975fd8c5cac4040c261c0852f57cfa8adbbad2ce78e77e4986957445f27"


def download(target: Path, url: str = URL, sha256: str = SHA256) -> None:
    download_corpus(url, sha256, target)
