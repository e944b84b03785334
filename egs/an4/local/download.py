"""CMU's AN4, in its SPHERE edition."""

from pathlib import Path

from sedkit.io.downloads import download_corpus

URL = "https://dldata-public.s3.us-east-2.amazonaws.com/an4_sphere.tar.gz"
SHA256 = "a0525579493735d32b60fb6fa5975dd0eaacde087b0a4eeb7f13b7ef33077b12"


def download(target: Path, url: str = URL, sha256: str = SHA256) -> None:
    download_corpus(url, sha256, target)
