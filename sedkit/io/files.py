"""Reading text, writing by rename, and digests."""

import errno
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sedkit.core.errors import InputError

PARTIAL = ".partial"  # ends the name of a file that is being written
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def read_text(path: str | Path) -> str:
    """A Unicode text file, with or without a byte-order mark, its lines ending in `\\n`."""
    data = Path(path).read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError.at(path, line, "this is not UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def shipped_folder(name: str) -> Path:
    """`egs` or `utils`. A wheel has them inside the package, and a checkout beside it."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def locate(table: Path, name: str) -> Path:
    """A file that a Kaldi table names. Relative paths start at the recipe, usually above the table."""
    if Path(name).is_absolute():
        return Path(name)
    candidates = (folder / name for folder in table.absolute().parents)
    return next(filter(os.path.isfile, candidates), Path(name).absolute())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno in NO_ROOM:  # a failed write does not name its file
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def file_digest(path: str | Path) -> str:
    """The file's SHA-256, in hexadecimal."""
    digest = hashlib.sha256()
    if Path(path).is_char_device():  # it may never end
        raise InputError.at(path, None, "this is a device, not a file")
    with Path(path).open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def value_digest(value: object) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, default=str) + "\n")
