"""What a score was measured on. References get revised and clips vanish, so every score says."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sedkit.io.files import file_digest
from sedkit.io.kaldi_tables import missing_clips


def report_header(
    reference_path: str | Path, covered: int, total: int, settings: Mapping[str, object] | None = None
) -> str:
    """Lines to print above a table. The system's output lists `covered` of the reference's `total` clips.

    The clips that a data directory lists as missing count too.
    """
    total += len(missing_clips(reference_path))
    share = f" ({covered * 1000 // total / 10:.1f}%)" if total else ""  # rounded down: 100.0 means all
    lines = [
        f"Reference: {reference_path} (sha256 {_digest(reference_path)[:12]})",
        f"Coverage:  {covered} of {total} clips{share}",
    ]
    if settings:
        lines.append("Settings:  " + ", ".join(f"{name} {value}" for name, value in settings.items()))
    return "\n".join(lines)


def header_json(reference_path: str | Path, covered: int, total: int) -> dict[str, Any]:
    """The same facts, to merge into a score's JSON."""
    return {
        "reference_file": {"path": str(reference_path), "sha256": _digest(reference_path)},
        "coverage": {"covered": covered, "total": total + len(missing_clips(reference_path))},
    }


def _digest(reference: str | Path) -> str:
    if not Path(reference).is_dir():
        return file_digest(reference)
    from sedkit.io.label_tables import labels_digest  # every format's reader, which token scores never need

    return labels_digest(reference)
