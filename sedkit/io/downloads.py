"""Fetching and unpacking a corpus."""

import http.client
import logging
import tarfile
import urllib.error
import urllib.request
from pathlib import Path

from tqdm import tqdm

from sedkit.core.errors import InputError
from sedkit.io.files import file_digest

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 60
RANGE_NOT_SATISFIABLE = 416


def fetch(url: str, sha256: str, path: Path) -> None:
    """Download to `path`, going on from what is there already, and check the result."""
    have = path.stat().st_size if path.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            have = have if response.status == http.client.PARTIAL_CONTENT else 0
            length = response.headers.get("Content-Length")
            total = have + int(length) if length else None
            bar = tqdm(total=total, initial=have, unit="B", unit_scale=True, disable=None)
            with bar, path.open("ab" if have else "wb") as stream:
                while block := response.read(1 << 20):
                    bar.update(stream.write(block))
            if total and path.stat().st_size < total:
                raise ConnectionError("the connection closed early")
    except (OSError, http.client.HTTPException, ValueError) as error:
        is_complete = isinstance(error, urllib.error.HTTPError) and error.code == RANGE_NOT_SATISFIABLE
        if not is_complete:
            advice = "run again to resume, or unpack it yourself and name the folder with --corpus"
            raise InputError(f"could not fetch {url}: {getattr(error, 'reason', error)}; {advice}") from None
    if (digest := file_digest(path)) != sha256.lower():
        path.unlink()
        raise InputError(f"{url} gave a file with SHA-256 {digest}, not {sha256}; it was deleted")


def unpack(archive: Path, folder: Path) -> None:
    """A tar file. Nothing in it can write outside `folder`."""
    try:
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter=plain_member)
    except (tarfile.TarError, EOFError) as error:
        raise InputError.at(archive, None, f"this cannot be unpacked: {error}") from None


def plain_member(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    """With no links at all, a name's text tells where it leads, whatever the Python release."""
    if member.issym() or member.islnk():
        logger.warning("the archive's link %r is left out", member.name)
        return None
    return tarfile.data_filter(member, folder)


def download_corpus(url: str, sha256: str, target: Path) -> None:
    """For a recipe's local/download.py. The archive lies beside `target`, which outlasts a failed run."""
    if not hasattr(tarfile, "data_filter"):
        raise InputError(
            f"this Python cannot unpack archives safely; unpack {url} yourself, and use --corpus"
        )
    archive = target.with_name("archive")
    fetch(url, sha256, archive)
    unpack(archive, target)
